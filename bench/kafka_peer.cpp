// The parts of the Kafka benchmark that use librdkafka alone.
//
//   kafka_peer serve TOPIC PARTITIONS RECORDS BYTES                         a filled mock cluster, until it is killed
//   kafka_peer read TOPIC PARTITIONS RECORDS BROKERS [PROPERTY=VALUE]...    a bare consumer
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <span>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>

#include "bench/kafka_tally.hpp"

namespace bora::bench {
namespace {

using Words = std::vector<std::string>;

constexpr int kBrokers = 3;
constexpr int kPatienceMillis = 60'000;

struct Data {
  std::string topic;
  int partitions;
  std::int64_t records;
};

void require(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error{failure};
}

rd_kafka_t* connect(rd_kafka_type_t type, const Words& settings) {
  std::array<char, 512> error{};
  rd_kafka_conf_t* const conf = rd_kafka_conf_new();
  for (const std::string& setting : settings) {
    const std::size_t sign = setting.find('=');
    const rd_kafka_conf_res_t result = rd_kafka_conf_set(conf, setting.substr(0, sign).c_str(),
                                                         setting.substr(sign + 1).c_str(), error.data(), error.size());
    require(result == RD_KAFKA_CONF_OK, error.data());
  }
  rd_kafka_t* const client = rd_kafka_new(type, conf, error.data(), error.size());
  require(client != nullptr, error.data());
  return client;
}

void serve(const Data& data, std::size_t bytes) {
  require(bytes >= sizeof(std::int64_t), "a record has to hold its number");
  rd_kafka_mock_cluster_t* const mock = rd_kafka_mock_cluster_new(connect(RD_KAFKA_PRODUCER, {}), kBrokers);
  rd_kafka_mock_topic_create(mock, data.topic.c_str(), data.partitions, 1);
  for (int i = 0; i < data.partitions; ++i) {
    rd_kafka_mock_partition_set_leader(mock, data.topic.c_str(), i, 1 + (i % kBrokers));
  }
  const std::string brokers = rd_kafka_mock_cluster_bootstraps(mock);
  // The mock answers a fetch with one batch of each partition, so batches are made full whatever the timing.
  rd_kafka_t* const producer =
      connect(RD_KAFKA_PRODUCER, {"bootstrap.servers=" + brokers, "batch.num.messages=1000", "linger.ms=10000"});
  rd_kafka_topic_t* const topic = rd_kafka_topic_new(producer, data.topic.c_str(), nullptr);
  std::string value(bytes, 'x');
  for (std::int64_t number = 0; number < data.records; ++number) {
    std::memcpy(value.data(), &number, sizeof number);
    const auto partition = static_cast<std::int32_t>(number * data.partitions / data.records);
    while (rd_kafka_produce(topic, partition, RD_KAFKA_MSG_F_COPY, value.data(), bytes, nullptr, 0, nullptr) != 0) {
      require(rd_kafka_last_error() == RD_KAFKA_RESP_ERR__QUEUE_FULL, rd_kafka_err2str(rd_kafka_last_error()));
      rd_kafka_poll(producer, 1);
    }
  }
  require(rd_kafka_flush(producer, kPatienceMillis) == RD_KAFKA_RESP_ERR_NO_ERROR,
          "the mock has not taken the records");
  fmt::print("{{\"brokers\":\"{}\"}}\n", brokers);
  std::fflush(stdout);
  pause();
}

void read(const Data& data, const Words& settings) {
  rd_kafka_t* const consumer = connect(RD_KAFKA_CONSUMER, settings);
  rd_kafka_topic_t* const topic = rd_kafka_topic_new(consumer, data.topic.c_str(), nullptr);
  rd_kafka_queue_t* const queue = rd_kafka_queue_new(consumer);
  const rd_kafka_metadata_t* leaders = nullptr;
  require(rd_kafka_metadata(consumer, 0, topic, &leaders, kPatienceMillis) == RD_KAFKA_RESP_ERR_NO_ERROR,
          "the mock does not answer");
  for (int i = 0; i < data.partitions; ++i) rd_kafka_consume_start_queue(topic, i, 0, queue);

  KafkaTally tally{data.records};
  std::array<rd_kafka_message_t*, 256> batch{};
  while (tally.records() < data.records) {
    // It waits for a full batch, so the last one is asked for by its size.
    const auto left = static_cast<std::size_t>(data.records - tally.records());
    const ssize_t count =
        rd_kafka_consume_batch_queue(queue, kPatienceMillis, batch.data(), std::min(batch.size(), left));
    require(count > 0, "records are missing");
    for (rd_kafka_message_t* const message : std::span{batch}.first(static_cast<std::size_t>(count))) {
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        tally.add({static_cast<const char*>(message->payload), message->len});
      } else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        throw std::runtime_error{rd_kafka_message_errstr(message)};
      }
      rd_kafka_message_destroy(message);
    }
  }
  fmt::print("{{\"records\":{},\"sum\":{},\"seconds\":{},\"cpu_seconds\":{}}}\n", tally.records(), tally.sum(),
             tally.seconds(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

void run(const Words& args) {
  require(args.size() >= 5 && (args[0] == "serve" || args[0] == "read"), "see the top of kafka_peer.cpp for its usage");
  const Data data{args[1], std::stoi(args[2]), std::stoll(args[3])};
  if (args[0] == "serve") return serve(data, std::stoul(args[4]));
  Words settings{args.begin() + 5, args.end()};
  settings.push_back("bootstrap.servers=" + args[4]);
  read(data, settings);
}

}  // namespace
}  // namespace bora::bench

// The clients are left to the end of the process.
int main(int argc, char** argv) {
  int status = 0;
  try {
    bora::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "kafka_peer: {}\n", error.what());
    status = 1;
  }
  std::fflush(stdout);
  _exit(status);
}
