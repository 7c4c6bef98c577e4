// Queries on unbounded tables. Results that are awaited before the table is closed prove that they do not need its end.
#include <random>
#include <set>

#include "tests/sql_queries/support.hpp"

namespace bora::test {
namespace {

class Streams : public QueryTest {
 protected:
  void add(std::int64_t time, const char* key, std::int64_t n = 1) { events_.append({{second(time), key, n}}); }

  static testing::AssertionResult comesTo(const RunningQuery& query, const Rows& rows) {
    (void)eventually([&] { return query.rows().size() >= rows.size(); });
    if (sortedLinesOf(query.rows()) == sortedLinesOf(rows)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << testing::PrintToString(linesOf(query.rows()));
  }

  /// What is left once each retraction has taken back its row, which must have come before it.
  static Lines applied(const Rows& updates) {
    std::multiset<std::string> lines;
    for (const Values& update : updates) {
      const std::string line = linesOf({Values{update.begin(), update.end() - 1}}).front();
      if (!update.back().as<bool>()) {
        lines.insert(line);
      } else if (!lines.extract(line)) {
        return {"retracted too soon: " + line};
      }
    }
    return {lines.begin(), lines.end()};
  }

  MemoryTable& events_ =
      catalog_.add("e", {{"ts", Type::Timestamp}, {"k", Type::Text}, {"n", Type::Integer}}, {},
                   {.isBounded = false, .eventTime = 0, .delay = 0ms, .isOpen = true, .isParallel = false});
};
INSTANTIATE_TEST_SUITE_P(Parallelism, Streams, testing::Values(1, 3));

TEST_P(Streams, AWindowClosesAtTheWatermarkAndLateRowsAreCounted) {
  RunningQuery query{catalog_, "SELECT k, window_end, sum(n) FROM e GROUP BY k, tumble(ts, INTERVAL '10 seconds')",
                     options()};
  add(1, "a", 2);
  add(9, "a", 3);
  add(10, "b");
  ASSERT_TRUE(comesTo(query, {{"a", second(10), 5}}));
  events_.append(Rows(50, {second(2), "a", 100}));
  events_.close();
  const QueryResult result = query.wait();
  EXPECT_EQ(sortedLinesOf(result.rows), sortedLinesOf({{"a", second(10), 5}, {"b", second(20), 1}}));
  EXPECT_EQ(lateRows(result.stats), 50U);
}

TEST_P(Streams, ALatencyGoalShedsRowsBeforeTheirCostlyExpressions) {
  RunningQuery query{catalog_,
                     "SELECT count(*), avg(length(replace(repeat(k, 50000), 'a', 'bb'))) FROM e "
                     "GROUP BY tumble(ts, INTERVAL '200 milliseconds') WITHIN 200 MILLISECONDS",
                     options()};
  const auto isSampled = [](const Values& row) { return row[2].isNull() || row[1] != row[2]; };
  std::size_t rows = 0;
  ASSERT_TRUE(eventually([&] {
    // The load grows with each window that the query keeps up with, so that no machine is too fast.
    const Rows windows = query.rows();
    const std::size_t more = 100 * (1 + windows.size());
    events_.append(Rows(more, {Time{std::chrono::system_clock::now()}, "a", 1}));
    rows += more;
    return std::ranges::any_of(windows, isSampled);
  }));
  const TopologyStats stats = query.cluster().stats();
  EXPECT_LT(stats.components.at("compute").executed, rows);
  EXPECT_LT(stats.components.at("estimate.sampler").emitted, stats.components.at("estimate.sampler").executed);
}

TEST_P(Streams, RowsThatAreFilteredOutStillAdvanceTime) {
  RunningQuery query{catalog_, "SELECT count(*) FROM e WHERE k = 'a' GROUP BY session(ts, INTERVAL '5 seconds')",
                     options()};
  add(1, "a");
  add(3, "a");
  add(8, "b");
  EXPECT_TRUE(comesTo(query, {{2}}));
}

TEST_P(Streams, AWindowOfWindowsClosesWithItsLastPart) {
  RunningQuery query{catalog_,
                     "SELECT window_start, window_end, max(c) FROM (SELECT window_start AS s, count(*) AS c FROM e "
                     "GROUP BY k, tumble(ts, INTERVAL '10 seconds')) w GROUP BY tumble(s, INTERVAL '1 minute')",
                     options()};
  for (const std::int64_t time : {0, 51, 52, 59, 60}) add(time, "a");
  EXPECT_TRUE(comesTo(query, {{second(0), second(60), 3}}));
}

TEST_P(Streams, WindowsOfEitherBoundAreThoseOfABoundedTable) {
  Rows rows;
  for (std::int64_t n = 0; n < 400; ++n) rows.push_back({second(n * n / 200), n % 3 == 0 ? "a" : "b", n});
  catalog_.add("all_at_once", events_.description().schema, rows);
  events_.append(rows);
  events_.close();
  for (const std::string inner :
       {"hop(ts, INTERVAL '4 seconds', INTERVAL '10 seconds')", "tumble(ts, INTERVAL '7 seconds')"}) {
    for (const std::string bound : {"window_start", "window_end"}) {
      for (const std::string outer : {"tumble(b, INTERVAL '28 seconds')", "session(b, INTERVAL '7 seconds')",
                                      "hop(b, INTERVAL '5 seconds', INTERVAL '15 seconds')"}) {
        // The sum hides that the time is a bound, so that the bounded query goes by its plain value.
        const auto queryOf = [&](const std::string& table, const std::string& hiding) {
          return "SELECT window_start, window_end, sum(s) FROM (SELECT " + bound + hiding + " AS b, sum(n) AS s FROM " +
                 table + " GROUP BY k, " + inner + ") w GROUP BY " + outer;
        };
        const QueryResult result = run(queryOf("e", ""));
        EXPECT_EQ(sortedLinesOf(result.rows), sorted(queryOf("all_at_once", " + INTERVAL '0 seconds'")))
            << queryOf("e", "");
        EXPECT_EQ(lateRows(result.stats), 0U);
      }
    }
  }
}

TEST_P(Streams, HopsAreMixedOnlyWhereNobodySeesTheirOrder) {
  std::mt19937 random{3};
  Rows rows;
  for (std::int64_t n = 0, time = 0; n < 2'000; ++n, time += random() % 40 == 0 ? 25 : random() % 2) {
    rows.push_back({second(time), std::to_string(random() % 30), n});
  }
  catalog_.add("all_at_once", events_.description().schema, rows);
  events_.append(rows);
  events_.close();
  for (const std::string table : {"e", "all_at_once"}) {
    const std::string hops = "(SELECT window_end AS b, k, sum(n) AS s FROM " + table +
                             " GROUP BY k, hop(ts, INTERVAL '3 seconds', INTERVAL '10 seconds')) w";
    const Rows seen = run("SELECT b, k, s FROM " + hops + " WHERE s >= 0 LIMIT 1000000").rows;
    EXPECT_TRUE(GetParam() > 1 ||
                std::ranges::is_sorted(seen, {}, [](const Values& row) { return row[0].as<Time>(); }));
    const QueryResult unseen = run("SELECT b, k, sum(s) FROM " + hops + " GROUP BY b, k");
    EXPECT_EQ(sortedLinesOf(unseen.rows), sortedLinesOf(seen));
    EXPECT_EQ(lateRows(unseen.stats), 0U);
  }
}

TEST_P(Streams, EachUseOfARepeatedAggregateMayCombineItsRows) {
  const std::string counts = "(SELECT window_end AS b, count(*) AS c FROM e GROUP BY k, session(ts, INTERVAL '5 s')) w";
  RunningQuery query{
      catalog_, "SELECT max(c) FROM " + counts + " GROUP BY b UNION ALL SELECT sum(c) FROM " + counts + " GROUP BY b",
      options()};
  for (const char* key : {"a", "b", "b"}) add(1, key);
  add(20, "a");
  ASSERT_TRUE(comesTo(query, {{2}, {3}}));
  EXPECT_TRUE(query.cluster().stats().components.contains("relay-2"));
}

TEST_P(Streams, EachUseOfARepeatedAggregateGetsItsUpdatesInOrder) {
  const std::string counts = "(SELECT k, count(*) AS c FROM e GROUP BY k) g";
  RunningQuery query{catalog_, "SELECT k, c FROM " + counts + " UNION ALL SELECT k, -c FROM " + counts, options()};
  for (std::int64_t count = 1; count <= 3; ++count) {
    for (const char* key : {"a", "b"}) add(1, key);
    const Lines expected = sortedLinesOf({{"a", count}, {"a", -count}, {"b", count}, {"b", -count}});
    ASSERT_TRUE(eventually([&] { return applied(query.rows()) == expected; }));
  }
  EXPECT_TRUE(query.cluster().stats().components.contains("relay"));
}

TEST_P(Streams, GroupingByABoundGivesFinalRows) {
  RunningQuery query{catalog_,
                     "SELECT s, max(c) FROM (SELECT window_start AS s, count(*) AS c FROM e "
                     "GROUP BY k, hop(ts, INTERVAL '5 seconds', INTERVAL '10 seconds')) w GROUP BY s",
                     options()};
  add(1, "a");
  add(6, "b");
  add(7, "b");
  add(10, "c");
  EXPECT_TRUE(comesTo(query, {{second(-5), 1}, {second(0), 2}}));
}

TEST_P(Streams, EachWindowIsOrderedAndLimitedByItself) {
  RunningQuery query{
      catalog_, "SELECT k, sum(n) AS s FROM e GROUP BY k, tumble(ts, INTERVAL '10 seconds') ORDER BY s DESC LIMIT 2",
      options()};
  for (std::int64_t n = 0; n < 200; ++n) add(1, std::to_string(n).c_str(), n);
  add(11, "a", 1000);
  add(20, "b");
  const Rows expected{{"199", 199}, {"198", 198}, {"a", 1000}};
  ASSERT_TRUE(comesTo(query, expected));
  EXPECT_EQ(query.rows(), expected);
}

TEST_P(Streams, AnAggregateWithNoWindowRetractsWhatChanged) {
  RunningQuery query{catalog_, "SELECT k, max(n) * 10 FROM e GROUP BY k HAVING max(n) < 9", options()};
  add(1, "a", 2);
  add(1, "b", 5);
  Rows updates{{"a", 20, false}, {"b", 50, false}};
  ASSERT_TRUE(comesTo(query, updates));
  add(2, "b", 1);
  add(2, "a", 3);
  updates.insert(updates.end(), {{"a", 20, true}, {"a", 30, false}});
  ASSERT_TRUE(comesTo(query, updates));
  add(3, "a", 9);
  events_.close();
  updates.push_back({"a", 30, true});
  const Rows rows = query.wait().rows;
  EXPECT_EQ(sortedLinesOf(rows), sortedLinesOf(updates));
  EXPECT_EQ(applied(rows), Lines{R"("b" 50)"});
}

TEST_P(Streams, UpdatesMixWithPlainRowsInAUnion) {
  events_.close();
  EXPECT_EQ(applied(run("SELECT count(*) FROM e UNION ALL SELECT 7").rows), (Lines{"0", "7"}));
}

TEST_P(Streams, DistinctEmitsEachRowOnceAndAtOnce) {
  RunningQuery query{catalog_, "SELECT DISTINCT k FROM e", options()};
  add(1, "a");
  ASSERT_TRUE(comesTo(query, {{"a"}}));
  add(2, "a");
  add(3, "b");
  events_.close();
  EXPECT_EQ(sortedLinesOf(query.wait().rows), (Lines{R"("a")", R"("b")"}));
}

TEST_P(Streams, DistinctKeepsTheEventTime) {
  RunningQuery query{catalog_,
                     "SELECT count(*) FROM (SELECT DISTINCT ts, k FROM e) d GROUP BY tumble(ts, INTERVAL '10 seconds')",
                     options()};
  for (const std::int64_t time : {1, 1, 2, 10}) add(time, "a");
  EXPECT_TRUE(comesTo(query, {{2}}));
}

TEST_P(Streams, RefuseWhatWouldNeverGiveARightAnswer) {
  const std::string other =
      refusalOf("SELECT count(*) FROM e GROUP BY tumble(ts + INTERVAL '1 hour', INTERVAL '1 day')");
  EXPECT_TRUE(has(other, "INTERVAL '1 hour', INTERVAL '1 day'): on an unbounded table a window needs the event time"));
  EXPECT_TRUE(has(other, "use 'ts'"));
  EXPECT_TRUE(has(refusalOf("SELECT n FROM e ORDER BY n LIMIT 1"), "would wait for the end of an unbounded table"));

  const std::string counts = " FROM (SELECT k, count(*) AS c FROM e GROUP BY k) s";
  EXPECT_TRUE(has(refusalOf("SELECT max(c)" + counts), "an aggregate cannot take the updates"));
  EXPECT_TRUE(has(refusalOf("SELECT DISTINCT c" + counts), "DISTINCT cannot take the updates"));
  EXPECT_TRUE(has(refusalOf("SELECT c" + counts + " ORDER BY c"), "ORDER BY cannot take the updates"));
  EXPECT_TRUE(has(refusalOf("SELECT c" + counts + " LIMIT 1"), "LIMIT cannot take the updates"));
}

}  // namespace
}  // namespace bora::test
