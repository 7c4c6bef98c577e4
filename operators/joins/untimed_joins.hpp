// The joins that only SQL compiles to: see docs/sql-joins.md. Their inputs, keys and rows are as for `WindowJoin`. No
// tuple is late for those whose matches do not depend on time.
#pragma once

#include <bora/joins.hpp>
#include <bora/state.hpp>
#include <bora/topology_builder.hpp>

#include "operators/joins/join_layout.hpp"
#include "operators/joins/table_keys.hpp"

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

/// An `IntervalJoin` that keeps no more tuples of the other side once the side `table` has ended. It takes the table as
/// `makeLookupJoin` does, from a feeder that keeps times.
[[nodiscard]] std::unique_ptr<Bolt> makeIntervalLookupJoin(detail::JoinQuery query, std::chrono::nanoseconds lower,
                                                           std::chrono::nanoseconds upper, Side table);

inline constexpr std::string_view kTableEndStream = "table-end";

/// Adds a single task that passes its input on, and then says that it has ended. Unless it keeps times, it holds event
/// time back until then, so that what has waited for the table is not late below the join.
BoltDeclarer addTableFeeder(TopologyBuilder& builder, std::string_view id, bool keepsTimes = false);

/// Has a note on the board once the join below `feeder` has its whole table.
[[nodiscard]] std::string tableEndTopic(std::string_view feeder);
/// Each task of that join then posts its `TableKeys` here. Until then its note is empty.
[[nodiscard]] std::string tableKeysTopic(std::string_view feeder);

/// What a task of a join knows of the end of its table.
class TableEnd {
 public:
  /// Without the subscription to `kTableEndStream`.
  [[nodiscard]] static Inputs sidesAmong(Inputs inputs);

  /// A task that was restored tells no keys: even a table that had ended may then gain rows, if its spouts find some.
  void open(TaskContext& context, bool isRestored);
  /// For each key that the table gains.
  void noteKey(Encoded key) { keys_.add(key); }
  /// For the tuple on `kTableEndStream`.
  void hear();
  [[nodiscard]] bool hasCome() const { return *hasCome_; }

 private:
  Board* board_ = nullptr;
  std::string feeder_;
  TableKeys keys_;
  TaskState<bool> hasCome_;
};

}  // namespace bora::internal
