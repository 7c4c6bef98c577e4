// `FROM`: tables, samples, subqueries and joins.
#pragma once

#include "sql/syntax/scope.hpp"

namespace bora::sql::syntax {

/// Rows, and the names of their columns.
struct Input {
  Relation relation;
  Scope scope;
};

/// Of a "SelectStmt", which may have no `FROM`. Throws `QueryError`.
[[nodiscard]] Input bindFrom(const Node& select, Context& context);

}  // namespace bora::sql::syntax
