#include "operators/joins/task_window.hpp"

#include <fmt/core.h>

#include "operators/joins/support.hpp"

namespace bora::internal {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kInstant{1};

WindowRule ruleOf(const Windows& windows) {
  checkWindows(windows);
  if (std::holds_alternative<Session>(windows) ||
      std::holds_alternative<std::shared_ptr<const WindowAssigner>>(windows)) {
    throw TopologyError{
        fmt::format("a WindowedBolt has one window for the whole task, so it cannot have {}; use a "
                    "WindowAggregate",
                    describe(windows))};
  }
  WindowRule rule;
  rule.text = describe(windows);
  if (const auto* const tumblingCount = std::get_if<TumblingCount>(&windows)) {
    rule.lengthCount = rule.slideCount = tumblingCount->size;
  } else if (const auto* const slidingCount = std::get_if<SlidingCount>(&windows)) {
    rule.lengthCount = slidingCount->size;
    rule.slideCount = slidingCount->slide;
  } else {
    rule.windows = windows;
  }
  return rule;
}

WindowRule ruleOf(const detail::WindowedQuery::Extents& extents) {
  const auto* const lengthCount = std::get_if<std::int64_t>(&extents.length);
  const auto* const slideCount = std::get_if<std::int64_t>(&extents.slide);
  if (lengthCount != nullptr && slideCount != nullptr) return ruleOf(Windows{SlidingCount{*lengthCount, *slideCount}});
  if (lengthCount == nullptr && slideCount == nullptr) {
    return ruleOf(Windows{Sliding{std::get<nanoseconds>(extents.length), std::get<nanoseconds>(extents.slide)}});
  }
  const std::int64_t count = lengthCount != nullptr ? *lengthCount : *slideCount;
  checkCount(lengthCount != nullptr ? "a window's size" : "a window's slide", count);
  WindowRule rule;
  if (lengthCount != nullptr) {
    const auto slide = std::get<nanoseconds>(extents.slide);
    checkSpan("a window's slide", slide);
    rule.lengthCount = count;
    rule.windows = Tumbling{slide};
    rule.text = fmt::format("windows of {} tuples every {}", count, describe(slide));
  } else {
    rule.length = std::get<nanoseconds>(extents.length);
    checkSpan("a window's size", rule.length);
    rule.slideCount = count;
    rule.text = fmt::format("windows of {} every {} tuples", describe(rule.length), count);
  }
  return rule;
}

}  // namespace

WindowRule WindowRule::of(const detail::WindowedQuery& query) {
  WindowRule rule = std::visit([](const auto& shape) { return ruleOf(shape); }, query.shape);
  const bool needsTime = !(rule.lengthCount && rule.slideCount) && !std::holds_alternative<GlobalWindow>(rule.windows);
  rule.byEventTime = query.byEventTime.value_or(needsTime);
  rule.text += rule.byEventTime ? " by event time" : " by processing time";
  return rule;
}

TaskWindow::TaskWindow(WindowRule rule, std::function<void(const Tuple&, const TupleMark&)> forget)
    : rule_(std::move(rule)), finder_(rule_.windows), forget_(std::move(forget)) {}

void TaskWindow::restore(const Tuple& tuple, const TupleMark& mark, bool isShown) {
  if (!isShown) return enqueue(tuple, mark);
  tuples_.push_back(tuple);
  marks_.push_back(mark);
  ++shownEnd_;
}

void TaskWindow::resumeAt(Time position) {
  if (rule_.slideCount || position == Time::min() || position == Time::max()) return;
  // After a rebalance the position may be another task's, and must not be past a tuple that was never shown.
  position_ = waiting_.empty() ? position : std::min(position, waiting_.begin()->first);
  upcoming_ = firstEndingAfter(position_);
}

void TaskWindow::forEach(const Visitor& visit) {
  for (std::size_t i = begin_; i < tuples_.size(); ++i) visit(tuples_[i], marks_[i], i < shownEnd_);
  for (auto& [stamp, waiting] : waiting_) visit(waiting.tuple, waiting.mark, false);
}

void TaskWindow::add(const Tuple& tuple, TupleMark mark, const Show& show) {
  // The clock may be set back, and a rebalance brings together tuples that were in order only among their own.
  mark.stamp = std::max({mark.stamp, position_, marks_.empty() ? Time::min() : marks_.back().stamp});
  if (!rule_.slideCount) {
    closeUpTo(mark.stamp, show);
    if (!upcoming_) upcoming_ = firstEndingAfter(mark.stamp);
    if (mark.stamp < upcoming_->start && !rule_.lengthCount) return forget_(tuple, mark);  // between two windows
  }
  tuples_.push_back(tuple);
  marks_.push_back(mark);
  if (!rule_.slideCount || std::cmp_less(tuples_.size() - shownEnd_, *rule_.slideCount)) return;
  try {
    closeByCount(show);
  } catch (...) {
    tuples_.pop_back();
    marks_.pop_back();
    throw;
  }
}

