// Counts how often any key came. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/bounded.hpp>
#include <bora/key.hpp>

namespace bora {

/// Never counts too few. It keeps no keys, so it cannot list them; `FrequentItems` can.
class CountMin {
 public:
  CountMin() : CountMin(0.001) {}
  /// `error` is a share of `total()`. Only sketches with the same `seed` merge.
  explicit CountMin(double error, double confidence = 0.95, std::uint64_t seed = 0);

  /// Throws `ValueError` if the total would pass 2^63 - 1.
  void add(const detail::KeyArgument& key, std::uint64_t count = 1);
  void merge(const CountMin& other);

  /// The estimate is the upper end, which is certain.
  [[nodiscard]] Bounded count(const detail::KeyArgument& key) const;
  [[nodiscard]] std::uint64_t total() const { return total_; }
  /// These two are at least as good as what was asked for, and hold for each key by itself.
  [[nodiscard]] double error() const;
  [[nodiscard]] double confidence() const;

 private:
  friend struct Codec<CountMin>;
  explicit CountMin(std::in_place_t /*unchecked*/) {}

  std::size_t width_ = 0;
  std::size_t depth_ = 0;
  std::uint64_t seed_ = 0;
  std::uint64_t total_ = 0;
  std::vector<std::uint64_t> counters_;  // row by row; each row adds up to `total_`
};

template <>
struct Codec<CountMin> {
  static constexpr std::string_view kStateType = "CountMin";
  static void encode(Encoder& out, const CountMin& sketch);
  static CountMin decode(Decoder& in);
};

}  // namespace bora
