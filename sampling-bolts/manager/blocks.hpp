// Draws from one group in blocks of consecutive units, so that the size of the sample is all but fixed and adds nothing
// to the error of a count or a sum. A plain state machine.
//
// A block's weight is set before its first draw, and each of its places has the same chance. So estimates are unbiased
// however the weight moves, and wherever the input ends. It moves only from one series to the next, since an estimator
// takes the draws that a filter removed to have had the weight of the others of their series.
#pragma once

#include <optional>

#include <absl/container/flat_hash_map.h>

#include <bora/tuple.hpp>

namespace bora::internal {

/// What becomes of a tuple.
struct Fate {
  bool isKept = true;
  double weight = 1;
  Stratum stratum{};
};

class Blocks {
 public:
  [[nodiscard]] bool isInBlock() const { return left_ > 0; }
  /// The block gets about `weight`, which is at least 1.2, times `shedWeight`. `salt` is random, and names the series
  /// if this block begins one.
  void begin(double weight, double shedWeight, std::uint64_t salt);
  /// For the next unit of the block. `draw` is uniform on [0, 1).
  [[nodiscard]] Fate next(double draw);

 private:
  double weight_ = 1;
  /// The units that the block has yet to get, and how many of them it must keep.
  std::uint64_t left_ = 0;
  std::uint32_t owed_ = 0;

  // Of the series.
  std::uint32_t draws_ = 0;
  std::uint64_t salt_ = 0;
  double firstWeight_ = 0;
  double shedWeight_ = 1;
};

/// The latest units that blocks have kept. A unit's coin falls the same way in a replay, but its place does not.
class KeptUnits {
 public:
  /// It remembers this many at least, and twice as many at most.
  static constexpr std::size_t kRemembered = 16'384;

  void add(std::uint64_t unit, double weight);
  [[nodiscard]] std::optional<double> weightOf(std::uint64_t unit) const;

 private:
  absl::flat_hash_map<std::uint64_t, double> newer_;
  absl::flat_hash_map<std::uint64_t, double> older_;
};

}  // namespace bora::internal
