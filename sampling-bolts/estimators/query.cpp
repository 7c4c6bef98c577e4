#include "sampling-bolts/estimators/query.hpp"

#include <fmt/format.h>

#include "operators/window_shapes.hpp"
#include "sampling-bolts/manager/goal_rules.hpp"
#include "sampling-bolts/percentile_name.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::Query;
using Function = Query::Function;

bool isBetweenZeroAndOne(double number) {
  return number > 0 && number < 1;
}

void checkAggregate(const Query::Aggregate& aggregate, bool isSampled) {
  if (aggregate.function == Function::Quantile && !isBetweenZeroAndOne(aggregate.rank)) {
    throw TopologyError{fmt::format(
        "the rank of a quantile must be above 0 and below 1, such as 0.99, and not {}; min() and max() give the ends",
        aggregate.rank)};
  }
  if (aggregate.function == Function::Distinct && isSampled) {
    throw TopologyError{fmt::format(
        "no sample can tell how many distinct values {} has; count them before any sampler, and with no goal, by a "
        "HyperLogLog sketch: bora::ApproxDistinct in a WindowAggregate",
        internal::quoted(aggregate.field))};
  }
}

void checkSampledWindows(const Windows& windows) {
  checkWindows(windows);
  if (!isByCount(windows) && !isMerging(windows)) return;
  throw TopologyError{
      fmt::format("a sample has other {} than its stream, as their bounds depend on which tuples arrive; use windows "
                  "of fixed times, "
                  "or no sampler and no goal",
                  isByCount(windows) ? "count windows" : "sessions")};
}

}  // namespace

std::string nameOf(const Query::Aggregate& aggregate) {
  static constexpr std::array kPrefixes{"count", "sum_", "mean_", "proportion_", "variance_",
                                        "_",     "min_", "max_",  "distinct_"};
  const std::string name = kPrefixes.at(static_cast<std::size_t>(aggregate.function)) + aggregate.field;
  return aggregate.function == Function::Quantile ? percentileName(aggregate.rank) + name : name;
}

void checkErrorGoal(const Query& query) {
  for (const Query::Aggregate& aggregate : query.aggregates) {
    if (aggregate.function != Function::Min && aggregate.function != Function::Max) continue;
    throw TopologyError{fmt::format(
        "a sample bounds {} on one side only, so it cannot have an error goal; ask for a quantile, or keep the extreme "
        "in a WindowAggregate before any sampler",
        internal::quoted(nameOf(aggregate)))};
  }
}

void checkQuery(const Query& query, const OutputDeclarer& out) {
  if (query.aggregates.empty()) throw TopologyError{"it has nothing to estimate; call count(), sum() or the like"};
  const Goal& goal = query.goal;
  if (goal.confidence && !isBetweenZeroAndOne(*goal.confidence)) {
    throw TopologyError{
        fmt::format("a confidence must be above 0 and below 1, such as 0.95, and not {}", *goal.confidence)};
  }
  const bool hasGoal = asksForAnything(goal);
  if (hasGoal) checkGoal(goal);
  if (goal.error) checkErrorGoal(query);

  const bool isSampled = hasGoal || out.isBelowSampler();
  if (query.windows && isSampled) checkSampledWindows(*query.windows);
  for (const Query::Aggregate& aggregate : query.aggregates) {
    checkAggregate(aggregate, isSampled);
    if (aggregate.function == Function::Count) continue;
    for (const Subscription& input : out.inputs()) (void)input.stream.positionOf(aggregate.field);
  }
}

Fields resultFields(const Query& query) {
  Fields fields;
  for (const Query::Aggregate& aggregate : query.aggregates) {
    const std::string name = nameOf(aggregate);
    fields.insert(fields.end(), {name, name + "_low", name + "_high", name + "_error"});
  }
  fields.insert(fields.end(), {"reliable", "sample_size", "population_size"});
  if (query.goal.error) fields.emplace_back("goal_met");
  return fields;
}

std::string describe(const Query& query, const Fields& groupedBy) {
  Fields aggregates;
  aggregates.reserve(query.aggregates.size());
  for (const Query::Aggregate& aggregate : query.aggregates) aggregates.push_back(nameOf(aggregate));
  std::string text = fmt::format("{} by ({})", fmt::join(aggregates, ", "), fmt::join(query.groupBy, ", "));
  if (query.windows) text += " in " + describe(*query.windows);
  if (!groupedBy.empty()) text += fmt::format(", spread by ({})", fmt::join(groupedBy, ", "));
  return text;
}

}  // namespace bora::internal
