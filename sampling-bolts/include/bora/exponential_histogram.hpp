// Counts the events of a sliding window of time. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/bounded.hpp>
#include <bora/codec.hpp>

namespace bora {

/// Knows the times of recent events closely and those of older ones roughly. Its bounds are certain, whatever the
/// order of the events and however it was merged.
class ExponentialHistogram {
 public:
  /// `error` is relative.
  ExponentialHistogram(std::chrono::nanoseconds window, double error);

  /// Ignores an event that is a whole window older than the latest. Throws `ValueError` if it would hold over 2^63 - 1.
  void add(Time time, std::uint64_t count = 1);
  void merge(const ExponentialHistogram& other);

  /// The events after `now - window()`. Time does not go back: a `now` before the latest event is taken as its time.
  [[nodiscard]] Bounded count(Time now) const { return count(now, window_); }
  /// The same for a shorter window. Throws `ValueError` unless `span` is from zero to `window()`.
  [[nodiscard]] Bounded count(Time now, std::chrono::nanoseconds span) const;
  [[nodiscard]] std::chrono::nanoseconds window() const { return window_; }
  /// The most by which any count may be off now, as a share of the truth. Events in order keep it within half of what
  /// was asked for. Merges and disorder keep it within the whole, unless that would take 16 times the memory.
  [[nodiscard]] double error() const;
  [[nodiscard]] static double confidence() { return 1; }

 private:
  friend struct Codec<ExponentialHistogram>;

  /// The edge between two buckets. The events after any time are at least the sum of `low` over the edges after it,
  /// and at most that of `high`. Such bounds add up, so merging and late events just add edges.
  struct Edge {
    Time time;
    std::uint64_t low = 0;
    std::uint64_t high = 0;
  };

  [[nodiscard]] bool hasExpired(Time time) const;
  void compact();
  void joinBuckets(double ratio);

  std::chrono::nanoseconds window_;
  double wantedError_;
  std::size_t compactAt_;    // a number of edges
  std::uint64_t held_ = 0;   // the sum of `high`
  std::vector<Edge> edges_;  // by ascending time
};

template <>
struct Codec<ExponentialHistogram> {
  static constexpr std::string_view kStateType = "ExponentialHistogram";
  static void encode(Encoder& out, const ExponentialHistogram& sketch);
  static ExponentialHistogram decode(Decoder& in);
};

}  // namespace bora
