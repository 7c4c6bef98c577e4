// Queries on bounded tables.
#include <cmath>

#include "tests/sql_queries/support.hpp"

namespace bora::test {
namespace {

class Aggregates : public QueryTest {
 protected:
  Aggregates() {
    catalog_.add("t", {{"k", Type::Text}, {"n", Type::Integer}, {"x", Type::Double}, {"b", Type::Boolean}},
                 {{"a", 1, 0.5, true},
                  {"a", 3, 1.5, false},
                  {"a", 3, kNull, kNull},
                  {"b", kNull, kNull, kNull},
                  {kNull, -4, -0.0, true},
                  {kNull, 10, 0.0, true}});
  }

  void addNumbers(std::int64_t count, std::int64_t keys) {
    Rows rows;
    for (std::int64_t n = 0; n < count; ++n) rows.push_back({n % keys, n});
    catalog_.add("numbers", {{"k", Type::Integer}, {"n", Type::Integer}}, std::move(rows));
  }
};
INSTANTIATE_TEST_SUITE_P(Parallelism, Aggregates, testing::Values(1, 3));

TEST_P(Aggregates, FiltersAndProjectionsNeedNoComponentOfTheirOwn) {
  const QueryResult result = run("SELECT n * 2, k FROM (SELECT * FROM t WHERE n > 0) s WHERE k IS NOT NULL");
  EXPECT_EQ(sortedLinesOf(result.rows), (Lines{R"(2 "a")", R"(6 "a")", R"(6 "a")"}));
  Lines ids;
  for (const auto& [id, component] : result.stats.components) ids.push_back(id);
  EXPECT_EQ(ids, (Lines{"read-t", "write"}));
}

TEST_P(Aggregates, ASelectWithoutATableGivesOneRow) {
  EXPECT_EQ(sorted("SELECT 1 AS a, 2 AS a, 3 AS a_2"), Lines{"1 2 3"});
  EXPECT_EQ(sorted("SELECT count(*) FROM (SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT n FROM t) u"), Lines{"8"});
}

TEST_P(Aggregates, SkipNullsAndGroupNullKeys) {
  EXPECT_EQ(sorted("SELECT k, count(*), count(x), sum(n), min(n), max(x), avg(x), bool_and(b), bool_or(b) "
                   "FROM t GROUP BY k"),
            sortedLinesOf({{"a", 3, 2, 7, 1, 1.5, 1.0, false, true},
                           {"b", 1, 0, kNull, kNull, kNull, kNull, kNull, kNull},
                           {kNull, 2, 2, 6, -4, 0.0, 0.0, true, true}}));
  EXPECT_EQ(sorted("SELECT min(k), max(k) FROM t"), Lines{R"("a" "b")"});
  EXPECT_EQ(sorted("SELECT count(*) FROM t WHERE x = 0 GROUP BY x"), Lines{"2"});
}

TEST_P(Aggregates, GiveVariances) {
  EXPECT_EQ(sorted("SELECT var_samp(n), var_pop(n), stddev_pop(n) FROM t WHERE k IS NULL"),
            linesOf({{98.0, 49.0, 7.0}}));
  EXPECT_EQ(sorted("SELECT stddev_samp(n), var_pop(n) FROM t WHERE n = 1"), linesOf({{kNull, 0.0}}));
}

TEST_P(Aggregates, TakeDistinctAndFilter) {
  EXPECT_EQ(sorted("SELECT count(DISTINCT n), sum(DISTINCT n), avg(DISTINCT n), count(DISTINCT x), "
                   "count(*) FILTER (WHERE b), sum(12 / (n - 1)) FILTER (WHERE n <> 1) FROM t"),
            linesOf({{4, 10, 2.5, 3, 3, 11}}));
  EXPECT_EQ(sorted("SELECT DISTINCT k FROM t"), (Lines{R"("a")", R"("b")", "null"}));
}

TEST_P(Aggregates, OfNoRowsGiveARowOnlyWithoutKeys) {
  EXPECT_EQ(sorted("SELECT count(*), sum(n), count(DISTINCT k), approx_count_distinct(n), approx_percentile(n, 0.5) "
                   "FROM t WHERE n > 99"),
            Lines{"0 null 0 0 null"});
  EXPECT_EQ(sorted("SELECT k, count(*) FROM t WHERE n > 99 GROUP BY k"), Lines{});
  EXPECT_EQ(sorted("SELECT 7 FROM (SELECT count(*) FROM t) s"), Lines{"7"});
}

TEST_P(Aggregates, OverflowOnlyIfTheTotalDoes) {
  catalog_.add("big", {{"n", Type::Integer}, {"x", Type::Double}},
               {{INT64_MAX, 1e308}, {INT64_MAX, 1e308}, {INT64_MAX, 0.0}, {-INT64_MAX, 0.0}, {-INT64_MAX, 0.0}});
  EXPECT_EQ(sorted("SELECT sum(n) FROM big"), linesOf({{INT64_MAX}}));
  EXPECT_EQ(sorted("SELECT avg(n) FROM big WHERE n > 0"), linesOf({{0x1p63}}));
  const std::string failure = failureOf("SELECT sum(n) FROM big WHERE n > 0");
  EXPECT_TRUE(has(failure, "sum overflows the type integer"));
  EXPECT_TRUE(has(failure, "       ^"));
  EXPECT_TRUE(has(failureOf("SELECT sum(x) FROM big"), "sum overflows the type double"));
}

TEST_P(Aggregates, AMistakeInARowFailsTheRunWhereverItIsMade) {
  for (const char* query :
       {"SELECT 1 / (n - 3) FROM t", "SELECT sum(1 / (n - 3)) FROM t", "SELECT 1 / (count(*) - 1) FROM t GROUP BY k",
        "SELECT n FROM t ORDER BY 1 / (n - 3)", "SELECT 1 / (n - 3) FROM (SELECT DISTINCT n FROM t) s"}) {
    const std::string failure = failureOf(query);
    EXPECT_TRUE(has(failure, "division by zero")) << query;
    EXPECT_TRUE(has(failure, query));
  }
}

TEST_P(Aggregates, UseTheSketches) {
  addNumbers(20'000, 3);
  const Values row =
      run("SELECT approx_count_distinct(n), approx_percentile(n, 0.9), approx_top_k(least(n, 5), 1) FROM numbers")
          .rows.at(0);
  EXPECT_NEAR(static_cast<double>(row[0].as<std::int64_t>()), 20'000, 800);
  EXPECT_NEAR(row[1].as<double>(), 18'000, 400);
  EXPECT_EQ(row[2].toJson(), R"([{"count":19995,"value":5,"count_low":19995,"count_high":19995}])");
}

TEST_P(Aggregates, CombineBeforeTheShuffle) {
  addNumbers(30'000, 2);
  const QueryResult result = run("SELECT k, count(*), sum(n) FROM numbers GROUP BY k");
  EXPECT_EQ(sortedLinesOf(result.rows), (Lines{"0 15000 224985000", "1 15000 225000000"}));
  EXPECT_LT(result.stats.components.at("group").executed, 15'000U);
}

TEST_P(Aggregates, AreRightWhenKeysHardlyRepeat) {
  addNumbers(100'000, 50'000);
  EXPECT_EQ(
      sorted("SELECT c, count(*), sum(s) FROM (SELECT count(*) c, sum(n) s FROM numbers GROUP BY k) g GROUP BY c"),
      Lines{"2 50000 4999950000"});
}

TEST_P(Aggregates, CombineByKeysOfEachTypeAndSize) {
  const std::string page(300'000, 'p');  // a few fill the table of a task
  const Values texts{kNull, "", "a", "0123456789abcdefg", page + "1", page + "2"};
  const Values reals{kNull, 0.0, -0.0, 1.5, std::nan("1"), -std::nan("2")};
  const Values integers{kNull, 0, -1};
  Rows rows;
  for (std::size_t n = 0; n < 216; ++n) rows.push_back({texts[n % 6], reals[n / 6 % 6], integers[n / 36 % 3]});
  catalog_.add("mixed", {{"k", Type::Text}, {"x", Type::Double}, {"n", Type::Integer}}, std::move(rows));
  EXPECT_EQ(sorted("SELECT c, count(*) FROM (SELECT count(*) c FROM mixed GROUP BY k, x, n) g GROUP BY c"),
            (Lines{"2 36", "4 36"}));  // the zeros are one, and so are the NaNs
}

class BoundedWindows : public QueryTest {
 protected:
  /// `other` runs backwards.
  void addEvents(const TableOptions& options) {
    Rows rows;
    for (std::int64_t n = 0; n < 3000; ++n) rows.push_back({second(n), second(2999 - n), n % 2});
    catalog_.add("e", {{"ts", Type::Timestamp}, {"other", Type::Timestamp}, {"k", Type::Integer}}, rows, options);
  }
};
INSTANTIATE_TEST_SUITE_P(Parallelism, BoundedWindows, testing::Values(1, 3));

TEST_P(BoundedWindows, HaveEachShapeAndLeaveOutNullTimes) {
  catalog_.add("e", {{"ts", Type::Timestamp}}, {{second(25)}, {kNull}, {second(-1)}, {second(12)}, {second(19)}});
  const auto windows = [&](const std::string& shape) {
    return sorted("SELECT window_start, window_end, count(*) FROM e GROUP BY " + shape);
  };
  EXPECT_EQ(windows("tumble(ts, INTERVAL '10 seconds')"),
            sortedLinesOf({{second(-10), second(0), 1}, {second(10), second(20), 2}, {second(20), second(30), 1}}));
  EXPECT_EQ(windows("hop(ts, INTERVAL '20 seconds', INTERVAL '30 seconds')"),
            sortedLinesOf({{second(-20), second(10), 1}, {second(0), second(30), 3}, {second(20), second(50), 1}}));
  EXPECT_EQ(windows("session(ts, INTERVAL '7 seconds')"),
            sortedLinesOf({{second(-1), second(6), 1}, {second(12), second(19), 1}, {second(19), second(32), 2}}));
}

TEST_P(BoundedWindows, OfAnotherTimeThanTheWatermarksLoseNothing) {
  addEvents({.eventTime = 0, .delay = 0ms});
  const QueryResult result = run("SELECT count(*) FROM e GROUP BY tumble(other, INTERVAL '1000 seconds')");
  EXPECT_EQ(linesOf(result.rows), Lines(3, "1000"));
  EXPECT_EQ(lateRows(result.stats), 0U);
}

TEST_P(BoundedWindows, OfTheResultsOfOtherOperatorsLoseNothing) {
  for (const TableOptions& options : {TableOptions{}, TableOptions{.eventTime = 0, .delay = 0ms}}) {
    addEvents(options);
    for (const char* inner : {"SELECT max(other) AS m FROM e GROUP BY tumble(ts, INTERVAL '10 seconds')",
                              "SELECT max(other) AS m FROM e GROUP BY date_trunc('minute', ts), "
                              "extract(second FROM ts)::int / 10",
                              "SELECT ts AS m FROM e WHERE extract(second FROM ts)::int % 10 = 0 ORDER BY ts DESC"}) {
      EXPECT_EQ(
          sorted(std::string{"SELECT count(*) FROM ("} + inner + ") s GROUP BY tumble(m, INTERVAL '1000 seconds')"),
          Lines(3, "100"))
          << inner;
    }
  }
}

}  // namespace
}  // namespace bora::test
