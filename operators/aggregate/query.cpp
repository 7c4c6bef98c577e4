#include "operators/aggregate/query.hpp"

#include <fmt/format.h>

#include "operators/window_shapes.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::WindowQuery;
using Function = WindowQuery::Function;

bool contains(const Fields& fields, const std::string& field) {
  return std::ranges::find(fields, field) != fields.end();
}

/// The call that would subscribe to `stream` without splitting a group.
std::string groupingFor(const WindowQuery& query, const StreamSchema& stream) {
  std::string source = fmt::format(R"("{}")", stream.component);
  if (stream.name != kDefaultStream) source += fmt::format(R"(, "{}")", stream.name);
  if (query.groupBy.empty()) return fmt::format("globalGrouping({})", source);
  return fmt::format(R"(fieldsGrouping({}, {{"{}"}}))", source, fmt::join(query.groupBy, R"(", ")"));
}

void checkInput(const WindowQuery& query, const Subscription& input, const Subscription& first) {
  for (const std::string& field : query.groupBy) (void)input.stream.positionOf(field);
  for (const WindowQuery::Aggregate& aggregate : query.aggregates) {
    for (const std::string& field : inputsOf(aggregate)) (void)input.stream.positionOf(field);
  }
  const auto isKey = [&](const std::string& field) { return contains(query.groupBy, field); };
  if (!input.partitionedBy || !std::ranges::all_of(*input.partitionedBy, isKey)) {
    throw TopologyError{fmt::format("its input from {} would split a group over several tasks; use {}",
                                    internal::quoted(input.stream.component), groupingFor(query, input.stream))};
  }
  if (input.partitionedBy != first.partitionedBy) {
    throw TopologyError{fmt::format("its inputs from {} and {} would send a group to different tasks; use {} and {}",
                                    internal::quoted(first.stream.component), internal::quoted(input.stream.component),
                                    groupingFor(query, first.stream), groupingFor(query, input.stream))};
  }
}

void checkTiming(const WindowQuery& query) {
  const Trigger trigger = query.trigger.value_or(Trigger{});
  if (query.lateness) checkSpan("the allowed lateness", *query.lateness, true);
  if (trigger.earlyPeriod) checkSpan("a trigger's earlyPeriod", *trigger.earlyPeriod);
  if (trigger.latePeriod) checkSpan("a trigger's latePeriod", *trigger.latePeriod);
  for (const auto& [name, count] : {std::pair{"earlyCount", trigger.earlyCount}, {"lateCount", trigger.lateCount}}) {
    if (count && *count < 1) throw TopologyError{fmt::format("a trigger's {} must be positive, not {}", name, *count)};
  }

  const bool isTimeless = isByCount(query.windows) || std::holds_alternative<GlobalWindow>(query.windows);
  const bool allowsLateness = query.lateness && query.lateness->count() > 0;
  const bool hasLateTrigger = trigger.latePeriod || trigger.lateCount;
  if ((allowsLateness || hasLateTrigger) && (isTimeless || query.byProcessingTime)) {
    throw TopologyError{fmt::format("no tuple is late for {}, so it takes no allowed lateness and no late trigger",
                                    isTimeless ? describe(query.windows) : "windows by processing time")};
  }
  if (hasLateTrigger && !allowsLateness) {
    throw TopologyError{"its late trigger would never fire, as windows close at the watermark; call allowLateness()"};
  }
}

void checkAggregates(const WindowQuery& query) {
  if (query.aggregates.empty()) throw TopologyError{"it has nothing to aggregate; call count(), sum() or the like"};
  for (const WindowQuery::Aggregate& aggregate : query.aggregates) {
    if (aggregate.function == Function::Top && (aggregate.k < 1 || aggregate.k > kMaxTopRows)) {
      throw TopologyError{fmt::format("top() keeps from 1 to {} rows, not {}", kMaxTopRows, aggregate.k)};
    }
  }
}

}  // namespace

