#include "tests/sql_expressions/written.hpp"

#include "sql/syntax/analyser.hpp"

namespace bora::sql::test {
namespace {

Schema sampleSchema() {
  return {{"i", Type::Integer}, {"zero", Type::Integer}, {"nothing", Type::Integer}, {"d", Type::Double},
          {"s", Type::Text},    {"b", Type::Boolean},    {"ts", Type::Timestamp}};
}

class SampleTable : public Table {
 public:
  SampleTable() : Table({.name = "t", .schema = sampleSchema()}) {}
  Source source(const std::vector<std::size_t>&, Position) const override { throw Error{"nothing is run"}; }
  Sink sink(Position) const override { throw Error{"nothing is run"}; }
};

class SampleCatalog : public Catalog {
 public:
  std::shared_ptr<const Table> find(std::string_view) const override { return std::make_shared<SampleTable>(); }
  std::vector<std::string> names() const override { return {"t"}; }
  void create(const TableDefinition&) override { throw Error{"nothing is created"}; }
};

}  // namespace

Row sampleRow() {
  static constexpr std::array kRow{Datum{.isNull = false, .integer = 7},
                                   Datum{.isNull = false, .integer = 0},
                                   Datum{},
                                   Datum{.isNull = false, .real = 2.5},
                                   Datum{.isNull = false, .text = "Größe"},
                                   Datum{.isNull = false, .integer = 1},
                                   Datum{.isNull = false, .integer = 1'709'547'330'250'000'000}};
  return kRow;
}

std::vector<std::string> sampleColumns() {
  std::vector<std::string> names;
  for (const Field& field : sampleSchema()) names.push_back(field.name);
  return names;
}

Expression parsed(std::string_view text) {
  SampleCatalog catalog;
  const std::vector<Query> queries = analyse("SELECT " + std::string{text} + " FROM t", catalog);
  return std::get<Project>(queries.at(0).result.operation).columns.at(0);
}

std::string outcomeOf(std::string_view text) {
  std::string stage = "refused: ";
  try {
    const Expression expression = parsed(text);
    stage = "failed: ";
    Evaluator evaluator{expression};
    const Datum value = evaluator.evaluate(sampleRow());
    if (value.isNull) return "NULL";
    std::string outcome;
    appendText(outcome, value, expression.type);
    return outcome;
  } catch (const QueryError& error) {
    return stage + error.what();
  }
}

}  // namespace bora::sql::test
