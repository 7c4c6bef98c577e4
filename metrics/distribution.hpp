// A histogram that can be added to another, and taken from a later one of the same values.
#pragma once

#include <cstdint>
#include <map>

namespace bora::internal {

/// Buckets grow by a factor of 2^(1/8), so a quantile is within 4.5% of a value of that rank.
/// Magnitudes below 2^-40 count as zero, and those above 2^64 as that, which bounds the buckets at 1,665.
struct Distribution {
  static constexpr int kBucketsPerOctave = 8;
  static constexpr int kLeastExponent = -40;
  static constexpr int kGreatestExponent = 64;
  static constexpr int kLastBucket = (kGreatestExponent - kLeastExponent) * kBucketsPerOctave;

  /// How many values each holds, from -kLastBucket to kLastBucket. Bucket 0 is for zero. None is empty.
  std::map<int, std::uint64_t> buckets{};
  double sum = 0;

  /// Ignores a value that is not finite.
  void add(double value, std::uint64_t times = 1);
  Distribution& operator+=(const Distribution& other);
  /// What was added since `earlier`. No bucket goes below zero.
  [[nodiscard]] Distribution since(const Distribution& earlier) const;

  [[nodiscard]] bool empty() const { return buckets.empty(); }
  [[nodiscard]] std::uint64_t count() const;
  /// These two are 0 if it is empty.
  [[nodiscard]] double mean() const;
  [[nodiscard]] double quantile(double rank) const;
  /// How many values were at most `bound`. It is exact where `bound` is a positive power of two.
  [[nodiscard]] std::uint64_t countUpTo(double bound) const;

  friend bool operator==(const Distribution&, const Distribution&) = default;
};

}  // namespace bora::internal
