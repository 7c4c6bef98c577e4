#include "operators/window_shapes.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"
#include "topology-api/time_zones.hpp"

namespace bora::internal {
namespace {

using std::chrono::nanoseconds;
using Assigner = std::shared_ptr<const WindowAssigner>;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

absl::TimeZone loadZone(const std::string& name) {
  if (const std::optional<absl::TimeZone> zone = findTimeZone(name)) return *zone;
  throw TopologyError{
      fmt::format("the time zone {} is unknown; give a name of the tz database, such as "
                  "'America/Chicago' or 'UTC', and see that tzdata is installed",
                  internal::quoted(name))};
}

void checkOffset(nanoseconds offset) {
  if (offset < -kMaxWindowSpan || offset > kMaxWindowSpan) {
    throw TopologyError{fmt::format("a window's offset must be within 100 years, not {}", describe(offset))};
  }
}

void checkOverlap(std::int64_t size, std::int64_t slide) {
  const std::int64_t windows = (size - 1) / slide + 1;
  if (windows > kMaxWindowsPerTuple) {
    throw TopologyError{fmt::format("a tuple would be in {} windows, and the limit is {}; use a longer slide", windows,
                                    kMaxWindowsPerTuple)};
  }
}

std::string offsetText(nanoseconds offset) {
  return offset == nanoseconds{0} ? "" : " offset by " + describe(offset);
}

Window dayOf(const absl::TimeZone& zone, Time time) {
  constexpr std::int64_t kNanosInSecond = 1'000'000'000;
  const auto startOf = [&](absl::CivilDay day) {
    const absl::TimeZone::TimeInfo midnight = zone.At(absl::CivilSecond{day});
    const bool isSkipped = midnight.kind == absl::TimeZone::TimeInfo::SKIPPED;
    return clampedTime(WideInt{absl::ToUnixSeconds(isSkipped ? midnight.trans : midnight.pre)} * kNanosInSecond);
  };
  absl::CivilDay day = absl::ToCivilDay(absl::FromUnixNanos(time.time_since_epoch().count()), zone);
  // Where clocks were set back over midnight, the repeated time belongs to the day that had begun.
  while (startOf(day + 1) <= time) ++day;
  return {startOf(day), startOf(day + 1)};
}

}  // namespace

void checkSpan(std::string_view what, nanoseconds span, bool mayBeZero) {
  if (span < nanoseconds{mayBeZero ? 0 : 1}) {
    throw TopologyError{
        fmt::format("{} must be {}, not {}", what, mayBeZero ? "zero or more" : "positive", describe(span))};
  }
  if (span > kMaxWindowSpan) {
    throw TopologyError{fmt::format("{} must be 100 years at most, not {}", what, describe(span))};
  }
}

void checkCount(std::string_view what, std::int64_t count) {
  if (count < 1 || count > kMaxWindowCount) {
    throw TopologyError{fmt::format("{} must be from 1 to {} tuples, not {}", what, kMaxWindowCount, count)};
  }
}

void checkWindows(const Windows& windows) {
  std::visit(Overloaded{[](const Tumbling& shape) {
                          checkSpan("a window's size", shape.size);
                          checkOffset(shape.offset);
                        },
                        [](const Sliding& shape) {
                          checkSpan("a window's size", shape.size);
                          checkSpan("a window's slide", shape.slide);
                          checkOffset(shape.offset);
                          checkOverlap(shape.size.count(), shape.slide.count());
                        },
                        [](const Session& shape) { checkSpan("a session's gap", shape.gap); },
                        [](const CalendarDays& shape) { loadZone(shape.zone); }, [](const GlobalWindow& /*shape*/) {},
                        [](const TumblingCount& shape) { checkCount("a window's size", shape.size); },
                        [](const SlidingCount& shape) {
                          checkCount("a window's size", shape.size);
                          checkCount("a window's slide", shape.slide);
                          checkOverlap(shape.size, shape.slide);
                        },
                        [](const Assigner& assigner) {
                          if (!assigner) throw TopologyError{"the window assigner is null"};
                        }},
             windows);
}

std::string describe(nanoseconds span) {
  static constexpr std::array<std::pair<std::int64_t, std::string_view>, 5> kUnits{
      {{3'600'000'000'000, "h"}, {60'000'000'000, "min"}, {1'000'000'000, "s"}, {1'000'000, "ms"}, {1'000, "us"}}};
  if (span.count() == 0) return "0s";
  for (const auto& [nanos, unit] : kUnits) {
    if (span.count() % nanos == 0) return fmt::format("{}{}", span.count() / nanos, unit);
  }
  return fmt::format("{}ns", span.count());
}

std::string describe(const Windows& windows) {
  return std::visit(
      Overloaded{[](const Tumbling& shape) {
                   return "tumbling windows of " + describe(shape.size) + offsetText(shape.offset);
                 },
                 [](const Sliding& shape) {
                   return fmt::format("sliding windows of {} every {}{}", describe(shape.size), describe(shape.slide),
                                      offsetText(shape.offset));
                 },
                 [](const Session& shape) { return "sessions with a gap of " + describe(shape.gap); },
                 [](const CalendarDays& shape) { return "calendar days in " + shape.zone; },
                 [](const GlobalWindow& /*shape*/) { return std::string{"the global window"}; },
                 [](const TumblingCount& shape) { return fmt::format("tumbling windows of {} tuples", shape.size); },
                 [](const SlidingCount& shape) {
                   return fmt::format("sliding windows of {} tuples every {}", shape.size, shape.slide);
                 },
                 [](const Assigner& assigner) {
                   return std::string{assigner->merges() ? "user-defined merging windows" : "user-defined windows"};
                 }},
      windows);
}

bool isByCount(const Windows& windows) {
  return std::holds_alternative<TumblingCount>(windows) || std::holds_alternative<SlidingCount>(windows);
}

bool isMerging(const Windows& windows) {
  const auto* const assigner = std::get_if<Assigner>(&windows);
  return assigner != nullptr ? (*assigner)->merges() : std::holds_alternative<Session>(windows);
}

void rejectEndOfTime() {
  throw ValueError{"the tuple's time is Time::max(), which no window holds"};
}

struct WindowFinder::Zone {
  absl::TimeZone rules;
};

WindowFinder::WindowFinder(Windows windows) : windows_(std::move(windows)) {
  if (const auto* const days = std::get_if<CalendarDays>(&windows_)) {
    zone_ = std::make_shared<const Zone>(Zone{loadZone(days->zone)});
  }
}

const std::vector<Window>& WindowFinder::find(const Tuple& tuple, Time time) {
  if (time == Time::max()) rejectEndOfTime();
  found_.clear();
  std::visit(Overloaded{[&](const Tumbling& shape) { findSliding({shape.size, shape.size, shape.offset}, time); },
                        [&](const Sliding& shape) { findSliding(shape, time); },
                        [&](const Session& shape) { found_.push_back({time, clampedSum(time, shape.gap)}); },
                        [&](const CalendarDays& /*shape*/) {
                          if (time < lastDay_.start || time >= lastDay_.end) lastDay_ = dayOf(zone_->rules, time);
                          found_.push_back(lastDay_);
                        },
                        [&](const GlobalWindow& /*shape*/) { found_.push_back(kAllTime); },
                        [&](const Assigner& assigner) { findAssigned(*assigner, tuple, time); },
                        [](const auto& /*byCount*/) { throw TopologyError{"windows by count have no times"}; }},
             windows_);
  return found_;
}

void WindowFinder::findSliding(const Sliding& shape, Time time) {
  const std::int64_t slide = shape.slide.count();
  const WideInt at = time.time_since_epoch().count();
  const WideInt first = floorDivide(at - shape.offset.count() - shape.size.count(), slide) + 1;
  for (WideInt start = first * slide + shape.offset.count(); start <= at; start += slide) {
    found_.push_back({clampedTime(start), clampedTime(start + shape.size.count())});
  }
}

void WindowFinder::findAssigned(const WindowAssigner& assigner, const Tuple& tuple, Time time) {
  assigner.assign(tuple, time, found_);
  std::ranges::sort(found_);
  found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  if (std::ssize(found_) > kMaxWindowsPerTuple) {
    throw TopologyError{fmt::format("the window assigner gave a tuple {} windows, and the limit is {}", found_.size(),
                                    kMaxWindowsPerTuple)};
  }
  if (found_.size() > 1 && assigner.merges()) {
    throw TopologyError{
        fmt::format("the window assigner merges, so a tuple may have one window, not {}", found_.size())};
  }
  for (const Window& window : found_) {
    if (window.end > time && window.end > window.start) continue;
    throw TopologyError{
        fmt::format("the window assigner gave a tuple at {} the window [{}, {}), which must end after "
                    "that time and after its own start",
                    Value{time}.toJson(), Value{window.start}.toJson(), Value{window.end}.toJson())};
  }
}

}  // namespace bora::internal
