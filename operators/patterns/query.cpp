#include "operators/patterns/query.hpp"

#include <fmt/core.h>

#include "operators/window_shapes.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::MatcherQuery;
using detail::PatternQuery;
using Link = PatternQuery::Link;
using Skip = PatternQuery::Skip;

[[noreturn]] void reject(const PatternStep& step, std::string_view problem) {
  throw TopologyError{fmt::format("step {} of the pattern {}", internal::quoted(step.name), problem)};
}

void checkCounts(const PatternStep& step) {
  if (isNegative(step) && (step.least != 1 || repeats(step) || step.isOptional || step.isConsecutive)) {
    reject(step, "is a notFollowedBy, which takes no event, and so cannot repeat or be optional");
  }
  if (step.least < 0) reject(step, fmt::format("cannot come {} times", step.least));
  if (step.most && *step.most < std::max(step.least, 1)) {
    reject(step, fmt::format("cannot come from {} to {} times", step.least, *step.most));
  }
  if (step.most.value_or(step.least) > kMaxEventsPerMatch) {
    reject(step, fmt::format("repeats too often: a match may have {} events", kMaxEventsPerMatch));
  }
  if (step.isConsecutive && !repeats(step)) {
    reject(step, "is consecutive, but does not repeat; to have it follow the step before directly, use next()");
  }
}

void checkNegative(const PatternQuery& pattern, std::size_t index) {
  const std::span steps{pattern.steps};
  const PatternStep& step = steps[index];
  const auto later = steps.subspan(index + 1);
  if (std::ranges::none_of(steps.first(index), isRequired)) {
    reject(step, "is a notFollowedBy, so some step before it must not be optional");
  }
  if (!later.empty() && later.front().link == Link::Next) {
    reject(later.front(), fmt::format("is a next, which leaves no room for the {} that is ruled out before it; use "
                                      "followedBy()",
                                      internal::quoted(step.name)));
  }
  if (!pattern.within && std::ranges::none_of(later, isRequired)) {
    reject(step, "is a notFollowedBy that may end a match, so within() must say how long to wait");
  }
}

void checkSteps(const PatternQuery& pattern) {
  const auto& steps = pattern.steps;
  if (steps.size() > kMaxPatternSteps) {
    throw TopologyError{fmt::format("a pattern may have {} steps, not {}", kMaxPatternSteps, steps.size())};
  }
  std::int64_t fewestEvents = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const PatternStep& step = steps[index];
    if (step.name.empty()) throw TopologyError{fmt::format("step {} of the pattern has no name", index + 1)};
    if (indexOfStep(pattern, step.name) != index) reject(step, "comes twice; give each step a name of its own");
    if (std::ranges::any_of(step.conditions, std::logical_not{})) reject(step, "has an empty function as a condition");
    checkCounts(step);
    if (isNegative(step)) checkNegative(pattern, index);
    if (isRequired(step)) fewestEvents += step.least;
  }
  if (fewestEvents == 0) throw TopologyError{"all steps of the pattern are optional, so a match could have no event"};
  if (fewestEvents > kMaxEventsPerMatch) {
    throw TopologyError{
        fmt::format("the pattern needs {} events, and a match may have {}", fewestEvents, kMaxEventsPerMatch)};
  }
}

void checkPattern(const PatternQuery& pattern) {
  checkSteps(pattern);
  if (pattern.within) checkSpan("the pattern's within()", *pattern.within);
  if (pattern.skip != Skip::ToFirst && pattern.skip != Skip::ToLast) return;
  const PatternStep& target = pattern.steps[indexOfStep(pattern, pattern.skipTarget)];
  if (!isRequired(target)) reject(target, "may have no event, so a match cannot skip to it");
}

