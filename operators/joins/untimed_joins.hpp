// Joins whose matches do not depend on time. SQL compiles to them: see docs/sql-joins.md. Their inputs, keys and rows
// are as for `WindowJoin`, and no tuple is late for them.
#pragma once

#include <bora/joins.hpp>
#include <bora/topology_builder.hpp>

#include "operators/joins/join_layout.hpp"

namespace bora::internal {

/// An inner join that emits each pair as soon as both tuples have come, and so keeps all tuples for good. A row has the
/// event time of the second to come.
[[nodiscard]] std::unique_ptr<Bolt> makeRunningJoin(detail::JoinQuery query);

/// Looks each tuple of a stream up in the side `table`, which must end, and must not be an outer side. A row has the
/// event time of the stream's tuple. Those that come before the table is whole wait in state, and no others are kept.
///
/// The table must come from a feeder, and the bolt must also take that one's `kTableEndStream` by `allGrouping`. For an
/// outer join's rows to keep their sampling weights, the table must not be sampled.
[[nodiscard]] std::unique_ptr<Bolt> makeLookupJoin(detail::JoinQuery query, Side table);

inline constexpr std::string_view kTableEndStream = "table-end";

/// Adds a single task that passes its input on, and then says that it has ended. It holds event time back until then,
/// so that what has waited for the table is not late below the join.
BoltDeclarer addTableFeeder(TopologyBuilder& builder, std::string_view id);

}  // namespace bora::internal
