// `LIMIT` and `OFFSET` without an order. Once the limit has its rows, it tells the spouts above it to end.
#pragma once

#include "sql/lowering/lowering.hpp"

namespace bora::sql {

/// For a `Sort` that has no keys and no windows.
[[nodiscard]] Flow lowerLimit(Lowering& lowering, const Relation& relation);

/// Like `spout`, but it finishes once any of the bolts `limits` is full.
[[nodiscard]] detail::Factory<Spout> endingWhenFull(detail::Factory<Spout> spout, std::vector<std::string> limits);

}  // namespace bora::sql
