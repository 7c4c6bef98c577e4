#include "sql/plan/describe.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "sql/plan/conditions.hpp"

namespace bora::sql {
namespace {

using Names = std::vector<std::string>;

std::string listed(const Names& items) {
  return fmt::format("{}", fmt::join(items, ", "));
}
std::string percent(double fraction) {
  return fmt::format("{:.10g}%", fraction * 100);
}

std::string interval(std::chrono::nanoseconds length) {
  return describe(literal(std::int64_t{length.count()}, Type::Interval, 0), {});
}

std::string describeWindows(const Windows& windows, const std::string& time) {
  if (const auto* shape = std::get_if<Tumbling>(&windows)) {
    return fmt::format("tumble({}, {})", time, interval(shape->size));
  }
  if (const auto* shape = std::get_if<Sliding>(&windows)) {
    return fmt::format("hop({}, {}, {})", time, interval(shape->slide), interval(shape->size));
  }
  if (const auto* shape = std::get_if<Session>(&windows)) {
    return fmt::format("session({}, {})", time, interval(shape->gap));
  }
  return fmt::format("window({})", time);
}

std::string describeCall(const AggregateCall& call, const Names& columns) {
  using Kind = AggregateCall::Kind;
  std::string text = fmt::format("{}({}{}", nameOf(call.kind), call.isDistinct ? "DISTINCT " : "",
                                 call.argument ? describe(*call.argument, columns) : "*");
  if (call.kind == Kind::ApproxPercentile || call.kind == Kind::ApproxTopK) text += fmt::format(", {}", call.parameter);
  text += ")";
  if (call.filter) text += fmt::format(" FILTER (WHERE {})", describe(*call.filter, columns));
  return text;
}

std::string describeGoal(const EstimateGoal& goal) {
  const std::string error = goal.error ? " ERROR WITHIN " + percent(*goal.error) : "";
  const std::string confidence = goal.confidence ? " AT CONFIDENCE " + percent(*goal.confidence) : "";
  if (!goal.latency) return error + confidence;
  const std::string latency =
      fmt::format(" WITHIN {} MILLISECONDS", std::chrono::duration<double, std::milli>{*goal.latency}.count());
  return goal.isLatencyFirst ? latency + error + confidence : error + confidence + latency;
}

// The columns that a join's condition sees. Those that both inputs have are told apart by their side.
Names joinedNames(const Names& left, const Names& right) {
  Names names;
  for (const std::string& name : left) names.push_back(std::ranges::count(right, name) > 0 ? "left." + name : name);
  for (const std::string& name : right) names.push_back(std::ranges::count(left, name) > 0 ? "right." + name : name);
  return names;
}

// The names of a relation's columns, as the line above it uses them.
Names shownNamesOf(const Relation& relation) {
  if (std::holds_alternative<Join>(relation.operation)) {
    return joinedNames(shownNamesOf(relation.inputs[0]), shownNamesOf(relation.inputs[1]));
  }
  if (std::holds_alternative<Filter>(relation.operation)) return shownNamesOf(relation.inputs.front());
  return namesOf(relation.schema);
}

struct Line {
  const Relation& relation;

  [[nodiscard]] Names input(std::size_t index = 0) const { return shownNamesOf(relation.inputs[index]); }

  std::string operator()(const Scan& scan) const {
    const Table::Description& table = scan.table->description();
    Names columns;
    for (const std::size_t index : scan.columns) columns.push_back(table.schema[index].name);
    return fmt::format("Scan {} ({}){}", table.name, listed(columns), table.isBounded ? "" : ", unbounded");
  }

  std::string operator()(const SingleRow& /*row*/) const { return "Single row"; }
  std::string operator()(const Union& /*all*/) const { return "Union all"; }
  std::string operator()(const Filter& filter) const { return "Filter " + describe(filter.condition, input()); }

  std::string operator()(const Sample& sample) const {
    return "Sample " + percent(sample.fraction) + (sample.seed ? fmt::format(" REPEATABLE ({})", *sample.seed) : "");
  }

  std::string operator()(const Project& project) const {
    const Names columns = input();
    Names items;
    for (std::size_t index = 0; index < project.columns.size(); ++index) {
      const std::string& name = relation.schema[index].name;
      const std::string value = describe(project.columns[index], columns);
      items.push_back(value == name ? name : value + " AS " + name);
    }
    return "Project " + listed(items);
  }

  std::string operator()(const Aggregate& aggregate) const {
    const Names columns = input();
    Names keys;
    for (const Expression& key : aggregate.keys) keys.push_back(describe(key, columns));
    if (aggregate.windowing) {
      keys.push_back(describeWindows(aggregate.windowing->windows, describe(aggregate.windowing->time, columns)));
    }
    if (aggregate.calls.empty()) return "Distinct " + listed(keys);
    Names calls;
    for (const AggregateCall& call : aggregate.calls) calls.push_back(describeCall(call, columns));
    return (aggregate.estimate ? "Estimate " : "Aggregate ") + listed(calls) +
           (keys.empty() ? "" : " BY " + listed(keys)) + (aggregate.estimate ? describeGoal(*aggregate.estimate) : "");
  }

  std::string operator()(const Join& join) const {
    constexpr std::array<std::string_view, 4> kKinds{"Join", "Left join", "Right join", "Full join"};
    const bool isUnconditional = conjunctsOf(join.condition).empty();
    if (isUnconditional && !join.window && join.kind == JoinKind::Inner) return "Cross join";
    Names parts;
    if (join.window) {
      parts.push_back(describeWindows(join.window->windows, describe(join.window->leftTime, input(0))) + " = " +
                      describeWindows(join.window->windows, describe(join.window->rightTime, input(1))));
    }
    if (!isUnconditional || !join.window) parts.push_back(describe(join.condition, shownNamesOf(relation)));
    return fmt::format("{} ON {}", kKinds.at(static_cast<std::size_t>(join.kind)), fmt::join(parts, " AND "));
  }

  std::string operator()(const Sort& sort) const {
    const Names columns = input();
    Names keys;
    for (const Sort::Key& key : sort.keys) {
      keys.push_back(columns[key.column] + (key.isDescending ? " DESC" : ""));
      if (key.areNullsFirst != key.isDescending) keys.back() += key.areNullsFirst ? " NULLS FIRST" : " NULLS LAST";
    }
    std::string text = keys.empty() ? "Take" : "Sort " + listed(keys);
    if (sort.limit) text += fmt::format(" LIMIT {}", *sort.limit);
    if (sort.offset > 0) text += fmt::format(" OFFSET {}", sort.offset);
    return sort.withinWindow ? text + ", in each window" : text;
  }
};

void print(const Relation& relation, std::size_t depth, std::string& out) {
  out.append(2 * depth, ' ').append(std::visit(Line{relation}, relation.operation)).append("\n");
  for (const Relation& input : relation.inputs) print(input, depth + 1, out);
}

}  // namespace

std::string describe(const Relation& relation) {
  std::string text;
  print(relation, 0, text);
  return text;
}

std::string_view nameOf(AggregateCall::Kind kind) {
  constexpr std::array<std::string_view, 14> kNames{"count",
                                                    "sum",
                                                    "avg",
                                                    "min",
                                                    "max",
                                                    "var_samp",
                                                    "var_pop",
                                                    "stddev_samp",
                                                    "stddev_pop",
                                                    "bool_and",
                                                    "bool_or",
                                                    "approx_count_distinct",
                                                    "approx_percentile",
                                                    "approx_top_k"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace bora::sql