Fields fieldsOf(const WindowQuery::Aggregate& aggregate) {
  static constexpr std::array kPrefixes{"count", "count_", "sum_", "mean_", "min_", "max_", "variance_", "top_"};
  if (aggregate.function == Function::Custom) return aggregate.custom->clone()->fields();
  return {kPrefixes.at(static_cast<std::size_t>(aggregate.function)) + aggregate.field};
}

Fields inputsOf(const WindowQuery::Aggregate& aggregate) {
  if (aggregate.function == Function::Count || aggregate.function == Function::Custom) return {};
  Fields fields{aggregate.field};
  for (const std::string& field : aggregate.carried) {
    if (!contains(fields, field)) fields.push_back(field);
  }
  return fields;
}

bool showsPanes(const WindowQuery& query) {
  return query.lateness || query.trigger || query.refinement;
}

std::string ownLateStream(std::string_view component, std::string_view stream) {
  const std::string name = fmt::format("{}-{}", kLateStream, component);
  return stream == kDefaultStream ? name : fmt::format("{}-{}", name, stream);
}

void declareWindowQuery(const WindowQuery& query, OutputDeclarer& out, const WindowHost& host) {
  checkWindows(query.windows);
  checkTiming(query);
  checkAggregates(query);
  const std::vector<Subscription>& inputs = out.inputs();
  if (inputs.empty()) throw TopologyError{"it has no input to aggregate"};
  for (const Subscription& input : inputs) checkInput(query, input, inputs.front());
  for (const WindowQuery::Aggregate& aggregate : query.aggregates) {
    if (aggregate.custom) aggregate.custom->clone()->check(out);
  }

  Fields fields = query.groupBy;
  if (host.showsBounds) fields.insert(fields.end(), {"window_start", "window_end"});
  for (const WindowQuery::Aggregate& aggregate : query.aggregates) {
    for (std::string& field : fieldsOf(aggregate)) fields.push_back(std::move(field));
  }
  if (showsPanes(query)) fields.insert(fields.end(), {"timing", "retract"});
  out.declare(std::move(fields));

  const Fields& usual = inputs.front().stream.fields;
  out.declareStream(kLateStream, usual);
  for (const Subscription& input : inputs) {
    const StreamSchema& stream = input.stream;
    if (stream.fields != usual) out.declareStream(ownLateStream(stream.component, stream.name), stream.fields);
  }
}

std::string describe(const WindowQuery& query) {
  std::string text = describe(query.windows);
  if (query.byProcessingTime) text += " by processing time";
  if (!query.groupBy.empty()) text += fmt::format(", grouped by ({})", fmt::join(query.groupBy, ", "));
  for (const WindowQuery::Aggregate& aggregate : query.aggregates) {
    text += fmt::format(", {}", fmt::join(fieldsOf(aggregate), " and "));
    if (aggregate.function == Function::Custom) text += fmt::format(" from {}", aggregate.custom->stateType());
    if (aggregate.function == Function::Top) {
      text += fmt::format(" of {} ({})", aggregate.k, fmt::join(inputsOf(aggregate), ", "));
    }
  }
  if (query.lateness && query.lateness->count() > 0) text += ", lateness " + describe(*query.lateness);
  const Trigger trigger = query.trigger.value_or(Trigger{});
  if (trigger.earlyPeriod) text += ", early every " + describe(*trigger.earlyPeriod);
  if (trigger.earlyCount) text += fmt::format(", early after {}", *trigger.earlyCount);
  if (trigger.latePeriod) text += ", late every " + describe(*trigger.latePeriod);
  if (trigger.lateCount) text += fmt::format(", late after {}", *trigger.lateCount);
  if (query.refinement == Refinement::Discarding) text += ", discarding";
  if (query.refinement == Refinement::Retracting) text += ", retracting";
  return text;
}

}  // namespace bora::internal
