#include "sql/expression/expression.hpp"

#include <fmt/core.h>

#include "sql/expression/arithmetic.hpp"

namespace bora::sql {

Call::Call(const Expression& expression) : values_(expression.arguments.size()), position_(expression.position) {
  for (const Expression& argument : expression.arguments) types_.push_back(argument.type);
}

void Call::fail(std::string_view message) const {
  throw QueryError{position_, std::string{message}};
}

void overflow(const Call& call, Type type) {
  std::string_view range = "does not fit in 64 bits";
  if (type == Type::Double) range = "is beyond 1.8e308";
  if (type == Type::Timestamp) range = "is outside the years 1678 to 2261";
  if (type == Type::Interval) range = "is longer than 292 years";
  call.fail(fmt::format("{} overflow: the result {}", nameOf(type), range));
}

Datum constantOf(const Expression& expression) {
  if (expression.kind != Expression::Kind::Literal) return {};
  Decoder in{expression.literal.encoded().bytes};
  return decode(in, expression.type);
}

Expression literal(Value value, Type type, Position position) {
  Expression result{.type = type, .position = position, .literal = std::move(value)};
  if (type == Type::Double) {  // so that 1 and 1.0, or 0.0 and -0.0, are the same literal
    Encoder out;
    encode(out, constantOf(result), type);
    result.literal = Encoded{out.bytes()};
  }
  return result;
}

Expression column(std::size_t index, Type type, Position position) {
  return {.kind = Expression::Kind::Column, .type = type, .position = position, .column = index};
}

std::string_view calledName(const Expression& expression) {
  return expression.kind == Expression::Kind::Call ? expression.function->name : std::string_view{};
}

bool isSame(const Expression& left, const Expression& right) {
  return left.kind == right.kind && left.type == right.type && left.literal == right.literal &&
         left.column == right.column && left.function == right.function &&
         std::ranges::equal(left.arguments, right.arguments, isSame);
}

bool mayFail(const Expression& expression) {
  return expression.kind == Expression::Kind::Call &&
         (expression.function->mayFail(expression) || std::ranges::any_of(expression.arguments, mayFail));
}

}  // namespace bora::sql
