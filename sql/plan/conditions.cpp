#include "sql/plan/conditions.hpp"

#include <algorithm>

namespace bora::sql {
namespace {

void split(Expression condition, Conditions& parts) {
  if (calledName(condition) == "and") {
    for (Expression& operand : condition.arguments) split(std::move(operand), parts);
  } else if (condition.kind != Expression::Kind::Literal || condition.literal != Value{true}) {
    parts.push_back(std::move(condition));
  }
}

}  // namespace

Conditions conjunctsOf(Expression condition) {
  Conditions parts;
  split(std::move(condition), parts);
  return parts;
}

Expression allOf(Conditions conditions, Position position) {
  if (conditions.empty()) return literal(true, Type::Boolean, position);
  if (conditions.size() == 1) return std::move(conditions.front());
  return call("and", std::move(conditions), position);
}

bool readsAny(const Expression& expression, const std::function<bool(std::size_t)>& test) {
  if (expression.kind == Expression::Kind::Column) return test(expression.column);
  return std::ranges::any_of(expression.arguments, [&](const Expression& part) { return readsAny(part, test); });
}

void replaceColumns(Expression& expression, const std::function<Expression(const Expression&)>& replacement) {
  if (expression.kind == Expression::Kind::Column) {
    expression = replacement(expression);
    return;
  }
  for (Expression& argument : expression.arguments) replaceColumns(argument, replacement);
}

Expression withoutFirstColumns(Expression expression, std::size_t count) {
  replaceColumns(expression, [&](const Expression& old) { return column(old.column - count, old.type, old.position); });
  return expression;
}

Sides sidesOf(const Expression& expression, std::size_t leftWidth) {
  return {.left = readsAny(expression, [&](std::size_t index) { return index < leftWidth; }),
          .right = readsAny(expression, [&](std::size_t index) { return index >= leftWidth; })};
}

}  // namespace bora::sql
