// Rewrites a query so that it does less work for the same rows.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// Moves conditions down, also from `WHERE` into joins, and drops the columns that nothing reads.
[[nodiscard]] Relation optimise(Relation relation);

}  // namespace bora::sql
