// Tries conditions on whole columns of integers and times, so that most rows that fail them are never decoded.
#pragma once

#include "sql/expression/expression.hpp"
#include "topology-api/record_run.hpp"

namespace bora::sql {

/// For rows that have to meet `conditions`, one after the other. It drops only those for which an `Evaluator` would
/// find one false or null without an error, and keeps any that it is unsure of. Null if it would always be unsure.
[[nodiscard]] internal::RunSieve sieveOf(std::span<const Expression> conditions);

}  // namespace bora::sql
