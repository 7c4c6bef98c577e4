#include "sql/syntax/binder.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "sql/syntax/advice.hpp"
#include "sql/syntax/grouping.hpp"
#include "sql/syntax/type_names.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

constexpr auto kOperators =
    std::to_array<std::string_view>({"+", "-", "*", "/", "%", "^", "||", "=", "<>", "<", "<=", ">", ">="});

template <class Number>
Expression numberFrom(const std::string& text, Type type, Position position) {
  Number value{};
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) {
    throw QueryError(position, fmt::format("{} is out of range for {}", internal::quoted(text), nameOf(type)));
  }
  return literal(value, type, position);
}

Expression literalIn(const Node& node) {
  if (node.has("ival")) return literal(node["ival"]["ival"].number, Type::Integer, node.position);
  if (node.has("sval")) return literal(node["sval"].string(), Type::Text, node.position);
  if (node.has("boolval")) return literal(node["boolval"].has("boolval"), Type::Boolean, node.position);
  if (!node.has("fval")) return literal({}, Type::Null, node.position);
  // The parser takes integers of more than 32 bits for floats.
  const std::string& text = node["fval"]["fval"].text;
  if (text.find_first_of(".eE") == std::string::npos)
    return numberFrom<std::int64_t>(text, Type::Integer, node.position);
  return numberFrom<double>(text, Type::Double, node.position);
}

Expression negatedIf(bool isNegated, Expression condition, Position position) {
  return isNegated ? call("not", listOf(std::move(condition)), position) : std::move(condition);
}

void checkFunctionExists(const std::string& name, const Node& node, const Tokens& tokens) {
  static const std::vector<std::string> kScalars = functionNames();
  if (std::ranges::find(kScalars, name) != kScalars.end()) return;
  if (name == "now" || name == "random") return;  // `call` says why there are none.
  if (node["funcformat"].text == "COERCE_SQL_SYNTAX") {
    const std::string_view word = tokens[tokens.indexAt(node.position)].text;
    throw QueryError(node.position, fmt::format("the form of SQL used at {} is not supported", internal::quoted(word)));
  }
  std::vector<std::string> known = groupingFunctionNames();
  known.insert(known.end(), kScalars.begin(), kScalars.end());
  throw QueryError(node.position,
                   fmt::format("unknown function {}{}", internal::quoted(name), adviceOnFunction(name, known)));
}

}  // namespace

Expression Binder::bind(const Node& node) {
  Expression bound = dispatch(node);
  context_.spend({.terms = bound.arguments.empty() ? termsIn(bound) : 1}, node.position);
  return bound;
}

Expression Binder::bind(const Node& node, Type type) {
  return coerce(bind(node), type, clause_);
}

Value Binder::constant(const Node& node, Type type) {
  const Expression bound = bind(node, type);
  if (bound.kind == Expression::Kind::Literal) return bound.literal;
  throw QueryError(node.first, fmt::format("{} needs a constant here", clause_));
}

Expression Binder::dispatch(const Node& node) {
  if (node.kind == "A_Const") return literalIn(node);
  if (node.kind == "ColumnRef") return columnReference(node);
  if (node.kind == "A_Expr") return operation(node);
  if (node.kind == "BoolExpr") return logic(node);
  if (node.kind == "NullTest" || node.kind == "BooleanTest") return truthTest(node);
  if (node.kind == "CaseExpr") return choice(node);
  if (node.kind == "FuncCall") return functionCall(node);
  if (node.kind == "TypeCast") return castTo(bind(node["arg"]), node["type_name"], context_.tokens(), node.position);
  if (node.kind == "CoalesceExpr" || node.kind == "MinMaxExpr") {
    return call(functionCalled(node), bindAll(node.all("args")), node.position);
  }
  throw QueryError(node.position, "an expression is needed here");
}

std::vector<Expression> Binder::bindAll(std::span<const Node> nodes) {
  std::vector<Expression> bound;
  bound.reserve(nodes.size());
  for (const Node& node : nodes) bound.push_back(bind(node));
  return bound;
}

