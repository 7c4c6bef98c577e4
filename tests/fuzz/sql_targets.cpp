// SQL: planning, expressions, the options of tables, and the form in which a job travels. No query is run.
#include "connectors/formats/characters.hpp"
#include "sql/expression/evaluator.hpp"
#include "sql/job_source.hpp"
#include "sql/lowering/add_query.hpp"
#include "sql/plan/describe.hpp"
#include "sql/plan/optimiser.hpp"
#include "sql/syntax/analyser.hpp"
#include "tests/fuzz/events.hpp"
#include "tests/fuzz/target.hpp"
#include "topology-api/topology.hpp"

namespace bora::fuzz {
namespace {

using sql::QueryError;

/// Whether `step` returns. A mistake must have a place that can be shown.
bool unlessMistaken(std::string_view script, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const QueryError& error) {
    require(!pointAt(error, script).empty(), "an error names its place");
    return false;
  }
}

/// "t" ends, and "l" and "r" are streams.
test::MemoryCatalog eventTables() {
  test::MemoryCatalog catalog;
  catalog.add("t", kEventSchema);
  for (const char* name : {"l", "r"}) {
    catalog.add(name, kEventSchema, {}, {false, kEventTimeColumn, std::chrono::seconds{1}});
  }
  return catalog;
}

class IdleSink final : public Bolt {
 public:
  void execute(const Tuple& /*in*/, Collector& /*out*/) override {}
};

bool readQueries(Input input) {
  const int parallelism = input.oneOf({1, 2});
  const std::string_view script = input.rest();
  test::MemoryCatalog catalog = eventTables();
  return unlessMistaken(script, [&] {
    for (const sql::Query& query : sql::analyse(script, catalog)) {
      const sql::Relation plan = sql::optimise(query.result);
      require(std::ranges::equal(plan.schema, query.result.schema, {}, &sql::Field::type, &sql::Field::type),
              "optimising keeps the result's columns");
      std::ignore = sql::describe(plan);
      TopologyBuilder builder;
      sql::addQuery(builder, plan, {[] { return std::make_unique<IdleSink>(); }},
                    {.parallelism = parallelism,
                     .script = std::make_shared<const std::string>(script),
                     .sharesMemory = parallelism == 2});
      unlessRefused<TopologyError>([&] { internal::Topology{builder, {}}; });
    }
  });
}

Seeds querySeeds() {
  Seeds seeds{
      "SELECT k, n + 1 AS m, * FROM t WHERE n IN (1, 2) AND k LIKE 'a%' OR NOT b ORDER BY m DESC NULLS FIRST LIMIT 3",
      "SELECT k, count(DISTINCT n) FILTER (WHERE b), avg(x) FROM t GROUP BY 1 HAVING max(x) > 1 OFFSET 1",
      "SELECT window_start, sum(n) AS s FROM l GROUP BY k, tumble(ts, INTERVAL '1 min') ORDER BY s LIMIT 1",
      "SELECT window_end, approx_percentile(x, 0.9) FROM l GROUP BY hop(ts, INTERVAL '2 s', INTERVAL '10 s')",
      "SELECT k, approx_top_k(n, 3) FROM l GROUP BY k, session(ts, INTERVAL '5' SECOND)",
      "SELECT l.k, r.x FROM l LEFT JOIN r ON l.n = r.n AND r.ts BETWEEN l.ts AND l.ts + INTERVAL '1 hour'",
      "SELECT 1 FROM l JOIN r ON l.k = r.k AND tumble(l.ts, INTERVAL '1 s') = tumble(r.ts, INTERVAL '1 s')",
      "SELECT a.n, t.x FROM l a JOIN t USING (k), t c WHERE c.n = a.n /* comment */ -- more",
      "SELECT * FROM t FULL JOIN (SELECT DISTINCT n AS m FROM t) ON n = m",
      "WITH w (a) AS (SELECT n FROM t UNION ALL SELECT 1) SELECT \"a\" FROM w UNION SELECT a FROM w",
      "CREATE VIEW v AS SELECT k, x FROM t; EXPLAIN SELECT k, round(avg(x) / 60, 2) FROM v GROUP BY k ERROR WITHIN 5%",
      "SELECT sum(x) FROM t TABLESAMPLE BERNOULLI (10) REPEATABLE (1)",
      "CREATE TABLE o (a VARCHAR(3), c DECIMAL(5, 2)) WITH (path = 'o'); INSERT INTO o (c, a) SELECT x, k FROM t"};
  for (std::string& seed : seeds) seed.insert(0, "1");
  return seeds;
}

/// A null of each type, and their ends.
const std::vector<Values>& edgeRows() {
  static const std::vector<Values> rows{
      {"\xc3\xa9 a%", 3, 2.675, Time{std::chrono::seconds{1'709'547'330}}, true},
      {"", INT64_MIN, -1e308, Time::min(), false},
      {"\xff", INT64_MAX, std::numeric_limits<double>::quiet_NaN(), Time::max(), true},
      Values(5)};
  return rows;
}

/// The encoded result, or nothing after an error.
std::optional<std::string> resultOf(sql::Evaluator& evaluator, sql::Type type, const Values& values) {
  std::vector<sql::Datum> row;
  for (const Value& value : values) {
    Decoder in{value.encoded().bytes};
    row.push_back(sql::decode(in, kEventSchema[row.size()].type));
  }
  return unlessRefused<QueryError>([&] {
    const sql::Datum result = evaluator.evaluate(row);
    if (std::string text; !result.isNull) sql::appendText(text, result, type);
    Encoder out;
    sql::encode(out, result, type);
    return std::string{out.bytes()};
  });
}

/// As if the row's values had been written in the query, for which there are quicker ways.
sql::Expression withConstants(sql::Expression expression, const Values& row) {
  if (expression.kind == sql::Expression::Kind::Column) return sql::literal(row[expression.column], expression.type, 0);
  for (sql::Expression& argument : expression.arguments) argument = withConstants(argument, row);
  return expression;
}

void evaluateOnEdges(const sql::Expression& expression) {
  sql::Evaluator evaluator{expression};
  for (const Values& row : edgeRows()) {
    const std::optional<std::string> result = resultOf(evaluator, expression.type, row);
    require(result || sql::mayFail(expression), "an expression that is said not to fail does not");
    auto constant = unlessRefused<QueryError>([&] { return sql::Evaluator{withConstants(expression, row)}; });
    if (!constant || !result) continue;
    require(result == resultOf(*constant, expression.type, row), "a column gives what its value as a constant does");
  }
}

bool readExpressions(Input input) {
  const std::string script = "SELECT " + std::string{input.rest()} + "\nFROM t";
  test::MemoryCatalog catalog = eventTables();
  return unlessMistaken(script, [&] {
    for (const sql::Query& query : sql::analyse(script, catalog)) {
      const auto* const project = std::get_if<sql::Project>(&query.result.operation);
      if (project == nullptr) continue;
      const auto* const scan = std::get_if<sql::Scan>(&query.result.inputs.front().operation);
      if (scan != nullptr && scan->table == catalog.find("t")) std::ranges::for_each(project->columns, evaluateOnEdges);
    }
  });
}

Seeds expressionSeeds() {
  return {"n + 1, -n * 2, n / -1, n % -1, x ^ 2, abs(n), 9223372036854775807 - 1, n < x",
          "round(x, 2), trunc(n, -1), floor(x), sign(x), sqrt(x), log(2, x), atan2(x, n), round(2.5, n)",
          "CASE n WHEN 1 THEN 'a' ELSE k END, coalesce(k, 'b'), nullif(n, 3), greatest(x, 1), if(b, n, NULL)",
          "n IN (1, NULL), x BETWEEN 1 AND 2, k IS DISTINCT FROM 'a', b IS NOT TRUE AND k >= 'a' OR n IS NULL",
          "k LIKE '_ a\\%', 'A' ILIKE k ESCAPE '!', k || n, upper(k), reverse(k), ascii(k), chr(n), length(k)",
          "substring(k FROM n FOR 2), left(k, n), right(k, -1), trim(BOTH 'a' FROM k), position('a' IN k)",
          "lpad(k, 5, 'ab'), rpad(k, n), repeat(k, 2), replace(k, 'a', ''), split_part(k, ' ', n), concat_ws(k, x, ts)",
          "n::text, x::int, CAST(x AS DECIMAL(5, 2)), '1e3'::double precision, 'on'::bool, ts::date, ts::timestamp(1)",
          "ts + INTERVAL '3 months', ts - ts, ts - INTERVAL '1 day 02:30', INTERVAL '1 h' * x, INTERVAL '1 s' / n",
          "extract(week FROM ts), date_part('epoch', ts), date_trunc('quarter', ts), date_diff('day', ts, ts)",
          "add_months(ts, n), date_bin(INTERVAL '5 min', ts, TIMESTAMP '2024-03-04'), to_timestamp(x), from_epoch(n)",
          "make_date(2024, 2, n), make_timestamp(2024, 1, 1, n, 0, x), ts AT TIME ZONE 'Europe/Paris'",
          "to_char(ts, 'Dy FMDD Month IYYY \"at\" HH12:MI:SS.US AM'), to_char(ts, k)"};
}

/// Keeps a script from naming any file but a scratch file, also as a zone or in a setting of librdkafka's own.
class ScratchCatalog final : public sql::Catalog {
 public:
  [[nodiscard]] std::shared_ptr<const sql::Table> find(std::string_view name) const override {
    return tables_.find(name);
  }
  [[nodiscard]] std::vector<std::string> names() const override { return tables_.names(); }
  void create(const sql::TableDefinition& written) override {
    static const std::string path = scratchFile("table.csv", "k,n,ts\na,1,2024-03-04\n");
    sql::TableDefinition definition = written;
    std::erase_if(definition.options, [](const auto& option) { return option.name.find('.') != std::string::npos; });
    for (sql::TableDefinition::Option& option : definition.options) {
      if (internal::nameKey(option.name) == "path") option.value = path;
      if (internal::nameKey(option.name) == "timezone") option.value = "Europe/Paris";
    }
    tables_.create(definition);
  }

 private:
  sql::ConnectorCatalog tables_{{}, {}};
};

bool readTables(Input input) {
  ScratchCatalog catalog;
  return unlessMistaken(input.rest(), [&] { std::ignore = sql::analyse(input.rest(), catalog); });
}

Seeds tableSeeds() {
  return {"CREATE TABLE a WITH (path = 'a', event_time = ts, delay = '1 s', speed_up = 2, split_bytes = '1MiB')",
          "CREATE TABLE a (k TEXT, n INT) WITH (path = 'a', format = 'csv', header = false, delimiter = ';', "
          "decimal_mark = ',', skip_lines = 1, nulls = 'NA,-', time_zone = 'Europe/Paris', roll_every = '1 min')",
          "CREATE TABLE a WITH (host = 'peer.test', port = 9999)",
          "CREATE TABLE a (k TEXT, ts TIMESTAMP) WITH (brokers = 'broker.test', topic = 'a', event_time = 'ts', "
          "metadata = 'ts = timestamp', start_at = '2024-03-04', key = 'k')"};
}

bool readJobFile(Input input) {
  const auto decode = [](std::string_view bytes) { return sql::readFrozenJob(scratchFile("job", bytes)); };
  const bool isFrozenJob = survivesRewriting(input.rest(), decode, sql::encodeFrozenJob);
  return unlessRefused([&] { sql::readJob(scratchFile("job", input.rest())).script.clear(); }) || isFrozenJob;
}

Seeds jobFileSeeds() {
  const sql::KnownFiles files{{"t", {"t.csv", kEventSchema}}};
  return {sql::encodeFrozenJob({.script = "SELECT 1", .givenTables = {{"t", ""}}, .parallelism = 2, .frozen = files})};
}

}  // namespace

Targets sqlTargets() {
  return {{"sql_plan", readQueries, querySeeds},
          {"sql_expression", readExpressions, expressionSeeds},
          {"sql_table", readTables, tableSeeds},
          {"sql_job", readJobFile, jobFileSeeds}};
}

}  // namespace bora::fuzz
