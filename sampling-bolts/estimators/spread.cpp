#include "sampling-bolts/estimators/spread.hpp"

#include <cmath>

#include "operators/saved_state.hpp"
#include "sampling-bolts/series.hpp"

namespace bora::internal {
namespace {

/// On skewed data, the largest unit is about this many times `cubes / squares`.
constexpr double kLargestPerSkew = 1.5;
/// Priority sampling evens its units out. Only one that is this many times their root mean square hints at a tail.
constexpr double kEvenReach = 2.5;
/// Two standard errors of the squares that buckets give.
constexpr double kBucketNoise = 0.18;

/// This and the next take the stratum of a layer.
bool isSeries(const Stratum& stratum) {
  return stratum.design == Stratum::Design::Independent && stratum.size > 0;
}

std::pair<bool, std::uint64_t> orderOf(const Stratum& stratum) {
  if (stratum.size == 0) return {false, static_cast<std::uint64_t>(stratum.design)};
  return {true, isSeries(stratum) ? seriesOf(stratum.id) : stratum.id};
}

/// What a layer keeps of the stratum of a tuple.
Stratum keptOf(const Stratum& stratum) {
  if (isInSeries(stratum)) return {.id = stratum.id, .size = 1};
  if (stratum.design == Stratum::Design::FixedSize && stratum.size > 1) return stratum;
  return {.design =
              stratum.design == Stratum::Design::Priority ? Stratum::Design::Priority : Stratum::Design::Independent};
}

void extend(Stratum& series, const Stratum& more) {
  const std::uint64_t last = std::max(series.id + series.size - 1, more.id + more.size - 1);
  series.id = std::min(series.id, more.id);
  series.size = static_cast<std::uint32_t>(last - series.id + 1);
}

/// The inverse of `sqrt(weight * (weight - 1))`.
double weightOf(double scale) {
  return 0.5 + std::hypot(0.5, scale);
}

}  // namespace

double Skew::unitsNeeded() const {
  return squares == 0 ? 0 : 25 * units * square(cubes / squares) / squares;
}

void Spread::Layer::offer(const Point& point) {
  if (extremes[0].scale == 0) return extremes.fill(point);
  auto& [lowest, highest, lowestScaled, highestScaled, heaviest] = extremes;
  // Ties are broken, so that the order of arrival does not matter.
  if (std::pair{point.value, -point.scale} < std::pair{lowest.value, -lowest.scale}) lowest = point;
  if (std::pair{point.value, point.scale} > std::pair{highest.value, highest.scale}) highest = point;
  if (point.scale * point.value < lowestScaled.scale * lowestScaled.value) lowestScaled = point;
  if (point.scale * point.value > highestScaled.scale * highestScaled.value) highestScaled = point;
  if (std::pair{point.scale, point.value} > std::pair{heaviest.scale, heaviest.value}) heaviest = point;
}

void Spread::Layer::merge(const Layer& other) {
  if (tuples == 0) origin = other.origin;
  tuples += other.tuples;
  nonZero += other.nonZero;
  mergePowers(squares, other.squares, other.origin - origin);
  mergePowers(cubes, other.cubes, other.origin - origin);
  for (const Point& point : other.extremes) offer(point);
}

Spread::Layer& Spread::layerOf(const Stratum& kept) {
  const auto place =
      std::ranges::lower_bound(layers_, orderOf(kept), {}, [](const Layer& layer) { return orderOf(layer.stratum); });
  if (place != layers_.end() && orderOf(place->stratum) == orderOf(kept)) {
    if (isSeries(place->stratum)) extend(place->stratum, kept);
    return *place;
  }
  const bool isFull = layers_.size() >= kMaxStrata && layers_[layers_.size() - kMaxStrata].stratum.size > 0;
  if (kept.size == 0 || !isFull) return *layers_.insert(place, {.stratum = kept});
  if (place == layers_.end()) return layerOf({});
  const Layer evicted = layers_.back();
  layers_.pop_back();
  layerOf({}).merge(evicted);
  return layerOf(kept);
}

void Spread::add(std::optional<std::uint64_t> unit, const Stratum& stratum, double scale, double value) {
  Layer& layer = layerOf(keptOf(stratum));
  if (layer.tuples++ == 0) layer.origin = value;
  if (value != 0) ++layer.nonZero;
  addPowers(layer.squares, scale * scale, value - layer.origin);
  addPowers(layer.cubes, scale * scale * scale, value - layer.origin);
  layer.offer({scale, value});
  scales_ += scale;
  if (unit) units_.add(*unit, scale, value);
}

void Spread::merge(const Spread& other) {
  for (const Layer& layer : other.layers_) layerOf(layer.stratum).merge(layer);
  units_.merge(other.units_);
  scales_ += other.scales_;
}

/// Sums over layers, as if each tuple were a unit.
struct Spread::Tally {
  double tuples = 0;
  double nonZero = 0;
  double variance = 0;
  /// The same, with Bessel's correction in every layer.
  double unbiased = 0;
  double cubes = 0;
  double lowest = 0;
  double highest = 0;
  /// Satterthwaite's: each layer's squared variance over its degrees of freedom.
  double doubt = 0;
  /// Over the strata of fixed size: their sizes, their totals, and what those take off the squares.
  double drawn = 0;
  double totals = 0;
  double correction = 0;
  /// Over the tuples: what Bessel's correction adds, where their scales lack it.
  double bessel = 0;
};

void Spread::tally(const Layer& layer, const Measure& measure, Tally& total) {
  const auto tuples = static_cast<double>(layer.tuples);
  const double scale = std::sqrt(layer.squares[0] / tuples);
  // A series is taken for a simple sample, with a few more draws at its edges that gave nothing.
  const double edges = isSeries(layer.stratum) ? drawsAtEdges(weightOf(scale)) : 0;
  const double size = layer.stratum.size + edges;
  const double bessel = edges > 0 ? 1 / (size - 1) : 0;
  Measure residual = measure.about(layer.origin);
  double mean = 0;
  double absent = 0;  // units of the stratum that gave this group nothing
  if (size > 0) {
    // The constant is kept apart, so that it cancels exactly in a whole stratum.
    const double constant = std::exchange(residual.terms[0], 0);
    const double rest = sumOf<1>(layer.squares, residual) / layer.squares[0];
    const double share = tuples / size;
    residual.terms[0] = constant * (1 - share) - rest * share;
    mean = (constant + rest) * share * scale;
    absent = std::max(0.0, size - tuples);
    total.drawn += size;
    total.totals += mean * size;
    total.correction += mean * mean * size;
  }
  // Rounding may leave the squares just under zero, and overflow may leave them NaN.
  const double squares = sumOf<2>(layer.squares, residual);
  const double variance = std::isfinite(squares) ? std::max(0.0, squares) + absent * mean * mean : HUGE_VAL;
  // The edges are an allowance, and no sign of a tail.
  absent = std::max(0.0, layer.stratum.size - tuples);
  total.bessel += bessel * tuples;
  total.unbiased += variance * (1 + bessel);
  total.tuples += tuples;
  total.nonZero += static_cast<double>(layer.nonZero);
  total.variance += variance;
  total.cubes += sumOf<3>(layer.cubes, residual) - absent * mean * mean * mean;
  total.doubt += square(variance) / std::max(1.0, size > 0 ? std::min(tuples, size - 1) : tuples);

  const double even = layer.stratum.design == Stratum::Design::Priority ? kEvenReach * std::sqrt(variance / tuples) : 0;
  const auto reach = [&](double x) {
    total.lowest = std::min(total.lowest, x + even);
    total.highest = std::max(total.highest, x - even);
  };
  for (const Point& point : layer.extremes) reach(point.scale * residual.of(point.value));
  if (absent > 0) reach(-mean);
}

ErrorMoments Spread::moments(const Measure& measure) const {
  Tally total;
  for (const Layer& layer : layers_) tally(layer, measure, total);
  if (total.tuples == 0) return {};
  ErrorMoments moments{.units = total.tuples,
                       .nonZeroUnits = total.nonZero,
                       .variance = total.unbiased,
                       .squares = total.variance + total.correction,
                       .freedom = total.doubt > 0 ? square(total.variance) / total.doubt : total.tuples,
                       .lean = total.highest + total.lowest,
                       .skew = {total.tuples, total.variance, total.cubes}};
  if (units_.fansOut()) useUnits(measure, total, moments);
  moments.freedom = std::isfinite(moments.freedom) ? std::clamp(moments.freedom, 1.0, moments.units) : moments.units;
  const double scale = scales_ / total.tuples;
  moments.skew.squares /= scale * scale;
  moments.skew.cubes /= scale * scale * scale;
  return moments;
}

void Spread::useUnits(const Measure& measure, const Tally& total, ErrorMoments& moments) const {
  const UnitMoments units = units_.moments(measure);
  moments.freedom *= units.units / total.tuples;
  moments.units = std::min(units.units, total.tuples);
  moments.nonZeroUnits = std::min(units.nonZeroUnits, total.nonZero);
  moments.squares = units.squares;
  moments.skew = {moments.units, units.squares, units.cubes};
  if (!units_.isFolded()) {
    const double centre = total.drawn > 0 ? total.totals / total.drawn : 0;
    const double variance = (units.squares - total.correction) * (1 + total.bessel / total.tuples);
    moments.variance = variance < 1e-12 * units.squares ? 0 : variance;
    moments.lean = std::max(units.highest - centre, 0.0) + std::min(units.lowest - centre, 0.0);
    return;
  }
  // The correction is exact and the squares are not, so their difference needs a margin.
  const double margin = kBucketNoise * units.squares;
  moments.variance = std::min(units.squares, std::max(margin, units.squares + margin - total.correction));
  // Buckets hide the extreme units. Single tuples still show them where few fan out, and the third moment does where a
  // unit is large for the number of its tuples.
  const double ofUnits = units.squares > 0 ? kLargestPerSkew * units.cubes / units.squares : 0;
  if (std::abs(ofUnits) > std::abs(moments.lean)) moments.lean = ofUnits;
}

std::pair<double, double> Spread::priorityReach() const {
  std::pair<double, double> reach{0, 0};
  for (const Layer& layer : layers_) {
    if (layer.stratum.design != Stratum::Design::Priority) continue;
    for (const Point& point : layer.extremes) {
      const double weight = weightOf(point.scale);
      reach = {std::min(reach.first, weight * point.value), std::max(reach.second, weight * point.value)};
    }
  }
  return reach;
}

double Spread::centralSquares() const {
  const PowerSums<5>& sums = layers_.at(0).squares;
  return std::max(sums[2] - sums[1] * (sums[1] / sums[0]), 0.0);
}

double Spread::kurtosis() const {
  const PowerSums<5>& sums = layers_.at(0).squares;
  const double fourths = sumOf<2>(sums, Measure::excessSquare(sums[1] / sums[0], 0).about(0));
  return fourths / centralSquares() * sums[0] / centralSquares();
}

double Spread::squaredScales() const {
  double total = 0;
  for (const Layer& layer : layers_) total += layer.squares[0];
  return total;
}

std::int64_t Spread::tuples() const {
  std::int64_t total = 0;
  for (const Layer& layer : layers_) total += layer.tuples;
  return total;
}

std::int64_t Spread::tuplesInSeries() const {
  std::int64_t total = 0;
  for (const Layer& layer : layers_) total += isSeries(layer.stratum) ? layer.tuples : 0;
  return total;
}

bool Spread::isSound() const {
  return units_.isSound() && layers_.size() <= kMaxStrata + 2 &&
         std::ranges::all_of(
             layers_,
             [](const Layer& layer) { return layer.tuples > 0 && isCount(layer.tuples) && isCount(layer.nonZero); }) &&
         std::ranges::is_sorted(layers_, {}, [](const Layer& layer) { return orderOf(layer.stratum); });
}

bool Spread::has(Stratum::Design design) const {
  return std::ranges::any_of(layers_, [&](const Layer& layer) { return layer.stratum.design == design; });
}

}  // namespace bora::internal
