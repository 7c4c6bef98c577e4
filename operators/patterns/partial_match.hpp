// What the automaton remembers of one key.
#pragma once

#include <bora/tuple.hpp>

namespace bora::internal {

/// A bit for each step of a pattern, and `kPatternEnd`.
using StepSet = std::uint64_t;
/// Above every step's bit.
inline constexpr StepSet kPatternEnd = StepSet{1} << 62U;

struct EventId {
  /// Counts a key's events in the order in which they are matched.
  std::uint64_t number = 0;
  /// Which of the bolt's inputs it came from.
  std::uint32_t input = 0;
};

/// One way to give events to the first steps of a pattern. It never gains an event: a longer copy does.
struct PartialMatch {
  struct Place {
    EventId event;
    std::uint32_t step = 0;
  };

  [[nodiscard]] std::uint64_t start() const { return places.front().event.number; }

  std::vector<Tuple> events;
  /// One for each event, so both the numbers and the steps ascend.
  std::vector<Place> places;
  /// The steps that could still take the next event, and `kPatternEnd` if it could be a match as it is. With none, it
  /// is over.
  StepSet awaited = 0;
  /// It has been neither extended nor emitted.
  bool mayTimeOut = true;
};

/// In the order of preference: by their first events, then by the steps that took those, then by their second events,
/// and so on; and each after those that extend it.
using PartialMatches = std::vector<PartialMatch>;

}  // namespace bora::internal
