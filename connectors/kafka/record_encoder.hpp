// Makes a spout's tuples of Kafka's records.
#pragma once

#include "connectors/kafka/partition.hpp"
#include "connectors/kafka/value_parsers.hpp"

namespace bora::internal::kafka {

/// A view. A key or a value that is null has no `data()`.
struct Record {
  [[nodiscard]] bool isTombstone() const { return value.data() == nullptr; }

  std::int64_t offset = 0;
  /// In milliseconds, and negative if there is none.
  std::int64_t timestamp = -1;
  std::string_view key{};
  std::string_view value{};
  /// An encoded map, if the spout emits them.
  std::string_view headers{};
};

/// What it returns lasts until the same method is called again.
class RecordEncoder {
 public:
  RecordEncoder(const SpoutSettings& settings, std::size_t maxTupleBytes);

  Record view(const rd_kafka_message_t& message);
  /// The tuple of the default stream. Throws `ValueError` with the bare cause.
  const Row& encode(const Partition& partition, const Record& record);
  /// What a dead letter has in place of the whole key and value, which give way to its other fields.
  [[nodiscard]] std::pair<Value, Value> excerpts(const Record& record, std::size_t otherBytes) const;

 private:
  void writeRaw(std::string_view bytes, Encoder& out) const;
  void writeExtra(KafkaField field, const Partition& partition, const Record& record, Encoder& out) const;
  std::string_view encodeHeaders(const rd_kafka_message_t& message);

  const SpoutSettings& settings_;
  std::size_t maxTupleBytes_;
  std::unique_ptr<ValueParser> parser_;  // null if there are no columns
  bool emitsHeaders_ = false;
  std::optional<Encoder> headers_;
  std::optional<Encoder> values_;
  Row row_;
};

}  // namespace bora::internal::kafka
