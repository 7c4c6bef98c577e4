#include "sampling-bolts/group_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sampling-bolts/intervals.hpp"

namespace bora::internal {
namespace {

using Function = detail::Query::Function;

/// NaN stands for null too, as both are skipped.
double numberIn(const Tuple& tuple, const std::string& field) {
  return tuple.get<std::optional<double>>(field).value_or(std::numeric_limits<double>::quiet_NaN());
}

/// As in SQL, a sum or a mean of no values is null.
std::optional<Estimate> estimate(Function function, const Accumulator& accumulator) {
  if (function == Function::Count) return estimateCount(accumulator);
  if (accumulator.tuples == 0) return std::nullopt;
  return function == Function::Sum ? estimateSum(accumulator) : estimateMean(accumulator);
}

void append(Values& row, const std::optional<Estimate>& result) {
  if (result) {
    row.insert(row.end(), {result->value, result->low, result->high});
  } else {
    row.insert(row.end(), {nullptr, nullptr, nullptr});
  }
}

}  // namespace

GroupTable::GroupTable(detail::Query query) : query_(std::move(query)) {
  for (const detail::Query::Aggregate& aggregate : query_.aggregates) {
    const Column column = aggregate.function == Function::Count ? Column{} : Column{aggregate.field};
    const auto position = static_cast<std::size_t>(std::ranges::find(columns_, column) - columns_.begin());
    if (position == columns_.size()) columns_.push_back(column);
    columnOfAggregate_.push_back(position);
  }
}

void GroupTable::add(const Tuple& tuple) {
  const double weight = tuple.weight();
  if (weight < 1) {
    throw ValueError{fmt::format("a sampling weight is one over a probability, so it cannot be {}", weight)};
  }
  numbers_.clear();
  for (const Column& column : columns_) numbers_.push_back(column ? numberIn(tuple, *column) : 1);
  key_.clear();
  for (const std::string& field : query_.groupBy) key_ += tuple.get<Encoded>(field).bytes;

  const Lineage lineage = tuple.lineage();
  Group& group = groups_[key_];
  group.accumulators.resize(columns_.size());
  ++group.tuples;
  group.sampled = group.sampled || weight > 1;
  group.suspect = group.suspect || lineage.replayed || lineage.weightLost;
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    if (!std::isnan(numbers_[i])) group.accumulators[i].add(lineage.unit, weight, numbers_[i]);
  }
}

void GroupTable::forEachRow(const std::function<void(const Values&)>& visit) const {
  std::vector<std::pair<std::string_view, const Group*>> sorted;
  sorted.reserve(groups_.size());
  for (const auto& [key, group] : groups_) sorted.emplace_back(key, &group);
  std::ranges::sort(sorted);
  for (const auto& [key, group] : sorted) visit(rowOf(key, *group));
}

Values GroupTable::emptyRow(bool belowSampler) const {
  // With no tuple to carry a weight, nothing tells how many a sampler dropped.
  const double most = belowSampler ? std::numeric_limits<double>::infinity() : 0;
  Values row;
  for (const detail::Query::Aggregate& aggregate : query_.aggregates) {
    append(row, aggregate.function == Function::Count ? std::optional{Estimate{.high = most}} : std::nullopt);
  }
  row.insert(row.end(), {!belowSampler, 0});
  return row;
}

Values GroupTable::rowOf(std::string_view key, const Group& group) const {
  Values row;
  for (Decoder keys{key}; !keys.atEnd();) row.push_back(Codec<Value>::decode(keys));
  bool reliable = !group.suspect;
  for (std::size_t i = 0; i < query_.aggregates.size(); ++i) {
    const Accumulator& accumulator = group.accumulators[columnOfAggregate_[i]];
    const std::optional<Estimate> result = estimate(query_.aggregates[i].function, accumulator);
    append(row, result);
    reliable = reliable && (!result || result->reliable);
    // Where every sampled value was null, those that were dropped need not have been.
    reliable = reliable && accumulator.sampled() == group.sampled;
  }
  row.insert(row.end(), {reliable, group.tuples});
  return row;
}

}  // namespace bora::internal
