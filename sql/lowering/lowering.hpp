// What the operators of one query share while they become components, and the function that lowers each.
#pragma once

#include <map>
#include <set>

#include "sql/lowering/add_query.hpp"
#include "sql/lowering/flow.hpp"
#include "sql/lowering/repeats.hpp"
#include "sql/lowering/steered_spout.hpp"

namespace bora::sql {

class Lowering {
 public:
  Lowering(TopologyBuilder& builder, LoweringOptions options, const Relation& query)
      : builder_(builder), options_(std::move(options)), query_(query), repeats_(findRepeats(query)) {}

  [[nodiscard]] TopologyBuilder& builder() const { return builder_; }
  [[nodiscard]] int parallelism() const { return options_.parallelism; }
  [[nodiscard]] const Script& script() const { return options_.script; }
  [[nodiscard]] bool sharesMemory() const { return options_.sharesMemory; }

  /// The prefix and `stem`, with a number if that is taken. The same query gets the same ids each time.
  [[nodiscard]] std::string newId(std::string_view stem);

  /// Whether the rows of `relation` reach the query's result one by one, in the order in which they are made.
  [[nodiscard]] bool showsOrderOf(const Relation& relation) const;

  /// The flow has the schema of `relation`. Throws `QueryError`.
  [[nodiscard]] Flow lower(const Relation& relation);
  /// Like `lower`, and the tables are read only until `topic` has a note on the board.
  [[nodiscard]] Flow lowerUntil(const Relation& relation, const std::string& topic);
  /// Of a relation that has been lowered: its tables are not read before `topic` has a note on the board. That leaves
  /// out those below a repeated aggregate, whose other uses may be what the note waits for.
  void readAfter(const Relation& relation, const std::string& topic);

 private:
  Flow lowerScan(const Relation& relation);
  Flow lowerShared(const Relation& aggregate);

  TopologyBuilder& builder_;
  LoweringOptions options_;
  const Relation& query_;
  Repeats repeats_;
  std::map<const Relation*, Flow> shared_;  // each use of such an aggregate gets a copy
  std::set<std::string> ids_;
  std::vector<std::string> endings_;  // the topics of the limits above the relation that is being lowered
  std::map<const Relation*, std::shared_ptr<Steering>> steerings_;  // of the scans
};

// Each lowers the inputs of its relation too.
[[nodiscard]] Flow lowerAggregate(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerSort(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerJoin(Lowering& lowering, const Relation& relation);
[[nodiscard]] Flow lowerSample(Lowering& lowering, const Relation& relation);
/// An `Aggregate` that has an `estimate`.
[[nodiscard]] Flow lowerEstimate(Lowering& lowering, const Relation& relation);

}  // namespace bora::sql
