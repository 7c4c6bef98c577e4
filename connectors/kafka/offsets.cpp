#include "connectors/kafka/offsets.hpp"

#include <cinttypes>
#include <cstdio>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

constexpr int kPositionVersion = 1;

std::vector<std::int64_t> offsetsIn(const PartitionList& list) {
  std::vector<std::int64_t> offsets(static_cast<std::size_t>(list->cnt));
  for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = list->elems[i].offset;
  return offsets;
}

void startAt(Partition& partition, Position position) {
  partition.start = position;
  partition.startsAtBeginning = false;
}

/// Which of `partitions` have a record just before their `start` whose timestamp is `time` or later.
std::vector<Partition*> passedTime(Client& client, Partitions partitions, std::int64_t time, Milliseconds limit) {
  const Queue queue{rd_kafka_queue_new(client.get())};
  for (const Partition* partition : partitions) {
    rd_kafka_consume_start_queue(partition->handle, partition->id, partition->start.offset - 1, queue.get());
  }
  std::vector<Partition*> waiting{partitions.begin(), partitions.end()};
  std::vector<Partition*> passed;
  for (const Clock::time_point deadline = Clock::now() + limit; !waiting.empty() && Clock::now() < deadline;) {
    const Message message{rd_kafka_consume_queue(queue.get(), 50)};
    const auto sender = std::ranges::find_if(waiting, [&](const Partition* partition) {
      return message && message->rkt == partition->handle && message->partition == partition->id;
    });
    if (sender == waiting.end()) continue;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset < (*sender)->start.offset &&
        rd_kafka_message_timestamp(message.get(), nullptr) >= time) {
      passed.push_back(*sender);
    }
    waiting.erase(sender);
  }
  for (const Partition* partition : partitions) rd_kafka_consume_stop(partition->handle, partition->id);
  if (!waiting.empty()) throw RequestError{"read the last record of a partition", RD_KAFKA_RESP_ERR__TIMED_OUT};
  return passed;
}

// A broker that cannot search by time answers as if no record were that late. The last record shows which it is, and
// such a partition is then searched by reading it.
void startAtTime(Client& client, Partitions partitions, std::int64_t time, Milliseconds limit) {
  const std::vector<std::int64_t> firsts = offsetsAt(client, partitions, RD_KAFKA_OFFSET_BEGINNING, limit);
  const std::vector<std::int64_t> ends = offsetsAt(client, partitions, RD_KAFKA_OFFSET_END, limit);
  const std::vector<std::int64_t> found = offsetsAt(client, partitions, time, limit);
  std::vector<Partition*> doubtful;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    startAt(*partitions[i], found[i] >= 0 ? Position{found[i]} : Position{.offset = ends[i], .notBefore = time});
    if (found[i] < 0 && firsts[i] < ends[i]) doubtful.push_back(partitions[i]);
  }
  const std::vector<Partition*> unsearched = passedTime(client, doubtful, time, limit);
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    if (std::ranges::count(unsearched, partitions[i]) > 0) partitions[i]->start.offset = firsts[i];
  }
}

void startAtEnd(Client& client, Partitions partitions, Milliseconds limit) {
  const std::vector<std::int64_t> ends = offsetsAt(client, partitions, RD_KAFKA_OFFSET_END, limit);
  for (std::size_t i = 0; i < partitions.size(); ++i) startAt(*partitions[i], {ends[i]});
}

void startAtCommits(Client& client, Partitions partitions, Milliseconds limit) {
  const PartitionList list = listOf(partitions, RD_KAFKA_OFFSET_INVALID);
  check("get the group's offsets", rd_kafka_committed(client.get(), list.get(), static_cast<int>(limit.count())),
        list.get());
  const std::vector<std::int64_t> commits = offsetsIn(list);
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    if (commits[i] >= 0) startAt(*partitions[i], {commits[i]});
  }
}

}  // namespace

Position Position::parse(std::string_view split, const std::string& text) {
  int version = 0;
  Position position;
  std::int64_t front = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): it is checked by writing it again
  std::sscanf(text.c_str(), "%d %" SCNd64 " %" SCNd64 " %" SCNd64, &version, &position.offset, &front,
              &position.notBefore);
  position.front = Time{Time::duration{front}};
  if (position.offset >= 0 && position.text() == text) return position;
  throw StateError{fmt::format("the saved progress of {} is {}: {}", quoted(split),
                               version > kPositionVersion ? "of a newer format" : "damaged", internal::quoted(text))};
}

std::string Position::text() const {
  return fmt::format("{} {} {} {}", kPositionVersion, offset, front.time_since_epoch().count(), notBefore);
}

std::string Partition::title() const {
  return fmt::format("topic {}, partition {}", internal::quoted(topic), id);
}

RequestError::RequestError(std::string_view action, rd_kafka_resp_err_t kind)
    : Error(fmt::format("cannot {} in Kafka: {}", action, rd_kafka_err2str(kind))), code(kind) {}

void check(std::string_view action, rd_kafka_resp_err_t error, const rd_kafka_topic_partition_list_t* list) {
  for (int i = 0; error == RD_KAFKA_RESP_ERR_NO_ERROR && list != nullptr && i < list->cnt; ++i) {
    error = list->elems[i].err;
  }
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw RequestError{action, error};
}

PartitionList listOf(Partitions partitions, std::int64_t offset) {
  PartitionList list{rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size()))};
  for (const Partition* partition : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), partition->topic.c_str(), partition->id)->offset = offset;
  }
  return list;
}

std::vector<std::int64_t> offsetsAt(Client& client, Partitions partitions, std::int64_t when, Milliseconds limit) {
  constexpr std::string_view kAction = "get the offsets of partitions";
  if (partitions.empty()) return {};
  const PartitionList list = listOf(partitions, when);
  check(kAction, rd_kafka_offsets_for_times(client.get(), list.get(), static_cast<int>(limit.count())), list.get());
  std::vector<std::int64_t> offsets = offsetsIn(list);
  // A partition that has no leader is left as it was.
  if (when < 0 && std::ranges::min(offsets) < 0) throw RequestError{kAction, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE};
  return offsets;
}

std::vector<std::int64_t> knownEnds(Client& client, Partitions partitions, Milliseconds limit) {
  if (partitions.empty()) return {};
  const PartitionList list = listOf(partitions, RD_KAFKA_OFFSET_END);
  check("get the ends of partitions",
        rd_kafka_offsets_for_times(client.get(), list.get(), static_cast<int>(limit.count())));
  return offsetsIn(list);
}

void startAtBeginning(Client& client, Partitions partitions, Milliseconds limit) {
  const std::vector<std::int64_t> firsts = offsetsAt(client, partitions, RD_KAFKA_OFFSET_BEGINNING, limit);
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    partitions[i]->start = {firsts[i]};
    partitions[i]->startsAtBeginning = true;
  }
}

void startAsTold(Client& client, Partitions partitions, const SpoutSettings& settings, Milliseconds limit) {
  using enum KafkaStart;
  if (partitions.empty()) return;
  if (settings.startTime) {
    const std::int64_t time = std::chrono::ceil<Milliseconds>(settings.startTime->time_since_epoch()).count();
    return time > 0 ? startAtTime(client, partitions, time, limit) : startAtBeginning(client, partitions, limit);
  }
  const KafkaStart start = settings.start;
  (start == Earliest || start == Committed ? startAtBeginning : startAtEnd)(client, partitions, limit);
  if ((start == Committed || start == CommittedOrLatest) && !client.property("group.id").empty()) {
    startAtCommits(client, partitions, limit);
  }
}

}  // namespace bora::internal::kafka
