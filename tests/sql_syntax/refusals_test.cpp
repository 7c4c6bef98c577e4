// What is refused, in which words, and where the caret goes.
#include <gtest/gtest.h>

#include "sql/syntax/limits.hpp"
#include "tests/sql_syntax/analysis.hpp"
#include "tests/support/text.hpp"

namespace bora::sql::test {
namespace {

using namespace std::string_literals;
using bora::test::repeated;

void expectRefusals(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [marked, cause] : cases) expectRefusal(marked, cause);
}

std::string messageFor(std::string_view script) {
  Tables tables;
  try {
    static_cast<void>(analyse(script, tables));
  } catch (const QueryError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(SqlRefusals, OfSyntax) {
  expectRefusals({
      {"SELECT 'é€'; SELECT 'é€' + »FROM t", "syntax error at 'FROM'"},
      {"SELECT 'é€', »'abc", "unterminated quoted string"},
      {"SELECT 1 »/* open", "unterminated"},
      {"SELECT a FROM t WHERE» ; SELECT 1", "ends too soon"},
      {"»SELEC 1", "did you mean 'SELECT'?"},
      {"SELECT a, »end FROM t", "double quotes"},
      {"SELECT »`a` FROM t", "backticks"},
      {"SELECT * FROM (SELECT 1), (SELECT 2) WHERE ») x", "syntax error at ')'"},
      {"SELECT avg(b) FROM t ERROR WITHIN 5% ORDER »1", "syntax error at '1'"},
      {"SELECT 'a»\xff'", "UTF-8"},
      {"SELECT »U&'a'", "U&"},
      {"SELECT »x'1f'", "bit strings"},
  });
  expectRefusal("SELECT 1»\0; DROP"s, "NUL");
}

TEST(SqlRefusals, OfSlipsAndOtherDialectsPointAtTheCause) {
  expectRefusals({
      {"SELECT a »FORM t", "did you mean 'FROM'?"},
      {"SELECT a FROM t »were a = 1", "did you mean 'WHERE'?"},
      {"SELECT a FROM t WHERE ok »GROPU BY a", "did you mean 'GROUP'?"},
      {"SELECT a FROM orders »5", "syntax error at '5'"},
      {"SELECT a * 2 AS twice FROM t WHERE »twice > 1", "do not see aliases"},
      {"SELECT a * 2 AS twice, »twice + 1 FROM t", "do not see aliases"},
      {"SELECT sum(»delay) AS delay FROM flights", "did you mean 'ArrDelay'?"},
      {"SELECT a», FROM t", "nothing follows this comma"},
      {"SELECT a FROM t »GROUP BY ALL", "list the keys"},
      {"»SELECT TOP 3 a FROM t", "LIMIT"},
      {"SELECT min(ts) »year FROM t", "needs AS"},
      {"SELECT a AS »'x' FROM t", "at 'x'; a name is written in double quotes"},
      {"SELECT * FROM »'t.csv'", "--table"},
      {"SELECT * FROM t WHERE s = »\u2018x\u2019", "curly quote"},
      {"SELECT * FROM t TABLESAMPLE BERNOULLI (10»%)", "without %"},
      {"SELECT * »FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY))", "GROUP BY tumble"},
      {"CREATE TABLE x (ts TIMESTAMP(3), »WATERMARK FOR ts AS ts)", "event_time"},
      {"SELECT »median(a) FROM t", "approx_percentile"},
      {"SELECT »tumble_start(ts, '1 day') FROM t GROUP BY tumble(ts, '1 day')", "window_start"},
      {"SELECT count(*) FROM t GROUP BY »window_end", "given by GROUP BY tumble"},
  });
}

TEST(SqlRefusals, OfNames) {
  expectRefusals({
      {"SELECT »arr_delay FROM flights", "unknown column 'arr_delay'; did you mean 'ArrDelay'?"},
      {"SELECT f.»yaer FROM flights f", "unknown column 'yaer' in 'f'; did you mean 'Year'?"},
      {"SELECT »\"carrier\" FROM flights", "did you mean 'Carrier'?"},
      {"SELECT 1 FROM t WHERE s = »\"hello\"", "single quotes"},
      {"SELECT 1 FROM »flihgts", "unknown table 'flihgts'; did you mean 'Flights'?"},
      {"SELECT »conut(a) FROM t", "did you mean 'count'?"},
      {"SELECT a::»bigitn FROM t", "did you mean 'BIGINT'?"},
      {"SELECT »t.a FROM t AS x", "no table in FROM goes by the name 't'"},
      {"SELECT 1 FROM t, u JOIN bid ON »t.a = price", "no table in FROM"},
      {"SELECT »a FROM t, u", "it could be 't.a' or 'u.a'"},
      {"SELECT »Id FROM flights", "it could be 'flights.id' or 'flights.ID'"},
      {"SELECT »a FROM (SELECT a, b AS a FROM t) q", "several have that name"},
      {"SELECT »a FROM t, (SELECT 1 AS \"A\") q", "ambiguous"},
      {"SELECT a AS x, b AS x FROM t ORDER BY »x", "ambiguous"},
      {"SELECT 1 FROM t, »T", "twice"},
      {"SELECT 1 FROM t JOIN u USING (»s)", "the right side of the join has no column 's'"},
      {"SELECT 1 FROM t JOIN u USING (a, »a)", "twice"},
      {"SELECT 1 FROM (SELECT 1) q (x, »y)", "more names than columns"},
      {"WITH w AS (SELECT 1), »W AS (SELECT 2) SELECT 1", "twice"},
      {"WITH w AS (SELECT 1) SELECT 1; SELECT 1 FROM »w", "unknown table"},
      {"SELECT »window_start FROM t", "GROUP BY tumble"},
      {"SELECT 1 FROM (SELECT 1), (SELECT 2) WHERE »nope", "unknown column"},
      {"SELECT »*", "needs a FROM"},
      {"SELECT 1 FROM »empty", "no columns"},
  });
  EXPECT_EQ(messageFor("SELECT origin FROM u"), "unknown column 'origin'; there are 'a', 'c', 'at'");
  EXPECT_EQ(messageFor("SELECT delay FROM flights"), "unknown column 'delay'; did you mean 'ArrDelay'?");
  EXPECT_EQ(messageFor("SELECT frobnicate(1)"), "unknown function 'frobnicate'");
}

TEST(SqlRefusals, OfTypes) {
  expectRefusals({
      {"SELECT a »+ s FROM t", "integer + text"},
      {"SELECT 1 FROM t WHERE »a", "WHERE needs type boolean"},
      {"SELECT 1 FROM t WHERE a BETWEEN 1 AND »ts", "cannot compare"},
      {"SELECT sum(»s) FROM t", "sum needs a number, not text"},
      {"SELECT a FROM t UNION SELECT »c FROM u", "column 1 of UNION is text here, but integer before"},
      {"SELECT a FROM t UNION SELECT »a, c FROM u", "as many columns"},
      {"SELECT »9223372036854775808", "out of range"},
      {"SELECT »1e999", "out of range"},
      {"SELECT a::numeric(»a) FROM t", "whole number"},
      {"SELECT ts::timestamp(»10) FROM t", "from 0 to 9 digits"},
      {"SELECT a::long(»3) FROM t", "no such length"},
      {"SELECT CAST(s AS »CHAR) FROM t", "padded"},
      {"SELECT »a + INTERVAL '1 month' FROM t", "needs type timestamp"},
      {"SELECT ts + »INTERVAL '1 month 2 days' FROM t", "add_months"},
      {"SELECT INTERVAL 1 DAY, INTERVAL '2' DAYS, a!=-1, TRY_CAST(s AS INT), »nope FROM t", "unknown column"},
      {"SELECT INTERVAL '1 2' »DAY TO HOUR", "single unit"},
      {"SELECT INTERVAL »'1 day' HOUR", "needs a number"},
      {"SELECT 1 FROM flights ORDER BY »tags", "no order"},
      {"SELECT 1 FROM t LIMIT »a", "constant"},
      {"SELECT 1 FROM t OFFSET »-1", "negative"},
      {"SELECT a »== 1 FROM t", "use ="},
  });
}

TEST(SqlRefusals, OfGrouping) {
  expectRefusals({
      {"SELECT »s, count(*) FROM t", "the column 's' must be in GROUP BY"},
      {"SELECT »a + 2 FROM t GROUP BY a + 1", "must be in GROUP BY"},
      {"SELECT »* FROM t GROUP BY a", "the column 'b'"},
      {"SELECT a FROM t GROUP BY a HAVING »ok", "must be in GROUP BY"},
      {"SELECT a FROM t GROUP BY a ORDER BY »b", "must be in GROUP BY"},
      {"SELECT »ts FROM t GROUP BY tumble(ts, '1 day')", "must be in GROUP BY"},
      {"SELECT 1 FROM t WHERE »count(*) > 1", "use HAVING"},
      {"SELECT sum(»count(*)) FROM t", "another aggregate"},
      {"SELECT »count(*) FROM t GROUP BY 1", "cannot be used in GROUP BY"},
      {"SELECT a FROM t GROUP BY »2", "from 1 to 1"},
      {"SELECT a FROM t ORDER BY »'a'", "number of a selected column"},
      {"SELECT DISTINCT a FROM t ORDER BY »b", "with DISTINCT"},
      {"SELECT »sum(*) FROM t", "sum is written sum(x)"},
      {"SELECT »count() FROM t", "count(*)"},
      {"SELECT count(»t.*) FROM t", "* can only"},
      {"SELECT »abs(DISTINCT a) FROM t", "not an aggregate"},
      {"SELECT approx_percentile(a, »99) FROM t", "from 0 to 1"},
      {"SELECT approx_top_k(s, »0) FROM t", "k from 1"},
  });
}

TEST(SqlRefusals, OfWindows) {
  expectRefusals({
      {"SELECT 1 FROM t GROUP BY tumble(»ok, '1 day')", "timestamp"},
      {"SELECT 1 FROM t GROUP BY tumble(ts, »'0 seconds')", "above zero"},
      {"SELECT 1 FROM t GROUP BY tumble(ts, »ts - ts)", "constant"},
      {"SELECT 1 FROM t GROUP BY »hop(ts, '1 day')", "hop(time, slide, size)"},
      {"SELECT 1 FROM t GROUP BY hop(ts, »'2 days', '1 day')", "longer than its size"},
      {"SELECT 1 FROM t GROUP BY tumble(ts, '1 day'), »session(ts, '1 day')", "only one window"},
      {"SELECT »tumble(ts, '2 days') FROM t GROUP BY tumble(ts, '1 day')", "differs"},
      {"SELECT »tumble(ts, '1 day') FROM t", "GROUP BY"},
      {"SELECT DISTINCT count(*) FROM t GROUP BY tumble(ts, '1 day') LIMIT »1", "window_end must be selected"},
      {"SELECT 1 FROM t JOIN u ON tumble(ts, '1 day') = »tumble(at, '2 days')", "same size"},
      {"SELECT 1 FROM t JOIN u ON tumble(ts, '1 day') »= tumble(ts, '1 day')", "each side"},
      {"SELECT 1 FROM t JOIN u ON ok OR »tumble(ts, '1 day') = tumble(at, '1 day')", "by itself"},
  });
}

TEST(SqlRefusals, OfEstimates) {
  expectRefusals({
      {"SELECT a FROM t »ERROR WITHIN 5%", "needs an aggregate"},
      {"SELECT avg(a) FROM t ERROR WITHIN »0.05", "percentage"},
      {"SELECT avg(a) FROM t ERROR WITHIN »-5%", "percentage"},
      {"SELECT avg(a) FROM t ERROR WITHIN 5% AT CONFIDENCE »100%", "below 100"},
      {"SELECT avg(a) FROM t »AT CONFIDENCE 95%", "goes with a goal"},
      {"SELECT avg(a) FROM t WITHIN 5»%", "write ERROR WITHIN"},
      {"SELECT avg(a) FROM t WITHIN »1e999 MILLISECONDS", "to a day"},
      {"SELECT avg(a) FROM t ERROR WITHIN 5% »ERROR WITHIN 6%", "twice"},
      {"SELECT avg(a) FROM t ERROR WITHIN 5% LIMIT 1 »WITHIN 1 SECOND", "together"},
      {"SELECT avg(a) FROM t ERROR WITHIN 5% »GROUP BY s", "at the end"},
      {"SELECT * FROM (SELECT avg(a) FROM t »ERROR WITHIN 5%) q", "at the end"},
      {"SELECT avg(a) FROM t UNION SELECT avg(a) FROM u »ERROR WITHIN 5%", "single SELECT"},
      {"CREATE TABLE x (a INT) »ERROR WITHIN 5%", "for a query"},
      {"SELECT sum(a) »/ count(*) FROM t ERROR WITHIN 5%", "two estimates"},
      {"SELECT »abs(avg(a)) FROM t ERROR WITHIN 5%", "no error bounds"},
      // It skips nulls, and so would make a number of a bound that is unknown.
      {"SELECT »greatest(avg(a), 0) FROM t ERROR WITHIN 5%", "no error bounds"},
      {"SELECT 1 »/ avg(a) FROM t ERROR WITHIN 5%", "no error bounds"},
      {"SELECT b »* avg(a) FROM t GROUP BY b ERROR WITHIN 5%", "no error bounds"},
      {"SELECT avg(a)»::text FROM t ERROR WITHIN 5%", "no error bounds"},
      {"SELECT 1 FROM t TABLESAMPLE »SYSTEM (1)", "BERNOULLI"},
      {"SELECT 1 FROM t TABLESAMPLE BERNOULLI (»101)", "up to 100"},
      {"WITH w AS (TABLE t) SELECT 1 FROM w TABLESAMPLE »BERNOULLI (1)", "only a table"},
  });
}

TEST(SqlRefusals, OfStatements) {
  expectRefusals({
      {"CREATE TABLE »T (a INT)", "already"},
      {"CREATE VIEW v AS SELECT 1; CREATE VIEW »v AS SELECT 2", "already"},
      {"CREATE TABLE x (a INT, »A INT)", "twice"},
      {"CREATE TABLE x WITH (p = 1, »p = 2)", "twice"},
      {"CREATE TABLE x WITH (»p)", "name = 'value'"},
      {"CREATE TABLE x WITH (»p = a.b)", "name = 'value'"},
      {"INSERT INTO u SELECT »a FROM t", "columns to fill is 3"},
      {"INSERT INTO u (a) SELECT »b FROM t", "the column 'a' needs type integer"},
      {"INSERT INTO u (a, »a) SELECT 1, 2", "twice"},
      {"INSERT INTO u (»z) SELECT 1", "unknown column"},
      {"CREATE TABLE x (a INT NOT NULL); INSERT INTO x SELECT »NULL", "'a' is NOT NULL"},
      {"CREATE TABLE x (a INT NOT NULL, b INT); INSERT INTO x (b) SELECT »1", "'a' is NOT NULL"},
      {"INSERT INTO »u DEFAULT VALUES", "DEFAULT VALUES"},
      {"CREATE VIEW v AS SELECT 1; INSERT INTO »v SELECT 1", "is a view"},
      {"SELECT 1; »DROP TABLE t", "only SELECT"},
  });
}

TEST(SqlRefusals, OfAllThatWouldBeIgnored) {
  expectRefusals({
      {"SELECT sum(a) OVER »(ORDER BY ts) FROM t", "window functions"},
      {"SELECT a FROM t WINDOW w AS »()", "window functions"},
      {"SELECT sum(a ORDER BY »b) FROM t", "ORDER BY in an aggregate"},
      {"SELECT DISTINCT ON (»a) b FROM t", "DISTINCT ON"},
      {"SELECT 1 FROM »public.t", "schemas"},
      {"SELECT »public.t.a FROM t", "schemas"},
      {"SELECT »mine.abs(1)", "schemas"},
      {"SELECT a FROM t WHERE a »IN (SELECT a FROM u)", "use a join"},
      {"SELECT a FROM t GROUP BY »ROLLUP (a)", "ROLLUP"},
      {"SELECT a FROM t »EXCEPT SELECT a FROM u", "EXCEPT"},
      {"SELECT a FROM t »FOR UPDATE", "locked"},
      {"SELECT a INTO »x FROM t", "SELECT INTO"},
      {"SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH »TIES", "WITH TIES"},
      {"SELECT a FROM t ORDER BY a USING »>", "USING"},
      {"SELECT s »COLLATE \"C\" FROM t", "COLLATE"},
      {"SELECT a »BETWEEN SYMMETRIC 1 AND 2 FROM t", "SYMMETRIC"},
      {"SELECT a::»int[] FROM t", "arrays"},
      {"SELECT »current_timestamp", "replayed"},
      {"SELECT »user FROM t", "double quotes"},
      {"SELECT »now()", "replayed"},
      {"SELECT »$1", "parameters"},
      {"SELECT 1 FROM t, LATERAL (SELECT »a) q", "LATERAL"},
      {"SELECT 1 FROM (»t JOIN u ON true) j", "alias"},
      {"WITH »RECURSIVE w AS (SELECT 1) SELECT 1", "RECURSIVE"},
      {"WITH w AS »MATERIALIZED (SELECT 1) SELECT 1", "MATERIALIZED"},
      {"EXPLAIN »ANALYZE SELECT 1", "no options"},
      {"CREATE TABLE x (a INT NOT NULL »DEFAULT 1)", "defaults"},
      {"CREATE TABLE x (a INT »CHECK (a > 0))", "constraints"},
      {"CREATE TABLE x (a INT, »PRIMARY KEY (a))", "constraints"},
      {"CREATE UNLOGGED TABLE »x (a INT)", "not supported"},
      {"»CREATE TABLE x AS SELECT 1", "CREATE VIEW"},
      {"CREATE »OR REPLACE VIEW v AS SELECT 1", "OR REPLACE"},
      {"INSERT INTO u TABLE u »ON CONFLICT DO NOTHING", "ON CONFLICT"},
      {"INSERT INTO u TABLE u RETURNING »a", "RETURNING"},
  });
}

void expectLimit(const std::string& script, std::string_view cause) {
  const std::string message = messageFor(script);
  EXPECT_NE(message.find(cause), std::string::npos) << script.substr(0, 60) << ": " << message;
}

TEST(SqlLimits, StopLongChainsBeforeAnyStackOverflows) {
  for (const char* const link : {"+1", "::int", " ISNULL", " IN (1)", " UNION SELECT 1, 1", " BETWEEN 1 AND 2 IS NULL",
                                 "+t.and", " AT TIME ZONE 'UTC'"}) {
    expectLimit("SELECT 1" + repeated(link, 40'000), "are chained");
    expectLimit("SELECT 1" + repeated(link, 240), "levels deep");
  }
  expectLimit("SELECT 1" + repeated("+1", syntax::kMaxChain - 1), "levels deep");
  expectLimit("SELECT " + repeated("NOT ", 100'000) + "true", "are chained");
  expectLimit("SELECT 1 FROM t" + repeated(" CROSS JOIN t", 50'000), "are chained");
  expectLimit("SELECT " + repeated("(", 100'000), "levels deep");
  expectLimit("SELECT " + repeated("(", 150) + "1" + repeated(repeated("+1", 900) + ")", 150), "are chained");
}

TEST(SqlLimits, LeaveRoomForLargeQueries) {
  EXPECT_EQ(messageFor("SELECT a" + repeated("+a", 190) + " FROM t"), "accepted");
  EXPECT_EQ(messageFor("SELECT a IN (1" + repeated(", -1", 10'000) + ") FROM t"), "accepted");
  EXPECT_EQ(messageFor("SELECT a = 1" + repeated(" OR a = 2", 900) + " FROM t"), "accepted");
  std::string steps = "WITH w0 AS (TABLE t)";
  for (int i = 1; i <= 100; ++i) steps += ", w" + std::to_string(i) + " AS (TABLE w" + std::to_string(i - 1) + ")";
  EXPECT_EQ(messageFor(steps + " TABLE w100"), "accepted");
}

TEST(SqlLimits, StopWhatDoublesAtEachStep) {
  const auto doubling = [](const std::string& first) {
    std::string script = "WITH w0 AS (" + first + ")";
    for (int i = 0; i < 60; ++i) {
      const std::string last = "w" + std::to_string(i);
      script += ", w" + std::to_string(i + 1) + " AS (TABLE " + last + " UNION ALL TABLE " + last + ")";
    }
    return script + " TABLE w60";
  };
  expectLimit(doubling("TABLE t"), "more than 64 tables");
  expectLimit(doubling("SELECT 1"), "more than 500 steps");
  expectLimit(doubling("SELECT '" + std::string(900'000, 'x') + "'"), "the script is too large");
  expectLimit("SELECT " + repeated("(", 60) + "ok" + repeated(" BETWEEN false AND true)", 60) + " FROM t",
              "the script is too large");
}

TEST(SqlLimits, BoundSizes) {
  expectLimit(std::string(syntax::kMaxScriptBytes + 1, ' '), "the limit is 1048576");
  expectLimit(repeated("SELECT 1;", syntax::kMaxStatements + 1), "at most 1000 statements");
  expectLimit("SELECT 1 IN (1" + repeated(",1", syntax::kMaxTokens / 2) + ")", "at most 250000 words");
  expectLimit("SELECT 1" + repeated(", 1", syntax::kMaxColumns), "at most 2000 columns");
  expectLimit("SELECT 1 FROM t" + repeated(", (SELECT 1)", syntax::kMaxUnnamedSubqueries + 1), "at most 64 subqueries");
  expectLimit("SELECT 1 AS " + std::string(syntax::kMaxNameBytes + 1, 'n'), "at most 255 bytes");
}

std::string shown(std::string marked) {
  const Position position = marked.find('@');
  return pointAt(QueryError{position, "why"}, marked.erase(position, 1));
}

TEST(SqlCaret, StandsUnderItsCharacter) {
  EXPECT_EQ(shown("one\r\ntwo @three\r\nfour"), "line 2, column 5: why\n  two three\n      ^");
  EXPECT_EQ(shown("\té日@x"), "line 1, column 4: why\n   é日x\n      ^");
  EXPECT_EQ(shown("\x1b\xff @x"), "line 1, column 4: why\n  \\x1b\\xff x\n           ^");
  EXPECT_EQ(shown("end\n\n@"), "line 1, column 4: why\n  end\n     ^");
  EXPECT_EQ(shown("@"), "line 1, column 1: why\n  \n  ^");
  EXPECT_EQ(pointAt(QueryError{99, "a\nb"}, "x"), "line 1, column 2: a\\x0ab\n  x\n   ^");
}

TEST(SqlCaret, ShowsOnlyThePartOfALongLineAroundIt) {
  EXPECT_EQ(shown(repeated("é", 500) + "@x" + repeated("é", 500)), "line 1, column 501: why\n  ..." +
                                                                       repeated("é", 60) + "x" + repeated("é", 60) +
                                                                       "...\n" + std::string(65, ' ') + "^");
}

}  // namespace
}  // namespace bora::sql::test
