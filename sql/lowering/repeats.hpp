// Finds the aggregates that a query has more than once, as through a view, so that each can be computed once.
#pragma once

#include <map>

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// From each such aggregate to the first of its kind, which leads to itself.
using Repeats = std::map<const Relation*, const Relation*>;

/// Only those of a single table count. What is below a limit or an estimate does not, since those steer their input.
[[nodiscard]] Repeats findRepeats(const Relation& query);

}  // namespace bora::sql
