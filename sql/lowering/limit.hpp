// `LIMIT` and `OFFSET` without an order. Once the limit has its rows, it tells the spouts above it to end.
#pragma once

#include "sql/lowering/lowering.hpp"

namespace bora::sql {

/// For a `Sort` that has no keys and no windows.
[[nodiscard]] Flow lowerLimit(Lowering& lowering, const Relation& relation);

}  // namespace bora::sql
