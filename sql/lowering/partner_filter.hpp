// Drops the rows for which a join's table has no partner where they arise, and so spares them the way to the join.
#pragma once

#include "sql/lowering/steps.hpp"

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

/// An `emittingStage` that drops most rows whose key the table lacks. That begins once the table is whole, and never if
/// it is large. The steps must not stamp.
[[nodiscard]] std::unique_ptr<detail::Stage> partnerFilterStage(const Steps& steps, const std::vector<Type>& output,
                                                                Fields fields, PartnerFilter filter);

}  // namespace bora::sql
