// A spout skips the rows that a sampler drops, unparsed, only if no steps are fused into it.
#pragma once

#include "sql/lowering/lowering.hpp"

namespace bora::sql {

/// Adds the spout of `scan` as it is, and returns its rows with a bolt for their steps. `between` may add a bolt that
/// passes some of the spout's tuples on, and return its id.
[[nodiscard]] Flow belowBareSpout(Lowering& lowering, const Relation& scan,
                                  const std::function<std::string(const std::string& spout)>& between = {});

/// Whether it is a `Scan` whose spout can.
[[nodiscard]] bool canSkipRows(const Relation& relation);

/// Like `Lowering::lower`. If `relation` filters and projects a table whose spout can skip rows, that spout stays bare.
/// So does any other under a latency goal, since shedding spares only the steps below the sampler.
[[nodiscard]] Flow lowerForSampling(Lowering& lowering, const Relation& relation, const EstimateGoal& goal);

}  // namespace bora::sql
