#include "sql/syntax/context.hpp"

#include <fmt/core.h>

#include "sql/syntax/limits.hpp"

namespace bora::sql::syntax {

void Context::beginStatement(const Tokens& tokens) {
  tokens_ = &tokens;
  spent_ = {.terms = spent_.terms};
}

std::vector<Name> Context::names(std::span<const Node> strings, Position from) const {
  std::vector<Name> names;
  for (const Node& string : strings) {
    names.push_back(tokens_->name(string.string(), from));
    from = names.back().position + 1;
  }
  return names;
}

Name Context::tableName(const Node& table) const {
  return tokens_->name(table["relname"].text, table.position);
}

const View* Context::findView(const Name& name) const {
  for (auto view = views_.rbegin(); view != views_.rend(); ++view) {
    if (name.matches(view->name)) return &*view;
  }
  return nullptr;
}

std::shared_ptr<const Table> Context::table(const Name& name) const {
  if (auto table = catalog_.find(name.text)) return table;
  std::vector<std::string> known = catalog_.names();
  const std::vector<std::size_t> matches = name.bestMatches(known);
  if (matches.size() == 1) return catalog_.find(known[matches[0]]);
  if (matches.size() > 1) {
    throw QueryError(name.position,
                     fmt::format("the table {} is ambiguous: several differ only in case", name.quoted()));
  }
  for (const View& view : views_) known.push_back(view.name);
  throw QueryError(name.position, fmt::format("unknown table {}{}", name.quoted(), hintAmong(name, known)));
}

Cost Context::setAside(const Cost& before) {
  const Cost cost{spent_.tables - before.tables, spent_.operators - before.operators, spent_.terms - before.terms};
  spent_ = {before.tables, before.operators, spent_.terms};
  return cost;
}

void Context::spend(const Cost& cost, Position position) {
  const auto add = [position](std::size_t& total, std::size_t more, std::size_t limit, std::string_view whole,
                              std::string_view parts) {
    total += more;
    if (total <= limit) return;
    throw QueryError(
        position, fmt::format("the {} is too large: written out in full, it has more than {} {}", whole, limit, parts));
  };
  add(spent_.tables, cost.tables, kMaxTablesPerStatement, "statement", "tables");
  add(spent_.operators, cost.operators, kMaxOperatorsPerStatement, "statement", "steps");
  add(spent_.terms, cost.terms, kMaxTermsPerScript, "script", "columns, constants and operations");
}

Expression Context::copy(const Expression& expression, Position position) {
  spend({.terms = termsIn(expression)}, position);
  Expression copy = expression;
  copy.position = position;
  return copy;
}

Relation Context::relation(Operation operation, std::vector<Relation> inputs, Schema schema, Position position) {
  if (schema.size() > kMaxColumns) {
    throw QueryError(position,
                     fmt::format("there are {} columns here, and the limit is {}", schema.size(), kMaxColumns));
  }
  spend({.tables = std::holds_alternative<Scan>(operation) ? 1U : 0U, .operators = 1, .terms = schema.size()},
        position);
  return {std::move(operation), std::move(inputs), std::move(schema), position};
}

Relation Context::above(Relation input, Operation operation, Schema schema, Position position) {
  return relation(std::move(operation), listOf(std::move(input)), std::move(schema), position);
}

Relation Context::above(Relation input, Operation operation, Position position) {
  Schema schema = input.schema;
  return above(std::move(input), std::move(operation), std::move(schema), position);
}

std::size_t termsIn(const Expression& expression) {
  std::size_t terms = 1 + expression.literal.encoded().bytes.size() / sizeof(Expression);
  for (const Expression& argument : expression.arguments) terms += termsIn(argument);
  return terms;
}

}  // namespace bora::sql::syntax
