// How the sampled values of one field vary, which is what the error of an estimate follows from.
//
// Each tuple comes with a scale, such that the square of a unit's scaled total is its part of the variance. While every
// unit gave one tuple, sums over the tuples of each stratum are exact. Otherwise the units' totals take over.
#pragma once

#include <optional>

#include <bora/tuple.hpp>

#include "sampling-bolts/estimators/unit_totals.hpp"

namespace bora::internal {

constexpr double square(double x) {
  return x * x;
}

/// What Cochran's rule needs of a sample, without its weights, so that samples can be pooled.
struct Skew {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.units, self.squares, self.cubes); }

  /// From how many units the normal approximation holds: 25 times the square of the skewness.
  [[nodiscard]] double unitsNeeded() const;

  double units = 0;
  double squares = 0;
  double cubes = 0;
};

/// Describes one measure of the units.
struct ErrorMoments {
  double units = 0;
  /// Those whose values, and not whose measure, are other than zero.
  double nonZeroUnits = 0;
  /// Of the estimated total.
  double variance = 0;
  /// What that would be with no strata.
  double squares = 0;
  /// The degrees of freedom of `variance`.
  double freedom = 0;
  /// How much further the units reach above their expectation than below it.
  double lean = 0;
  Skew skew{};
};

class Spread {
 public:
  /// Those with the greatest ids are taken for independent draws, which overstates the variance.
  static constexpr std::size_t kMaxStrata = 512;

  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.layers_, self.units_, self.scales_); }

  /// A tuple with no `unit` is taken for a unit of its own. `scale` is positive and `value` finite.
  void add(std::optional<std::uint64_t> unit, const Stratum& stratum, double scale, double value);
  void merge(const Spread& other);

  [[nodiscard]] ErrorMoments moments(const Measure& measure) const;
  /// The least and the greatest `weight * value` among what was drawn by priority, and zero.
  [[nodiscard]] std::pair<double, double> priorityReach() const;
  /// The sum over tuples of `scale^2 * (value - mean)^2`. There must be one stratum.
  [[nodiscard]] double centralSquares() const;
  /// Of the values, each weighted by `scale^2`. There must be one stratum.
  [[nodiscard]] double kurtosis() const;
  /// The sum over tuples of `scale^2`, and of `scale`.
  [[nodiscard]] double squaredScales() const;
  [[nodiscard]] double scales() const { return scales_; }

  [[nodiscard]] std::int64_t tuples() const;
  [[nodiscard]] std::int64_t tuplesInSeries() const;
  [[nodiscard]] bool has(Stratum::Design design) const;
  [[nodiscard]] std::size_t strata() const { return layers_.size(); }
  [[nodiscard]] bool isSound() const;

 private:
  struct Point {
    using IsWindowRecord = void;
    static void members(auto& self, const auto& visit) { visit(self.scale, self.value); }

    double scale = 0;
    double value = 0;
  };

  /// The tuples of one stratum of fixed size, or of one series, or all that were drawn by priority, or all others.
  /// The `stratum` of a series is `Independent`. It has the id of its first draw, and a size that reaches to its last.
  struct Layer {
    using IsWindowRecord = void;
    static void members(auto& self, const auto& visit) {
      visit(self.stratum.design, self.stratum.id, self.stratum.size, self.tuples, self.nonZero, self.origin,
            self.squares, self.cubes, self.extremes);
    }

    void offer(const Point& point);
    void merge(const Layer& other);

    Stratum stratum{};
    std::int64_t tuples = 0;
    std::int64_t nonZero = 0;
    double origin = 0;
    /// Weighted by the scale's square, and by its cube.
    PowerSums<5> squares{};
    PowerSums<7> cubes{};
    /// By value, by scaled value and by scale: where any measure is at or near its extremes.
    std::array<Point, 5> extremes{};
  };
  struct Tally;

  Layer& layerOf(const Stratum& kept);
  static void tally(const Layer& layer, const Measure& measure, Tally& total);
  void useUnits(const Measure& measure, const Tally& total, ErrorMoments& moments) const;

  std::vector<Layer> layers_;  // those with a size last, in the order of their ids
  UnitTotals units_;
  double scales_ = 0;
};

}  // namespace bora::internal
