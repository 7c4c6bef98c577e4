// Logic, tests for null, and the functions that choose among values of any one type.
#include <fmt/core.h>

#include "sql/expression/arithmetic.hpp"

namespace bora::sql {
namespace {

using enum Type;
using Form = Function::Form;
using Operands = std::vector<Expression*>;

Operands argumentsOf(Expression& call) {
  Operands operands;
  for (Expression& argument : call.arguments) operands.push_back(&argument);
  return operands;
}

/// A keyword in capitals, as a query would write it.
std::string keywordOf(const Expression& call) {
  std::string keyword{call.function->name};
  for (char& letter : keyword) letter = letter == ' ' ? letter : static_cast<char>(letter - 'a' + 'A');
  return keyword;
}

/// The type that all operands convert to.
Type commonType(const Expression& call, const Operands& operands) {
  Type common = Null;
  for (const Expression* operand : operands) {
    const bool isTime = operand->type == Timestamp || operand->type == Interval;
    if (common == Null || (common == Integer && operand->type == Double) || (common == Text && isTime)) {
      common = operand->type;
    }
  }
  for (const Expression* operand : operands) {
    if (converts(*operand, common)) continue;
    throw QueryError{operand->position,
                     fmt::format("{} cannot mix {} with {}", keywordOf(call), nameOf(common), nameOf(operand->type))};
  }
  return common;
}

Type unify(const Expression& call, const Operands& operands) {
  const Type common = commonType(call, operands);
  for (Expression* operand : operands) *operand = coerce(std::move(*operand), common, call.function->name);
  return common;
}

void refuseNested(const Expression& call, Type type) {
  if (type == Nested) throw QueryError{call.position, fmt::format("{} cannot compare nested values", keywordOf(call))};
}

template <std::size_t Least, std::size_t Most>
Type bindConditions(Expression& call) {
  requireArguments(call, Least, Most);
  for (Expression& argument : call.arguments) argument = coerce(std::move(argument), Boolean, keywordOf(call));
  return Boolean;
}

/// Integers stay as they are beside doubles, so that the comparison is exact.
template <std::size_t Most>
Type bindEquality(Expression& call) {
  requireArguments(call, 2, Most);
  const Type common = commonType(call, argumentsOf(call));
  refuseNested(call, common);
  for (Expression& argument : call.arguments) {
    if (argument.type != Integer) argument = coerce(std::move(argument), common, call.function->name);
  }
  return Boolean;
}

template <std::size_t Least, std::size_t Most>
Type bindComparedValues(Expression& call) {
  requireArguments(call, Least, Most);
  const Type common = unify(call, argumentsOf(call));
  refuseNested(call, common);
  return common;
}

Type bindCoalesce(Expression& call) {
  requireArguments(call, 1);
  return unify(call, argumentsOf(call));
}

Type bindIsNull(Expression& call) {
  requireArguments(call, 1, 1);
  return Boolean;
}

Type bindCase(Expression& call) {
  if (call.arguments.size() % 2 == 0) call.arguments.push_back(literal({}, Null, call.position));
  Operands results;
  for (std::size_t i = 0; i + 1 < call.arguments.size(); i += 2) {
    call.arguments[i] = coerce(std::move(call.arguments[i]), Boolean, "WHEN");
    results.push_back(&call.arguments[i + 1]);
  }
  results.push_back(&call.arguments.back());
  return unify(call, results);
}

Type bindIf(Expression& call) {
  requireArguments(call, 3, 3);
  call.arguments[0] = coerce(std::move(call.arguments[0]), Boolean, "IF");
  return bindCase(call);
}

/// For a check that an `INSERT` makes. The second argument is the message.
Type bindRequired(Expression& call) {
  requireArguments(call, 2, 2);
  return call.arguments[0].type;
}

Datum required(Call& call) {
  if (call[0].isNull) call.fail(call.text(1));
  return call[0];
}

Datum isDistinct(Call& call) {
  if (call[0].isNull || call[1].isNull) return ofBoolean(call[0].isNull != call[1].isNull);
  return ofBoolean(!areEqual(call[0], call.type(0), call[1], call.type(1)));
}

Datum nullIf(Call& call) {
  return isDistinct(call).integer != 0 ? call[0] : Datum{};
}

template <bool Wanted>
Datum is(Call& call) {
  return ofBoolean(!call[0].isNull && (call.integer(0) != 0) == Wanted);
}

template <bool IsGreatest>
Datum extreme(Call& call) {
  Datum best;
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call[i].isNull) continue;
    if (best.isNull || std::is_gt(compare(call[i], best, call.type(i))) == IsGreatest) best = call[i];
  }
  return best;
}

constexpr Function generic(std::string_view name, Form form, Type (*bind)(Expression&), Kernel kernel = nullptr) {
  return {.name = name, .kernel = kernel, .form = form, .bind = bind};
}

constexpr std::array kConditionals{
    generic("and", Form::And, bindConditions<1, SIZE_MAX>),
    generic("or", Form::Or, bindConditions<1, SIZE_MAX>),
    generic("not", Form::Strict, bindConditions<1, 1>, is<false>),
    generic("is true", Form::Lenient, bindConditions<1, 1>, is<true>),
    generic("is false", Form::Lenient, bindConditions<1, 1>, is<false>),
    generic("is null", Form::Lenient, bindIsNull, [](Call& call) { return ofBoolean(call[0].isNull); }),
    generic("is distinct from", Form::Lenient, bindEquality<2>, isDistinct),
    generic("in", Form::In, bindEquality<SIZE_MAX>),
    generic("case", Form::Case, bindCase),
    generic("if", Form::Case, bindIf),
    Function{.name = "is required", .kernel = required, .mayFail = risky, .form = Form::Lenient, .bind = bindRequired},
    generic("coalesce", Form::Coalesce, bindCoalesce),
    generic("nullif", Form::Lenient, bindComparedValues<2, 2>, nullIf),
    generic("greatest", Form::Lenient, bindComparedValues<1, SIZE_MAX>, extreme<true>),
    generic("least", Form::Lenient, bindComparedValues<1, SIZE_MAX>, extreme<false>),
};

}  // namespace

std::span<const Function> conditionalFunctions() {
  return kConditionals;
}

}  // namespace bora::sql
