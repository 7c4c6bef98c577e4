#include "monitor/tally.hpp"

#include <algorithm>
#include <array>

namespace bora::internal {
namespace {

constexpr std::array kCounts{&Traffic::emitted, &Traffic::transferred, &Traffic::executed,
                             &Traffic::acked,   &Traffic::failed,      &Traffic::timedOut};
constexpr std::array kLatencies{&StreamTally::complete, &StreamTally::execute, &StreamTally::process};
constexpr std::array kTimes{&Tally::busy, &Tally::idle, &Tally::blocked, &Tally::cpu};

using internal::riseOf;

StreamTally riseOf(const StreamTally& later, const StreamTally& earlier) {
  StreamTally rise;
  for (const auto count : kCounts) rise.traffic.*count = riseOf(later.traffic.*count, earlier.traffic.*count);
  for (const auto latency : kLatencies) rise.*latency = (later.*latency).since(earlier.*latency);
  return rise;
}

template <class T>
void addEach(std::vector<T>& sums, const std::vector<T>& parts) {
  if (sums.size() < parts.size()) sums.resize(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) sums[i] += parts[i];
}

template <class T>
std::vector<T> riseOfEach(const std::vector<T>& later, const std::vector<T>& earlier) {
  std::vector<T> rises;
  rises.reserve(later.size());
  for (std::size_t i = 0; i < later.size(); ++i) {
    rises.push_back(i < earlier.size() ? riseOf(later[i], earlier[i]) : later[i]);
  }
  return rises;
}

}  // namespace

PackedDistribution::PackedDistribution(const Distribution& distribution) : sum_(distribution.sum) {
  static_assert(2 * Distribution::kLastBucket < 1U << (64 - kCountBits));
  entries_.reserve(distribution.buckets.size());
  for (const auto& [bucket, count] : distribution.buckets) {
    const int place = bucket + Distribution::kLastBucket;
    entries_.push_back(static_cast<std::uint64_t>(place) << kCountBits | std::min(count, kMaxCount));
  }
}

PackedDistribution& PackedDistribution::operator+=(const PackedDistribution& other) {
  if (other.entries_.empty()) return *this;
  std::vector<std::uint64_t> both(entries_.size() + other.entries_.size());
  std::ranges::merge(entries_, other.entries_, both.begin());
  entries_.clear();
  for (const std::uint64_t entry : both) {
    if (entries_.empty() || entries_.back() >> kCountBits != entry >> kCountBits) {
      entries_.push_back(entry);
    } else {
      entries_.back() += std::min(entry & kMaxCount, kMaxCount - (entries_.back() & kMaxCount));
    }
  }
  sum_ += other.sum_;
  return *this;
}

PackedDistribution PackedDistribution::since(const PackedDistribution& earlier) const {
  PackedDistribution added;
  auto known = earlier.entries_.begin();
  for (const std::uint64_t entry : entries_) {
    while (known != earlier.entries_.end() && *known >> kCountBits < entry >> kCountBits) ++known;
    const bool wasThere = known != earlier.entries_.end() && *known >> kCountBits == entry >> kCountBits;
    const std::uint64_t before = wasThere ? *known & kMaxCount : 0;
    if ((entry & kMaxCount) > before) added.entries_.push_back(entry - before);
  }
  if (!added.entries_.empty()) added.sum_ = sum_ - earlier.sum_;
  return added;
}

Distribution PackedDistribution::unpacked() const {
  Distribution distribution{.sum = sum_};
  for (const std::uint64_t entry : entries_) {
    const int bucket = static_cast<int>(entry >> kCountBits) - Distribution::kLastBucket;
    distribution.buckets.emplace_hint(distribution.buckets.end(), bucket, entry & kMaxCount);
  }
  return distribution;
}

Traffic& operator+=(Traffic& traffic, const Traffic& other) {
  for (const auto count : kCounts) traffic.*count += other.*count;
  return traffic;
}

StreamTally& StreamTally::operator+=(const StreamTally& other) {
  traffic += other.traffic;
  for (const auto latency : kLatencies) this->*latency += other.*latency;
  return *this;
}

Tally& Tally::operator+=(const Tally& other) {
  addEach(streams, other.streams);
  addEach(executedByTask, other.executedByTask);
  errors += other.errors;
  late += other.late;
  span += other.span;
  for (const auto time : kTimes) this->*time += other.*time;
  return *this;
}

Tally Tally::since(const Tally& earlier) const {
  Tally rise{.streams = riseOfEach(streams, earlier.streams),
             .executedByTask = riseOfEach(executedByTask, earlier.executedByTask),
             .errors = riseOf(errors, earlier.errors),
             .late = riseOf(late, earlier.late),
             .span = riseOf(span, earlier.span)};
  for (const auto time : kTimes) rise.*time = riseOf(this->*time, earlier.*time);
  return rise;
}

StreamTally Tally::allStreams() const {
  StreamTally all;
  for (const StreamTally& stream : streams) all += stream;
  return all;
}

}  // namespace bora::internal
