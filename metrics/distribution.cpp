#include "metrics/distribution.hpp"

#include <algorithm>
#include <cmath>

namespace bora::internal {
namespace {

/// A bucket holds the magnitudes above that of the one before it, up to and with its own.
int bucketOf(double value) {
  const double position = (std::log2(std::abs(value)) - Distribution::kLeastExponent) * Distribution::kBucketsPerOctave;
  const auto bucket = static_cast<int>(std::clamp<double>(std::ceil(position), 0, Distribution::kLastBucket));
  return value < 0 ? -bucket : bucket;
}

double middleOf(int bucket) {
  if (bucket == 0) return 0;
  const double exponent = Distribution::kLeastExponent + (std::abs(bucket) - 0.5) / Distribution::kBucketsPerOctave;
  return std::copysign(std::exp2(exponent), bucket);
}

}  // namespace

void Distribution::add(double value, std::uint64_t times) {
  if (!std::isfinite(value) || times == 0) return;
  buckets[bucketOf(value)] += times;
  sum += value * static_cast<double>(times);
}

Distribution& Distribution::operator+=(const Distribution& other) {
  for (const auto& [bucket, values] : other.buckets) buckets[bucket] += values;
  sum += other.sum;
  return *this;
}

Distribution Distribution::since(const Distribution& earlier) const {
  Distribution added;
  for (const auto& [bucket, values] : buckets) {
    const auto known = earlier.buckets.find(bucket);
    const std::uint64_t before = known == earlier.buckets.end() ? 0 : known->second;
    if (values > before) added.buckets.emplace_hint(added.buckets.end(), bucket, values - before);
  }
  if (!added.empty()) added.sum = sum - earlier.sum;
  return added;
}

std::uint64_t Distribution::count() const {
  std::uint64_t total = 0;
  for (const auto& [bucket, values] : buckets) total += values;
  return total;
}

double Distribution::mean() const {
  return empty() ? 0 : sum / static_cast<double>(count());
}

double Distribution::quantile(double rank) const {
  const double wanted = rank * static_cast<double>(count());
  std::uint64_t passed = 0;
  for (const auto& [bucket, values] : buckets) {
    passed += values;
    if (static_cast<double>(passed) >= wanted) return middleOf(bucket);
  }
  return 0;
}

std::uint64_t Distribution::countUpTo(double bound) const {
  std::uint64_t total = 0;
  const auto end = buckets.upper_bound(bucketOf(bound));
  for (auto bucket = buckets.begin(); bucket != end; ++bucket) total += bucket->second;
  return total;
}

}  // namespace bora::internal
