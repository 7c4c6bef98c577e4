// What was counted in some span, in a form that can be added and subtracted, and is small enough to keep many of.
#pragma once

#include "metrics/readings.hpp"

namespace bora::internal {

/// A `Distribution` in eight bytes a bucket, where its own map takes 48.
class PackedDistribution {
 public:
  PackedDistribution() = default;
  explicit PackedDistribution(const Distribution& distribution);

  PackedDistribution& operator+=(const PackedDistribution& other);
  /// No bucket goes below zero.
  [[nodiscard]] PackedDistribution since(const PackedDistribution& earlier) const;
  [[nodiscard]] Distribution unpacked() const;

 private:
  static constexpr unsigned kCountBits = 52;
  static constexpr std::uint64_t kMaxCount = (std::uint64_t{1} << kCountBits) - 1;

  /// Ascending. The high bits are the bucket, counted from the lowest there can be, and the rest its count.
  std::vector<std::uint64_t> entries_;
  double sum_ = 0;
};

Traffic& operator+=(Traffic& traffic, const Traffic& other);

struct StreamTally {
  Traffic traffic{};
  PackedDistribution complete{};
  PackedDistribution execute{};
  PackedDistribution process{};

  StreamTally& operator+=(const StreamTally& other);
};

/// Of an executor, or summed over several. See `ExecutorReading`.
struct Tally {
  /// By position in `ComponentBook::streams`. Those beyond the end have had nothing.
  std::vector<StreamTally> streams{};
  /// Empty in a sum, as a rebalance changes the tasks.
  std::vector<std::uint64_t> executedByTask{};
  std::uint64_t errors = 0;
  std::uint64_t late = 0;
  /// The time in which this was counted, by the workers' clocks. In a sum, the mean of the executors' spans.
  std::chrono::nanoseconds span{};
  // In seconds, of which a thousand executors have too many in a year for 64 bits of nanoseconds.
  double busy = 0;
  double idle = 0;
  double blocked = 0;
  double cpu = 0;

  Tally& operator+=(const Tally& other);
  /// Nothing goes below zero.
  [[nodiscard]] Tally since(const Tally& earlier) const;
  [[nodiscard]] StreamTally allStreams() const;
  [[nodiscard]] double elapsed() const { return busy + idle + blocked; }
};

template <class Rep, class Period>
double secondsOf(std::chrono::duration<Rep, Period> span) {
  return std::chrono::duration<double>{span}.count();
}

/// How much a total has risen. Zero if it has fallen.
template <class T>
T riseOf(T later, T earlier) {
  return later > earlier ? later - earlier : T{};
}

}  // namespace bora::internal
