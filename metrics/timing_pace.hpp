// Chooses which tuples of a stream are timed. A plain state machine.
//
// Each tuple is chosen by a coin of its own, whose odds follow the stream's rate, and then stands for as many tuples as
// the odds say. The odds depend only on the past, so weighted timings are unbiased however the tuples' costs vary.
#pragma once

#include <chrono>
#include <cstdint>
#include <random>

namespace bora::internal {

class TimingPace {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  /// Chooses none.
  TimingPace() = default;
  /// Chooses about one tuple in each `spacing`, and all that come less often.
  TimingPace(std::chrono::nanoseconds spacing, std::uint32_t seed, TimePoint now);

  /// Call it for each tuple. If it returns true, call `take` next.
  [[nodiscard]] bool isDue() { return --untilNext_ == 0; }
  /// How many of the next tuples are not due.
  [[nodiscard]] std::uint64_t gap() const { return untilNext_ - 1; }
  /// Stands for `isDue` on that many of them.
  void pass(std::uint64_t tuples) { untilNext_ -= tuples; }
  /// Returns how many tuples the chosen one stands for.
  std::uint32_t take(TimePoint now);
  /// Call it every few milliseconds while tuples may come, or a stream that slows down would go untimed for long.
  void review(TimePoint now);

 private:
  void adapt(TimePoint now);
  void drawGap();

  std::uint64_t untilNext_ = UINT64_MAX;
  std::uint32_t odds_ = 1;
  std::chrono::nanoseconds spacing_{};
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded where it is used

  // Since the odds were set.
  TimePoint since_;
  std::uint32_t taken_ = 0;
  /// Those that came, and `untilNext_` more.
  std::uint64_t tuples_ = 0;
};

}  // namespace bora::internal
