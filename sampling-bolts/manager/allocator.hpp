// Decides the weight, and with that the fate, of each tuple. A plain state machine.
//
// What it learns from the estimator is a size and not a rate: N units that needed the odds k are a need of N·k, however
// many the next window has. It counts N itself, so a change of volume takes no feedback, and filters, fan-out and
// the shares of parallel tasks cancel out.
//
// A need of n is met if (weight - 1) adds up to at most N²/n over the window, whose N is not yet known. The weight
// 1 + 2i/n for the i-th unit does so for every N. It starts higher as far as the last window, and the pace of this one,
// promise more units. No weight depends on the coin of its own tuple, so no estimate is biased.
#pragma once

#include <deque>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "sampling-bolts/manager/blocks.hpp"
#include "sampling-bolts/manager/design.hpp"
#include "sampling-bolts/manager/notes.hpp"
#include "sampling-bolts/manager/prior.hpp"

namespace bora::internal {

struct Arrival {
  std::uint64_t group = 0;
  std::optional<Time> time{};
  double weight = 1;
  /// Finite.
  std::optional<double> value{};
  std::uint64_t unit = 0;
  /// The unit's own, from the uniform distribution on [0, 1).
  double draw = 0;
  bool isReplayed = false;
};

/// By a coin, for the original of the tuple to be in the sample with the chance 1 / `weight`. Weights are those of the
/// whole way from the source, so this adds only what earlier stages have left to do.
[[nodiscard]] inline Fate toss(const Arrival& arrival, double weight) {
  if (weight <= arrival.weight) return {.weight = arrival.weight};
  return {.isKept = arrival.draw * weight < arrival.weight, .weight = weight};
}

class Allocator {
 public:
  /// Groups beyond these, in one period, are counted only once the estimator has named them.
  static constexpr std::size_t kMaxGroupsPerPeriod = 16'384;
  /// Beyond either, the oldest periods are forgotten.
  static constexpr std::size_t kMaxCells = 131'072;
  static constexpr std::size_t kMaxPeriods = 4'096;

  /// `tasks` is how many share the sampler's input.
  Allocator(const Design& design, int tasks) : design_(design), tasks_(tasks) {}

  /// For an error goal. `shedWeight` is the factor by which shedding raises every weight.
  [[nodiscard]] Fate decide(const Arrival& arrival, double shedWeight = 1);

  /// See `precisionOf`.
  void setPrecision(double precision) { precision_ = precision; }
  /// Takes the notes of all the estimator's tasks, in place of all that it knew.
  void learn(std::span<const Needs> notes);
  /// Ignored once it has learnt something.
  void assume(Prior prior);
  [[nodiscard]] bool hasLearnt() const { return hasLearnt_; }

  /// The highest rate that a group of the latest input would start a window with.
  [[nodiscard]] double highestRate() const;
  [[nodiscard]] std::size_t cellCount() const { return cellCount_; }

 private:
  /// Weighted sums of the values.
  struct Moments {
    double count = 0;
    double sum = 0;
    double magnitude = 0;
    double squares = 0;
  };
  /// One group in one period.
  struct Cell {
    /// For wherever certain tuples border on those that may be dropped. A window that got only the former would look
    /// exact, so the next few are kept and carry a warning.
    void warnOf(double dropWeight);

    double seen = 0;
    Moments values;
    /// The sum of (weight - 1) that the schedule has given.
    double slack = 0;
    double weight = 1;
    /// Above 0 while chances go by value.
    double typicalValue = 0;
    int untilRefresh = 0;
    int warningsOwed = 0;
    double warnedWeight = 1;
    /// Those that their coins would have dropped.
    int replaysPassed = 0;
    /// Whether `weight` is for blocks, and not for coins.
    bool isForBlocks = false;
    Blocks blocks;
  };
  struct Period {
    absl::flat_hash_map<std::uint64_t, Cell> cells;
    std::int64_t before = 0;
  };
  /// The greatest needs of one group in the recent rounds, in this task's units.
  struct Target {
    double size = 0;
    double sizeByValue = 0;
    /// 0 until a round was drawn in blocks.
    double sizeInBlocks = 0;
    /// This task's units for each of the estimator's.
    double share = 0;
    /// Of rounds whose units this task has not counted.
    double odds = 0;
    bool canBeSampled = false;
  };

  /// Counts the tuple, and keeps the schedule of its cell fresh. Null if there is no room for one.
  [[nodiscard]] Cell* count(const Arrival& arrival);
  [[nodiscard]] Fate tossFor(const Arrival& arrival, const Cell* cell, double shedWeight) const;

  void enterPeriodOf(std::optional<Time> time);
  [[nodiscard]] std::int64_t indexOf(Time time) const;
  [[nodiscard]] const Cell* find(std::int64_t period, std::uint64_t group) const;
  [[nodiscard]] std::optional<Target> targetOf(std::uint64_t group) const;
  void learn(const Need& need, const Cell* cell);

  /// Sets the cell's `weight`, `typicalValue` and `isForBlocks`, for a window of which `progress` has passed.
  void schedule(std::uint64_t group, Cell& cell, const Cell* before, double progress) const;
  [[nodiscard]] double sizeForSpread(const Moments& values, const Cell& cell) const;

  Design design_;
  double tasks_;
  double precision_ = 0;
  absl::flat_hash_map<std::uint64_t, Target> targets_;
  std::optional<Prior> prior_;
  bool hasLearnt_ = false;

  KeptUnits keptUnits_;
  std::optional<std::uint64_t> lastUnit_;
  /// How many periods must begin before blocks may. Only coins give a unit that comes again the same fate in any task.
  int periodsOfCoins_ = 0;

  std::map<std::int64_t, Period> periods_;
  std::deque<std::int64_t> periodsByAge_;
  std::size_t cellCount_ = 0;
  Period* current_ = nullptr;
  std::int64_t currentIndex_ = 0;
  /// Of the current period, if it has times.
  std::optional<Time> currentStart_;
};

}  // namespace bora::internal
