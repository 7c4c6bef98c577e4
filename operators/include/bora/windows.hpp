// The shapes of windows, for `WindowAggregate`, `WindowedBolt` and `WindowJoin`. See docs/windows.md.
// The shapes are plain values. Only a `WindowAssigner` is called from several threads.
#pragma once

#include <memory>
#include <variant>

#include <bora/tuple.hpp>

namespace bora {

/// From `start` up to, and not including, `end`.
struct Window {
  Time start;
  Time end;

  friend auto operator<=>(const Window&, const Window&) = default;
};

/// One after the other, starting at multiples of `size` from the epoch plus `offset`.
struct Tumbling {
  std::chrono::nanoseconds size;
  std::chrono::nanoseconds offset{0};
};

/// One starts at each multiple of `slide` from the epoch plus `offset`.
struct Sliding {
  std::chrono::nanoseconds size;
  std::chrono::nanoseconds slide;
  std::chrono::nanoseconds offset{0};
};

/// From a key's tuple until `gap` after the last of those that follow each other by less than `gap`.
struct Session {
  std::chrono::nanoseconds gap;
};

/// From midnight to midnight in a time zone such as "America/Chicago", so some have 23 or 25 hours.
struct CalendarDays {
  std::string zone;
};

/// A single window, which closes when input ends.
struct GlobalWindow {};

/// Each `size` tuples of a key, in the order of arrival.
struct TumblingCount {
  std::int64_t size;
};

/// The last `size` tuples of a key, after every `slide` of them.
struct SlidingCount {
  std::int64_t size;
  std::int64_t slide;
};

/// Windows of the user's own. One instance serves all tasks, so it must be thread-safe.
class WindowAssigner {
 public:
  virtual ~WindowAssigner() = default;
  /// Appends the windows that a tuple at `time` belongs to. Each must end after `time`.
  virtual void assign(const Tuple& tuple, Time time, std::vector<Window>& windows) const = 0;
  /// Whether windows of one key that overlap become one, as sessions do. A tuple then has one window at most.
  [[nodiscard]] virtual bool merges() const { return false; }
};

using Windows = std::variant<Tumbling, Sliding, Session, CalendarDays, GlobalWindow, TumblingCount, SlidingCount,
                             std::shared_ptr<const WindowAssigner>>;

}  // namespace bora
