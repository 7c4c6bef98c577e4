// The Kafka that a test talks to: librdkafka's mock cluster on loopback, or the brokers that BORA_TEST_KAFKA names.
#pragma once

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <optional>

#include "tests/support/process.hpp"

namespace bora::test {

using Lines = std::vector<std::string>;
using Offsets = std::vector<std::int64_t>;

/// The protocol's numbers for requests.
inline constexpr std::int16_t kProduce = 0;
inline constexpr std::int16_t kFetch = 1;
inline constexpr std::int16_t kOffsetCommit = 8;

class Brokers {
 public:
  static constexpr int kMockBrokers = 3;
  /// What the mock gives a topic that it creates unasked.
  static constexpr int kPartitions = 4;

  Brokers();
  Brokers(const Brokers&) = delete;
  Brokers& operator=(const Brokers&) = delete;
  ~Brokers();

  [[nodiscard]] const std::string& address() const { return address_; }
  /// Null for real brokers.
  [[nodiscard]] rd_kafka_mock_cluster_t* mock() const { return mock_; }

  /// For a topic or a group. No other test has it.
  [[nodiscard]] std::string name(const std::string& stem) const { return prefix_ + stem; }
  /// Returns its name. In the mock, broker `1 + p % 3` leads partition `p`.
  std::string createTopic(const std::string& stem, int partitions = kPartitions);

  /// Queues a record, until `flush`. A timestamp of zero is now.
  void send(const std::string& topic, int partition, const std::optional<std::string>& value,
            std::int64_t timestamp = 0);
  void flush();
  /// Has kcat write a record for each line.
  void write(const std::string& topic, int partition, const Lines& lines, const Lines& options = {}) const;
  /// Has kcat print a line for each record. They are sorted.
  [[nodiscard]] Lines read(const std::string& topic, const std::string& format = "%s") const;
  /// For the mock: appends one batch that takes up `span` offsets and has records only at `kept`, as compaction leaves
  /// it. Their values are those numbers. All numbers are below 64.
  void writeCompacted(const std::string& topic, int span, const std::vector<int>& kept) const;

  /// For each partition, and -1 where there is none.
  [[nodiscard]] Offsets committed(const std::string& group, const std::string& topic, int partitions = kPartitions);
  [[nodiscard]] Offsets ends(const std::string& topic, int partitions = kPartitions) const;

 private:
  [[nodiscard]] rd_kafka_t* connect(rd_kafka_type_t type, const std::string& group = "") const;
  void createRealTopic(const std::string& topic, int partitions) const;

  std::string prefix_;
  std::string address_;
  rd_kafka_t* host_ = nullptr;
  rd_kafka_mock_cluster_t* mock_ = nullptr;
  rd_kafka_t* producer_ = nullptr;
  rd_kafka_t* consumer_ = nullptr;
  std::string consumersGroup_;
  int undelivered_ = 0;
};

/// From `first` up to before `end`, in decimal.
Lines numbered(int first, int end);
Lines sorted(Lines lines);

}  // namespace bora::test

/// For a test that injects faults.
#define BORA_NEEDS_MOCK(brokers) \
  if ((brokers).mock() == nullptr) GTEST_SKIP() << "only the mock cluster injects faults"
