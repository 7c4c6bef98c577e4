// What share of a stream would have been enough, judged from any sample of it. The accumulators need
// `Keeping::populationUnits` and a tuple.
#pragma once

#include <bora/estimator.hpp>

#include "sampling-bolts/estimators/intervals.hpp"

namespace bora::internal {

struct Units {
  double sample = 0;
  double population = 0;
};

Units unitsOf(const Accumulator& values);

/// The rate at which coins would give enough units for a reliable interval, all but surely.
double rateForEnoughUnits(const Accumulator& values);

struct Aim {
  double error = 0;
  Confidence confidence{};
  /// Set if Cochran's rule will be applied: the units that it asks for, by the samples so far.
  std::optional<double> unitsForSkew{};
  /// For draws in blocks that reach the group as those of the sample did. It must have a series.
  bool isInBlocks = false;
};

/// The least rate at which coins, or else blocks, would give a count, sum, mean, proportion or variance a reliable
/// interval within the error. It is 1 for any other function, and where no sample would do.
double neededRate(detail::Query::Function function, const Accumulator& values, const Aim& aim);

}  // namespace bora::internal
