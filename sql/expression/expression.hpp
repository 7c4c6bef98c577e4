// Scalar expressions, with their names resolved and their types checked.
#pragma once

#include "sql/expression/datum.hpp"
#include "sql/expression/query_error.hpp"

namespace bora::sql {

struct Function;

struct Expression {
  enum class Kind : std::uint8_t { Literal, Column, Call };

  Kind kind = Kind::Literal;
  Type type = Type::Null;
  Position position = 0;
  Value literal{};
  /// An index into the input row.
  std::size_t column = 0;
  const Function* function = nullptr;
  std::vector<Expression> arguments{};
};

[[nodiscard]] Expression literal(Value value, Type type, Position position);
[[nodiscard]] Expression column(std::size_t index, Type type, Position position);

/// Picks the overload, converts arguments where SQL does so unasked, and folds constants. Throws `QueryError`.
///
/// `name` is a function's, in lower case, or one of: + - * / % ^ || = <> < <= > >= (+ and - also with one argument);
/// "and" and "or" (two or more); "not", "is null", "is true", "is false", "is distinct from"; "in" (the value, then the
/// list); "like" and "ilike" (text, pattern and maybe the escape); "case" (a condition and a result for each branch,
/// then the result otherwise); "try_cast" (the value, and a null of the type wanted); "is required" (the value, and the
/// error if it is null). A form with keywords takes the name and arguments that PostgreSQL's parser gives it.
/// A comparison of an integer with a double keeps both types, since it is exact. A constant that cannot be computed,
/// such as 1/0, stays a call, and fails only if a row reaches it.
[[nodiscard]] Expression call(std::string_view name, std::vector<Expression> arguments, Position position);

/// An explicit cast, which also makes `INTERVAL '1 day'` and `TIMESTAMP '...'` from text. Throws `QueryError`.
[[nodiscard]] Expression cast(Expression value, Type type, Position position);
/// Converts only where SQL does so unasked. Otherwise throws a `QueryError` that says what `user` needs.
[[nodiscard]] Expression coerce(Expression value, Type type, std::string_view user);

/// What `call` was given, or the main name of a function that has several; "cast" for a conversion; and empty for a
/// literal or a column.
[[nodiscard]] std::string_view calledName(const Expression& expression);
/// For suggestions. Without the operators.
[[nodiscard]] std::vector<std::string> functionNames();

/// Equal but for positions.
[[nodiscard]] bool isSame(const Expression& left, const Expression& right);
/// Whether some row could make it throw, so that it must not be moved ahead of a filter or a join.
[[nodiscard]] bool mayFail(const Expression& expression);
/// As SQL, given the names of the input's columns.
[[nodiscard]] std::string describe(const Expression& expression, std::span<const std::string> columns);

/// Calls `visit` for each column that `expression` reads.
template <class MaybeConstExpression, class Visit>
void forEachColumn(MaybeConstExpression& expression, const Visit& visit) {
  if (expression.kind == Expression::Kind::Column) visit(expression);
  for (auto& argument : expression.arguments) forEachColumn(argument, visit);
}

}  // namespace bora::sql
