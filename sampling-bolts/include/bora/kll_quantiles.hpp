// Quantiles and ranks of numbers. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/bounded.hpp>
#include <bora/codec.hpp>

namespace bora {

/// The sketch of Karnin, Lang and Liberty. The same seed and the same calls give the same answers.
class KllQuantiles {
 public:
  KllQuantiles() : KllQuantiles(0.01) {}
  /// `error` is in rank: with 0.01, the median is a value between the 49th and the 51st percentile.
  explicit KllQuantiles(double error, double confidence = 0.95, std::uint64_t seed = 0);

  /// Ignores NaN.
  void add(double value);
  /// Seeds may differ, and should if the two were given the very same values: their errors would not cancel.
  void merge(const KllQuantiles& other);
  void reseed(std::uint64_t seed) { coins_ = seed; }

  /// The least value that has a share `rank` of all at or below it. Exact at 0 and 1, and unset if nothing was added.
  /// Throws `ValueError` unless `rank` is from 0 to 1.
  [[nodiscard]] std::optional<Bounded> quantile(double rank) const;
  /// The share of the values that are at or below `value`. Unset if nothing was added, or for NaN.
  [[nodiscard]] std::optional<Bounded> rank(double value) const;
  [[nodiscard]] std::uint64_t total() const { return total_; }
  /// The error in rank as it is now: 0 while every value is held, and never more than was asked for.
  [[nodiscard]] double error() const;
  /// Of each answer by itself.
  [[nodiscard]] double confidence() const { return confidence_; }

 private:
  friend struct Codec<KllQuantiles>;

  /// Each value of level `h` stands for 2^h. All levels but the first are sorted.
  struct Level {
    std::vector<double> values;
    std::size_t capacity = 0;
  };

  void setHeight(std::size_t height);
  void compactWhileFull();
  void compact(std::size_t height);

  std::size_t topCapacity_;
  double confidence_;
  std::uint64_t coins_;
  std::uint64_t total_ = 0;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
  double squaredShifts_ = 0;  // over all compactions, of the most by which each could shift a rank
  std::vector<Level> levels_;
  std::size_t held_ = 0;      // over all levels
  std::size_t capacity_ = 0;  // over all levels
};

template <>
struct Codec<KllQuantiles> {
  static constexpr std::string_view kStateType = "KllQuantiles";
  static void encode(Encoder& out, const KllQuantiles& sketch);
  static KllQuantiles decode(Decoder& in);
};

}  // namespace bora