Expression Binder::columnReference(const Node& node) {
  const std::span<const Node> fields = node.all("fields");
  if (fields.back().kind == "A_Star")
    throw QueryError(node.position, "* can only stand by itself in SELECT, or in count(*)");
  const std::vector<Name> path = context_.names(fields, node.position);
  if (path.size() == 1) {
    if (auto bound = grouping_ != nullptr ? grouping_->windowBound(path[0]) : std::nullopt) return *bound;
    if (!outputs_.empty() && !scope_.find(path[0])) {
      if (const auto output = findOutput(path[0], outputs_))
        return context_.copy(outputs_[*output].value, node.position);
    }
  }
  return context_.copy(scope_.resolve(path).value, node.position);
}

Expression Binder::operation(const Node& node) {
  const std::string& kind = node["kind"].text;
  const std::string& symbol = node["name"].string();
  if (kind.ends_with("BETWEEN")) return between(node);
  if (kind.ends_with("LIKE")) return like(node);
  const bool isKnown = std::ranges::find(kOperators, symbol) != kOperators.end();
  if (node.all("name").size() > 1)
    throw QueryError(node.position, "schemas are not supported; write the operator alone");
  if (!isKnown) {
    throw QueryError(node.position,
                     fmt::format("unknown operator {}{}", internal::quoted(symbol), symbol == "==" ? "; use =" : ""));
  }
  if (std::optional<Expression> shifted = shiftByMonths(node)) return std::move(*shifted);

  std::vector<Expression> operands = bindAll(node.all("lexpr"));
  if (kind == "AEXPR_IN") {
    for (const Node& item : node["rexpr"].all("items")) operands.push_back(bind(item));
    return negatedIf(symbol == "<>", call("in", std::move(operands), node.position), node.position);
  }
  operands.push_back(bind(node["rexpr"]));
  if (kind == "AEXPR_OP") return call(symbol, std::move(operands), node.position);
  if (kind == "AEXPR_NULLIF") return call("nullif", std::move(operands), node.position);
  return negatedIf(kind == "AEXPR_NOT_DISTINCT", call("is distinct from", std::move(operands), node.position),
                   node.position);
}

std::optional<Expression> Binder::shiftByMonths(const Node& node) {
  const std::string& symbol = node["name"].string();
  if ((symbol != "+" && symbol != "-") || !node.has("lexpr")) return {};
  const bool isReversed = symbol == "+" && monthsIn(node["lexpr"]);
  const std::optional<std::int64_t> months = monthsIn(node[isReversed ? "lexpr" : "rexpr"]);
  if (!months) return {};
  Expression time = coerce(bind(node[isReversed ? "rexpr" : "lexpr"]), Type::Timestamp, "adding months");
  Expression count = literal(symbol == "+" ? *months : -*months, Type::Integer, node.position);
  return call("add_months", listOf(std::move(time), std::move(count)), node.position);
}

Expression Binder::between(const Node& node) {
  const bool isNegated = node["kind"].text == "AEXPR_NOT_BETWEEN";
  const Expression value = bind(node["lexpr"]);
  const auto compare = [&](std::string_view symbol, const Node& bound) {
    return call(symbol, listOf(context_.copy(value, value.position), bind(bound)), bound.first);
  };
  const std::span<const Node> bounds = node["rexpr"].all("items");
  Expression low = compare(isNegated ? "<" : ">=", bounds[0]);
  Expression high = compare(isNegated ? ">" : "<=", bounds[1]);
  return call(isNegated ? "or" : "and", listOf(std::move(low), std::move(high)), node.position);
}

Expression Binder::like(const Node& node) {
  std::vector<Expression> operands = listOf(bind(node["lexpr"]));
  // The parser wraps a pattern and its ESCAPE in a call, which it puts where the LIKE is.
  const Node& pattern = node["rexpr"];
  const bool hasEscape = pattern.kind == "FuncCall" && pattern.position == node.position;
  for (const Node& operand : hasEscape ? pattern.all("args") : node.all("rexpr")) operands.push_back(bind(operand));
  const std::string_view name = node["kind"].text == "AEXPR_LIKE" ? "like" : "ilike";
  return negatedIf(node["name"].string().starts_with('!'), call(name, std::move(operands), node.position),
                   node.position);
}

