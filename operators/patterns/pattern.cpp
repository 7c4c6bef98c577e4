// The builders only record what they are told. query.cpp judges it, once errors can name the bolt.
#include <bora/pattern.hpp>

namespace bora {

using Link = detail::PatternQuery::Link;
using Skip = detail::PatternQuery::Skip;

Pattern Pattern::begin(std::string name) {
  return Pattern{}.add(std::move(name), Link::Begin);
}

Pattern& Pattern::next(std::string name) {
  return add(std::move(name), Link::Next);
}

Pattern& Pattern::followedBy(std::string name) {
  return add(std::move(name), Link::FollowedBy);
}

Pattern& Pattern::notFollowedBy(std::string name) {
  return add(std::move(name), Link::NotFollowedBy);
}

Pattern& Pattern::where(std::function<bool(const Tuple&)> condition) {
  auto& added = query_.steps.back().conditions.emplace_back();
  if (condition) added = [holds = std::move(condition)](const Tuple& event, const Match&) { return holds(event); };
  return *this;
}

Pattern& Pattern::where(std::function<bool(const Tuple&, const Match&)> condition) {
  query_.steps.back().conditions.push_back(std::move(condition));
  query_.steps.back().looksBack = true;
  return *this;
}

Pattern& Pattern::times(int least, int most) {
  query_.steps.back().least = least;
  query_.steps.back().most = most;
  return *this;
}

Pattern& Pattern::timesOrMore(int least) {
  query_.steps.back().least = least;
  query_.steps.back().most.reset();
  return *this;
}

Pattern& Pattern::optional() {
  query_.steps.back().isOptional = true;
  return *this;
}

Pattern& Pattern::consecutive() {
  query_.steps.back().isConsecutive = true;
  return *this;
}

Pattern& Pattern::within(std::chrono::nanoseconds span) {
  query_.within = span;
  return *this;
}

Pattern& Pattern::skipToNext() {
  return skip(Skip::ToNext);
}

Pattern& Pattern::skipPastLastEvent() {
  return skip(Skip::PastLastEvent);
}

Pattern& Pattern::skipToFirst(std::string step) {
  return skip(Skip::ToFirst, std::move(step));
}

Pattern& Pattern::skipToLast(std::string step) {
  return skip(Skip::ToLast, std::move(step));
}

Pattern& Pattern::add(std::string name, Link link) {
  query_.steps.push_back({std::move(name), link});
  return *this;
}

Pattern& Pattern::skip(Skip how, std::string target) {
  query_.skip = how;
  query_.skipTarget = std::move(target);
  return *this;
}

PatternMatcher& PatternMatcher::groupBy(Fields fields) {
  query_.groupBy = std::move(fields);
  return *this;
}

PatternMatcher& PatternMatcher::breakTiesBy(Fields fields) {
  query_.tieBreakers = std::move(fields);
  return *this;
}

PatternMatcher& PatternMatcher::select(Fields fields, Selector selector) {
  query_.ofMatches = {std::move(fields), std::move(selector)};
  return *this;
}

PatternMatcher& PatternMatcher::selectPartial(Fields fields, Selector selector) {
  query_.ofPartialMatches = {std::move(fields), std::move(selector)};
  return *this;
}

PatternMatcher& PatternMatcher::maxPartialMatches(std::int64_t count) {
  query_.maxPartialMatches = count;
  return *this;
}

PatternMatcher& PatternMatcher::maxBufferedEvents(std::int64_t count) {
  query_.maxBufferedEvents = count;
  return *this;
}

}  // namespace bora
