#include "tests/kafka/brokers.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <sstream>
#include <utility>

#include "tests/support/waiting.hpp"

namespace bora::test {
namespace {

constexpr int kPatienceMillis = std::chrono::milliseconds{kPatience}.count();

void require(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error{failure};
}

void require(rd_kafka_resp_err_t error) {
  require(error == RD_KAFKA_RESP_ERR_NO_ERROR, rd_kafka_err2str(error));
}

/// Asks again while leaders and coordinators move.
template <class Ask>
Offsets offsetsOf(const std::string& topic, int partitions, const Ask& ask) {
  Offsets offsets;
  const auto isAnswered = [&] {
    rd_kafka_topic_partition_list_t* const list = rd_kafka_topic_partition_list_new(partitions);
    for (int i = 0; i < partitions; ++i) rd_kafka_topic_partition_list_add(list, topic.c_str(), i)->offset = -1;
    bool answered = ask(list, 2'000) == RD_KAFKA_RESP_ERR_NO_ERROR;
    offsets.clear();
    for (int i = 0; i < partitions; ++i) {
      answered = answered && list->elems[i].err == RD_KAFKA_RESP_ERR_NO_ERROR;
      offsets.push_back(std::max<std::int64_t>(list->elems[i].offset, -1));
    }
    rd_kafka_topic_partition_list_destroy(list);
    return answered;
  };
  require(eventually(isAnswered), "the brokers do not give the offsets of " + topic);
  return offsets;
}

template <class Number>
std::string bigEndian(Number number) {
  std::string bytes;
  for (int shift = (8 * sizeof number) - 8; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

template <class Length>
std::string sized(const std::string& bytes) {
  return bigEndian(static_cast<Length>(bytes.size())) + bytes;
}

/// A varint below 64.
char small(std::size_t number) {
  return static_cast<char>(2 * number);
}

}  // namespace

Brokers::Brokers() : prefix_("bora-test-" + std::to_string(std::random_device{}()) + "-") {
  const char* const real = std::getenv("BORA_TEST_KAFKA");  // NOLINT(concurrency-mt-unsafe): no test sets any
  if (real != nullptr && *real != '\0') {
    address_ = real;
  } else {
    host_ = connect(RD_KAFKA_PRODUCER);
    mock_ = rd_kafka_mock_cluster_new(host_, kMockBrokers);
    address_ = rd_kafka_mock_cluster_bootstraps(mock_);
  }
  producer_ = connect(RD_KAFKA_PRODUCER);
}

Brokers::~Brokers() {
  if (consumer_ != nullptr) rd_kafka_destroy(consumer_);
  rd_kafka_destroy(producer_);
  if (mock_ == nullptr) return;
  rd_kafka_mock_cluster_destroy(mock_);
  rd_kafka_destroy(host_);
}

rd_kafka_t* Brokers::connect(rd_kafka_type_t type, const std::string& group) const {
  rd_kafka_conf_t* const conf = rd_kafka_conf_new();
  const auto set = [&](const char* name, const std::string& value) {
    require(rd_kafka_conf_set(conf, name, value.c_str(), nullptr, 0) == RD_KAFKA_CONF_OK, name);
  };
  set("log_level", "0");
  if (!address_.empty()) set("bootstrap.servers", address_);
  if (type == RD_KAFKA_CONSUMER) {
    set("group.id", group);
  } else {
    set("batch.num.messages", "1000");
    set("queue.buffering.max.messages", "1000000");
    rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) --*static_cast<int*>(message->_private);
    });
  }
  std::array<char, 512> error{};
  rd_kafka_t* const client = rd_kafka_new(type, conf, error.data(), error.size());
  require(client != nullptr, error.data());
  return client;
}

std::string Brokers::createTopic(const std::string& stem, int partitions) {
  const std::string topic = name(stem);
  if (mock_ == nullptr) {
    createRealTopic(topic, partitions);
    std::ignore = ends(topic, partitions);  // waits for their leaders
    return topic;
  }
  require(rd_kafka_mock_topic_create(mock_, topic.c_str(), partitions, kMockBrokers));
  for (int i = 0; i < partitions; ++i) {
    require(rd_kafka_mock_partition_set_leader(mock_, topic.c_str(), i, 1 + (i % kMockBrokers)));
  }
  return topic;
}

// Its result does not matter: a broker that takes no such request may still create the topic when it is used.
void Brokers::createRealTopic(const std::string& topic, int partitions) const {
  rd_kafka_NewTopic_t* request = rd_kafka_NewTopic_new(topic.c_str(), partitions, 1, nullptr, 0);
  rd_kafka_NewTopic_set_config(request, "retention.ms", "-1");  // tests write old timestamps
  rd_kafka_queue_t* const answers = rd_kafka_queue_new(producer_);
  rd_kafka_CreateTopics(producer_, &request, 1, nullptr, answers);
  rd_kafka_event_destroy(rd_kafka_queue_poll(answers, 2'000));
  rd_kafka_queue_destroy(answers);
  rd_kafka_NewTopic_destroy(request);
}

void Brokers::send(const std::string& topic, int partition, const std::optional<std::string>& value,
                   std::int64_t timestamp) {
  std::array<rd_kafka_vu_t, 6> parts{{{RD_KAFKA_VTYPE_TOPIC, {.cstr = topic.c_str()}},
                                      {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
                                      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
                                      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = timestamp}},
                                      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = &undelivered_}},
                                      {RD_KAFKA_VTYPE_VALUE, {.mem = {}}}}};
  if (value) parts.back().u.mem = {const_cast<char*>(value->data()), value->size()};
  require(rd_kafka_produceva(producer_, parts.data(), parts.size()) == nullptr, "a record is refused");
  ++undelivered_;
}

