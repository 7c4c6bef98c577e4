// The matching itself: a state machine that is handed one key's events in order, and the passing of time.
// docs/patterns.md defines what it finds.
#pragma once

#include "operators/patterns/partial_match.hpp"
#include "operators/patterns/query.hpp"

namespace bora::internal {

/// What became of a partial match.
enum class MatchFate : std::uint8_t { Matched, TimedOut, TooMany, TooLong };

/// Keeps nothing of a key between calls, so one serves all the keys of a task. Not thread-safe.
class Automaton {
 public:
  using Report = std::function<void(MatchFate fate, const Match& match, Time time)>;

  /// `pattern` has been checked.
  Automaton(detail::PatternQuery pattern, std::size_t maxPartialMatches);

  /// `event` may be a view.
  void take(PartialMatches& partials, const Tuple& event, EventId id, const Report& report);
  /// No event before `time` will follow.
  void expire(PartialMatches& partials, Time time, const Report& report) const;
  /// The earliest time for which `expire` has work.
  [[nodiscard]] std::optional<Time> nextDeadline(const PartialMatches& partials) const;

  [[nodiscard]] const detail::PatternQuery& pattern() const { return pattern_; }

 private:
  /// Adds to `next_` each way to extend `partial`, and then what is left of it.
  void offer(PartialMatch& partial, const Tuple& event, EventId id);
  /// Those of `steps` that the event fits.
  StepSet fitting(StepSet steps, const PartialMatch& partial, const Tuple& event);
  [[nodiscard]] bool fits(const PatternStep& step, const PartialMatch& partial, const Tuple& event) const;
  [[nodiscard]] PartialMatch extended(PartialMatch partial, const Tuple& event, PartialMatch::Place place);

  /// Emits the one at `index`, and ends those that it skips.
  void accept(PartialMatches& partials, std::size_t index, Time time, const Report& report) const;
  void evict(PartialMatches& partials, Time time, const Report& report) const;
  [[nodiscard]] Time deadlineOf(const PartialMatch& partial) const;

  detail::PatternQuery pattern_;
  std::size_t maxPartialMatches_;
  std::size_t skipTarget_ = 0;
  /// For each step, what may come once it has enough events.
  std::vector<StepSet> successors_;
  StepSet firstSteps_ = 0;
  StepSet negative_ = 0;
  StepSet adjacent_ = 0;
  StepSet consecutive_ = 0;

  /// For the current event, the steps whose answer holds for every partial match, and those of them that it fits.
  StepSet judged_ = 0;
  StepSet judgedToFit_ = 0;
  /// The one copy of the current event that partial matches share, made when the first takes it.
  std::optional<Tuple> kept_;
  PartialMatches next_;
};

}  // namespace bora::internal
