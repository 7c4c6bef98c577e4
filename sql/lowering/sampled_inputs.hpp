// Tells whether the rows of a query are a sample that weights can speak for.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// The first `Sample` in the tree, or null.
[[nodiscard]] const Relation* sampleIn(const Relation& relation);

/// Throws `QueryError` unless each row of `relation` came, or failed to come, by one toss of a coin at most.
void checkEstimable(const Relation& relation);

/// Whether some operator makes rows out of several others, so that no sampler may be put above it.
[[nodiscard]] bool combinesRows(const Relation& relation);

}  // namespace bora::sql