void TaskWindow::advance(Time time, const Show& show) {
  for (; !waiting_.empty() && waiting_.begin()->first < time; waiting_.erase(waiting_.begin())) {
    add(waiting_.begin()->second.tuple, waiting_.begin()->second.mark, show);
  }
  closeUpTo(time, show);
}

void TaskWindow::finish(const Show& show) {
  advance(Time::max(), show);
  position_ = Time::min();
  if (rule_.slideCount && shownEnd_ < tuples_.size()) closeByCount(show);
  if (rule_.slideCount || rule_.lengthCount) return;
  for (std::size_t i = begin_; i < marks_.size(); ++i) {
    marks_[i].stamp = Time::min();
    if (marks_[i].saved == TupleMark::Saved::AsShown) marks_[i].saved = TupleMark::Saved::Stale;
  }
}

std::optional<Time> TaskWindow::nextEnd() const {
  return upcoming_ && upcomingHasTuples() ? std::optional{upcoming_->end} : std::nullopt;
}

Window TaskWindow::firstEndingAfter(Time time) {
  const auto* const sliding = std::get_if<Sliding>(&rule_.windows);
  return sliding != nullptr ? firstWindowEndingAfter(*sliding, time) : finder_.find(Tuple{}, time).front();
}

bool TaskWindow::upcomingHasTuples() const {
  if (rule_.lengthCount) return shownEnd_ < tuples_.size();
  return !marks_.empty() && marks_.back().stamp != Time::min() && marks_.back().stamp >= upcoming_->start;
}

std::size_t TaskWindow::firstFrom(Time start) const {
  const std::span held = std::span{marks_}.subspan(begin_);
  const auto first = std::ranges::lower_bound(held, std::max(start, Time::min() + kInstant), {}, &TupleMark::stamp);
  return begin_ + static_cast<std::size_t>(first - held.begin());
}

std::size_t TaskWindow::firstByCount(std::size_t end) const {
  return end - std::min(end - begin_, static_cast<std::size_t>(*rule_.lengthCount));
}

void TaskWindow::closeUpTo(Time time, const Show& show) {
  while (upcoming_ && upcoming_->end <= time) {
    const Time end = upcoming_->end;
    if (!upcomingHasTuples()) {
      upcoming_.reset();  // nor has any later one, until a tuple comes
      break;
    }
    const std::size_t first = rule_.lengthCount ? firstByCount(tuples_.size()) : firstFrom(upcoming_->start);
    present(first, {rule_.lengthCount ? marks_[first].stamp : upcoming_->start, end}, show);
    upcoming_ = end == Time::max() ? std::nullopt : std::optional{firstEndingAfter(end)};
    position_ = end;
  }
  position_ = std::max(position_, time);
}

// At the end of input the slide may be incomplete. The window then starts where it would have, and ends early.
void TaskWindow::closeByCount(const Show& show) {
  const Time end = clampedSum(marks_.back().stamp, kInstant);
  if (!rule_.lengthCount) {
    const Time start = clampedSum(end, -rule_.length);
    return present(firstFrom(start), {start, end}, show);
  }
  const std::size_t first = firstByCount(shownEnd_ + static_cast<std::size_t>(*rule_.slideCount));
  if (first < tuples_.size()) present(first, {marks_[first].stamp, end}, show);
}

void TaskWindow::present(std::size_t first, const Window& bounds, const Show& show) {
  const std::span<const Tuple> all{tuples_};
  show({bounds, all.subspan(first), all.subspan(std::max(first, shownEnd_)),
        all.subspan(begin_, std::min(first, shownEnd_) - begin_)});
  for (; begin_ < first; ++begin_) forget_(tuples_[begin_], marks_[begin_]);
  // Seldom enough that each tuple is moved about once.
  if (2 * begin_ >= tuples_.size()) {
    const auto gone = static_cast<std::ptrdiff_t>(std::exchange(begin_, 0));
    tuples_.erase(tuples_.begin(), tuples_.begin() + gone);
    marks_.erase(marks_.begin(), marks_.begin() + gone);
  }
  shownEnd_ = tuples_.size();
}

}  // namespace bora::internal
