// What valid scripts are bound to.
#include <gtest/gtest.h>

#include "tests/sql_syntax/analysis.hpp"

namespace bora::sql::test {
namespace {

using namespace std::chrono_literals;

std::string columnsOf(std::string_view script) {
  return columnsIn(resultOf(script).schema);
}

/// The first one on the way down to the leftmost table.
template <class Operation>
Operation firstOf(std::string_view script) {
  const Relation result = resultOf(script);
  const Relation* relation = &result;
  while (!std::holds_alternative<Operation>(relation->operation)) relation = &relation->inputs.at(0);
  return std::get<Operation>(relation->operation);
}

std::string valueOf(const std::string& expression) {
  const Expression bound = firstOf<Project>("SELECT " + expression + " FROM t").columns.at(0);
  return describe(bound, std::vector<std::string>{"a", "b", "s", "ts", "ok"});
}

TEST(SqlNames, MatchInAnyCaseAndKeepTheirSpelling) {
  EXPECT_EQ(columnsOf(R"(SELECT year, F.ARRDELAY, "Tail Number", carrier AS Name, arrdelay ARRDelay FROM flights f)"),
            "Year integer, ArrDelay double, Tail Number text, Name text, ARRDelay double");
  EXPECT_EQ(columnsOf(R"(SELECT t.a AS A, count(*) Count, 'x'::text AS Text, 1 "It""s" FROM t GROUP BY 1)"),
            R"(A integer, Count integer, Text text, It"s integer)");
  EXPECT_EQ(columnsOf("SELECT id, ID FROM Flights"), "id integer, ID integer");
  EXPECT_EQ(columnsOf("SELECT x, y FROM (SELECT a, s FROM t) AS q (X, Y)"), "X integer, Y text");
}

TEST(SqlNames, AreNotCutWherePostgresCutsThem) {
  const std::string stem(70, 'N');
  EXPECT_EQ(columnsOf("SELECT " + stem + "2 FROM (SELECT a AS " + stem + "1, s AS " + stem + "2 FROM t)"),
            stem + "2 text");
}

TEST(SqlNames, AreGivenToUnnamedColumns) {
  EXPECT_EQ(columnsOf("SELECT a + 1, upper(s), a::text, coalesce(a, 0), trim(s), extract(year FROM ts) > 0 FROM t"),
            "column1 integer, upper text, a text, coalesce integer, trim text, column6 boolean");
}

TEST(SqlExpressions, ReadsLiterals) {
  for (const char* const same :
       {"0", "-5", "3000000000", "-9223372036854775808", "-1.5", "false", "NULL", "''", "'é''s'"}) {
    EXPECT_EQ(valueOf(same), same);
  }
  EXPECT_EQ(valueOf("$$a;b$$ || E'\\x41' || 'c'\n'd'"), "'a;bAcd'");
  for (const char* const same : {"'1' DAY", "'24' HOUR", "'1440' MINUTE", "'86400' SECOND"}) {
    EXPECT_EQ(valueOf(std::string{"INTERVAL '1 day' = INTERVAL "} + same), "true");
  }
  EXPECT_EQ(valueOf("CAST(TIMESTAMP '2024-03-04 05:06:07' AS DATE) = DATE '2024-03-04'"), "true");
}

TEST(SqlDefinitions, TakeWhatIsPastedFromOtherSystems) {
  const std::string table =
      "CREATE TABLE x (a VARCHAR(20) NOT NULL, b CHAR(2) NULL, c DECIMAL(10, 2), d TIMESTAMP(3), e TIMESTAMP_LTZ(3)) "
      "WITH ('connector' = 'file', 'a.b' = 'c=d');";
  EXPECT_EQ(columnsOf(table + "TABLE x"), "a text, b text, c double, d timestamp, e timestamp");
  EXPECT_EQ(planOf(table + "INSERT INTO x (a, b) SELECT s, s FROM t").substr(0, 28), "Project not_null(s) AS a, s ");
  Tables tables;
  static_cast<void>(analyse(table, tables));
  EXPECT_EQ(tables.lastCreated().options.at(1).name, "a.b");
  EXPECT_EQ(tables.lastCreated().options.at(1).value, "c=d");
}

TEST(SqlWindowBounds, MayBeListedBesideTheirWindow) {
  const std::string query = "SELECT window_start, count(*) FROM t GROUP BY ";
  EXPECT_EQ(planOf(query + "1, tumble(ts, '1 day'), window_end"), planOf(query + "tumble(ts, '1 day')"));
}

TEST(SqlExpressions, GivesKeywordFormsTheirMeaning) {
  for (const char* const fact : {
           "2 BETWEEN 2 AND 3",
           "3 BETWEEN 2 AND 3",
           "4 NOT BETWEEN 2 AND 3",
           "NOT 2 NOT BETWEEN 2 AND 3",
           "2 IN (1, 2)",
           "3 NOT /* so */ IN (1, 2)",
           "(3 NOT IN (1, NULL)) IS UNKNOWN",
           "'ab' LIKE 'a_'",
           "'ab' NOT LIKE 'A_'",
           "'ab' ILIKE 'A_'",
           "'ab' NOT LIKE 'a!_' ESCAPE '!'",
           "NULL IS NULL",
           "1 IS NOT NULL",
           "NULL IS NOT TRUE",
           "false IS FALSE",
           "true IS NOT FALSE",
           "true IS NOT UNKNOWN",
           "1 IS DISTINCT FROM NULL",
           "NULL IS NOT DISTINCT FROM NULL",
           "CASE 2 WHEN 1 THEN false WHEN 2 THEN true END",
           "CASE WHEN false THEN 1 END IS NULL",
           "nullif(1, 1) IS NULL",
           "coalesce(NULL, 2) = 2",
           "greatest(1, 2) = 2",
           "least(1, 2) = 1",
           "1 != 2",
           "substring('abcd' FROM 2 FOR 2) = 'bc'",
           "substring('abcd' FOR 2) = 'ab'",
           "position('c' IN 'abc') = 3",
           "trim(LEADING 'x' FROM 'xax') = 'ax'",
           "extract(DAY FROM DATE '2024-03-04') = 4",
       }) {
    EXPECT_EQ(valueOf(fact), "true") << fact;
  }
}

TEST(SqlGrouping, TakesExpressionsOrdinalsAndAliases) {
  for (const char* const key : {"a + 1", "1", "K", "t.a + 1, k"}) {
    EXPECT_EQ(planOf(std::string{"SELECT a + 1 AS k, count(*) AS n FROM t GROUP BY "} + key),
              "Project a + 1 AS k, count(*) AS n < Aggregate count(*) BY a + 1 < t");
  }
  EXPECT_EQ(planOf("SELECT a % 2 AS a FROM t GROUP BY a"), "Project a % 2 AS a < Distinct a < t");
}

TEST(SqlGrouping, ComputesEachAggregateOnce) {
  EXPECT_EQ(planOf("SELECT sum(a) AS n FROM t HAVING n > 1 AND sum(t.a) < count(DISTINCT s) FILTER (WHERE ok)"),
            "Project sum(a) AS n < Filter sum(a) > 1 AND sum(a) < count(DISTINCT s) < "
            "Aggregate sum(a), count(DISTINCT s) FILTER (WHERE ok) < t");
  EXPECT_EQ(firstOf<Aggregate>("SELECT sum(a), sum(DISTINCT a), sum(a) FILTER (WHERE ok), approx_percentile(a, 0.5),"
                               " approx_percentile(a, 1) FROM t")
                .calls.size(),
            5);
}

TEST(SqlGrouping, TypesAggregates) {
  EXPECT_EQ(columnsOf("SELECT sum(a), sum(b), avg(a), min(s), max(ts), stddev(a), every(ok), approx_count_distinct(s),"
                      " approx_percentile(a, 0.9), approx_top_k(s, 3) FROM t"),
            "sum integer, sum double, avg double, min text, max timestamp, stddev double, every boolean, "
            "approx_count_distinct integer, approx_percentile double, approx_top_k nested");
}

TEST(SqlGrouping, GivesTheBoundsOfWindows) {
  EXPECT_EQ(planOf("SELECT window_end, s, tumble(ts, '1 day') AS d, count(*) AS n FROM t GROUP BY d, s"),
            "Project window_end, s, window_start AS d, count(*) AS n < "
            "Aggregate count(*) BY s, tumble(ts, INTERVAL '1 day') < t");
  const auto hop = firstOf<Aggregate>("SELECT count(*) FROM t GROUP BY hop(ts, INTERVAL '2' SECOND, '10 seconds')");
  EXPECT_EQ(std::get<Sliding>(hop.windowing->windows).slide, 2s);
  EXPECT_EQ(std::get<Sliding>(hop.windowing->windows).size, 10s);
  const auto session = firstOf<Aggregate>("SELECT count(*) FROM t GROUP BY session(ts, INTERVAL '1' MINUTE)");
  EXPECT_EQ(std::get<Session>(session.windowing->windows).gap, 1min);
}

TEST(SqlOrder, PrefersSelectedColumnsAndCarriesOthers) {
  EXPECT_EQ(planOf("SELECT s AS a, b FROM t ORDER BY a DESC, 2 NULLS FIRST, t.a DESC NULLS LAST LIMIT 1 + 1 OFFSET 3"),
            "Project a, b < Sort a DESC, b NULLS FIRST, a DESC NULLS LAST LIMIT 2 OFFSET 3 < Project s AS a, b, a < t");
  const auto sort = firstOf<Sort>("SELECT s AS a FROM t ORDER BY a DESC, t.a");
  EXPECT_EQ(sort.keys[0].column, 0);
  EXPECT_TRUE(sort.keys[0].areNullsFirst);
  EXPECT_EQ(sort.keys[1].column, 1);
  EXPECT_FALSE(sort.keys[1].areNullsFirst);
  EXPECT_EQ(planOf("SELECT DISTINCT -a AS x FROM t ORDER BY -a"), "Sort x < Distinct x < Project -a AS x < t");
  EXPECT_EQ(planOf("SELECT a FROM t LIMIT ALL"), "Project a < t");
  EXPECT_EQ(firstOf<Sort>("SELECT a FROM t FETCH FIRST ROW ONLY").limit, 1);
}

TEST(SqlOrder, IsWithinTheWindowsOfItsOwnSelect) {
  const std::string windowed = "SELECT s, count(*) AS n FROM t GROUP BY s, tumble(ts, '1 day')";
  EXPECT_EQ(firstOf<Sort>(windowed + " ORDER BY n LIMIT 1").withinWindow, 2);
  EXPECT_EQ(columnsOf(windowed + " LIMIT 1"), "s text, n integer");
  EXPECT_EQ(firstOf<Sort>("SELECT * FROM (" + windowed + ") ORDER BY n").withinWindow, std::nullopt);
}

TEST(SqlJoins, MergeTheColumnsOfUsing) {
  EXPECT_EQ(columnsOf("SELECT * FROM u NATURAL JOIN t"),
            "a integer, c text, at timestamp, b double, s text, ts timestamp, ok boolean");
  EXPECT_EQ(planOf("SELECT a FROM t LEFT JOIN u USING (A)"),
            "Project left.a AS a < Left join ON left.a = right.a < t < u");
  EXPECT_EQ(planOf("SELECT a, u.* FROM t RIGHT JOIN u USING (a)"),
            "Project right.a AS a, right.a AS a, c, at < Right join ON left.a = right.a < t < u");
  EXPECT_EQ(planOf("SELECT a FROM t FULL JOIN u USING (a)"),
            "Project coalesce(left.a, right.a) AS a < Full join ON left.a = right.a < t < u");
}

TEST(SqlJoins, NestAsWritten) {
  EXPECT_EQ(planOf("SELECT price FROM t, u JOIN bid ON price = a"),
            "Project price < Cross join < t < Join ON price = a < u < bid");
  EXPECT_EQ(planOf("SELECT c FROM (SELECT s FROM t) CROSS JOIN (SELECT c FROM u) WHERE s = c"),
            "Project c < Filter s = c < Cross join < Project s < t < Project c < u");
}

TEST(SqlJoins, TakeASharedWindowOutOfTheCondition) {
  const auto join = firstOf<Join>("SELECT 1 FROM t JOIN u ON ok AND tumble(at, '60 minutes') = tumble(ts, '1 hour')");
  EXPECT_EQ(std::get<Tumbling>(join.window->windows).size, 1h);
  EXPECT_EQ(join.window->leftTime.column, 3);
  EXPECT_EQ(join.window->rightTime.column, 2);
  EXPECT_TRUE(isSame(join.condition, column(4, Type::Boolean, 0)));
}

TEST(SqlQueries, ExpandWithAndViews) {
  EXPECT_EQ(planOf("CREATE VIEW V (n) AS SELECT a FROM u; WITH t AS (SELECT n FROM v), w AS (TABLE t) SELECT n FROM w"),
            "Project n < Project n < Project n < Project a AS n < u");
  EXPECT_EQ(planOf("SELECT s FROM (WITH t AS (SELECT 1 AS x) SELECT x FROM t), t"),
            "Project s < Cross join < Project x < Project 1 AS x < Single row < t");
}

TEST(SqlQueries, UnifyTheTypesOfAUnion) {
  EXPECT_EQ(
      planOf("SELECT a FROM t UNION ALL SELECT b FROM t UNION SELECT NULL AS z"),
      "Distinct a < Union all < Project CAST(a AS double) AS a < t < Project b < t < Project NULL AS z < Single row");
  EXPECT_EQ(columnsOf("VALUES (1, NULL), (2.5, 'x') ORDER BY 2"), "column1 double, column2 text");
}

TEST(SqlEstimates, ComeWithBounds) {
  const std::string script =
      "SELECT s, avg(b) AS d, count(*) FROM t TABLESAMPLE BERNOULLI (2.5) REPEATABLE (-7) GROUP BY s";
  EXPECT_EQ(columnsOf(script),
            "s text, d double, d_low double, d_high double, count double, count_low double, count_high double, "
            "reliable boolean");
  EXPECT_DOUBLE_EQ(firstOf<Sample>(script).fraction, 0.025);
  EXPECT_EQ(firstOf<Sample>(script).seed, -7);
  EXPECT_EQ(firstOf<Sort>(script + " ORDER BY 3").keys[0].column, 4);
  EXPECT_EQ(firstOf<Sort>(script + " ORDER BY d_low").keys[0].column, 2);
  EXPECT_EQ(columnsOf("SELECT max(d) FROM (" + script + ")"), "max double");
  EXPECT_EQ(columnsOf("SELECT a FROM t TABLESAMPLE BERNOULLI (1)"), "a integer");
}

TEST(SqlEstimates, SwapBoundsUnderWhatFalls) {
  const auto lowOf = [](const std::string& expression) {
    const Expression low = firstOf<Project>("SELECT " + expression + " FROM t ERROR WITHIN 5%").columns.at(1);
    const std::string text = describe(low, std::vector<std::string>{"value", "LOW", "HIGH"});
    return text.find("LOW") != std::string::npos ? "low" : text.find("HIGH") != std::string::npos ? "high" : "neither";
  };
  for (const char* const rising :
       {"round(avg(b) / 60, 1)", "avg(b) - 1", "-(1 - ceiling(avg(b)))", "sum(a)::bigint", "2 * avg(b)"}) {
    EXPECT_STREQ(lowOf(rising), "low") << rising;
  }
  for (const char* const falling : {"-avg(b)", "1 - avg(b)", "floor(avg(b) * -2)", "avg(b) / -0.5"}) {
    EXPECT_STREQ(lowOf(falling), "high") << falling;
  }
}

TEST(SqlGoals, AreReadInAnyOrder) {
  const auto goalOf = [](const std::string& clause) {
    return firstOf<Aggregate>("SELECT avg(b) FROM t " + clause).estimate;
  };
  const auto goal = goalOf("error within 2.5 % /* sure */ at confidence 99% WITHIN 250 MILLISECONDS LIMIT 1;");
  EXPECT_EQ(goal->error, 0.025);
  EXPECT_EQ(goal->confidence, 0.99);
  EXPECT_EQ(goal->latency, 250ms);
  EXPECT_FALSE(goal->isLatencyFirst);
  EXPECT_TRUE(goalOf("WITHIN 2 SECONDS ERROR WITHIN 5%")->isLatencyFirst);
  EXPECT_FALSE(goalOf("WHERE s = 'ERROR WITHIN 5%' -- ERROR WITHIN 5%"));
  EXPECT_EQ(
      planOf(
          "SELECT s AS error FROM t WHERE ok GROUP BY error HAVING count(*) > 1 ORDER BY error WITHIN 5 MILLISECONDS"),
      "Sort error < Project s AS error, reliable < Filter count(*) > 1 < "
      "Estimate count(*) BY s WITHIN 5 MILLISECONDS < Filter ok < t");
}

TEST(SqlStatements, CreateTables) {
  Tables tables;
  const std::string script =
      "CREATE TABLE Clicks (userId INT, x REAL, y DOUBLE PRECISION, z STRING, \"On\" DATE) "
      "WITH (Path = 'a;b', event_time = dateTime, skip = -3, kafka.acks = 1.5, header = true)";
  EXPECT_TRUE(analyse(script, tables).empty());
  const TableDefinition& created = tables.lastCreated();
  EXPECT_EQ(created.name, "Clicks");
  EXPECT_EQ(columnsIn(created.schema), "userId integer, x double, y double, z text, On timestamp");
  std::string options;
  for (const TableDefinition::Option& option : created.options) options += option.name + '=' + option.value + ' ';
  EXPECT_EQ(options, "path=a;b event_time=dateTime skip=-3 kafka.acks=1.5 header=true ");

  const std::string bare = "CREATE TABLE bare WITH (path = 'x'); CREATE TABLE IF NOT EXISTS T WITH (path = 'y')";
  EXPECT_TRUE(analyse(bare, tables).empty());
  EXPECT_EQ(tables.lastCreated().name, "bare");
  EXPECT_TRUE(tables.lastCreated().schema.empty());
  EXPECT_EQ(tables.lastCreated().options.at(0).position, bare.find("path"));
}

TEST(SqlStatements, FitRowsToTheirTarget) {
  EXPECT_EQ(planOf("INSERT INTO u (AT, a) SELECT '2024-03-04', a FROM t"),
            "Project a, NULL AS c, TIMESTAMP '2024-03-04T00:00:00Z' AS at < t");
  EXPECT_EQ(columnsOf("INSERT INTO t (b) SELECT DISTINCT a FROM u"),
            "a integer, b double, s text, ts timestamp, ok boolean");
  EXPECT_EQ(columnsOf("INSERT INTO empty SELECT c FROM u"), "c text");
}

TEST(SqlStatements, FollowOneAnother) {
  Tables tables;
  const std::string script = "\xef\xbb\xbf;SELECT ';'; -- ;\n;EXPLAIN INSERT INTO u SELECT * FROM u;";
  const std::vector<Query> queries = analyse(script, tables);
  ASSERT_EQ(queries.size(), 2);
  EXPECT_FALSE(queries[0].isExplain);
  EXPECT_EQ(queries[0].target, nullptr);
  EXPECT_TRUE(queries[1].isExplain);
  EXPECT_EQ(queries[1].target, tables.find("u"));
  EXPECT_EQ(queries[1].position, script.find("EXPLAIN"));
  EXPECT_TRUE(analyse(" -- nothing", tables).empty());
}

TEST(SqlStatements, AreAllParsedBeforeAnyTakesEffect) {
  Tables tables;
  EXPECT_THROW(static_cast<void>(analyse("CREATE TABLE made (a INT); SELECT FROM FROM", tables)), QueryError);
  EXPECT_EQ(tables.find("made"), nullptr);
}

TEST(SqlStatements, IncludeNexmarks) {
  EXPECT_EQ(columnsOf("SELECT auction, 0.908 * price AS price, dateTime FROM bid WHERE mod(auction, 123) = 0"),
            "auction integer, price double, dateTime timestamp");
  EXPECT_EQ(
      columnsOf("SELECT P.name, P.city, P.state, A.id FROM auction AS A INNER JOIN person AS P ON A.seller = P.id "
                "WHERE A.category = 10 AND (P.state = 'OR' OR P.state = 'ID' OR P.state = 'CA')"),
      "name text, city text, state text, id integer");
  EXPECT_EQ(columnsOf(R"(SELECT Q.category, AVG(Q.final) FROM (
                           SELECT MAX(B.price) AS final, A.category FROM auction A, bid B
                           WHERE A.id = B.auction AND B.dateTime BETWEEN A.dateTime AND A.expires
                           GROUP BY A.id, A.category) Q GROUP BY Q.category)"),
            "category integer, avg double");
  EXPECT_EQ(columnsOf(R"(WITH counts AS (SELECT auction, count(*) AS num, window_start AS starttime FROM bid
                                         GROUP BY auction, hop(dateTime, INTERVAL '2' SECOND, INTERVAL '10' SECOND))
                         SELECT Bids.auction, Bids.num FROM counts AS Bids
                         JOIN (SELECT max(num) AS maxn, starttime FROM counts GROUP BY starttime) AS Most
                         ON Bids.starttime = Most.starttime AND Bids.num >= Most.maxn)"),
            "auction integer, num integer");
  EXPECT_EQ(columnsOf(R"(SELECT B.auction, B.dateTime FROM bid B
                         JOIN (SELECT MAX(price) AS maxprice, window_end AS dateTime FROM bid
                               GROUP BY tumble(dateTime, INTERVAL '10' SECOND)) B1 ON B.price = B1.maxprice
                         WHERE B.dateTime BETWEEN B1.dateTime - INTERVAL '10' SECOND AND B1.dateTime)"),
            "auction integer, dateTime timestamp");
  EXPECT_EQ(columnsOf(R"(SELECT DISTINCT P.id, P.name FROM person P JOIN auction A ON P.id = A.seller
                         AND tumble(P.dateTime, INTERVAL '10' SECOND) = tumble(A.dateTime, INTERVAL '10' SECOND))"),
            "id integer, name text");
}

}  // namespace
}  // namespace bora::sql::test
