// Finds in a join's condition what an operator can use: keys to group by, and an interval of event time.
#pragma once

#include "sql/lowering/flow.hpp"
#include "sql/plan/conditions.hpp"

namespace bora::sql {

/// The left input, then the right.
template <class T>
using Pair = std::array<T, 2>;

/// How far the event time of a right row may be after that of a left one, both ends included.
struct TimeBounds {
  std::chrono::nanoseconds lower;
  std::chrono::nanoseconds upper;
};

/// If the conditions bound the inputs' event times against each other from both sides, takes out the inequalities that
/// do. Equalities stay, as they also make keys.
[[nodiscard]] std::optional<TimeBounds> takeTimeBounds(Conditions& conditions, const Pair<Flow>& inputs);

/// Takes out the equalities between the inputs. Each key refers to its own input, and both sides have the same types.
[[nodiscard]] Pair<std::vector<Expression>> takeKeys(Conditions& conditions, std::size_t leftWidth);

}  // namespace bora::sql
