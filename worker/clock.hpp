// The engine's clock, and deadlines that repeat.
#pragma once

#include <algorithm>
#include <chrono>

namespace bora::internal {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = Clock::duration;

inline constexpr TimePoint kNever = TimePoint::max();

inline Duration fromSeconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
}

/// A caller's limit on a wait, cut so that adding it to the clock cannot overflow.
inline Duration safeToWait(Duration limit) {
  return std::min<Duration>(limit, std::chrono::years{100});
}

/// The first multiple of `grid` that is not before `time`. Threads whose sleeps end on one grid share
/// a timer interrupt and a wake-up of the processor, which cost more than a light load's work.
inline TimePoint onGrid(TimePoint time, Duration grid) {
  return time + (grid - time.time_since_epoch() % grid) % grid;
}

/// Short sleeps end on this grid.
inline constexpr Duration kBeat = std::chrono::microseconds{250};

/// Keeps to its period without drift. Periods that were missed count as one.
class Periodic {
 public:
  /// Never due.
  Periodic() = default;
  Periodic(Duration period, TimePoint now) : period_(period), next_(now + period) {}

  [[nodiscard]] TimePoint next() const { return next_; }
  [[nodiscard]] bool due(TimePoint now) const { return now >= next_; }
  /// Call it after the work, so that work slower than the period leaves time for other things.
  void advance(TimePoint now) { next_ = next_ + period_ > now ? next_ + period_ : now + period_; }

 private:
  Duration period_{};
  TimePoint next_ = kNever;
};

}  // namespace bora::internal
