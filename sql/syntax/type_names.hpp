// The names of types, in `CREATE TABLE` and in casts.
#pragma once

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

/// What a "TypeName" stands for. Throws `QueryError`.
[[nodiscard]] Type typeNamed(const Node& typeName, const Tokens& tokens);

/// For `CAST`, `::` and literals such as `INTERVAL '10' SECOND`. Throws `QueryError`.
[[nodiscard]] Expression castTo(Expression value, const Node& typeName, const Tokens& tokens, Position position);

}  // namespace bora::sql::syntax
