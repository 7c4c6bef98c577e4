#include "sampling-bolts/query.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace bora::internal {
namespace {

using detail::Query;
using Input = OutputDeclarer::Input;

bool contains(const Fields& fields, const std::string& field) {
  return std::ranges::find(fields, field) != fields.end();
}

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t cost = std::min({costs[i] + 1, costs[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)});
      diagonal = std::exchange(costs[i + 1], cost);
    }
  }
  return costs.back();
}

void checkField(const StreamSchema& stream, const std::string& field) {
  if (contains(stream.fields, field)) return;
  const auto nearest =
      std::ranges::min_element(stream.fields, {}, [&](const std::string& known) { return editDistance(field, known); });
  throw TopologyError{fmt::format("tuples from '{}' have no field '{}'{}", stream.component, field,
                                  nearest == stream.fields.end() ? "" : fmt::format("; did you mean '{}'?", *nearest))};
}

/// The call that would subscribe to `stream` without splitting a group.
std::string groupingFor(const Query& query, const StreamSchema& stream) {
  std::string source = fmt::format(R"("{}")", stream.component);
  if (stream.name != kDefaultStream) source += fmt::format(R"(, "{}")", stream.name);
  if (query.groupBy.empty()) return fmt::format("globalGrouping({})", source);
  return fmt::format(R"(fieldsGrouping({}, {{"{}"}}))", source, fmt::join(query.groupBy, R"(", ")"));
}

void checkPartitioning(const Query& query, const Input& input, const Input& first) {
  const auto isKey = [&](const std::string& field) { return contains(query.groupBy, field); };
  if (!input.partitionedBy || !std::ranges::all_of(*input.partitionedBy, isKey)) {
    throw TopologyError{fmt::format("its input from '{}' would split a group over several tasks; use {}",
                                    input.stream.component, groupingFor(query, input.stream))};
  }
  if (input.partitionedBy != first.partitionedBy) {
    throw TopologyError{fmt::format(
        "its inputs from '{}' and '{}' would send a group to different tasks; use {} and {}", first.stream.component,
        input.stream.component, groupingFor(query, first.stream), groupingFor(query, input.stream))};
  }
}

std::string nameOf(const Query::Aggregate& aggregate) {
  if (aggregate.function == Query::Function::Count) return "count";
  return (aggregate.function == Query::Function::Sum ? "sum_" : "mean_") + aggregate.field;
}

}  // namespace

void checkQuery(const Query& query, const std::vector<Input>& inputs) {
  if (query.aggregates.empty()) throw TopologyError{"it has nothing to estimate; call count(), sum() or mean()"};
  for (const Input& input : inputs) {
    for (const std::string& key : query.groupBy) checkField(input.stream, key);
    for (const Query::Aggregate& aggregate : query.aggregates) {
      if (aggregate.function != Query::Function::Count) checkField(input.stream, aggregate.field);
    }
    checkPartitioning(query, input, inputs.front());
  }
}

Fields outputFields(const Query& query) {
  Fields fields = query.groupBy;
  for (const Query::Aggregate& aggregate : query.aggregates) {
    const std::string name = nameOf(aggregate);
    fields.insert(fields.end(), {name, name + "_low", name + "_high"});
  }
  fields.insert(fields.end(), {"reliable", "sample_size"});
  return fields;
}

}  // namespace bora::internal