void checkInputs(const MatcherQuery& query, const Inputs& inputs) {
  if (inputs.empty()) throw TopologyError{"it has no input to match"};
  const auto isKey = [&](const std::string& field) { return std::ranges::count(query.groupBy, field) > 0; };
  for (const Subscription& input : inputs) {
    for (const std::string& field : query.groupBy) (void)input.stream.positionOf(field);
    for (const std::string& field : query.tieBreakers) (void)input.stream.positionOf(field);
    const std::optional<Fields>& split = input.partitionedBy;
    if (split && split == inputs.front().partitionedBy && std::ranges::all_of(*split, isKey)) continue;
    throw TopologyError{fmt::format("its input from {} would split a sequence over several tasks; {}",
                                    originOf(input.stream.component, input.stream.name),
                                    query.groupBy.empty()
                                        ? "name a key with groupBy(), or give each input a globalGrouping"
                                        : "give each input a fieldsGrouping by " + listOf(query.groupBy))};
  }
}

std::string describeStep(const PatternStep& step) {
  static constexpr std::array kLinks{"begin", "next", "followedBy", "notFollowedBy"};
  std::string text = fmt::format("{}({})", kLinks.at(static_cast<std::size_t>(step.link)), step.name);
  const int least = std::max(step.least, 1);
  if (!step.most) {
    text += fmt::format(".timesOrMore({})", least);
  } else if (repeats(step)) {
    text += fmt::format(".times({}, {})", least, *step.most);
  }
  if (!isNegative(step) && !isRequired(step)) text += ".optional()";
  return step.isConsecutive ? text + ".consecutive()" : text;
}

std::string describePattern(const PatternQuery& pattern) {
  static constexpr std::array kSkips{"", "skipToNext", "skipPastLastEvent", "skipToFirst", "skipToLast"};
  std::string text;
  for (const PatternStep& step : pattern.steps) text.append(text.empty() ? "" : ".").append(describeStep(step));
  if (pattern.within) text += fmt::format(".within({})", describe(*pattern.within));
  if (pattern.skip == Skip::Nothing) return text;
  return fmt::format("{}.{}({})", text, kSkips.at(static_cast<std::size_t>(pattern.skip)), pattern.skipTarget);
}

}  // namespace

std::size_t indexOfStep(const PatternQuery& pattern, std::string_view name) {
  const auto found = std::ranges::find(pattern.steps, name, &PatternStep::name);
  if (found != pattern.steps.end()) return static_cast<std::size_t>(found - pattern.steps.begin());
  Fields names;
  for (const PatternStep& step : pattern.steps) names.push_back(step.name);
  throw TopologyError{fmt::format("the pattern has no step {}{}", internal::quoted(name), suggestion(name, names))};
}

void checkMatcher(const MatcherQuery& query, const Inputs& inputs) {
  checkPattern(query.pattern);
  checkInputs(query, inputs);
  if (query.ofMatches && !query.ofMatches->emit) throw TopologyError{"select() was given an empty function"};
  if (query.ofPartialMatches && !query.ofPartialMatches->emit) {
    throw TopologyError{"selectPartial() was given an empty function"};
  }
  if (query.maxPartialMatches < 1) {
    throw TopologyError{fmt::format("maxPartialMatches() must be positive, not {}", query.maxPartialMatches)};
  }
  if (query.maxBufferedEvents < 1) {
    throw TopologyError{fmt::format("maxBufferedEvents() must be positive, not {}", query.maxBufferedEvents)};
  }
}

std::string describeMatcher(const MatcherQuery& query, const Inputs& inputs, const Fields& key) {
  std::string text = fmt::format("the pattern {} by {}", describePattern(query.pattern), listOf(key));
  if (!query.tieBreakers.empty()) text += " with ties broken by " + listOf(query.tieBreakers);
  if (inputs.size() == 1) return text + " over " + listOf(inputs.front().stream.fields);
  for (const Subscription& input : inputs) {
    text += fmt::format(" {} {} from {}", &input == &inputs.front() ? "over" : "and", listOf(input.stream.fields),
                        originOf(input.stream.component, input.stream.name));
  }
  return text;
}

}  // namespace bora::internal