void Brokers::flush() {
  require(rd_kafka_flush(producer_, kPatienceMillis));
  require(undelivered_ == 0, "records were not delivered");
}

void Brokers::write(const std::string& topic, int partition, const Lines& lines, const Lines& options) const {
  Lines command{"kcat", "-P", "-b", address_, "-t", topic, "-p", std::to_string(partition)};
  command.insert(command.end(), options.begin(), options.end());
  Process kcat{command};
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  kcat.write(text);
  kcat.closeInput();
  const ProcessResult result = kcat.wait();
  require(result.status == 0, result.err);
}

Lines Brokers::read(const std::string& topic, const std::string& format) const {
  const ProcessResult result =
      runProcess({"kcat", "-C", "-b", address_, "-t", topic, "-o", "beginning", "-e", "-q", "-Z", "-f", format + "\\n",
                  "-X", "fetch.wait.max.ms=10", "-X", "queued.min.messages=10000000"});
  require(result.status == 0, result.err);
  Lines lines;
  std::istringstream text{result.out};
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return sorted(std::move(lines));
}

// No producer writes gaps, so this speaks the protocol itself: a Produce request of version 3, for partition 0. The
// mock counts a batch's offsets by its header, and checks no sum.
void Brokers::writeCompacted(const std::string& topic, int span, const std::vector<int>& kept) const {
  std::string records;
  for (const int offset : kept) {
    const std::string value = std::to_string(offset);
    const std::string key(50, 'k');  // the mock wants a few bytes for each offset
    const std::string record = std::string{0, 0, small(static_cast<std::size_t>(offset)), small(key.size())} + key +
                               small(value.size()) + value + '\0';
    records += small(record.size()) + record;
  }
  const std::string epochMagicSumAndFlags = bigEndian(0) + '\2' + std::string(6, '\0');
  const std::string timestamps = bigEndian(std::int64_t{1}) + bigEndian(std::int64_t{1});
  const std::string noProducer(14, '\xff');
  const std::string batch =
      bigEndian(std::int64_t{0}) + sized<std::int32_t>(epochMagicSumAndFlags + bigEndian(span - 1) + timestamps +
                                                       noProducer + bigEndian(span) + records);
  const std::string header = bigEndian(kProduce) + bigEndian(std::int16_t{3}) + bigEndian(1) + sized<std::int16_t>("t");
  const std::string noTransactionAllAcks(4, '\xff');
  const std::string request =
      sized<std::int32_t>(header + noTransactionAllAcks + bigEndian(kPatienceMillis) + bigEndian(1) +
                          sized<std::int16_t>(topic) + bigEndian(1) + bigEndian(0) + sized<std::int32_t>(batch));

  const auto port = static_cast<std::uint16_t>(std::stoi(address_.substr(address_.find(':') + 1)));
  const sockaddr_in first{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  char answer = 0;
  const bool answered = ::connect(socket, reinterpret_cast<const sockaddr*>(&first), sizeof first) == 0 &&
                        ::write(socket, request.data(), request.size()) == std::ssize(request) &&
                        ::read(socket, &answer, 1) == 1;
  ::close(socket);
  require(answered, "the mock has not taken the batch");
}

Offsets Brokers::committed(const std::string& group, const std::string& topic, int partitions) {
  if (std::exchange(consumersGroup_, group) != group) {
    if (consumer_ != nullptr) rd_kafka_destroy(consumer_);
    consumer_ = connect(RD_KAFKA_CONSUMER, group);
  }
  return offsetsOf(topic, partitions,
                   [&](auto* list, int limit) { return rd_kafka_committed(consumer_, list, limit); });
}

Offsets Brokers::ends(const std::string& topic, int partitions) const {
  return offsetsOf(topic, partitions,
                   [&](auto* list, int limit) { return rd_kafka_offsets_for_times(producer_, list, limit); });
}

Lines numbered(int first, int end) {
  Lines lines;
  for (int number = first; number < end; ++number) lines.push_back(std::to_string(number));
  return lines;
}

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

}  // namespace bora::test
