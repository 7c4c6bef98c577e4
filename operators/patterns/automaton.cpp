#include "operators/patterns/automaton.hpp"

#include <bit>

#include <fmt/core.h>

#include "operators/window_shapes.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace internal {
namespace {

using Place = PartialMatch::Place;
using Skip = detail::PatternQuery::Skip;

static_assert(StepSet{1} << kMaxPatternSteps <= kPatternEnd);

constexpr StepSet only(std::size_t step) {
  return StepSet{1} << step;
}
constexpr StepSet before(std::size_t step) {
  return only(step) - 1;
}
constexpr StepSet after(std::size_t step) {
  return ~before(step + 1);
}
std::uint32_t lowestOf(StepSet steps) {
  return static_cast<std::uint32_t>(std::countr_zero(steps));
}
StepSet withoutLowest(StepSet steps) {
  return steps & (steps - 1);
}

/// The steps from `first` on, up to one that cannot be left out.
StepSet reachableFrom(const std::vector<PatternStep>& steps, std::size_t first) {
  StepSet reached = 0;
  for (std::size_t step = first; step < steps.size(); ++step) {
    if (!isNegative(steps[step])) reached |= only(step);
    if (isRequired(steps[step])) return reached;
  }
  return reached | kPatternEnd;
}

auto placesOf(const PartialMatch& partial, std::size_t step) {
  return std::ranges::equal_range(partial.places, static_cast<std::uint32_t>(step), {}, &Place::step);
}

void removeEnded(PartialMatches& partials) {
  std::erase_if(partials, [](const PartialMatch& partial) { return partial.awaited == 0; });
}

}  // namespace

Automaton::Automaton(detail::PatternQuery pattern, std::size_t maxPartialMatches)
    : pattern_(std::move(pattern)),
      maxPartialMatches_(maxPartialMatches),
      firstSteps_(reachableFrom(pattern_.steps, 0)) {
  for (std::size_t index = 0; index < pattern_.steps.size(); ++index) {
    const PatternStep& step = pattern_.steps[index];
    successors_.push_back(reachableFrom(pattern_.steps, index + 1));
    if (isNegative(step)) negative_ |= only(index);
    if (step.link == detail::PatternQuery::Link::Next) adjacent_ |= only(index);
    if (step.isConsecutive) consecutive_ |= only(index);
    if (step.name == pattern_.skipTarget) skipTarget_ = index;
  }
}

void Automaton::take(PartialMatches& partials, const Tuple& event, EventId id, const Report& report) {
  const Time time = event.eventTime();
  expire(partials, time, report);

  judged_ = judgedToFit_ = 0;
  kept_.reset();
  next_.clear();
  for (PartialMatch& partial : partials) offer(partial, event, id);
  for (StepSet steps = fitting(firstSteps_, {}, event); steps != 0; steps = withoutLowest(steps)) {
    next_.push_back(extended({}, event, {id, lowestOf(steps)}));
  }
  // Not a swap, which would hand the capacity that one busy key needs to every key in turn.
  partials.assign(std::make_move_iterator(next_.begin()), std::make_move_iterator(next_.end()));

  for (std::size_t index = 0; index < partials.size(); ++index) {
    const bool needsDeadline = (negative_ & after(partials[index].places.back().step)) != 0;
    if ((partials[index].awaited & kPatternEnd) != 0 && !needsDeadline) accept(partials, index, time, report);
  }
  removeEnded(partials);
  evict(partials, time, report);
}

void Automaton::offer(PartialMatch& partial, const Tuple& event, EventId id) {
  const std::size_t current = partial.places.back().step;
  const StepSet takers = fitting(partial.awaited & ~kPatternEnd, partial, event);
  const StepSet impatient = (adjacent_ & after(current)) | (consecutive_ & only(current));
  partial.awaited &= ~(takers | impatient);

  // A negative step bars the way to all that is awaited beyond it.
  for (StepSet guards = negative_ & after(current); guards != 0; guards = withoutLowest(guards)) {
    const std::size_t guard = lowestOf(guards);
    if ((partial.awaited & after(guard)) == 0) break;
    if (fitting(only(guard), partial, event) != 0) partial.awaited &= before(guard);
  }

  for (StepSet steps = takers; steps != 0; steps = withoutLowest(steps)) {
    const Place place{id, lowestOf(steps)};
    if (partial.awaited == 0 && withoutLowest(steps) == 0) {
      return next_.push_back(extended(std::move(partial), event, place));  // its last use needs no copy
    }
    next_.push_back(extended(partial, event, place));
    partial.mayTimeOut = false;
  }
  if (partial.awaited != 0) next_.push_back(std::move(partial));
}

StepSet Automaton::fitting(StepSet steps, const PartialMatch& partial, const Tuple& event) {
  StepSet found = steps & judgedToFit_;
  for (StepSet left = steps & ~judged_; left != 0; left = withoutLowest(left)) {
    const std::size_t index = lowestOf(left);
    const PatternStep& step = pattern_.steps[index];
    if (fits(step, partial, event)) found |= only(index);
    if (step.looksBack) continue;
    judged_ |= only(index);
    judgedToFit_ |= found & only(index);
  }
  return found;
}

