#include "tests/sql_differential/dataset.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "tests/sql_differential/expressions.hpp"

namespace bora::sql::test {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr std::size_t kEventTime = 5;
constexpr seconds kDisorder{900};
constexpr const char* kDivisionByZero = "division by zero";

Values randomRow(Dice& dice, const TableKind& kind, int nullChance) {
  Values row;
  for (const auto& [name, type] : kColumns) {
    const bool isNull = dice.percent(nullChance) && !(kind.hasEventTime && row.size() == kEventTime);
    Encoder out;
    encode(out, isNull ? Datum{} : randomValue(dice, type), type);
    row.emplace_back(Encoded{out.bytes()});
  }
  return row;
}

Rows randomRows(Dice& dice, const TableKind& kind) {
  const int count = dice.percent(4) ? 0 : dice.among({1, 6, 12, 15, 18, 20, 22, 25, 25, 30});
  const int nullChance = dice.among({0, 10, 15, 40});
  std::multimap<Time, Values> byArrival;
  Values row;
  for (int i = 0; i < count; ++i) {
    if (i == 0 || dice.percent(85)) row = randomRow(dice, kind, nullChance);
    const Time time = kind.hasEventTime ? row[kEventTime].as<Time>() : Time{};
    byArrival.emplace(time + seconds{dice.between(1, kDisorder.count())}, row);
  }
  Rows rows;
  for (const auto& [arrival, each] : byArrival) rows.push_back(each);
  return rows;
}

std::string literalOf(const Value& value) {
  if (value.type() == ValueType::Time) return std::to_string(value.as<Time>().time_since_epoch() / seconds{1});
  if (value.type() == ValueType::Double) return std::to_string(value.as<double>());
  if (value.type() != ValueType::String) return value.toJson();
  const std::unique_ptr<char, void (*)(void*)> quoted{sqlite3_mprintf("%Q", value.as<std::string>().c_str()),
                                                      sqlite3_free};
  return quoted.get();
}

Value valueAt(sqlite3_stmt* statement, int index, Type type) {
  if (sqlite3_column_type(statement, index) == SQLITE_NULL) return {};
  if (type == Type::Double) return sqlite3_column_double(statement, index) + 0.0;
  if (type == Type::Text) return std::string_view{reinterpret_cast<const char*>(sqlite3_column_text(statement, index))};
  if (sqlite3_column_type(statement, index) != SQLITE_INTEGER) throw Error{"SQLite gave no integer"};
  const std::int64_t value = sqlite3_column_int64(statement, index);
  if (type == Type::Boolean) return value != 0;
  if (type == Type::Timestamp) return Time{seconds{value}};
  return type == Type::Interval ? nanoseconds{seconds{value}}.count() : value;
}

/// SQLite's own division gives null for a zero.
void divide(sqlite3_context* context, int /*count*/, sqlite3_value** operands) {
  if (sqlite3_value_type(operands[1]) == SQLITE_NULL) return;
  if (sqlite3_value_int64(operands[1]) == 0) return sqlite3_result_error(context, kDivisionByZero, -1);
  sqlite3_result_int64(context, sqlite3_value_int64(operands[0]) / sqlite3_value_int64(operands[1]));
}

sqlite3* openDatabase() {
  sqlite3* database = nullptr;
  if (sqlite3_open(":memory:", &database) != SQLITE_OK) throw Error{"SQLite did not start"};
  sqlite3_create_function(database, "divide", 2, SQLITE_UTF8, nullptr, divide, nullptr, nullptr);
  // The plainest plan makes the best judge.
  sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, database, ~0U);
  return database;
}

}  // namespace

Dataset::Dataset(Dice& dice) : database_(openDatabase(), sqlite3_close) {
  execute("PRAGMA case_sensitive_like = ON; CREATE TABLE steps (back)");
  for (int back = 0; back < kMostHops; ++back) execute("INSERT INTO steps VALUES (" + std::to_string(back) + ")");
  for (const TableKind& kind : kTables) insert(contents_.emplace_back(Content{kind, randomRows(dice, kind)}));
}

Catalog& Dataset::begin() {
  Schema schema;
  for (const auto& [name, type] : kColumns) schema.push_back({std::string{name}, type});
  for (auto& [kind, rows, table] : contents_) {
    bora::test::TableOptions options{.isBounded = kind.isBounded, .isOpen = true};
    if (kind.hasEventTime) {
      options.eventTime = kEventTime;
      options.delay = kDisorder;
    }
    table =
        &catalog_.add(std::string{kind.name}, schema, {rows.begin(), rows.begin() + (std::ssize(rows) / 2)}, options);
  }
  return catalog_;
}

void Dataset::complete() {
  for (const auto& [kind, rows, table] : contents_) {
    table->append({rows.begin() + (std::ssize(rows) / 2), rows.end()});
    table->close();
  }
}

void Dataset::insert(const Content& content) const {
  const std::string table{content.kind.name};
  std::string statements = "CREATE TABLE " + table;
  for (const auto& column : kColumns) (statements += &column == kColumns.data() ? '(' : ',') += column.first;
  for (const Values& row : content.rows) {
    statements += &row == content.rows.data() ? "); INSERT INTO " + table + " VALUES " : "), ";
    for (const Value& value : row) (statements += &value == row.data() ? '(' : ',') += literalOf(value);
  }
  execute(statements + ")");
}

void Dataset::execute(const std::string& statements) const {
  if (sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error{std::string{"SQLite: "} + sqlite3_errmsg(database_.get())};
  }
}

std::optional<Rows> Dataset::ask(const std::string& query, const std::vector<Type>& types) const {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), query.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement{prepared, sqlite3_finalize};
  Rows rows;
  while (prepared != nullptr && (status = sqlite3_step(prepared)) == SQLITE_ROW) {
    Values& row = rows.emplace_back();
    for (const Type type : types) row.push_back(valueAt(prepared, static_cast<int>(row.size()), type));
  }
  if (status == SQLITE_DONE) return rows;
  const std::string message = sqlite3_errmsg(database_.get());
  if (message == kDivisionByZero) return std::nullopt;
  throw Error{"SQLite: " + message};
}

}  // namespace bora::sql::test
