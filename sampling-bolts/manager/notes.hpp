// What the operator, an estimator, its samplers and their gates tell each other on the `Board`.
//
//   operator --Goal--> estimator --TaskReport, Needs--> sampler --GateRate--> gate in the spout
//                      estimator <--------Route-------- sampler
//                      estimator --TaskReport, Estimates--> those who watch, in their worker's readings
//
// A note is MessagePack that starts with a version. One that is damaged, or of another version, counts as absent.
#pragma once

#include <bora/board.hpp>
#include <bora/windows.hpp>

#include "sampling-bolts/manager/goal_rules.hpp"

namespace bora::internal {

/// What the monitor, in an estimator's first task, has measured and decided.
struct Verdict {
  Goal goal;
  /// The share to keep of what would be kept without shedding.
  double share = 1;
  /// The goal that `share` is below 1 for.
  Goal::Kind shedFor = Goal::Kind::Latency;
  bool isAtFloor = false;
  std::optional<Seconds> latency{};
  std::optional<Seconds> backlog{};
  std::optional<double> cpu{};
};

/// The rows of the last window, or the last interim rows.
struct LastRows {
  Time windowEnd{};
  double worstError = 0;
  bool anyMissed = false;
};

/// From each task of an estimator, many times a second.
struct TaskReport {
  /// The hash of the task's note of `Needs`, which is large and so is read only when this changes.
  std::uint64_t needsHash = 0;
  std::uint64_t rows = 0;
  std::uint64_t rowsMissed = 0;
  std::optional<LastRows> lastRows{};
  /// Recent inputs, and the sum of their weights.
  double kept = 0;
  double represented = 0;
  /// How far the event times of the latest inputs were behind the clock, if they are live.
  std::optional<Seconds> lag{};
  std::optional<Verdict> verdict{};
};

/// What the error goal would have asked of one group in one window.
struct Need {
  /// The hash of the group's encoded fields.
  std::uint64_t group = 0;
  /// rate / (1 - rate), for the least rate that would have done. Infinite if only the whole group would.
  float odds = 0;
  float population = 0;
  /// The error that the row had, squared, over the goal's. Infinite if the row was not reliable.
  float excess = 0;
  /// As `odds`, for `Blocks`. Only a sample that they drew shows it, as it depends on how many draws reach the group.
  std::optional<float> oddsInBlocks{};
};

/// The needs of one window, of sliding windows that overlap, or of all rows so far.
struct Round {
  static constexpr std::size_t kMaxGroups = 2'048;

  std::optional<Window> window{};
  /// For a sampler that cannot tell groups apart: the greatest of any, in each respect.
  Need worst{};
  /// The largest groups.
  std::vector<Need> groups{};
};

/// From each task of an estimator, after it has made rows.
struct Needs {
  static constexpr std::size_t kMaxRounds = 5;

  /// The oldest first.
  std::vector<Round> rounds;
};

/// From a sampler: the components that the estimator's input passes, and the estimator itself.
struct Route {
  /// What a lower rate does for a component.
  enum class Relief : std::uint8_t { None, SkipsRows, Full };
  struct Stage {
    std::string component;
    /// The most edges from a spout to it. No tuple passes two stages of one depth.
    std::uint32_t depth = 0;
    Relief relief = Relief::None;
  };

  std::vector<Stage> stages;
};

/// From each task of a gated sampler that has had input: the highest rate that the error goal asks of any group.
struct GateRate {
  double rate = 1;
};

/// Unlike the other numbers in notes, it may be negative, or NaN.
struct AnyNumber {
  double number = 0;

  friend bool operator==(AnyNumber one, AnyNumber other) {
    return std::is_eq(std::strong_order(one.number, other.number));
  }
};

/// The last row of one group.
struct EstimateRow {
  struct Result {
    AnyNumber value;
    AnyNumber low;
    AnyNumber high;

    friend bool operator==(const Result&, const Result&) = default;
  };

  /// Its values, as text.
  std::string group{};
  std::optional<Time> windowEnd{};
  double population = 0;
  bool isReliable = true;
  /// For each of `Estimates::aggregates`. Unset for null.
  std::vector<std::optional<Result>> results{};

  friend bool operator==(const EstimateRow&, const EstimateRow&) = default;
};

/// From each task of an estimator, with a goal or not, for charts. No task reads it, so it goes to no other worker.
struct Estimates {
  static constexpr std::size_t kMaxAggregates = 8;
  static constexpr std::size_t kMaxRows = 6;
  static constexpr std::size_t kMaxTextBytes = 128;

  /// As in a `TaskReport`.
  double kept = 0;
  double represented = 0;
  std::optional<LastRows> lastRows{};
  /// The names of the query's first ones.
  std::vector<std::string> aggregates{};
  /// Those of the largest groups among the last rows.
  std::vector<EstimateRow> rows{};
};

/// One kind of note about one component. There is one for each struct above that names its author, and for `Goal`.
template <class Content>
class Topic {
 public:
  /// `component` is the sampler for a `GateRate`, and otherwise the estimator.
  explicit Topic(std::string_view component);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] static std::string encode(const Content& content);
  [[nodiscard]] static std::optional<Content> decode(std::string_view bytes);

  void post(Board& board, const Content& content) const { board.post(name_, encode(content)); }
  /// Takes goals only from the operator, and all else only from tasks.
  [[nodiscard]] std::vector<Content> read(const Board& board) const;

 private:
  std::string name_;
};

}  // namespace bora::internal
