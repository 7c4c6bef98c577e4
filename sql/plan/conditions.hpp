// Takes conditions apart, and moves expressions from one row to another.
#pragma once

#include <functional>

#include "sql/expression/expression.hpp"

namespace bora::sql {

/// All must hold. They are tried in order, so an earlier one can keep a later one from failing.
using Conditions = std::vector<Expression>;

/// The operands of nested `AND`s, without those that are plainly true.
[[nodiscard]] Conditions conjunctsOf(Expression condition);
/// True if there are none.
[[nodiscard]] Expression allOf(Conditions conditions, Position position);

/// Whether the expression reads a column whose index passes `test`.
[[nodiscard]] bool readsAny(const Expression& expression, const std::function<bool(std::size_t)>& test);
/// Puts what `replacement` gives in the place of each column.
void replaceColumns(Expression& expression, const std::function<Expression(const Expression&)>& replacement);
/// For a row that lacks the first `count` columns.
[[nodiscard]] Expression withoutFirstColumns(Expression expression, std::size_t count);

/// Which inputs of a join an expression reads.
struct Sides {
  bool left = false;
  bool right = false;
};

[[nodiscard]] Sides sidesOf(const Expression& expression, std::size_t leftWidth);

}  // namespace bora::sql