bool Automaton::fits(const PatternStep& step, const PartialMatch& partial, const Tuple& event) const {
  const Match soFar{*this, partial};
  try {
    return std::ranges::all_of(step.conditions, [&](const auto& holds) { return holds(event, soFar); });
  } catch (...) {
    // The event is in state, so a restarted worker would only meet it again.
    throw InputError{fmt::format("a condition of step {} failed on {}: {}", internal::quoted(step.name),
                                 printable(abbreviated(event.toJson())), currentExceptionText())};
  }
}

PartialMatch Automaton::extended(PartialMatch partial, const Tuple& event, Place place) {
  if (!kept_) kept_ = event;
  partial.events.push_back(*kept_);
  partial.places.push_back(place);
  const PatternStep& step = pattern_.steps[place.step];
  const auto count = std::ssize(placesOf(partial, place.step));
  partial.awaited = count >= step.least ? successors_[place.step] : 0;
  if (!step.most || count < *step.most) partial.awaited |= only(place.step);
  partial.mayTimeOut = true;
  return partial;
}

void Automaton::expire(PartialMatches& partials, Time time, const Report& report) const {
  if (const auto due = nextDeadline(partials); !due || *due > time) return;
  std::size_t end = 0;
  while (end < partials.size() && deadlineOf(partials[end]) <= time) {
    const std::size_t begin = end;
    const Time deadline = deadlineOf(partials[begin]);
    // Matches come first, since what they skip does not time out.
    for (; end < partials.size() && deadlineOf(partials[end]) == deadline; ++end) {
      if ((partials[end].awaited & kPatternEnd) != 0) accept(partials, end, deadline, report);
    }
    for (PartialMatch& partial : std::span{partials}.subspan(begin, end - begin)) {
      if (partial.awaited != 0 && partial.mayTimeOut) report(MatchFate::TimedOut, Match{*this, partial}, deadline);
      partial.awaited = 0;
    }
  }
  removeEnded(partials);
}

void Automaton::accept(PartialMatches& partials, std::size_t index, Time time, const Report& report) const {
  PartialMatch& match = partials[index];
  report(MatchFate::Matched, Match{*this, match}, time);
  match.awaited &= ~kPatternEnd;
  match.mayTimeOut = false;
  if (pattern_.skip == Skip::Nothing) return;

  std::uint64_t resumeAt = 0;
  if (pattern_.skip == Skip::PastLastEvent) resumeAt = match.places.back().event.number + 1;
  if (pattern_.skip == Skip::ToFirst) resumeAt = placesOf(match, skipTarget_).front().event.number;
  if (pattern_.skip == Skip::ToLast) resumeAt = placesOf(match, skipTarget_).back().event.number;
  for (PartialMatch& other : partials) {
    if (other.start() == match.start() || other.start() < resumeAt) other.awaited = 0;
  }
}

void Automaton::evict(PartialMatches& partials, Time time, const Report& report) const {
  // All that share a first event go together, so that what is found from the other events stays exact.
  const std::size_t excess = partials.size() - std::min(partials.size(), maxPartialMatches_);
  const std::uint64_t keepFrom = excess == 0 ? 0 : partials[excess - 1].start() + 1;
  for (PartialMatch& partial : partials) {
    const bool isTooOld = partial.start() < keepFrom;
    if (!isTooOld && std::ssize(partial.events) < kMaxEventsPerMatch) continue;
    report(isTooOld ? MatchFate::TooMany : MatchFate::TooLong, Match{*this, partial}, time);
    partial.awaited = 0;
  }
  removeEnded(partials);
}

std::optional<Time> Automaton::nextDeadline(const PartialMatches& partials) const {
  if (partials.empty() || !pattern_.within) return std::nullopt;
  return deadlineOf(partials.front());
}

Time Automaton::deadlineOf(const PartialMatch& partial) const {
  return clampedSum(partial.events.front().eventTime(), *pattern_.within);
}

}  // namespace internal

std::span<const Tuple> Match::events() const {
  return taken_->events;
}

std::span<const Tuple> Match::events(std::string_view step) const {
  const auto places = internal::placesOf(*taken_, internal::indexOfStep(automaton_->pattern(), step));
  return events().subspan(static_cast<std::size_t>(places.begin() - taken_->places.begin()), places.size());
}

const Tuple& Match::first(std::string_view step) const {
  const std::span<const Tuple> found = events(step);
  if (!found.empty()) return found.front();
  throw TopologyError{fmt::format("step {} has no event in this match; check with events()", internal::quoted(step))};
}

const Tuple& Match::last(std::string_view step) const {
  const std::span<const Tuple> found = events(step);
  return found.empty() ? first(step) : found.back();  // which throws
}

}  // namespace bora
