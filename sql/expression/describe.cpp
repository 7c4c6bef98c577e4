// Writes an expression as SQL, with only the parentheses that it needs.
#include <cmath>

#include <fmt/core.h>

#include "sql/expression/function.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

/// From the loosest to the tightest, as in PostgreSQL.
enum class Precedence : std::uint8_t { Or, And, Not, Is, Comparison, Like, Concat, Sum, Product, Power, Sign, Atom };

struct Operator {
  std::string_view name;
  std::string_view written;
  Precedence precedence;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"or", "OR", Precedence::Or},
    {"and", "AND", Precedence::And},
    {"not", "NOT", Precedence::Not},
    {"is null", "IS NULL", Precedence::Is},
    {"is true", "IS TRUE", Precedence::Is},
    {"is false", "IS FALSE", Precedence::Is},
    {"is distinct from", "IS DISTINCT FROM", Precedence::Is},
    {"=", "=", Precedence::Comparison},
    {"<>", "<>", Precedence::Comparison},
    {"<", "<", Precedence::Comparison},
    {"<=", "<=", Precedence::Comparison},
    {">", ">", Precedence::Comparison},
    {">=", ">=", Precedence::Comparison},
    {"like", "LIKE", Precedence::Like},
    {"ilike", "ILIKE", Precedence::Like},
    {"in", "IN", Precedence::Like},
    {"||", "||", Precedence::Concat},
    {"+", "+", Precedence::Sum},
    {"-", "-", Precedence::Sum},
    {"*", "*", Precedence::Product},
    {"/", "/", Precedence::Product},
    {"%", "%", Precedence::Product},
    {"^", "^", Precedence::Power},
});

std::string describeLiteral(const Expression& expression) {
  const Datum value = constantOf(expression);
  if (value.isNull) return "NULL";
  std::string text;
  appendText(text, value, expression.type);
  if (expression.type == Type::Boolean || expression.type == Type::Integer) return text;
  if (expression.type == Type::Double && std::isfinite(value.real)) {
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  std::string quoted = "'";
  for (const char byte : internal::printable(text)) quoted.append(byte == '\'' ? 2 : 1, byte);
  quoted += '\'';
  if (expression.type == Type::Timestamp) return "TIMESTAMP " + quoted;
  if (expression.type == Type::Interval) return "INTERVAL " + quoted;
  return expression.type == Type::Double ? fmt::format("CAST({} AS double)", quoted) : quoted;
}

class Writer {
 public:
  explicit Writer(std::span<const std::string> columns) : columns_(columns) {}

  /// In parentheses if it binds less tightly than `needed`.
  [[nodiscard]] std::string write(const Expression& expression, Precedence needed = Precedence::Or) const {
    const auto [text, precedence] = bare(expression);
    return precedence < needed ? fmt::format("({})", text) : text;
  }

 private:
  using Arguments = std::span<const Expression>;

  struct Written {
    std::string text;
    Precedence precedence = Precedence::Atom;
  };

  [[nodiscard]] Written bare(const Expression& expression) const {
    if (expression.kind == Expression::Kind::Column) {
      const std::size_t index = expression.column;
      return {index < columns_.size() ? columns_[index] : fmt::format("${}", index + 1)};
    }
    if (expression.kind == Expression::Kind::Literal) {
      const std::string text = describeLiteral(expression);
      return {text, text.starts_with('-') ? Precedence::Sign : Precedence::Atom};
    }
    const std::string_view name = expression.function->name;
    const Arguments arguments = expression.arguments;
    if (name == "cast") return {fmt::format("CAST({} AS {})", write(arguments[0]), nameOf(expression.type))};
    if (name == "try_cast") return {fmt::format("TRY_CAST({} AS {})", write(arguments[0]), nameOf(expression.type))};
    if (name == "is required") return {fmt::format("not_null({})", write(arguments[0]))};
    if (name == "case") return {writeCase(arguments)};
    if (name == "extract") return {fmt::format("extract({} FROM {})", expression.function->unit, write(arguments[1]))};
    const auto* const found = std::ranges::find(kOperators, name, &Operator::name);
    if (found != kOperators.end()) return writeOperator(*found, arguments);
    return {fmt::format("{}({})", name, writeList(arguments))};
  }

  [[nodiscard]] Written writeOperator(const Operator& op, Arguments arguments) const {
    const Precedence own = op.precedence;
    if (own == Precedence::Not) return {"NOT " + write(arguments[0], own), own};
    if (own == Precedence::Sum && arguments.size() == 1) {
      return {fmt::format("{}{}", op.written, write(arguments[0], Precedence::Atom)), Precedence::Sign};
    }
    const auto tighter = static_cast<Precedence>(static_cast<int>(own) + 1);
    const bool chains = own < Precedence::Is || own > Precedence::Like;
    std::string text = write(arguments[0], chains ? own : tighter);
    if (op.name == "in") return {fmt::format("{} IN ({})", text, writeList(arguments.subspan(1))), own};
    if (own == Precedence::Is && arguments.size() == 1) return {fmt::format("{} {}", text, op.written), own};
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      const bool isEscape = own == Precedence::Like && i == 2;
      text += fmt::format(" {} {}", isEscape ? "ESCAPE" : op.written, write(arguments[i], tighter));
    }
    return {text, own};
  }

  [[nodiscard]] std::string writeCase(Arguments arguments) const {
    std::string text = "CASE";
    for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
      text += fmt::format(" WHEN {} THEN {}", write(arguments[i]), write(arguments[i + 1]));
    }
    return fmt::format("{} ELSE {} END", text, write(arguments.back()));
  }

  [[nodiscard]] std::string writeList(Arguments arguments) const {
    std::string text;
    for (const Expression& argument : arguments) text += (text.empty() ? "" : ", ") + write(argument);
    return text;
  }

  std::span<const std::string> columns_;
};

}  // namespace

std::string describe(const Expression& expression, std::span<const std::string> columns) {
  return Writer{columns}.write(expression);
}

}  // namespace bora::sql
