// A partition that a spout task reads, and how far it has got.
#pragma once

#include <atomic>

#include "connectors/kafka/client.hpp"

namespace bora::internal::kafka {

inline constexpr std::int64_t kNoEnd = INT64_MAX;

/// What is saved of a partition.
struct Position {
  /// Throws `StateError`.
  static Position parse(std::string_view split, const std::string& text);
  [[nodiscard]] std::string text() const;

  /// Of the first record that is not done with. There need be none at this very offset.
  std::int64_t offset = 0;
  /// The latest event time before it.
  Time front = Time::min();
  /// Unless zero, records are passed over until one has this timestamp or a later one.
  std::int64_t notBefore = 0;

  friend bool operator==(const Position&, const Position&) = default;
};

/// Shared by a task and its `Scout`. Only the atomic members change once the task has it.
struct Partition {
  /// Its name in saved progress.
  [[nodiscard]] std::string split() const { return topic + ':' + std::to_string(id); }
  /// Its name in errors.
  [[nodiscard]] std::string title() const;

  std::string topic;
  std::int32_t id = 0;
  rd_kafka_topic_t* handle = nullptr;
  Position start{};
  /// `start` is only where the partition began when it was found, so nothing is lost if that moves.
  bool startsAtBeginning = false;
  std::int64_t stopAt = kNoEnd;

  /// From the task: the first offset that it has not read.
  std::atomic<std::int64_t> next{0};
  /// From the task: what the group may be told, unless it is negative.
  std::atomic<std::int64_t> committable{-1};
  /// From the scout: where the partition ends, if it has ended there for the whole idle timeout.
  std::atomic<std::int64_t> quietAt{kNoEnd};
};

}  // namespace bora::internal::kafka
