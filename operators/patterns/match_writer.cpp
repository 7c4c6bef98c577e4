#include "operators/patterns/match_writer.hpp"

#include <map>

#include <fmt/core.h>

#include "operators/joins/stored_tuple.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::MatcherQuery;
using FieldValues = std::map<std::string_view, Encoded>;

Fields defaultFields(const MatcherQuery& query) {
  Fields fields = query.groupBy;
  fields.insert(fields.end(), {"match_start", "match_end"});
  for (const PatternStep& step : query.pattern.steps) {
    if (isNegative(step)) continue;
    if (std::ranges::count(fields, step.name) > 0) {
      throw TopologyError{fmt::format("step {} of the pattern has the name of another field of the default row, {}",
                                      internal::quoted(step.name), listOf(fields))};
    }
    fields.push_back(step.name);
  }
  return fields;
}

FieldValues valuesOf(const Tuple& event) {
  FieldValues values;
  Decoder in{detail::TupleAccess::payload(event)};
  for (const std::string& field : event.fields()) values.emplace(field, Encoded{in.readEncoded()});
  return values;
}

Value valueOf(const PatternStep& step, std::span<const Tuple> events) {
  if (!repeats(step)) return events.empty() ? Value{} : Value{valuesOf(events.front())};
  std::vector<FieldValues> list;
  list.reserve(events.size());
  for (const Tuple& event : events) list.push_back(valuesOf(event));
  return list;
}

/// A match depends on the events that were absent too, as an unmatched row of a join does.
BasicCollector descendingFrom(const BasicCollector& out, const Match& match, bool isBelowSampler) {
  detail::Heritage origin;
  origin.weight = match.events().front().weight();
  for (const Tuple& event : match.events()) {
    origin.flags |= detail::TupleAccess::envelope(event).heritage.flags;
  }
  return internal::descendingFrom(out, origin, isBelowSampler);
}

}  // namespace

bool isPowerOfTen(std::int64_t count) {
  while (count >= 10 && count % 10 == 0) count /= 10;
  return count == 1;
}

std::string keyOfEvent(const Fields& groupBy, const Tuple& event) {
  if (groupBy.empty()) return "the input";
  Fields parts;
  for (const std::string& field : groupBy) {
    parts.push_back(field + ": " + abbreviated(event.get<Value>(field).toJson()));
  }
  return "the key " + listOf(parts);
}

void MatchWriter::declare(const MatcherQuery& query, OutputDeclarer& out) {
  out.declare(query.ofMatches ? query.ofMatches->fields : defaultFields(query));
  for (const std::string_view stream : {kTimedOutStream, kEvictedStream}) {
    out.declareStream(stream, query.ofPartialMatches ? query.ofPartialMatches->fields : defaultFields(query));
  }
}

MatchWriter::MatchWriter(const MatcherQuery& query, TaskContext& context)
    : query_(query),
      context_(context),
      isBelowSampler_(context.isBelowSampler()),
      hasTimeoutReaders_(context.hasSubscribers(kTimedOutStream)),
      hasEvictionReaders_(context.hasSubscribers(kEvictedStream)),
      matches_(context.metrics().counter("matches")),
      timedOut_(context.metrics().counter("partial_matches_timed_out")),
      evicted_(context.metrics().counter("partial_matches_evicted")) {}

void MatchWriter::write(MatchFate fate, const Match& match, const BasicCollector& out) {
  if (fate == MatchFate::Matched) {
    matches_.add();
    emit(query_.ofMatches, match, out);
  } else if (fate == MatchFate::TimedOut) {
    timedOut_.add();
    if (hasTimeoutReaders_) emit(query_.ofPartialMatches, match, out.stream(kTimedOutStream));
  } else {
    evicted_.add();
    if (isPowerOfTen(evicted_.value())) reportEviction(fate, match);
    if (hasEvictionReaders_) emit(query_.ofPartialMatches, match, out.stream(kEvictedStream));
  }
}

void MatchWriter::emit(const Selection& selection, const Match& match, const BasicCollector& out) const {
  BasicCollector rows = descendingFrom(out, match, isBelowSampler_);
  try {
    selection ? selection->emit(match, rows) : emitDefaultRow(match, rows);
  } catch (...) {
    // As for a condition: the events are in state, so a restarted worker would only meet them again.
    const bool isPartial = &selection == &query_.ofPartialMatches;
    const std::string_view function = isPartial ? "selectPartial()" : "select()";
    throw InputError{fmt::format("{} failed on a {} that ends with {}: {}", selection ? function : "the default row",
                                 isPartial ? "partial match" : "match",
                                 printable(abbreviated(match.events().back().toJson())), currentExceptionText())};
  }
}

void MatchWriter::emitDefaultRow(const Match& match, const BasicCollector& out) const {
  const Tuple& first = match.events().front();
  Values row;
  row.reserve(query_.groupBy.size() + 2 + query_.pattern.steps.size());
  for (const std::string& field : query_.groupBy) row.push_back(first.get<Value>(field));
  row.emplace_back(first.eventTime());
  row.emplace_back(match.events().back().eventTime());
  for (const PatternStep& step : query_.pattern.steps) {
    if (!isNegative(step)) row.push_back(valueOf(step, match.events(step.name)));
  }
  out.emitValues(row);
}

void MatchWriter::reportEviction(MatchFate fate, const Match& match) const {
  const std::string key = keyOfEvent(query_.groupBy, match.events().front());
  const std::string cause =
      fate == MatchFate::TooLong
          ? fmt::format("a partial match of {} has reached the limit of {} events", key, kMaxEventsPerMatch)
          : fmt::format("{} has more partial matches than maxPartialMatches({})", key, query_.maxPartialMatches);
  const std::string text = fmt::format(
      "{}, so matches may be missed ({} evicted so far); narrow the pattern or its within()", cause, evicted_.value());
  if (hasEvictionReaders_) return context_.reportError(text);
  context_.escalate(fmt::format("{}, or accept that by subscribing to the stream '{}'", text, kEvictedStream));
}

}  // namespace bora::internal
