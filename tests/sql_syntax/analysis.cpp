#include "tests/sql_syntax/analysis.hpp"

#include <algorithm>
#include <sstream>

#include <gtest/gtest.h>

#include "sql/plan/describe.hpp"

namespace bora::sql::test {
namespace {

class RowlessTable : public Table {
 public:
  using Table::Table;
  [[nodiscard]] Source source(const std::vector<std::size_t>& /*columns*/, Position /*position*/) const override {
    throw std::logic_error("analysis must not read a table");
  }
  [[nodiscard]] Sink sink(Position /*position*/) const override {
    throw std::logic_error("analysis must not write a table");
  }
};

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

Type checkedType(const Expression& expression, const Schema& input) {
  for (const Expression& argument : expression.arguments) checkedType(argument, input);
  if (expression.kind == Expression::Kind::Column) {
    require(expression.column < input.size(), "no such column");
    require(input[expression.column].type == expression.type, "a column of another type");
  }
  return expression.type;
}

bool haveSameTypes(const Schema& left, const Schema& right) {
  return std::ranges::equal(left, right, {}, &Field::type, &Field::type);
}

void checkAggregate(const Aggregate& aggregate, const Schema& input, const Schema& schema) {
  const std::size_t added = aggregate.estimate ? 3 * aggregate.calls.size() + 1 : aggregate.calls.size();
  require(schema.size() == aggregate.keys.size() + (aggregate.windowing ? 2 : 0) + added, "an aggregate's width");
  for (std::size_t i = 0; i < aggregate.keys.size(); ++i) {
    require(checkedType(aggregate.keys[i], input) == schema[i].type, "a key's type");
  }
  if (aggregate.windowing) require(checkedType(aggregate.windowing->time, input) == Type::Timestamp, "a window's time");
  for (const AggregateCall& each : aggregate.calls) {
    if (each.argument) checkedType(*each.argument, input);
    if (each.filter) require(checkedType(*each.filter, input) == Type::Boolean, "a filter's type");
  }
}

void checkJoin(const Join& join, const Relation& relation) {
  const Schema& right = relation.inputs.at(1).schema;
  Schema both = relation.inputs[0].schema;
  both.insert(both.end(), right.begin(), right.end());
  require(haveSameTypes(both, relation.schema), "a join's schema");
  require(checkedType(join.condition, both) == Type::Boolean, "a join's condition");
  if (!join.window) return;
  require(checkedType(join.window->leftTime, relation.inputs[0].schema) == Type::Timestamp, "the left time");
  require(checkedType(join.window->rightTime, right) == Type::Timestamp, "the right time");
}

}  // namespace

Tables::Tables() {
  static const std::string kDefinitions = R"(
    CREATE TABLE t (a BIGINT, b DOUBLE, s TEXT, ts TIMESTAMP, ok BOOLEAN);
    CREATE TABLE u (a BIGINT, c TEXT, at TIMESTAMP);
    CREATE TABLE Flights (Year INT, Carrier TEXT, ArrDelay DOUBLE, "Tail Number" TEXT, "id" INT, "ID" INT, tags NESTED);
    CREATE TABLE empty ();
    CREATE TABLE person (id BIGINT, name VARCHAR, city VARCHAR, state VARCHAR, dateTime TIMESTAMP);
    CREATE TABLE auction (id BIGINT, reserve BIGINT, dateTime TIMESTAMP, expires TIMESTAMP, seller BIGINT,
                          category BIGINT);
    CREATE TABLE bid (auction BIGINT, bidder BIGINT, price BIGINT, dateTime TIMESTAMP, extra VARCHAR))";
  static_cast<void>(analyse(kDefinitions, *this));
}

std::shared_ptr<const Table> Tables::find(std::string_view name) const {
  const auto found = tables_.find(name);
  return found == tables_.end() ? nullptr : found->second;
}

std::vector<std::string> Tables::names() const {
  std::vector<std::string> names;
  names.reserve(tables_.size());
  for (const auto& [name, table] : tables_) names.push_back(name);
  return names;
}

void Tables::create(const TableDefinition& definition) {
  tables_[definition.name] = std::make_shared<RowlessTable>(Table::Description{definition.name, definition.schema});
  lastCreated_ = definition;
}

Relation resultOf(std::string_view script) {
  Tables tables;
  try {
    std::vector<Query> queries = analyse(script, tables);
    checkPlan(queries.at(queries.size() - 1).result);
    return std::move(queries.back().result);
  } catch (const QueryError& error) {
    throw std::runtime_error(pointAt(error, script));
  }
}

std::string planOf(std::string_view script) {
  std::istringstream lines{describe(resultOf(script))};
  std::string plan;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.starts_with("Scan ")) line = line.substr(5, line.find(" (") - 5);
    plan += (plan.empty() ? "" : " < ") + line;
  }
  return plan;
}

std::string columnsIn(const Schema& schema) {
  std::string text;
  for (const Field& field : schema)
    text += (text.empty() ? "" : ", ") + field.name + ' ' + std::string{nameOf(field.type)};
  return text;
}

void checkPlan(const Relation& relation) {
  std::ranges::for_each(relation.inputs, checkPlan);
  if (relation.inputs.empty()) return;
  const Schema& input = relation.inputs[0].schema;
  if (const auto* const project = std::get_if<Project>(&relation.operation)) {
    const auto typeOf = [&](const Expression& each) { return checkedType(each, input); };
    require(std::ranges::equal(project->columns, relation.schema, {}, typeOf, &Field::type), "a projection's schema");
  } else if (const auto* const aggregate = std::get_if<Aggregate>(&relation.operation)) {
    checkAggregate(*aggregate, input, relation.schema);
  } else if (const auto* const join = std::get_if<Join>(&relation.operation)) {
    checkJoin(*join, relation);
  } else {
    for (const Relation& each : relation.inputs)
      require(haveSameTypes(each.schema, relation.schema), "a changed schema");
  }
  if (const auto* const filter = std::get_if<Filter>(&relation.operation)) {
    require(checkedType(filter->condition, input) == Type::Boolean, "a condition's type");
  }
  if (const auto* const sort = std::get_if<Sort>(&relation.operation)) {
    for (const Sort::Key& key : sort->keys) require(key.column < input.size(), "a sort's key");
    if (sort->withinWindow) require(input.at(*sort->withinWindow).type == Type::Timestamp, "a sort's window");
  }
}

void expectRefusal(std::string marked, std::string_view cause) {
  constexpr std::string_view kMark = "»";
  SCOPED_TRACE(marked.substr(0, 200));
  const std::size_t position = marked.find(kMark);
  ASSERT_NE(position, std::string::npos);
  marked.erase(position, kMark.size());
  Tables tables;
  try {
    static_cast<void>(analyse(marked, tables));
    ADD_FAILURE() << "it was accepted";
  } catch (const QueryError& error) {
    EXPECT_TRUE(error.position() == position && std::string_view{error.what()}.find(cause) != std::string_view::npos)
        << "expected: " << cause << '\n'
        << pointAt(error, marked);
  }
}

}  // namespace bora::sql::test