Expression Binder::logic(const Node& node) {
  const std::string_view parsed = node["boolop"].text;
  return call(internal::inLowerCase(parsed.substr(0, parsed.find("_EXPR"))), bindAll(node.all("args")), node.position);
}

Expression Binder::truthTest(const Node& node) {
  const std::string& test = node[node.kind == "NullTest" ? "nulltesttype" : "booltesttype"].text;
  Expression value = bind(node["arg"]);
  if (test.ends_with("UNKNOWN")) value = coerce(std::move(value), Type::Boolean, "IS UNKNOWN");
  std::string_view name = "is null";
  if (test.ends_with("TRUE")) name = "is true";
  if (test.ends_with("FALSE")) name = "is false";
  return negatedIf(test.starts_with("IS_NOT_"), call(name, listOf(std::move(value)), node.position), node.position);
}

Expression Binder::choice(const Node& node) {
  const std::vector<Expression> subject = bindAll(node.all("arg"));
  std::vector<Expression> arguments;
  for (const Node& branch : node.all("args")) {
    Expression test = bind(branch["expr"]);
    if (!subject.empty()) {
      test = call("=", listOf(context_.copy(subject[0], subject[0].position), std::move(test)), branch["expr"].first);
    }
    arguments.push_back(std::move(test));
    arguments.push_back(bind(branch["result"]));
  }
  arguments.push_back(node.has("defresult") ? bind(node["defresult"]) : literal({}, Type::Null, node.position));
  return call("case", std::move(arguments), node.position);
}

Expression Binder::functionCall(const Node& node) {
  const std::span<const Node> path = node.all("funcname");
  if (path.size() > 2 || (path.size() == 2 && path[0].string() != "pg_catalog")) {
    throw QueryError(node.position, "schemas are not supported; write the function's name alone");
  }
  const std::string name = functionCalled(node);
  if (isAggregate(node)) {
    if (grouping_ != nullptr) return grouping_->aggregate(node);
    throw QueryError(node.position, fmt::format("the aggregate {} cannot be used in {}{}", name, clause_,
                                                clause_ == "WHERE" ? "; use HAVING" : ""));
  }
  if (isWindow(node)) {
    if (auto start = grouping_ != nullptr ? grouping_->windowStart(node) : std::nullopt) return *start;
    const std::string_view orInJoin = name == "tumble" ? ", or on both sides of an = in a join's ON" : "";
    throw QueryError(node.position, fmt::format("{} must stand by itself in GROUP BY{}", name, orInJoin));
  }
  const bool isDate = name == "date" && node.all("args").size() == 1;
  if (!isDate) checkFunctionExists(name, node, context_.tokens());
  refuseAggregateSyntax(node);
  if (isDate) return startOfDay(cast(bind(node["args"]), Type::Timestamp, node.position), node.position);
  return call(name, bindAll(node.all("args")), node.position);
}

std::string functionCalled(const Node& node) {
  if (node.kind == "FuncCall") return internal::inLowerCase(node.all("funcname").back().string());
  if (node.kind == "CoalesceExpr") return "coalesce";
  if (node.kind == "MinMaxExpr") return node["op"].text == "IS_GREATEST" ? "greatest" : "least";
  return node["kind"].text == "AEXPR_NULLIF" ? "nullif" : "";
}

std::optional<Name> bareName(const Node& node, const Context& context) {
  const std::span<const Node> fields = node.all("fields");
  if (fields.size() != 1 || fields[0].kind != "String") return {};
  return context.tokens().name(fields[0].string(), node.position);
}

std::optional<std::size_t> findOutput(const Name& name, std::span<const Output> outputs) {
  const std::vector<std::size_t> matches = name.bestMatches(outputs, &Output::name);
  if (matches.empty()) return {};
  for (const std::size_t other : matches) {
    if (isSame(outputs[matches[0]].value, outputs[other].value)) continue;
    throw QueryError(name.position,
                     fmt::format("{} is ambiguous: several selected columns have that name", name.quoted()));
  }
  return matches[0];
}

}  // namespace bora::sql::syntax
