// What the operators of one query share while they become components, and the function that lowers each.
#pragma once

#include <set>

#include "sql/lowering/add_query.hpp"
#include "sql/lowering/flow.hpp"

namespace bora::sql {

class Lowering {
 public:
  Lowering(TopologyBuilder& builder, LoweringOptions options) : builder_(builder), options_(std::move(options)) {}

  [[nodiscard]] TopologyBuilder& builder() const { return builder_; }
  [[nodiscard]] int parallelism() const { return options_.parallelism; }
  [[nodiscard]] const Script& script() const { return options_.script; }

  /// The prefix and `stem`, with a number if that is taken. The same query gets the same ids each time.
  [[nodiscard]] std::string newId(std::string_view stem);

  /// The flow has the schema of `relation`. Throws `QueryError`.
  [[nodiscard]] Flow lower(const Relation& relation);
  /// Like `lower`, and the tables are read only until the bolt `limit` has all the rows that it wants.
  [[nodiscard]] Flow lowerUntilFull(const Relation& relation, const std::string& limit);

 private:
  Flow lowerScan(const Relation& relation);

  TopologyBuilder& builder_;
  LoweringOptions options_;
  std::set<std::string> ids_;
  std::vector<std::string> limits_;  // those above the relation that is being lowered
};

// Each lowers the inputs of its relation too.
[[nodiscard]] Flow lowerAggregate(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerSort(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerJoin(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerSample(Lowering& lowering, const Relation& relation);
/// An `Aggregate` that has an `estimate`.
[[nodiscard]] Flow lowerEstimate(Lowering& lowering, const Relation& relation);

}  // namespace bora::sql
