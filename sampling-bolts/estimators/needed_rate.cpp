#include "sampling-bolts/estimators/needed_rate.hpp"

#include <cmath>

namespace bora::internal {
namespace {

using Function = detail::Query::Function;

/// Coins give this many on average if they are to give `kReliableUnits` nearly always.
constexpr double kSafeUnits = 1.35 * kReliableUnits;
/// The same allowance for Cochran's rule.
constexpr double kSkewMargin = 1.2;
/// However alike the units, the edges of a group's series leave its total uncertain by about this many draws.
constexpr double kDrawsAtEdges = 3;

/// The error of an estimate, relative to it, is that of the total of `measure` over `total`.
struct Linear {
  Measure measure;
  double total = 0;
  double padding = 0;
};

std::optional<Linear> linearised(Function function, const Accumulator& values) {
  const double sum = values.weightedValues.value();
  switch (function) {
    case Function::Count:
      return Linear{Measure::size(), sum, kTailPadding};
    case Function::Sum:
      return Linear{Measure::distanceFrom(0), sum, kTailPadding};
    case Function::Mean:
      return Linear{Measure::distanceFrom(values.mean()), sum, kTailPadding};
    case Function::Proportion:
      return Linear{Measure::distanceFrom(values.mean()), sum, 0};
    case Function::Variance:
      return Linear{Measure::excessSquare(values.mean(), values.meanSquare()), values.population.centralSquares(),
                    paddingForVariance(values)};
    default:
      return std::nullopt;
  }
}

/// Blocks leave a total the error of a mean, and that of the draws which gave nothing. Only the sample shows how much
/// that is.
ErrorMoments momentsInBlocks(const Accumulator& values, const Measure& measure, ErrorMoments byCoins) {
  const ErrorMoments sample = values.error.moments(measure);
  if (sample.squares > 0) byCoins.squares *= sample.variance / sample.squares;
  const ErrorMoments centred = values.population.moments(Measure::distanceFrom(values.mean()));
  // What a fan-out adds to the tail is not in the values.
  if (centred.units == static_cast<double>(values.tuples) && measure.terms[1] != 0) byCoins.lean = centred.lean;
  byCoins.skew = sample.skew;
  return byCoins;
}

/// Predicts the wider side of the interval at any rate.
class Forecast {
 public:
  Forecast(const ErrorMoments& moments, const Units& units, double lean, double padding)
      : units_(units),
        squares_(moments.squares),
        typical_(std::sqrt(moments.squares / units.population)),
        padding_(padding) {
    const double unscaled = std::abs(lean) * std::sqrt(units.sample / units.population);
    lean_ = typical_ > 0 ? unscaled / typical_ : 0;
  }

  /// In units of the normal quantile.
  [[nodiscard]] double reachAt(double rate) const {
    // The larger a sample, the further it reaches into a tail: here as a power of its size, through what was seen.
    const double growth = std::log(2 + rate * units_.population) / std::log(2 + units_.sample);
    const double lean = typical_ * (lean_ > 1 ? std::pow(lean_, std::min(growth, 2.0)) : lean_);
    return std::sqrt((1 / rate - 1) * (squares_ + padding_ * padding_ * lean * lean / rate));
  }

 private:
  Units units_;
  double squares_;  // of all the stream's units
  double typical_;
  double padding_;
  double lean_ = 0;  // over `typical_`
};

/// The least rate for which `isEnough` holds, to within a fraction of a percent.
double leastRate(const auto& isEnough) {
  double low = 1e-12;
  double high = 1;
  while (high > 1.002 * low) {
    const double middle = std::sqrt(low * high);
    (isEnough(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

Units unitsOf(const Accumulator& values) {
  const double sample = values.population.moments(Measure::size()).units;
  return {sample, sample * values.weights.value() / static_cast<double>(values.tuples)};
}

double rateForEnoughUnits(const Accumulator& values) {
  return std::min(1.0, kSafeUnits / unitsOf(values).population);
}

double neededRate(Function function, const Accumulator& values, const Aim& aim) {
  const Units units = unitsOf(values);
  if (units.sample == 0 || !values.isFinite()) return 1;
  const std::optional<Linear> linear = linearised(function, values);
  const bool needsSpread = function == Function::Mean || function == Function::Variance;
  if (!linear || (needsSpread && values.lowest == values.highest)) return 1;
  const ErrorMoments byCoins = values.population.moments(linear->measure);
  const bool gainsFromBlocks = aim.isInBlocks && (function == Function::Count || function == Function::Sum);
  const ErrorMoments moments = gainsFromBlocks ? momentsInBlocks(values, linear->measure, byCoins) : byCoins;

  double fewestUnits = kSafeUnits;
  double lean = moments.lean;
  if (function == Function::Count) lean = std::max(0.0, lean - byCoins.squares / values.population.scales());
  if (function != Function::Proportion) {
    fewestUnits *= units.sample / moments.nonZeroUnits;
    double forSkew = aim.unitsForSkew ? std::max(*aim.unitsForSkew, moments.skew.unitsNeeded()) : 0;
    if (function == Function::Variance) forSkew = std::max(forSkew, unitsForVariance(values));
    fewestUnits = std::max(fewestUnits, kSkewMargin * forSkew);
  }

  const Forecast forecast{moments, units, lean, linear->padding};
  const double z = aim.confidence.normal();
  const double share = values.mean();
  return leastRate([&](double rate) {
    // Intervals of counts and proportions lean to one side by a few units.
    double tilt = 0;
    if (function == Function::Count) tilt = (z * z + 2) / 3;
    if (function == Function::Proportion) tilt = (z * z * std::abs(0.5 - share) + 0.5) / share;
    const double oneDraw = (1 / rate - 1) / units.population;
    const double least = gainsFromBlocks ? kDrawsAtEdges * oneDraw : 0;
    const double error = z * std::max(forecast.reachAt(rate) / std::abs(linear->total), least) + tilt * oneDraw;
    return rate * units.population >= fewestUnits && error <= aim.error;
  });
}

}  // namespace bora::internal
