// Random values, expressions and aggregates. None can overflow or divide by zero, and doubles are small multiples of a
// power of two, so that their sums are the same in any order.
#pragma once

#include "tests/sql_differential/dialects.hpp"

namespace bora::sql::test {

/// Not null, and from few enough that values repeat. Times are whole seconds on both sides of the epoch.
[[nodiscard]] Datum randomValue(Dice& dice, Type type);

[[nodiscard]] Type randomType(Dice& dice);
[[nodiscard]] Term randomExpression(Dice& dice, const Scope& scope, Type type, int depth);
/// It reads the scope, and so is no position in a `GROUP BY` or an `ORDER BY`.
[[nodiscard]] Term randomKey(Dice& dice, const Scope& scope);
/// True more often than not, so that few results are empty.
[[nodiscard]] Sql randomCondition(Dice& dice, const Scope& scope);
[[nodiscard]] Term randomAggregate(Dice& dice, const Scope& scope);
/// A mean or a spread, whose last digits may differ: nothing may be compared, grouped or ordered by it.
[[nodiscard]] Term randomStatistic(Dice& dice, const Scope& scope);

/// The names under which these note their constructs.
[[nodiscard]] std::vector<std::string> expressionConstructs();

}  // namespace bora::sql::test
