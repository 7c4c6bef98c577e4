#include "sql/syntax/query.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sql/syntax/binder.hpp"
#include "sql/syntax/select.hpp"

namespace bora::sql::syntax {
namespace {

std::optional<Type> commonType(Type left, Type right) {
  if (left == right || right == Type::Null) return left;
  if (left == Type::Null) return right;
  const auto isNumber = [](Type type) { return type == Type::Integer || type == Type::Double; };
  if (isNumber(left) && isNumber(right)) return Type::Double;
  return {};
}

/// With the names of the first input.
Schema commonSchema(std::span<const Relation> inputs, std::string_view clause) {
  Schema schema = inputs[0].schema;
  for (const Relation& input : inputs) {
    if (input.schema.size() != schema.size()) {
      throw QueryError(input.position, fmt::format("each part of {} must have as many columns as the first: {}, not {}",
                                                   clause, schema.size(), input.schema.size()));
    }
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const std::optional<Type> type = commonType(schema[i].type, input.schema[i].type);
      if (!type) {
        const auto* const project = std::get_if<Project>(&input.operation);
        throw QueryError(project != nullptr ? project->columns[i].position : input.position,
                         fmt::format("column {} of {} is {} here, but {} before", i + 1, clause,
                                     nameOf(input.schema[i].type), nameOf(schema[i].type)));
      }
      schema[i].type = *type;
    }
  }
  return schema;
}

Relation unionOf(std::vector<Relation> inputs, std::string_view clause, Position position, Context& context) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  Schema schema = commonSchema(inputs, clause);
  std::vector<Relation> converted;
  for (Relation& input : inputs) {
    if (!std::ranges::equal(input.schema, schema, {}, &Field::type, &Field::type)) {
      input = projected(std::move(input), context);
      std::vector<Expression>& columns = std::get<Project>(input.operation).columns;
      for (std::size_t i = 0; i < schema.size(); ++i) {
        columns[i] = coerce(std::move(columns[i]), schema[i].type, clause);
        input.schema[i].type = schema[i].type;
      }
    }
    if (std::holds_alternative<Union>(input.operation)) {
      std::ranges::move(input.inputs, std::back_inserter(converted));
    } else {
      converted.push_back(std::move(input));
    }
  }
  return context.relation(Union{}, std::move(converted), std::move(schema), position);
}

Relation bindUnion(const Node& query, Context& context) {
  std::vector<Relation> inputs = listOf(bindQuery(query["larg"], context));
  inputs.push_back(bindQuery(query["rarg"], context));
  const Position position = context.tokens().find("union", query["larg"].last);
  Relation all = unionOf(std::move(inputs), "UNION", position, context);
  return query.has("all") ? std::move(all) : distinctRows(std::move(all), context, position);
}

Relation bindValues(const Node& query, Context& context) {
  const Scope noColumns;
  std::vector<Relation> rows;
  for (const Node& row : query.all("values_lists")) {
    Project project;
    Schema schema;
    for (const Node& value : row.all("items")) {
      project.columns.push_back(Binder{context, noColumns, "VALUES"}.bind(value));
      schema.push_back({fmt::format("column{}", schema.size() + 1), project.columns.back().type});
    }
    Relation single = context.relation(SingleRow{}, {}, {}, row.position);
    rows.push_back(context.above(std::move(single), std::move(project), std::move(schema), row.position));
  }
  return unionOf(std::move(rows), "VALUES", query.position, context);
}

}  // namespace

Relation bindQuery(const Node& query, Context& context, const std::optional<EstimateGoal>& goal) {
  if (query.kind != "SelectStmt") throw QueryError(query.position, "a SELECT is needed here");
  const WithClause with{query, context};
  if (!query.has("larg") && !query.has("values_lists")) return bindSelect(query, context, goal);
  if (goal) throw QueryError(goal->position, "a goal is for a single SELECT, and not for UNION or VALUES");
  return sortResult(query.has("larg") ? bindUnion(query, context) : bindValues(query, context), query, context);
}

View bindView(const Name& name, std::span<const Node> columns, const Node& query, Context& context,
              const std::optional<EstimateGoal>& goal) {
  const Cost before = context.spent();
  Relation relation = bindQuery(query, context, goal);
  renameColumns(relation, context.names(columns, name.position + 1));
  return {name.text, std::move(relation), context.setAside(before)};
}

WithClause::WithClause(const Node& statement, Context& context) : views_(context.views()), outerViews_(views_.size()) {
  for (const Node& definition : statement["with_clause"].all("ctes")) {
    const Name name = context.tokens().name(definition["ctename"].text, definition.position);
    const View* const hidden = context.findView(name);
    if (hidden != nullptr && hidden >= views_.data() + outerViews_) {
      throw QueryError(name.position, fmt::format("WITH defines {} twice", name.quoted()));
    }
    View view = bindView(name, definition.all("aliascolnames"), definition["ctequery"], context);
    views_.push_back(std::move(view));
  }
}

WithClause::~WithClause() {
  while (views_.size() > outerViews_) views_.pop_back();
}

void renameColumns(Relation& relation, std::span<const Name> names) {
  Schema& schema = relation.schema;
  if (names.size() > schema.size()) {
    throw QueryError(names[schema.size()].position,
                     fmt::format("there are more names than columns: {} for {}", names.size(), schema.size()));
  }
  for (std::size_t i = 0; i < names.size(); ++i) schema[i].name = names[i].text;
}

Relation projected(Relation relation, Context& context) {
  if (std::holds_alternative<Project>(relation.operation)) return relation;
  const Position position = relation.position;
  Project all{columnsOf(relation.schema, position)};
  return context.above(std::move(relation), std::move(all), position);
}

}  // namespace bora::sql::syntax
