// Plans as `EXPLAIN` prints them.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// A line for each operator, with its inputs indented below it. Each line ends with a newline.
[[nodiscard]] std::string describe(const Relation& relation);

/// As a query would call it.
[[nodiscard]] std::string_view nameOf(AggregateCall::Kind kind);

}  // namespace bora::sql
