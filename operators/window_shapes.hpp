// What all the users of `Windows` share: checking a shape, naming it, and finding the windows of a time.
#pragma once

#include <bora/windows.hpp>

namespace bora::internal {

inline constexpr std::int64_t kMaxWindowsPerTuple = 100'000;
/// Of a size, slide, offset, gap, lateness or period: a century.
inline constexpr std::chrono::nanoseconds kMaxWindowSpan = std::chrono::hours{24 * 36'525};
inline constexpr std::int64_t kMaxWindowCount = 1'000'000'000'000;
inline constexpr Window kAllTime{Time::min(), Time::max()};

/// Holds any sum or product of two times without overflow.
__extension__ using WideInt = __int128;

/// The order in which windows complete and close.
struct ByEnd {
  using is_transparent = void;
  bool operator()(const Window& a, const Window& b) const { return a.end != b.end ? a.end < b.end : a.start < b.start; }
  bool operator()(const Window& window, Time end) const { return window.end < end; }
  bool operator()(Time end, const Window& window) const { return end < window.end; }
};

/// Throws a `TopologyError` that names what is wrong.
void checkWindows(const Windows& windows);
/// Throws a `TopologyError` about `what` unless `span` is positive, or zero if it may be, and within the limit.
void checkSpan(std::string_view what, std::chrono::nanoseconds span, bool mayBeZero = false);
/// The same for a number of tuples.
void checkCount(std::string_view what, std::int64_t count);

/// Such as "sliding windows of 24h every 1h". Checkpoints hold this text, so it must not change.
std::string describe(const Windows& windows);
/// In the largest unit that is exact: "90s".
std::string describe(std::chrono::nanoseconds span);

bool isByCount(const Windows& windows);
/// Whether a key's windows that overlap become one.
bool isMerging(const Windows& windows);

/// Stops at `Time::min()` and `Time::max()`.
inline Time clampedTime(WideInt nanos) {
  return Time{Time::duration{static_cast<std::int64_t>(std::clamp<WideInt>(nanos, INT64_MIN, INT64_MAX))}};
}
inline Time clampedSum(Time time, std::chrono::nanoseconds span) {
  return clampedTime(WideInt{time.time_since_epoch().count()} + span.count());
}
/// Rounds down, also below zero. `divisor` is positive.
inline WideInt floorDivide(WideInt number, std::int64_t divisor) {
  if (number >= 0 && number <= INT64_MAX) return static_cast<std::int64_t>(number) / divisor;  // far quicker
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// Finds the windows of a time, for a checked shape that is not by count. Each task needs its own.
class WindowFinder {
 public:
  explicit WindowFinder(Windows windows);

  /// In ascending order and distinct, until the next call. There may be none, if the slide exceeds the size. A session
  /// is the tuple's own, before merging. Windows are cut off at `Time::min()` and `Time::max()`. Throws `ValueError`
  /// for `Time::max()`, which no window holds, and `TopologyError` if a `WindowAssigner` breaks its rules.
  const std::vector<Window>& find(const Tuple& tuple, Time time);

 private:
  struct Zone;
  void findSliding(const Sliding& shape, Time time);
  void findAssigned(const WindowAssigner& assigner, const Tuple& tuple, Time time);

  Windows windows_;
  std::shared_ptr<const Zone> zone_;
  Window lastDay_{};
  std::vector<Window> found_;
};

/// Throws the `ValueError` for a tuple at `Time::max()`.
[[noreturn]] void rejectEndOfTime();

}  // namespace bora::internal
