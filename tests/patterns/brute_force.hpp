// The definitions of docs/patterns.md, applied to a whole sequence at once: it tries every later event as every step,
// and looks back over the gap. It shares no code with the matcher.
#pragma once

#include "tests/patterns/recipe.hpp"

namespace bora::test {

struct TimedId {
  Time time;
  std::int64_t id = 0;

  friend auto operator<=>(const TimedId&, const TimedId&) = default;
};

struct Finding {
  bool isMatch = false;
  /// As `textOf` gives it.
  std::string text;
  Time time;
};

/// The matches and timeouts among all the events of one key, which may be in any order.
std::vector<Finding> bruteForce(const Recipe& recipe, std::vector<TimedId> events);

}  // namespace bora::test
