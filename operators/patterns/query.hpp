// What follows from a matcher's query before anything runs: whether it is sound, and its description.
#pragma once

#include <bora/pattern.hpp>

#include "operators/joins/support.hpp"

namespace bora::internal {

using PatternStep = detail::PatternQuery::Step;

inline constexpr std::size_t kMaxPatternSteps = 50;
inline constexpr int kMaxEventsPerMatch = 10'000;

inline bool isNegative(const PatternStep& step) {
  return step.link == detail::PatternQuery::Link::NotFollowedBy;
}
/// Whether every match has an event of this step.
inline bool isRequired(const PatternStep& step) {
  return !isNegative(step) && !step.isOptional && step.least > 0;
}
inline bool repeats(const PatternStep& step) {
  return step.most != 1;
}

/// Throws `TopologyError`, with the nearest name, if there is no such step.
std::size_t indexOfStep(const detail::PatternQuery& pattern, std::string_view name);

/// Throws a `TopologyError` that names what is wrong.
void checkMatcher(const detail::MatcherQuery& query, const Inputs& inputs);

/// All that gives the state its meaning, but for the conditions. Checkpoints hold this text, so it must not change.
std::string describeMatcher(const detail::MatcherQuery& query, const Inputs& inputs, const Fields& key);

}  // namespace bora::internal
