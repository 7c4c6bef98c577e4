#include "sampling-bolts/estimators/intervals.hpp"

#include <cmath>

namespace bora::internal {
namespace {

/// The counterpart of `kTailPadding` for the size of the units behind a ratio, which pads both sides.
constexpr double kSizePadding = 3;

/// How far an interval goes on each side of its estimate.
struct Reach {
  double below = 0;
  double above = 0;
};

/// Wilson and Hilferty's quantile of a gamma distribution, at `z` on the normal one.
double gammaQuantile(double mean, double variance, double z) {
  if (mean <= 0 || variance <= 0) return std::max(mean, 0.0);
  const double spread = variance / (9 * mean * mean);
  const double root = std::max(0.0, 1 - spread + z * std::sqrt(spread));
  return mean * root * root * root;
}

/// How much larger the largest unit is than a typical one. Units of unequal size hint at larger ones that were dropped.
double excessSize(const Accumulator& values, const ErrorMoments& sizes) {
  return sizes.units == 0 ? 0 : std::max(0.0, sizes.lean - sizes.squares / values.error.scales());
}

/// Of the total of a ratio's residuals. A large unit that was dropped may have lain on either side of the ratio.
double ratioDeviation(const Accumulator& values, const ErrorMoments& moments) {
  if (moments.units == 0) return 0;
  const ErrorMoments sizes = values.error.moments(Measure::size());
  const double widening = std::hypot(1.0, kSizePadding * excessSize(values, sizes) / std::sqrt(sizes.squares));
  return widening * std::sqrt(moments.variance * moments.units / std::max(1.0, moments.units - 1));
}

/// Student's interval, widened on the side where the sample has its longer tail.
Reach padded(double deviation, const ErrorMoments& moments, double padding, const Setting& setting) {
  if (moments.units == 0) return {};
  // The squares have underflowed, or the lean is only rounding. The padding alone is no interval.
  if (deviation == 0 && moments.lean != 0) return {kInfinity, kInfinity};
  const double t = setting.confidence.student(moments.freedom);
  return {t * std::hypot(deviation, padding * std::min(moments.lean, 0.0)),
          t * std::hypot(deviation, padding * std::max(moments.lean, 0.0))};
}

/// Allows for tuples that went unnoticed, with any value in the range of those that arrived.
Reach withUnnoticed(Reach reach, const Accumulator& values, const Measure& measure, const Setting& setting) {
  const double tuples = unnoticedTuples(values, setting);
  if (tuples == 0) return reach;
  const auto [least, most] = std::minmax({0.0, measure.of(values.lowest), measure.of(values.highest),
                                          measure.of(std::clamp(measure.centre, values.lowest, values.highest))});
  return {reach.below - tuples * least, reach.above + tuples * most};
}

/// A sample that only just has enough units to be called reliable may owe that to luck, and then overestimates. This
/// widens its side towards zero.
double luckFactor(double units) {
  return units < kReliableUnits ? 1 : 1 + std::max(0.0, 1.5 - units / kReliableUnits);
}

Reach withLuck(Reach reach, double value, const ErrorMoments& moments) {
  (value > 0 ? reach.below : reach.above) *= luckFactor(moments.nonZeroUnits);
  return reach;
}

/// A sample with no spread shows nothing of how the dropped units differ.
Estimate around(double value, const Reach& reach, double divisor, bool reliable, const Skew& skew) {
  const double width = reach.below + reach.above;
  if (!std::isfinite(value) || !std::isfinite(width) || width <= 0) return Estimate::unbounded(value);
  return {value, value - reach.below / divisor, value + reach.above / divisor, reliable, skew};
}

/// So many units of that weight would all be dropped no more often than the truth may lie beyond an end.
double mostAllDropped(double weight, const Setting& setting) {
  return weight > 1 ? std::ceil(std::log(setting.confidence.tail()) / std::log1p(-1 / weight)) : 0;
}

/// The lower end of Wilson's interval, with the correction for continuity.
double wilsonLow(double share, double size, double z) {
  const double edge = share - 0.5 / size;
  if (edge <= 0) return 0;
  const double pull = z * z / (2 * size);
  return (edge + pull - z * std::sqrt((edge * (1 - edge) + pull / 2) / size)) / (1 + 2 * pull);
}

}  // namespace

double Estimate::relativeError() const {
  if (!(low < high)) return 0;
  const double error = std::max(value - low, high - value) / std::abs(value);
  return std::isnan(error) ? kInfinity : error;
}

bool isPartial(const Accumulator& values, const Setting& setting) {
  return values.isSampled() || setting.hiddenWeight > 1;
}

bool hasEnoughUnits(const Accumulator& values, double units, std::int64_t tuples) {
  if (units >= kReliableUnits) return true;
  // Tuples that were certain speak for the others only if they are most of the stream, or its largest values.
  const auto seen = static_cast<double>(values.tuples);
  const bool isMostlyKnown = values.weights.value() <= 2 * seen && !values.error.has(Stratum::Design::FixedSize);
  if (!isMostlyKnown && !values.error.has(Stratum::Design::Priority)) return false;
  const auto sampled = static_cast<double>(values.error.tuples());
  const double unitsPerTuple = sampled == 0 ? 1 : values.error.moments(Measure::size()).units / sampled;
  return static_cast<double>(tuples) * unitsPerTuple >= kReliableUnits;
}

double unnoticedTuples(const Accumulator& values, const Setting& setting) {
  const std::int64_t sampled = values.error.tuples();
  if (sampled == values.tuples || static_cast<double>(sampled) >= kReliableUnits) return 0;
  if (values.error.has(Stratum::Design::FixedSize) || values.error.has(Stratum::Design::Priority)) return 0;
  return mostAllDropped(values.isSampled() ? values.maxWeight : setting.hiddenWeight, setting);
}

// No padding makes up for a tail in the squares. This is strict enough that a sample fails even if it missed the worst
// of its tail.
double unitsForVariance(const Accumulator& values) {
  const double excess = values.population.kurtosis() - 1;
  return std::isnan(excess) ? kInfinity : std::max(3 * kReliableUnits, 50 * excess * excess);
}

// The squares of normal values are skewed too, and hide no tail.
double paddingForVariance(const Accumulator& values) {
  return std::clamp(2 * (values.population.kurtosis() - 2.4), 1.0, kTailPadding);
}

double populationOf(const CompensatedSum& weights) {
  const double total = weights.value();
  return std::abs(total - std::round(total)) <= 1e-14 * total ? std::round(total) : total;
}

// What was seen is certain, so only the rest is estimated. For equal units it is negative
// binomial, and a gamma distribution with the same two moments extends that to unequal ones.
Estimate estimateCount(const Accumulator& ones, const Setting& setting) {
  const double count = populationOf(ones.weights);
  if (!isPartial(ones, setting)) return Estimate::exact(count);
  const auto seen = static_cast<double>(ones.tuples);
  const ErrorMoments moments = ones.error.moments(Measure::size());
  const bool reliable = hasEnoughUnits(ones, moments.units, ones.tuples);
  if (!ones.isSampled()) return {count, count, count + unnoticedTuples(ones, setting), reliable};
  if (!std::isfinite(moments.skew.cubes)) return {count, seen, kInfinity, false};
  if (moments.variance == 0) {
    // The strata look whole, but a filter or a fan-out may have touched units that were not drawn.
    const double unitSize = static_cast<double>(ones.error.tuples()) / moments.units;
    const double doubt = std::ceil(unitSize * mostAllDropped(ones.maxWeight, setting));
    return {count, std::max(seen, count - doubt), count + doubt, reliable};
  }

  const double z = setting.confidence.normal();
  const double unseen = count - seen;
  const double typicalUnit = moments.squares / ones.error.scales();
  const double oneUnit = typicalUnit / ones.error.scales();  // as a share of them all
  // A group is reported only if one of its units arrived, so the first is no evidence of more.
  const double fewer = 1 - oneUnit;
  // The input may have ended just short of the next unit to be kept.
  const double more = 1 + oneUnit;
  const double padding = kTailPadding * excessSize(ones, moments);
  // Tuples are dropped a whole unit at a time, which shows when a high rate drops only a few.
  const double step = std::max(0.0, typicalUnit * ones.error.scales() / ones.error.squaredScales() - 1);
  // Where nearly all of a stratum arrived, it is the few that did not whose number is skewed.
  const double wholeness = 1 - moments.variance / moments.squares;
  const double slack = step + z * wholeness * wholeness * typicalUnit;

  const double least = gammaQuantile(unseen * fewer, moments.variance * fewer, -z * luckFactor(moments.units)) - slack;
  const double most = gammaQuantile(unseen * more, moments.variance * more, z) + step;
  const double above = std::hypot(std::max(0.0, most - unseen), z * padding);
  return {count, std::floor(seen + std::max(0.0, least)), std::ceil(count + above), reliable, moments.skew};
}

Estimate estimateSum(const Accumulator& values, const Setting& setting) {
  const double sum = values.weightedValues.value();
  if (!isPartial(values, setting)) return Estimate::exact(sum);
  const Measure measure = Measure::distanceFrom(0);
  const ErrorMoments moments = values.error.moments(measure);
  Reach reach = padded(std::sqrt(moments.variance), moments, kTailPadding, setting);
  // By priority, each unit that is not certain adds about the same, and one more may have been just out of reach.
  const auto [stepDown, stepUp] = values.error.priorityReach();
  const double z = setting.confidence.normal();
  reach = {std::hypot(reach.below, z * stepDown) - stepDown, std::hypot(reach.above, z * stepUp) + stepUp};
  if (moments.variance > moments.squares / 2) reach = withLuck(reach, sum, moments);
  return around(sum, withUnnoticed(reach, values, measure, setting), 1,
                hasEnoughUnits(values, moments.nonZeroUnits, values.nonZero), moments.skew);
}

// A ratio of two estimates. To first order, its error is that of the sum of the residuals.
Estimate estimateMean(const Accumulator& values, const Setting& setting) {
  const double mean = values.mean();
  if (!isPartial(values, setting)) return Estimate::exact(mean);
  const Measure measure = Measure::distanceFrom(mean);
  const ErrorMoments moments = values.error.moments(measure);
  const bool isOneUnit = moments.units == 1 && values.error.tuples() == values.tuples;
  if (isOneUnit || values.lowest == values.highest) return Estimate::unbounded(mean);
  Reach reach = padded(ratioDeviation(values, moments), moments, kTailPadding, setting);
  if (values.nonZero < values.tuples) reach = withLuck(reach, mean, moments);
  return around(mean, withUnnoticed(reach, values, measure, setting), values.weights.value(),
                hasEnoughUnits(values, moments.nonZeroUnits, values.nonZero), moments.skew);
}

// Wilson's interval, for the size of the simple sample that would be as precise.
Estimate estimateProportion(const Accumulator& values, const Setting& setting) {
  constexpr double kTellingUnits = 10;
  const double share = std::clamp(values.mean(), 0.0, 1.0);
  if (!isPartial(values, setting)) return Estimate::exact(share);
  const double count = values.weights.value();
  const ErrorMoments moments = values.error.moments(Measure::distanceFrom(share));
  const double unnoticed = unnoticedTuples(values, setting) / count;
  double low = share;
  double high = share;
  if (values.isSampled()) {
    const double deviation = ratioDeviation(values, moments) / count;
    const double byWeights = count * count / values.error.moments(Measure::size()).squares;
    double size = deviation > 0 ? share * (1 - share) / (deviation * deviation) : byWeights;
    // So few of one kind do not show how they are spread over units and strata.
    const double rarer = std::min(moments.nonZeroUnits, static_cast<double>(values.tuples - values.nonZero));
    if (rarer < kTellingUnits) size = std::min(size, byWeights);
    if (!(size > 0)) return {share, 0, 1, false};
    const double t = setting.confidence.student(rarer < kTellingUnits ? moments.units : moments.freedom);
    low = wilsonLow(share, size, t);
    high = 1 - wilsonLow(1 - share, size, t);
  }
  return {share, std::max(0.0, low - unnoticed * share), std::min(1.0, high + unnoticed * (1 - share)),
          hasEnoughUnits(values, moments.units, values.tuples)};
}

Estimate estimateVariance(const Accumulator& values, const Setting& setting) {
  const double count = values.weights.value();
  const double meanSquare = values.isFinite() ? values.meanSquare() : std::numeric_limits<double>::quiet_NaN();
  if (!isPartial(values, setting)) return Estimate::exact(meanSquare * count / (count - 1));
  // Values lie closer to the mean of their sample than to the true one.
  const double meanError = values.error.moments(Measure::distanceFrom(values.mean())).variance / (count * count);
  const double variance = (meanSquare + meanError) * count / (count - 1);

  const Measure measure = Measure::excessSquare(values.mean(), meanSquare);
  const ErrorMoments moments = values.error.moments(measure);
  const Reach reach = padded(ratioDeviation(values, moments), moments, paddingForVariance(values), setting);
  // By priority the tail is in the sample for certain, and only the skew of the rest matters.
  const bool hasTail = values.error.has(Stratum::Design::Priority) && values.error.tuples() < values.tuples;
  const double unitsNeeded = std::min(unitsForVariance(values), hasTail ? moments.skew.unitsNeeded() : kInfinity);
  const bool reliable = hasEnoughUnits(values, moments.nonZeroUnits, values.nonZero) &&
                        std::max(moments.units, kReliableUnits) >= unitsNeeded;
  Estimate estimate =
      around(variance, withUnnoticed(reach, values, measure, setting), count - 1, reliable, moments.skew);
  estimate.low = std::max(estimate.low, 0.0);
  return estimate;
}

Estimate estimateMin(const Accumulator& values, const Setting& setting) {
  return {values.lowest, isPartial(values, setting) ? -kInfinity : values.lowest, values.lowest, true};
}

Estimate estimateMax(const Accumulator& values, const Setting& setting) {
  return {values.highest, values.highest, isPartial(values, setting) ? kInfinity : values.highest, true};
}

}  // namespace bora::internal
