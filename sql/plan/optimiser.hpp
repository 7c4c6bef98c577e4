// Rewrites a query so that it does less work for the same rows.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// Moves conditions down, also from `WHERE` into joins, and drops the columns that nothing reads.
[[nodiscard]] Relation optimise(Relation relation);

/// The first pass. A condition that may fail never comes to see a row that it would not have seen.
[[nodiscard]] Relation pushConditionsDown(Relation relation);
/// The second.
[[nodiscard]] Relation pruneColumns(Relation relation);

/// Whether the join gives a row for a row of its left input, or of its right, that matches nothing.
[[nodiscard]] constexpr bool keepsLeft(JoinKind kind) {
  return kind == JoinKind::Left || kind == JoinKind::Full;
}
[[nodiscard]] constexpr bool keepsRight(JoinKind kind) {
  return kind == JoinKind::Right || kind == JoinKind::Full;
}

}  // namespace bora::sql
