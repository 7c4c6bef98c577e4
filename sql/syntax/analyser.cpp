#include "sql/syntax/analyser.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "sql/syntax/goal_clause.hpp"
#include "sql/syntax/limits.hpp"
#include "sql/syntax/query.hpp"
#include "sql/syntax/subset.hpp"
#include "sql/syntax/type_names.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

using Goal = std::optional<EstimateGoal>;

struct Statement {
  Tokens tokens;
  Goal goal;
  Node tree;
};

std::vector<Statement> parseAll(std::string_view script) {
  std::vector<Statement> statements;
  for (Tokens& tokens : scan(script)) {
    const Goal goal = takeGoal(tokens);
    Node tree = parse(tokens);
    refuseUnsupported(tree, tokens);
    statements.push_back({std::move(tokens), goal, std::move(tree)});
  }
  return statements;
}

std::string optionValue(const Node& option, const Tokens& tokens) {
  const Node& value = option["arg"];
  if (value.kind == "String") return value.string();
  if (value.kind == "Integer") return std::to_string(value["ival"].number);
  if (value.kind == "Float") return value["fval"].text;
  if (value.kind == "TypeName") {
    // The parser takes any bare word for the name of a type.
    const std::size_t index = tokens.indexAt(value.position);
    const Token& word = tokens[index];
    if (tokens[index + 1].is(",") || tokens[index + 1].is(")")) {
      if (word.kind != Token::Kind::QuotedName) return std::string{word.text};
      return tokens.name(value["names"].string(), word.position).text;
    }
  }
  throw QueryError(option.position, "an option is written name = 'value'");
}

std::vector<TableDefinition::Option> optionsOf(const Node& create, const Tokens& tokens) {
  std::vector<TableDefinition::Option> options;
  std::set<std::string> given;
  for (const Node& option : create.all("options")) {
    std::string name = option["defname"].text;
    if (option.has("defnamespace")) name = option["defnamespace"].text + '.' + name;
    if (!given.insert(name).second) {
      throw QueryError(option.position, fmt::format("the option {} is given twice", internal::quoted(name)));
    }
    options.push_back({std::move(name), optionValue(option, tokens), option.position});
  }
  return options;
}

Schema schemaOf(const Node& create, const Tokens& tokens) {
  Schema schema;
  for (const Node& definition : create.all("table_elts")) {
    const Name name = tokens.name(definition["colname"].text, definition.position);
    if (std::ranges::any_of(schema, [&](const Field& field) { return name.matches(field.name); })) {
      throw QueryError(name.position, fmt::format("the column {} is listed twice", name.quoted()));
    }
    if (schema.size() == kMaxColumns) {
      throw QueryError(name.position, fmt::format("a table may have at most {} columns", kMaxColumns));
    }
    schema.push_back({name.text, typeNamed(definition["type_name"], tokens)});
  }
  return schema;
}

bool isTaken(const Name& name, const Context& context) {
  return context.findView(name) != nullptr || !name.bestMatches(context.catalog().names()).empty();
}

void refuseIfTaken(const Name& name, const Context& context) {
  if (!isTaken(name, context)) return;
  throw QueryError(name.position, fmt::format("there is already a table or a view called {}", name.quoted()));
}

void createTable(const Node& create, const Goal& goal, Context& context) {
  if (goal) throw QueryError(goal->position, "a goal is for a query, and not for CREATE TABLE");
  const Name name = context.tableName(create["relation"]);
  const TableDefinition definition{name.text, schemaOf(create, context.tokens()), optionsOf(create, context.tokens()),
                                   name.position};
  if (create.has("if_not_exists") && isTaken(name, context)) return;
  refuseIfTaken(name, context);
  context.catalog().create(definition);
  const std::span<const Node> columns = create.all("table_elts");
  const auto isNotNull = [](const Node& constraint) { return constraint["contype"].text == "CONSTR_NOTNULL"; };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (std::ranges::any_of(columns[i].all("constraints"), isNotNull)) context.requiredColumns(name.text).push_back(i);
  }
}

void createView(const Node& create, const Goal& goal, Context& context) {
  const Name name = context.tableName(create["view"]);
  refuseIfTaken(name, context);
  View view = bindView(name, create.all("aliases"), create["query"], context, goal);
  context.views().push_back(std::move(view));
}

