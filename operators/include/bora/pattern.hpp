// Sequences of events, found by key in event time. See docs/patterns.md.
//
//   auto drain = bora::Pattern::begin("probe").where(isTiny).times(2).followedBy("spend").where(isLarge).within(10min);
//   builder.setBolt("fraud", bora::PatternMatcher{drain}.groupBy({"card"}), 2).fieldsGrouping("payments", {"card"});
//
// Mistakes throw `TopologyError` when the topology is built.
//
// Set a pattern and its matcher up on one thread. Each task then calls its own copies of the conditions and selectors,
// on its own thread.
#pragma once

#include <bora/component.hpp>

namespace bora {
namespace internal {
class Automaton;
struct PartialMatch;
}  // namespace internal

/// Where a matcher emits the partial matches that ran out of time.
inline constexpr std::string_view kTimedOutStream = "timed-out";
/// Where it emits those that it gave up, to stay within its limits.
inline constexpr std::string_view kEvictedStream = "evicted";

/// The events that a pattern has taken, oldest first. A view that lasts for one call; a copy of a tuple may be kept.
/// A name that is no step's throws `TopologyError`.
class Match {
 public:
  /// Of all steps.
  [[nodiscard]] std::span<const Tuple> events() const;
  /// Empty if the step was left out, or has not been reached.
  [[nodiscard]] std::span<const Tuple> events(std::string_view step) const;
  /// These throw `TopologyError` if the step has no event.
  [[nodiscard]] const Tuple& first(std::string_view step) const;
  [[nodiscard]] const Tuple& last(std::string_view step) const;

 private:
  friend class internal::Automaton;

  Match(const internal::Automaton& automaton, const internal::PartialMatch& taken)
      : automaton_(&automaton), taken_(&taken) {}

  const internal::Automaton* automaton_;
  const internal::PartialMatch* taken_;
};

namespace detail {

/// What a `Pattern` was asked for.
struct PatternQuery {
  enum class Link : std::uint8_t { Begin, Next, FollowedBy, NotFollowedBy };
  enum class Skip : std::uint8_t { Nothing, ToNext, PastLastEvent, ToFirst, ToLast };

  struct Step {
    std::string name;
    Link link = Link::Begin;
    std::vector<std::function<bool(const Tuple&, const Match&)>> conditions{};
    bool looksBack = false;
    int least = 1;
    /// Unset if there is no bound.
    std::optional<int> most = 1;
    bool isOptional = false;
    bool isConsecutive = false;
  };

  std::vector<Step> steps;
  std::optional<std::chrono::nanoseconds> within{};
  Skip skip = Skip::Nothing;
  std::string skipTarget{};
};

/// What a `PatternMatcher` was asked for.
struct MatcherQuery {
  struct Selection {
    Fields fields;
    std::function<void(const Match&, BasicCollector&)> emit;
  };

  PatternQuery pattern;
  Fields groupBy{};
  Fields tieBreakers{};
  std::optional<Selection> ofMatches{};
  std::optional<Selection> ofPartialMatches{};
  std::int64_t maxPartialMatches = 1'000;
  std::int64_t maxBufferedEvents = 100'000;
};

}  // namespace detail

/// Named steps, each of which takes one event of a key, or several. Each task gets its own copy of the conditions.
class Pattern {
 public:
  /// A match may begin at any event.
  [[nodiscard]] static Pattern begin(std::string name);
  /// A step that takes the key's very next event, if that fits.
  Pattern& next(std::string name);
  /// A step that takes the first event that fits, and passes over the others.
  Pattern& followedBy(std::string name);
  /// No event that fits may come before the next step's, or, after the last step, before the time is up.
  Pattern& notFollowedBy(std::string name);

  /// What fits the latest step: an event that meets all its conditions. These must depend only on their arguments.
  Pattern& where(std::function<bool(const Tuple& event)> condition);
  /// `soFar` has the events before this one.
  Pattern& where(std::function<bool(const Tuple& event, const Match& soFar)> condition);

  /// How many events the latest step takes. Each count in the range gives a match of its own.
  Pattern& times(int count) { return times(count, count); }
  Pattern& times(int least, int most);
  Pattern& timesOrMore(int least);
  Pattern& oneOrMore() { return timesOrMore(1); }
  /// It may also take none.
  Pattern& optional();
  /// No other event of the key may come between those that it takes.
  Pattern& consecutive();

  /// A whole match takes less than this.
  Pattern& within(std::chrono::nanoseconds span);

  /// After a match, drops all others that begin at the same event. By default a match drops nothing.
  Pattern& skipToNext();
  /// Drops all that begin at or before its last event, so that no two matches overlap.
  Pattern& skipPastLastEvent();
  /// Like `skipToNext`, and also drops all that begin before the first event of `step`, or before its last.
  Pattern& skipToFirst(std::string step);
  Pattern& skipToLast(std::string step);

 private:
  friend class PatternMatcher;

  Pattern() = default;
  Pattern& add(std::string name, detail::PatternQuery::Link link);
  Pattern& skip(detail::PatternQuery::Skip how, std::string target = {});

  detail::PatternQuery query_;
};

/// The bolt that finds a pattern. It sorts each key's events behind the watermark, and emits late ones on
/// `kLateStream`. By default a row has the key, `match_start`, `match_end`, and a field with each step's events.
class PatternMatcher {
 public:
  /// Emits any number of rows. `out` has the right stream and event time.
  using Selector = std::function<void(const Match& match, BasicCollector& out)>;

  explicit PatternMatcher(Pattern pattern) : query_{std::move(pattern.query_)} {}

  /// The key. Inputs must be grouped by it, by a part of it, or globally. Without one, all events are one sequence.
  PatternMatcher& groupBy(Fields fields);
  /// Orders the events of one instant by these fields first: by a sequence number, say.
  PatternMatcher& breakTiesBy(Fields fields);

  /// What a match emits, in place of the default row.
  PatternMatcher& select(Fields fields, Selector selector);
  /// The same for `kTimedOutStream` and `kEvictedStream`.
  PatternMatcher& selectPartial(Fields fields, Selector selector);

  /// For each key; 1,000 by default. Beyond it the oldest are evicted, which is an error that fails a local run unless
  /// a bolt subscribes to `kEvictedStream`.
  PatternMatcher& maxPartialMatches(std::int64_t count);
  /// How many events of a key may wait for the watermark; 100,000 by default. Beyond it the oldest are matched at once,
  /// and what then comes for that time is late.
  PatternMatcher& maxBufferedEvents(std::int64_t count);

  /// Makes the bolt of one task. `setBolt` calls it, and so may a factory of your own.
  std::unique_ptr<Bolt> operator()() const;

 private:
  detail::MatcherQuery query_;
};

}  // namespace bora
