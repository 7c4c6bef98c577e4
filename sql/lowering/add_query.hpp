// From a query to spouts and bolts.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

struct LoweringOptions {
  /// The executors of each component that can have several.
  int parallelism = 1;
  /// Begins each component's id, so that queries can share a topology.
  std::string prefix{};
  /// Errors during the run point into it.
  std::shared_ptr<const std::string> script{};
  /// The run and the sink are as `ChainedSink` needs them.
  bool mayChainSink = false;
  /// The topology will run once, in one process, with neither checkpoints nor replays, and may keep tables in memory.
  bool sharesMemory = false;
};

/// Adds the components that compute `relation` and give it to `sink`. The sink gets a field for each column, by its
/// name, made unique with a suffix; and `retract` after them if the rows are updates. Sorted rows reach a single task,
/// in order. Throws `QueryError` for what the tables' streams do not allow.
void addQuery(TopologyBuilder& builder, const Relation& relation, const Table::Sink& sink,
              const LoweringOptions& options);

}  // namespace bora::sql