/// For each column of the query, the index of the target's column that it fills.
std::vector<std::size_t> filledColumns(const Node& insert, const Schema& target, const Tokens& tokens) {
  const std::vector<std::string> known = namesOf(target);
  std::vector<std::size_t> filled;
  for (const Node& listed : insert.all("cols")) {
    const Name name = tokens.name(listed["name"].text, listed.position);
    const std::vector<std::size_t> matches = name.bestMatches(known);
    if (matches.size() != 1) {
      throw QueryError(name.position, fmt::format("unknown column {}{}", name.quoted(), hintAmong(name, known)));
    }
    if (std::ranges::find(filled, matches[0]) != filled.end()) {
      throw QueryError(name.position, fmt::format("the column {} is listed twice", name.quoted()));
    }
    filled.push_back(matches[0]);
  }
  if (filled.empty()) {
    for (std::size_t i = 0; i < target.size(); ++i) filled.push_back(i);
  }
  return filled;
}

/// Columns that are not filled are null.
Relation fitted(Relation rows, const Schema& target, std::span<const std::size_t> filled, Context& context) {
  if (rows.schema.size() != filled.size()) {
    std::string names;
    for (const Field& field : rows.schema) names += (names.empty() ? "" : ", ") + field.name;
    throw QueryError(rows.position, fmt::format("the number of columns to fill is {}, but the query has {}: {}",
                                                filled.size(), rows.schema.size(), internal::quoted(names)));
  }
  rows = projected(std::move(rows), context);
  context.spend({.terms = target.size()}, rows.position);
  std::vector<Expression>& given = std::get<Project>(rows.operation).columns;
  std::vector<Expression> columns;
  for (const Field& field : target) columns.push_back(literal({}, field.type, rows.position));
  for (std::size_t i = 0; i < filled.size(); ++i) {
    const Field& field = target[filled[i]];
    columns[filled[i]] = coerce(std::move(given[i]), field.type, "the column " + internal::quoted(field.name));
  }
  given = std::move(columns);
  rows.schema = target;
  return rows;
}

/// Has the run stop at a null. `rows` are fitted to their table.
void requireValues(Relation& rows, std::span<const std::size_t> required) {
  for (const std::size_t index : required) {
    Expression& value = std::get<Project>(rows.operation).columns[index];
    const Position position = value.position;
    const std::string message =
        fmt::format("the column {} is NOT NULL, but is given a null", internal::quoted(rows.schema[index].name));
    if (value.kind == Expression::Kind::Literal && value.literal.isNull()) throw QueryError(position, message);
    value = call("is required", listOf(std::move(value), literal(message, Type::Text, position)), position);
  }
}

Query bindInsert(const Node& insert, const Goal& goal, Context& context) {
  const Node& table = insert["relation"];
  const Name name = context.tableName(table);
  if (context.findView(name) != nullptr) {
    throw QueryError(name.position, fmt::format("{} is a view, which cannot be written", name.quoted()));
  }
  if (table.has("alias")) throw QueryError(name.position, "the table of INSERT INTO cannot have an alias");
  if (!insert.has("select_stmt")) throw QueryError(name.position, "DEFAULT VALUES is not supported");
  const std::shared_ptr<const Table> target = context.table(name);
  const Schema& schema = target->description().schema;
  const std::vector<std::size_t> filled = filledColumns(insert, schema, context.tokens());

  const WithClause with{insert, context};
  Relation rows = bindQuery(insert["select_stmt"], context, goal);
  // A table that states no columns takes those of the query.
  if (!schema.empty()) rows = fitted(std::move(rows), schema, filled, context);
  requireValues(rows, context.requiredColumns(target->description().name));
  return {std::move(rows), target};
}

Query bindStatement(const Node& tree, const Goal& goal, Context& context) {
  const bool isExplain = tree.kind == "ExplainStmt";
  const Node& body = isExplain ? tree["query"] : tree;
  Query query = body.kind == "InsertStmt" ? bindInsert(body, goal, context) : Query{bindQuery(body, context, goal)};
  query.isExplain = isExplain;
  query.position = tree.position;
  return query;
}

}  // namespace
}  // namespace bora::sql::syntax

namespace bora::sql {

std::vector<Query> analyse(std::string_view script, Catalog& catalog) {
  syntax::Context context{catalog};
  std::vector<Query> queries;
  for (const auto& [tokens, goal, tree] : syntax::parseAll(script)) {
    context.beginStatement(tokens);
    if (tree.kind == "CreateStmt") {
      syntax::createTable(tree, goal, context);
    } else if (tree.kind == "ViewStmt") {
      syntax::createView(tree, goal, context);
    } else {
      queries.push_back(syntax::bindStatement(tree, goal, context));
    }
  }
  return queries;
}

}  // namespace bora::sql
