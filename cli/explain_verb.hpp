// What `bora explain` shares with SQL's `EXPLAIN`.
#pragma once

#include "coordination/explanation.hpp"

namespace bora::cli {

/// The components, and what the planners chose.
void printExplanation(const internal::Explanation& explanation);

}  // namespace bora::cli
