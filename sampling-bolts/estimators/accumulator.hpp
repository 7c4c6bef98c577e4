// All that is kept of one field of one group in one stretch of time. Mergeable, and of bounded size.
#pragma once

#include <limits>

#include "operators/saved_state.hpp"
#include "sampling-bolts/estimators/spread.hpp"
#include "sampling-bolts/estimators/value_bins.hpp"

namespace bora::internal {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Neumaier's sum, whose rounding error does not grow with the length of the stream.
struct CompensatedSum {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.rounded, self.lost); }

  void add(double term);
  void merge(const CompensatedSum& other);
  [[nodiscard]] double value() const;

  double rounded = 0;
  double lost = 0;
};

/// How a tuple came to be in the sample.
struct Draw {
  /// At least 1. A tuple of weight 1 was certain to arrive, and adds no error.
  double weight = 1;
  /// Zero where nothing samples.
  std::uint64_t unit = 0;
  Stratum stratum{};
};

/// The parts of an accumulator that only some queries need.
struct Keeping {
  /// For a variance.
  bool population = false;
  /// For a goal. It implies `population`.
  bool populationUnits = false;
  /// For quantiles.
  bool values = false;
};

struct Accumulator {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) {
    visit(self.tuples, self.nonZero, self.weights, self.weightedValues, self.lowest, self.highest, self.maxWeight,
          self.error, self.population, self.bins, self.unitValues);
  }

  /// `value` is not NaN.
  void add(const Draw& draw, double value, const Keeping& keeping = {});
  void merge(const Accumulator& other);

  [[nodiscard]] bool isSampled() const { return maxWeight > 1; }
  [[nodiscard]] bool isFinite() const { return lowest > -kInfinity && highest < kInfinity; }
  [[nodiscard]] double mean() const { return weightedValues.value() / weights.value(); }
  /// The mean squared distance from the mean. It needs `population`.
  [[nodiscard]] double meanSquare() const { return population.centralSquares() / weights.value(); }
  [[nodiscard]] bool isSound() const {
    return isCount(tuples) && isCount(nonZero) && error.isSound() && population.isSound() && bins.isSound();
  }

  std::int64_t tuples = 0;
  std::int64_t nonZero = 0;
  CompensatedSum weights;
  CompensatedSum weightedValues;
  double lowest = kInfinity;
  double highest = -kInfinity;
  double maxWeight = 1;
  /// Of the tuples that might have been dropped, scaled so that its variances are those of this sample's estimates.
  Spread error;
  /// Of all tuples, scaled so that its squares estimate those of the unsampled stream.
  Spread population;
  ValueBins bins;
  UnitValues unitValues;
};

}  // namespace bora::internal
