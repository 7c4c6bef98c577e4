// A query that is killed and restored gives the rows of one that was not.
#include "tests/sql_queries/support.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

class Recovery : public QueryFixture, public testing::WithParamInterface<std::string> {
 protected:
  static constexpr std::int64_t kRowsInPart = 300;
  static constexpr std::int64_t kParts = 4;

  Recovery() : QueryFixture(2) {
    config_.set("topology.state.provider", GetParam());
    config_.set("state.dir", folder_.path().string());
    config_.set("topology.guarantee", "exactly-once");
    config_.set("topology.state.checkpoint.interval.ms", 20);
  }

  static Rows part(std::int64_t index) {
    Rows rows;
    for (std::int64_t n = index * kRowsInPart; n < (index + 1) * kRowsInPart; ++n) {
      rows.push_back({second(n), "key " + std::to_string(n % 7), n * n % 101});
    }
    return rows;
  }

  MemoryTable& addEvents(bool isBounded) {
    return catalog_.add("e", {{"ts", Type::Timestamp}, {"k", Type::Text}, {"n", Type::Integer}}, {},
                        {.isBounded = isBounded, .eventTime = 0, .delay = 0ms, .isOpen = true});
  }

  /// Each crash comes after a checkpoint that has one part, and while the next is on its way.
  Rows throughCrashes(std::string_view text, MemoryTable& events) {
    RunningQuery query{catalog_, text, options()};
    for (std::int64_t index = 0; index < kParts; index += 2) {
      const std::size_t read = events.rowsRead() + kRowsInPart;
      events.append(part(index));
      EXPECT_TRUE(eventually([&] { return events.rowsRead() >= read; }));
      const std::uint64_t taken = query.cluster().stats().checkpoints.committed;
      EXPECT_TRUE(eventually([&] { return query.cluster().stats().checkpoints.committed > taken + 1; }));
      events.append(part(index + 1));
      EXPECT_TRUE(eventually([&] { return events.rowsRead() >= read + kRowsInPart; }));
      query.crashAndRestart();
    }
    events.close();
    return query.wait().rows;
  }

  void expectNoDifference(std::string_view text, bool isBounded) {
    const Rows rows = throughCrashes(text, addEvents(isBounded));
    const Rows expected = runQuery(catalog_, text).rows;
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(sortedLinesOf(rows), sortedLinesOf(expected));
  }

  TempDir folder_;
};
INSTANTIATE_TEST_SUITE_P(Stores, Recovery, testing::Values("memory", "rocksdb"),
                         [](const auto& store) { return store.param; });

TEST_P(Recovery, OfEachKindOfCell) {
  expectNoDifference(
      "SELECT k, count(*), sum(n), avg(n::float8), max(k), min(ts), round(var_pop(n)), count(DISTINCT n), "
      "approx_count_distinct(n), approx_percentile(n, 1), approx_top_k(n, 2), sum(n) FILTER (WHERE n < 0) "
      "FROM e GROUP BY k",
      true);
}

TEST_P(Recovery, OfOrderedWindows) {
  expectNoDifference(
      "SELECT k, window_end, sum(n) AS s FROM e GROUP BY k, hop(ts, INTERVAL '1 minute', INTERVAL '7 minutes') "
      "ORDER BY s DESC LIMIT 3",
      false);
}

TEST_P(Recovery, OfARepeatedAggregate) {
  const std::string sums =
      "(SELECT k, window_end AS b, sum(n) AS s FROM e GROUP BY k, hop(ts, INTERVAL '1 minute', INTERVAL '7 minutes'))";
  expectNoDifference("SELECT k, w.b, s FROM " + sums + " w JOIN (SELECT b, max(s) AS most FROM " + sums +
                         " v GROUP BY b) m ON w.b = m.b AND s = most",
                     false);
}

TEST_P(Recovery, OfASortADistinctAndASingleRow) {
  expectNoDifference("SELECT DISTINCT n FROM e UNION ALL SELECT 1 UNION ALL (SELECT n FROM e ORDER BY ts LIMIT 900)",
                     true);
}

TEST_P(Recovery, OfUpdates) {
  std::int64_t total = 0;
  for (const Values& update : throughCrashes("SELECT count(*) FROM e GROUP BY k", addEvents(false))) {
    total += update[1].as<bool>() ? -update[0].as<std::int64_t>() : update[0].as<std::int64_t>();
  }
  EXPECT_EQ(total, kParts * kRowsInPart);
}

TEST_P(Recovery, OfALimitThatThenEndsTheRun) {
  MemoryTable& events = addEvents(false);
  events.append(part(0));
  RunningQuery query{catalog_, "SELECT ts FROM e LIMIT 400", options()};
  ASSERT_TRUE(eventually([&] { return query.rows().size() == kRowsInPart; }));
  events.append(part(1));
  query.crashAndRestart();
  Lines lines = sortedLinesOf(query.wait().rows);
  EXPECT_EQ(lines.size(), 400U);
  EXPECT_EQ(std::ranges::adjacent_find(lines), lines.end());
}

TEST_P(Recovery, RefusesTheStateOfAnotherEstimate) {
  addEvents(false).append(part(0));
  const std::string rest = " FROM e GROUP BY tumble(ts, INTERVAL '1 minute') ERROR WITHIN 5%";
  {
    const RunningQuery first{catalog_, "SELECT avg(n + 1)" + rest, options()};
    ASSERT_TRUE(eventually([&] { return !first.rows().empty(); }));
  }
  EXPECT_TRUE(has(failureOf("SELECT avg(n * 1000)" + rest), "n * 1000"));
}

TEST_P(Recovery, RefusesTheStateOfAJoinByAnotherKey) {
  addEvents(false).append(part(0));
  {
    const RunningQuery first{catalog_, "SELECT a.n FROM e a JOIN e b ON a.n = b.n + 1", options()};
    ASSERT_TRUE(eventually([&] { return !first.rows().empty(); }));
  }
  EXPECT_TRUE(has(failureOf("SELECT a.n FROM e a JOIN e b ON a.n = b.n + 2"), "n + 2"));
}

TEST_P(Recovery, RefusesTheStateOfAnotherAggregate) {
  addEvents(false).append(part(0));
  {
    const RunningQuery first{catalog_, "SELECT min(n) FROM e", options()};
    ASSERT_TRUE(eventually([&] { return !first.rows().empty(); }));
  }
  EXPECT_TRUE(has(failureOf("SELECT max(n) FROM e"), "is that of 'min(n::integer)', and not of 'max(n::integer)'"));
}

}  // namespace
}  // namespace bora::test
