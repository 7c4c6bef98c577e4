// Drops the rows for which a join's table has no partner where they arise, and so spares them the way to the join.
#pragma once

#include <bora/streams/stage.hpp>

namespace bora::sql {

struct PartnerFilter {
  /// The ids of the join, and of the feeder of its table.
  std::string join;
  std::string feeder;
  /// Where the rows have the join's keys, in their order.
  std::vector<std::size_t> keys;
  /// Whether the join counts late rows, which must then reach it.
  bool keepsLateRows = false;
};

/// Lets most of what `stage` emits pass only if the table has its key. That begins once the table is whole, and never
/// if it is large. `stage` must neither gather nor set times.
[[nodiscard]] std::unique_ptr<detail::Stage> withPartnerFilter(std::unique_ptr<detail::Stage> stage,
                                                               PartnerFilter filter);

}  // namespace bora::sql
