#include "connectors/kafka/producer.hpp"

#include <fmt/core.h>

#include <bora/error.hpp>

#include "connectors/keep_alive.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds kPatience = 100ms;
/// What a queue without a limit is taken to hold.
constexpr std::size_t kDefaultQueueRecords = 100'000;

const Properties& producerDefaults() {
  static const Properties defaults{
      {"enable.idempotence", "true"},
      // A key goes to the partition that Java's producer would choose.
      {"partitioner", "murmur2_random"},
      {"queue.buffering.max.kbytes", "32768"},
      // A missing topic is then named before the sink gives up on its first record.
      {"topic.metadata.propagation.max.ms", "10000"},
  };
  return defaults;
}

std::size_t usualRecordsOf(const Client& client) {
  const std::size_t most = client.number("queue.buffering.max.messages");
  return ((most == 0 ? kDefaultQueueRecords : most) + 1) / 2;
}

}  // namespace

Producer::Producer(const Properties& properties, TaskContext& context)
    : context_(context),
      out_(context.asyncCollector()),
      client_(RD_KAFKA_PRODUCER, producerDefaults(), properties, context),
      usualRecords_(usualRecordsOf(client_)),
      usualBytes_(client_.number("queue.buffering.max.kbytes") * 1024 / 2),
      keepAlivePeriod_(keepAlivePeriodOf(context.config())),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Producer::~Producer() {
  thread_.request_stop();
  client_.interrupt();
  thread_.join();
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  while (const Event report = client_.poll(0ms)) settle(report);
  for (const Held& held : held_) out_.fail(held.tuple);
}

void Producer::send(OutgoingRecord record, const Tuple& tuple) {
  std::array<rd_kafka_vu_t, 7> parts{};
  std::size_t count = 0;
  const auto add = [&](rd_kafka_vtype_t type) -> auto& {
    parts.at(count).vtype = type;
    return parts.at(count++).u;
  };
  add(RD_KAFKA_VTYPE_RKT).rkt = client_.topic(record.topic);
  add(RD_KAFKA_VTYPE_MSGFLAGS).i = RD_KAFKA_MSG_F_COPY;
  add(RD_KAFKA_VTYPE_KEY).mem = {const_cast<char*>(record.key.data()), record.key.size()};
  add(RD_KAFKA_VTYPE_VALUE).mem = {const_cast<char*>(record.value.data()), record.value.size()};
  add(RD_KAFKA_VTYPE_TIMESTAMP).i64 = record.timestamp;
  if (record.headers) add(RD_KAFKA_VTYPE_HEADERS).headers = record.headers.get();
  const std::size_t bytes = record.key.size() + record.value.size();
  // Before it is sent, since the report may come at once.
  Held& held = hold(tuple, bytes);
  add(RD_KAFKA_VTYPE_OPAQUE).ptr = &held;

  const std::unique_ptr<rd_kafka_error_t, Destroyer<rd_kafka_error_destroy>> error{
      rd_kafka_produceva(client_.get(), parts.data(), count)};
  if (!error) {
    std::ignore = record.headers.release();  // librdkafka has taken them
    return;
  }
  const std::scoped_lock lock{mutex_};
  release(held);
  const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
  const std::string text = fmt::format("cannot write a record of {} bytes to topic {}: {}", bytes, quoted(record.topic),
                                       rd_kafka_err2str(code));
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) throw ValueError{text + "; see kafka.message.max.bytes"};
  throw Error{text};
}

void Producer::flush() {
  rd_kafka_flush(client_.get(), static_cast<int>(kPatience.count()));
}

Producer::Held& Producer::hold(const Tuple& tuple, std::size_t bytes) {
  std::unique_lock lock{mutex_};
  const auto hasRoom = [this] { return held_.size() < usualRecords_ && heldBytes_ < usualBytes_; };
  if (!hasRoom()) hasRoom_.wait_for(lock, kPatience, hasRoom);
  Held& held = held_.emplace_back(tuple, bytes, round_);
  held.place = std::prev(held_.end());
  heldBytes_ += bytes;
  return held;
}

void Producer::release(const Held& held) {
  heldBytes_ -= held.bytes;
  held_.erase(held.place);
}

void Producer::run(const std::stop_token& stop) {
  try {
    for (Clock::time_point keepAliveAt{}; !stop.stop_requested();) {
      if (const Event report = client_.poll(keepAlivePeriod_)) settle(report);
      if (Clock::now() < keepAliveAt) continue;
      keepAlive();
      keepAliveAt = Clock::now() + keepAlivePeriod_;
    }
  } catch (...) {
    context_.escalate("cannot go on writing to Kafka: " + currentExceptionText());
  }
}

void Producer::settle(const Event& report) {
  while (const rd_kafka_message_t* const message = rd_kafka_event_message_next(report.get())) {
    const Held& held = *static_cast<const Held*>(message->_private);
    const rd_kafka_resp_err_t error = message->err;
    const bool isPurged = error == RD_KAFKA_RESP_ERR__PURGE_QUEUE || error == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT;
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR && !isPurged) {
      client_.report(error, fmt::format("Kafka has not taken a record for topic {}: {}",
                                        quoted(rd_kafka_topic_name(message->rkt)), rd_kafka_err2str(error)));
    }
    hasDelivered_ = hasDelivered_ || error == RD_KAFKA_RESP_ERR_NO_ERROR;
    error == RD_KAFKA_RESP_ERR_NO_ERROR ? out_.ack(held.tuple) : out_.fail(held.tuple);
    const std::scoped_lock lock{mutex_};
    release(held);
  }
  hasRoom_.notify_one();
}

// A replay would only queue up behind the record that it repeats.
void Producer::keepAlive() {
  std::unique_lock lock{mutex_};
  for (auto held = held_.begin(); held != held_.end() && held->round < round_; ++held) out_.resetTimeout(held->tuple);
  ++round_;
  if (hasDelivered_ || held_.empty()) return;
  lock.unlock();
  if (!giveUpAt_) giveUpAt_ = Clock::now() + Milliseconds{client_.number("linger.ms")} + client_.patience();
  if (Clock::now() < *giveUpAt_) return;
  giveUpAt_ = Clock::time_point::max();
  client_.giveUp("confirmed a first record");
}

}  // namespace bora::internal::kafka
