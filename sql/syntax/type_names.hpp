// The names of types, in `CREATE TABLE` and in casts.
#pragma once

#include "sql/syntax/context.hpp"

namespace bora::sql::syntax {

/// What a "TypeName" stands for, whatever length or precision it has. Throws `QueryError`.
[[nodiscard]] Type typeNamed(const Node& typeName, const Tokens& tokens);

/// For `CAST`, `TRY_CAST`, `::` and literals such as `INTERVAL '10' SECOND`. Throws `QueryError`.
[[nodiscard]] Expression castTo(Expression value, const Node& typeName, const Tokens& tokens, Position position);

[[nodiscard]] Expression startOfDay(Expression time, Position position);

/// If `node` is a literal such as `INTERVAL '3 months'` or `INTERVAL '1' YEAR`.
[[nodiscard]] std::optional<std::int64_t> monthsIn(const Node& node);

}  // namespace bora::sql::syntax
