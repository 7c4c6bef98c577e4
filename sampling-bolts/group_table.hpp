// The groups of one estimator task: tuples go in, and rows of estimates come out.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <bora/estimator.hpp>

#include "sampling-bolts/accumulator.hpp"

namespace bora::internal {

/// Plain data, of bounded size.
struct Group {
  std::int64_t tuples = 0;
  bool sampled = false;
  /// Some tuple may have been counted twice, or had lost its weight.
  bool suspect = false;
  /// One for each column of the table.
  std::vector<Accumulator> accumulators;
};

class GroupTable {
 public:
  explicit GroupTable(detail::Query query);

  /// Throws `ValueError`, and changes nothing, if the tuple cannot be aggregated.
  void add(const Tuple& tuple);

  [[nodiscard]] bool empty() const { return groups_.empty(); }
  /// In the order of the groups' encoded keys, so that a run can be repeated.
  void forEachRow(const std::function<void(const Values&)>& visit) const;
  /// The row of a query without keys that got no tuple.
  [[nodiscard]] Values emptyRow(bool belowSampler) const;

 private:
  /// The field that an accumulator takes, or none for the one that counts.
  using Column = std::optional<std::string>;

  [[nodiscard]] Values rowOf(std::string_view key, const Group& group) const;

  detail::Query query_;
  std::vector<Column> columns_;
  std::vector<std::size_t> columnOfAggregate_;  // a field's sum and mean share one
  absl::flat_hash_map<std::string, Group> groups_;

  // Reused, so that a tuple costs no allocation.
  std::string key_;
  std::vector<double> numbers_;
};

}  // namespace bora::internal
