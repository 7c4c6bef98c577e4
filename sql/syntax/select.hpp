// One `SELECT`, from its `FROM` to its `LIMIT`.
#pragma once

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

/// Throws `QueryError`, as do the others.
[[nodiscard]] Relation bindSelect(const Node& select, Context& context, const std::optional<EstimateGoal>& goal);

/// Applies the `ORDER BY`, `LIMIT` and `OFFSET` that follow a `UNION` or `VALUES`.
[[nodiscard]] Relation sortResult(Relation result, const Node& select, Context& context);

[[nodiscard]] Relation distinctRows(Relation input, Context& context, Position position);

}  // namespace bora::sql::syntax
