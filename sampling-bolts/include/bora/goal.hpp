// What an estimator is to achieve, and how it is doing. See docs/goals.md.
// Any thread may set a goal or ask for its status. Both are plain values.
#pragma once

#include <bora/tuple.hpp>

namespace bora {

class Board;

struct Goal {
  enum class Kind : std::uint8_t { Error, Latency, Cpu };

  /// The greatest relative error of each aggregate in each group and window: 0.02 for 2%.
  std::optional<double> error{};
  /// Of the intervals, and of `error`. Unset is 0.95.
  std::optional<double> confidence{};
  /// The longest that a tuple may take from its source to the estimator.
  std::optional<std::chrono::nanoseconds> latency{};
  /// The cores that the whole topology may use.
  std::optional<double> cpu{};
  /// Which to keep when they conflict, the dearest first. Those left out follow in the order of `Kind`.
  std::vector<Kind> ranking{};

  friend bool operator==(const Goal&, const Goal&) = default;
};

/// Over all tasks, and of the last few seconds or windows. What has not been measured yet is unset.
struct GoalStatus {
  Goal goal;
  /// The share of the input that is kept.
  double rate = 1;
  std::optional<double> error{};
  std::optional<std::chrono::nanoseconds> latency{};
  /// How long input waits at the source and in queues.
  std::optional<std::chrono::nanoseconds> backlog{};
  std::optional<double> cpu{};
  /// The goals that are not met now.
  std::vector<Goal::Kind> missed{};
  /// Rows so far, and those among them whose interval was wider than the goal or not to be trusted.
  std::uint64_t rows = 0;
  std::uint64_t rowsMissed = 0;
  /// Why the rate is what it is, in a sentence.
  std::string reason{};
};

/// Replaces the goal of an estimator that was started with one. Without a confidence, it has the one that it started
/// with. `board` is that of a `LocalCluster`. Throws `Error` if the goal is impossible, or asks for nothing.
void setGoal(Board& board, std::string_view estimator, const Goal& goal);
/// Unset if there is no such estimator with a goal, or it has not yet reported.
std::optional<GoalStatus> goalStatus(const Board& board, std::string_view estimator);

}  // namespace bora
