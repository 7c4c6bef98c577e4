// A look at the tuples that a component emits in one worker. It is a sample, and holds up no task.
#pragma once

#include <bora/tuple.hpp>

namespace bora::internal {

/// Tuples are copied only for a few seconds after each query, so the first answer is usually empty.
struct PeekQuery {
  std::string component;
  /// Empty for all its streams.
  std::string stream{};
  /// The `cursor` of this worker's last answer, or 0.
  std::uint64_t after = 0;
};

struct PeekedTuple {
  static constexpr std::size_t kMaxBytes = 4'096;

  std::chrono::sys_time<std::chrono::milliseconds> time;
  TaskId task = 0;
  std::string stream;
  /// An object, by field name; or if `isCut`, only the start of one.
  std::string json;
  bool isCut = false;
};

struct Peek {
  static constexpr std::size_t kMaxTuples = 100;

  /// Oldest first.
  std::vector<PeekedTuple> tuples{};
  std::uint64_t cursor = 0;
};

}  // namespace bora::internal
