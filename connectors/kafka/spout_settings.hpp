// What a `KafkaSpout` was told.
#pragma once

#include <bora/kafka.hpp>

#include "connectors/formats/file_sample.hpp"
#include "connectors/kafka/client.hpp"

namespace bora::internal::kafka {

enum class ValueFormat : std::uint8_t { Text, Binary, Json, Csv, MessagePack };

struct SpoutSettings {
  [[nodiscard]] bool hasColumns() const { return format != ValueFormat::Text && format != ValueFormat::Binary; }
  /// Of the default stream.
  [[nodiscard]] Fields fields() const {
    Fields names = hasColumns() ? namesOf(records.columns) : Fields{"value"};
    for (const auto& [field, name] : extras) names.push_back(name);
    return names;
  }
  /// Whether a second look for the start might find another place.
  [[nodiscard]] bool startMoves() const {
    return startTime || start == KafkaStart::Latest || start == KafkaStart::CommittedOrLatest;
  }

  Properties properties;
  /// Sorted. Empty if there is a pattern.
  std::vector<std::string> topics;
  std::string pattern;

  KafkaStart start = KafkaStart::Committed;
  std::optional<Time> startTime;
  bool finishesAtEnd = false;
  std::chrono::nanoseconds discoveryPeriod = std::chrono::seconds{30};
  bool skipsLostRecords = false;

  ValueFormat format = ValueFormat::Text;
  RecordPlan records;
  std::vector<std::pair<KafkaField, std::string>> extras;
  bool skipsTombstones = false;
  bool emitsErrors = false;

  /// By the column of `records`, or else by timestamps.
  bool isTimed = false;
  std::optional<std::chrono::nanoseconds> delay;
};

}  // namespace bora::internal::kafka
