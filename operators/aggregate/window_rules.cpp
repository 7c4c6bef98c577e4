#include "operators/aggregate/window_rules.hpp"

namespace bora::internal {
namespace {

using std::chrono::nanoseconds;

/// All that lies on a grid becomes `Sliding`. By count, a tuple's ordinal serves as its time.
Windows unified(const Windows& windows) {
  if (const auto* const shape = std::get_if<Tumbling>(&windows))
    return Sliding{shape->size, shape->size, shape->offset};
  if (const auto* const shape = std::get_if<TumblingCount>(&windows)) {
    return Sliding{nanoseconds{shape->size}, nanoseconds{shape->size}};
  }
  if (const auto* const shape = std::get_if<SlidingCount>(&windows)) {
    return Sliding{nanoseconds{shape->size}, nanoseconds{shape->slide}, nanoseconds{-shape->size}};
  }
  return windows;
}

}  // namespace

WindowRules::WindowRules(const detail::WindowQuery& query, Aggregates& aggregates, PaneWriter& writer)
    : aggregates_(aggregates),
      writer_(writer),
      trigger_(query.trigger.value_or(Trigger{})),
      refinement_(query.refinement.value_or(Refinement::Accumulating)),
      lateness_(query.lateness.value_or(nanoseconds{0})),
      merges_(isMerging(query.windows)),
      isByCount_(isByCount(query.windows)),
      shape_(unified(query.windows)),
      finder_(shape_) {
  if (!trigger_.latePeriod && !trigger_.lateCount) trigger_.lateCount = 1;
  // A trigger by count must see each window's tuples as they come.
  if (const auto* const shape = std::get_if<Sliding>(&shape_); shape != nullptr && !trigger_.earlyCount) {
    grid_.emplace(*shape);
  }
}

WindowRules::Outcome WindowRules::add(GroupWindows& group, const Tuple& tuple, Time time) {
  if (grid_) return addOnGrid(*grid_, group, time);
  const std::vector<Window>& windows = finder_.find(tuple, time);
  if (windows.empty()) return Outcome::Outside;
  return merges_ ? addMerging(group, windows.front(), time) : addToEach(group, windows);
}

WindowRules::Outcome WindowRules::addOnGrid(const Grid& grid, GroupWindows& group, Time time) {
  if (time == Time::max()) rejectEndOfTime();
  const WideInt last = grid.lastEndFor(time);
  if (last <= nanosOf(time)) return Outcome::Outside;
  if (clampedSum(clampedTime(last), lateness_) <= group.progress) return Outcome::Late;
  if (last > nanosOf(group.progress)) group.slices.add(grid, aggregates_, time);
  if (time >= group.progress) return Outcome::Added;

  const WideInt first = grid.firstEndAfter(nanosOf(time));
  const WideInt firstOpen = std::max(first, grid.firstEndAfter(WideInt{nanosOf(group.progress)} - lateness_.count()));
  for (WideInt end = firstOpen; end <= last && end <= nanosOf(group.progress); end += grid.slide()) {
    addTo(group, group.open.try_emplace(grid.windowEndingAt(end)).first);
  }
  return firstOpen == first ? Outcome::Added : Outcome::PartlyLate;
}

WindowRules::Outcome WindowRules::addToEach(GroupWindows& group, const std::vector<Window>& windows) {
  std::size_t missed = 0;
  for (const Window& window : windows) {
    if (closingOf(window) <= group.progress) {
      ++missed;
    } else {
      addTo(group, group.open.try_emplace(window).first);
    }
  }
  if (missed == 0) return Outcome::Added;
  return missed == windows.size() ? Outcome::Late : Outcome::PartlyLate;
}

WindowRules::Outcome WindowRules::addMerging(GroupWindows& group, Window window, Time time) {
  // Open windows are disjoint, so their order by end is their order by start.
  if (clampedSum(time, lateness_) < group.progress) {
    // Closed sessions are forgotten, so a tuple this old might belong to one, unless an open session holds it.
    const auto holder = group.open.upper_bound(time);
    if (holder == group.open.end() || holder->first.start > time) return Outcome::Late;
  }
  auto next = group.open.upper_bound(window.start);
  const auto overlaps = [&] { return next != group.open.end() && next->first.start < window.end; };
  if (!overlaps()) {
    addTo(group, group.open.try_emplace(next, window));
    return Outcome::Added;
  }

  GroupWindows::OpenWindows::node_type merged;
  decltype(group.changed)::node_type mark;
  while (overlaps()) {
    auto node = group.open.extract(next++);
    if (auto found = group.changed.extract(node.key())) mark = std::move(found);
    window = {std::min(window.start, node.key().start), std::max(window.end, node.key().end)};
    if (merged.empty()) {
      merged = std::move(node);
      continue;
    }
    OpenWindow& into = merged.mapped();
    OpenWindow& from = node.mapped();
    aggregates_.absorb(into.partial, std::move(from.partial));
    into.unreported += from.unreported;
    if (from.emitted.size() > into.emitted.size()) into.emitted.swap(from.emitted);
    std::ranges::move(from.emitted, std::back_inserter(into.emitted));
  }
  merged.key() = window;
  if (!mark.empty()) {
    mark.value() = window;
    group.changed.insert(std::move(mark));
  }
  addTo(group, group.open.insert(next, std::move(merged)));
  return Outcome::Added;
}

void WindowRules::noteTuples(GroupWindows& group, Place place, std::int64_t tuples) const {
  if (place->second.unreported == 0 && (trigger_.earlyPeriod || trigger_.latePeriod))
    group.changed.insert(place->first);
  place->second.unreported += tuples;
}

void WindowRules::addTo(GroupWindows& group, Place place) {
  aggregates_.add(place->second.partial);
  noteTuples(group, place, 1);
  const bool isLate = place->first.end <= group.progress;
  const std::optional<std::int64_t>& count = isLate ? trigger_.lateCount : trigger_.earlyCount;
  if (!count || place->second.unreported < *count) return;
  const bool completesIt = isByCount_ && place->first.end == group.progress + nanoseconds{1};
  if (!completesIt) fire(group, place, isLate ? Timing::Late : Timing::Early);
}

void WindowRules::fire(GroupWindows& group, Place place, Timing timing) {
  auto& [window, content] = *place;
  if (content.partial.tuples > 0) {
    writer_.write(group, window, timing, content.partial,
                  refinement_ == Refinement::Retracting ? &content.emitted : nullptr);
  }
  content.unreported = 0;
  group.changed.erase(window);
  if (refinement_ != Refinement::Discarding) return;
  if (merges_) {
    content.partial = {};  // its bounds still matter
  } else {
    group.open.erase(place);
  }
}

Time WindowRules::deadlineOfOpen(const GroupWindows& group) const {
  const Time time = closingOf(group.open.begin()->first);
  if (lateness_.count() == 0) return time;
  const auto incomplete = group.open.upper_bound(group.progress);
  return incomplete == group.open.end() ? time : std::min(time, incomplete->first.end);
}

void WindowRules::advance(GroupWindows& group, Time time) {
  while (group.hasWindows()) {
    const Time next = deadline(group);
    if (next > time) break;
    step(group, next);
  }
  group.progress = std::max(group.progress, time);
}

void WindowRules::takeSlices(const Grid& grid, GroupWindows& group, Time until, bool complete) {
  const bool leavesNothing = complete && (lateness_.count() == 0 || refinement_ == Refinement::Discarding);
  for (WideInt end = nanosOf(group.progress); !group.slices.empty();) {
    end = group.slices.nextEnd(grid, end);
    const Window window = grid.windowEndingAt(end);
    if (window.end > until) return;
    const Partial& taken = group.slices.take(grid, aggregates_, end, spare_);
    if (leavesNothing && group.open.empty()) {
      writer_.write(group, window, Timing::OnTime, taken, nullptr);
    } else {
      const auto place = group.open.try_emplace(window).first;
      noteTuples(group, place, taken.tuples);
      aggregates_.absorb(place->second.partial, &taken == &spare_ ? std::exchange(spare_, {}) : Partial{taken});
    }
  }
}

void WindowRules::step(GroupWindows& group, Time time) {
  if (grid_) takeSlices(*grid_, group, time, true);
  if (!grid_ && !group.slices.empty()) rejectSavedState("it has slices of windows that are on no grid");
  for (auto next = group.open.upper_bound(group.progress); next != group.open.end() && next->first.end <= time;) {
    fire(group, next++, Timing::OnTime);
  }
  group.progress = time;
  while (!group.open.empty() && closingOf(group.open.begin()->first) <= time) {
    const auto first = group.open.begin();
    if (first->second.unreported > 0) {
      fire(group, first, Timing::Late);
    } else {
      group.open.erase(first);
    }
  }
}

bool WindowRules::awaitsEarlyPeriod(const GroupWindows& group) const {
  if (!trigger_.earlyPeriod) return false;
  return !group.slices.empty() || (!group.changed.empty() && group.changed.rbegin()->end > group.progress);
}

bool WindowRules::awaitsLatePeriod(const GroupWindows& group) const {
  return trigger_.latePeriod && !group.changed.empty() && group.changed.begin()->end <= group.progress;
}

void WindowRules::endEarlyPeriod(GroupWindows& group) {
  if (grid_) takeSlices(*grid_, group, Time::max(), false);
  for (auto next = group.changed.upper_bound(group.progress); next != group.changed.end();) {
    fire(group, group.open.find(*next++), Timing::Early);
  }
}

void WindowRules::endLatePeriod(GroupWindows& group) {
  while (awaitsLatePeriod(group)) fire(group, group.open.find(*group.changed.begin()), Timing::Late);
}

Time WindowRules::lastDeadline(const GroupWindows& group) const {
  // By count, one more window reports the tuples since the last. Those after it would only repeat them, but they too
  // must complete if they may have given early panes.
  if (!isByCount_ || trigger_.earlyPeriod || trigger_.earlyCount) return Time::max();
  return clampedTime(Grid{std::get<Sliding>(shape_)}.firstEndAfter(WideInt{nanosOf(group.progress)} - 1));
}

}  // namespace bora::internal
