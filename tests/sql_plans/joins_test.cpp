#include <random>

#include "sql/plan/optimiser.hpp"
#include "tests/checkpointing/support.hpp"
#include "tests/sql_plans/support.hpp"

namespace bora::sql::test {
namespace {

using bora::test::eventually;
using Meet = std::function<bool(const Event& a, const Event& b)>;

constexpr std::array kAllKinds{JoinKind::Inner, JoinKind::Left, JoinKind::Right, JoinKind::Full};

const Events kA = randomEvents(1, 120);
const Events kB = randomEvents(2, 90);

bool sameKey(const Event& a, const Event& b) {
  return a.k && a.k == b.k;
}
bool smallerValue(const Event& a, const Event& b) {
  return a.v && b.v && *a.v < *b.v;
}
bool sameKeyAndSmallerValue(const Event& a, const Event& b) {
  return sameKey(a, b) && smallerValue(a, b);
}
Time windowOf(const Event& event) {
  return std::chrono::floor<std::chrono::duration<std::int64_t, std::ratio<10>>>(event.ts);
}

std::uint64_t lateIn(const TopologyStats& stats) {
  std::uint64_t late = 0;
  for (const auto& [id, component] : stats.components) late += component.late;
  return late;
}

Lines nestedLoops(JoinKind kind, const Meet& meet) {
  Lines lines;
  std::set<std::int64_t> matched;
  for (const Event& a : kA) {
    bool hasPartner = false;
    for (const Event& b : kB) {
      if (!meet(a, b)) continue;
      lines.insert(lineOf({a.id, b.id}));
      matched.insert(b.id);
      hasPartner = true;
    }
    if (!hasPartner && keepsLeft(kind)) lines.insert(lineOf({a.id, {}}));
  }
  for (const Event& b : kB) {
    if (keepsRight(kind) && !matched.contains(b.id)) lines.insert(lineOf({{}, b.id}));
  }
  return lines;
}

std::string joinOf(JoinKind kind, const std::string& condition) {
  const std::array<std::string, 4> words{"INNER", "LEFT", "RIGHT", "FULL"};
  return "SELECT a.id, b.id FROM a " + words.at(static_cast<std::size_t>(kind)) + " JOIN b ON " + condition;
}

Tables tablesOf(Kind a, Kind b, const Reading& reading = {}) {
  return Tables{}.add("a", a, kA, reading).add("b", b, kB, reading);
}

void expectJoin(Tables tables, std::span<const JoinKind> kinds, const std::string& condition, const Meet& meet) {
  for (const JoinKind kind : kinds) {
    const std::string query = joinOf(kind, condition);
    for (const int parallelism : {1, 3}) {
      EXPECT_EQ(linesOf(tables.run(query, parallelism)), nestedLoops(kind, meet)) << query << " at " << parallelism;
      EXPECT_EQ(lateIn(tables.stats()), 0U) << query;
    }
  }
}

TEST(SqlJoin, OfBoundedTablesTakesAnyCondition) {
  const Tables tables = tablesOf(Kind::Plain, Kind::Timed);
  expectJoin(tables, kAllKinds, "a.k = b.k", sameKey);
  expectJoin(tables, kAllKinds, "b.k = a.k AND a.v < b.v", sameKeyAndSmallerValue);
  expectJoin(tables, kAllKinds, "a.v < b.v", smallerValue);
  expectJoin(tables, kAllKinds, "a.k = b.k AND a.v > 4 AND b.v < 7",
             [](const Event& a, const Event& b) { return sameKey(a, b) && a.v > 4 && b.v && b.v < 7; });
  expectJoin(tables, kAllKinds, "a.k = b.k AND a.k = b.v",
             [](const Event& a, const Event& b) { return sameKey(a, b) && a.k == b.v; });
  expectJoin(tables, kAllKinds, "a.k = b.v / 2.0",
             [](const Event& a, const Event& b) { return a.k && b.v == *a.k * 2; });
  expectJoin(tables, kAllKinds, "false", [](const Event&, const Event&) { return false; });
}

TEST(SqlJoin, CrossesTablesAndJoinsOneWithItself) {
  Tables tables = tablesOf(Kind::Plain, Kind::Plain).add("nothing", Kind::Plain, {});
  EXPECT_EQ(linesOf(tables.run("SELECT count(*) FROM a, b", 2)), Lines{"10800"});
  EXPECT_EQ(linesOf(tables.run("SELECT count(*) FROM a x JOIN a y ON x.id = y.id + 1, b WHERE b.id = y.id", 2)),
            Lines{"90"});
  EXPECT_EQ(linesOf(tables.run("SELECT count(*), count(n.id) FROM a LEFT JOIN nothing n ON a.k = n.k", 2)),
            Lines{"120 0"});
}

TEST(SqlJoin, ComputesNoFailingKeyForRowsThatAnotherKeyRejects) {
  Tables tables;
  tables.add("a", Kind::Plain, {{0, 1, 0, {}}, {1, 2, 5, {}}}).add("b", Kind::Plain, {{7, 2, 2, {}}});
  EXPECT_EQ(linesOf(tables.run("SELECT a.id, b.id FROM a JOIN b ON a.k = b.k AND 10 / a.v = b.v")), Lines{"1 7"});
  const std::string error =
      bora::test::errorOf([&] { (void)tables.run("SELECT a.id FROM a LEFT JOIN b ON b.v / a.v > 0"); });
  EXPECT_NE(error.find("division by zero"), std::string::npos) << error;
}

TEST(SqlJoin, ByWindow) {
  const std::string window = "tumble(a.ts, INTERVAL '10 seconds') = tumble(b.ts, INTERVAL '10 seconds')";
  for (const Tables& tables : {tablesOf(Kind::Stream, Kind::Stream), tablesOf(Kind::Plain, Kind::Timed)}) {
    expectJoin(tables, kAllKinds, window + " AND a.k = b.k AND a.v < b.v", [](const Event& a, const Event& b) {
      return windowOf(a) == windowOf(b) && sameKeyAndSmallerValue(a, b);
    });
  }
  expectJoin(tablesOf(Kind::Stream, Kind::Stream), kAllKinds, window,
             [](const Event& a, const Event& b) { return windowOf(a) == windowOf(b); });
}

TEST(SqlJoin, ByWindowMatchesNoNullTime) {
  expectJoin(tablesOf(Kind::Timed, Kind::Plain), kAllKinds,
             "tumble(CASE WHEN a.v > 3 THEN a.ts END, INTERVAL '10 seconds') = "
             "tumble(CASE WHEN b.v > 3 THEN b.ts END, INTERVAL '10 seconds')",
             [](const Event& a, const Event& b) { return a.v > 3 && b.v > 3 && windowOf(a) == windowOf(b); });
}

TEST(SqlJoin, ByInterval) {
  const Tables tables = tablesOf(Kind::Stream, Kind::Stream);
  expectJoin(
      tables, kAllKinds, "a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '9 seconds' AND a.v < b.v",
      [](const Event& a, const Event& b) { return sameKeyAndSmallerValue(a, b) && b.ts >= a.ts && b.ts <= a.ts + 9s; });
  expectJoin(tables, kAllKinds, "a.ts - INTERVAL '3 seconds' < b.ts AND INTERVAL '2 seconds' + a.ts > b.ts",
             [](const Event& a, const Event& b) { return b.ts > a.ts - 3s && b.ts < a.ts + 2s; });
  expectJoin(tables, kAllKinds, "b.ts + INTERVAL '1 second' <= a.ts AND b.ts + INTERVAL '4 seconds' > a.ts",
             [](const Event& a, const Event& b) { return b.ts + 1s <= a.ts && b.ts + 4s > a.ts; });
  expectJoin(tables, kAllKinds, "a.ts = b.ts", [](const Event& a, const Event& b) { return a.ts == b.ts; });
  expectJoin(tables, kAllKinds, "a.ts < b.ts AND b.ts < a.ts", [](const Event&, const Event&) { return false; });
}

TEST(SqlJoin, OfAStreamWithATable) {
  const std::string condition = "a.k = b.k AND a.v < b.v";
  expectJoin(tablesOf(Kind::Stream, Kind::Timed), {{JoinKind::Inner, JoinKind::Left}}, condition,
             sameKeyAndSmallerValue);
  expectJoin(tablesOf(Kind::Plain, Kind::Stream), {{JoinKind::Inner, JoinKind::Right}}, condition,
             sameKeyAndSmallerValue);
}

TEST(SqlJoin, OfTwoStreamsForAllTime) {
  expectJoin(tablesOf(Kind::Stream, Kind::Stream), {{JoinKind::Inner}}, "a.k = b.k AND a.v < b.v",
             sameKeyAndSmallerValue);
}

// Streams must give what their rows give as plain tables, and some of it before they end.
void expectStreaming(const std::string& query, Kind kindOfB) {
  const Lines expected = linesOf(tablesOf(Kind::Plain, Kind::Plain).run(query));
  Tables tables = tablesOf(Kind::Stream, kindOfB);
  EXPECT_EQ(linesOf(tables.run(query, 3)), expected) << query;
  EXPECT_EQ(lateIn(tables.stats()), 0U) << query;

  tables.add("a", Kind::Stream, kA, {.ends = false}).add("b", kindOfB, kB, {.ends = kindOfB != Kind::Stream});
  Output output;
  const LocalCluster cluster{tables.build(query, output, 2)};
  EXPECT_TRUE(eventually([&] { return output.arrived > expected.size() / 2; })) << query;
}

TEST(SqlJoin, OfWindowedSubqueries) {
  const auto counts = [](const std::string& table, const std::string& window) {
    return "(SELECT k, window_start AS s, window_end AS e, count(*) AS n FROM " + table + " GROUP BY k, " + window +
           ")";
  };
  const std::string tumble = "tumble(ts, INTERVAL '10 seconds')";
  const std::string hop = "hop(ts, INTERVAL '5 seconds', INTERVAL '15 seconds')";
  expectStreaming("SELECT * FROM " + counts("a", tumble) + " x FULL JOIN " + counts("b", tumble) +
                      " y ON x.k = y.k AND x.s = y.s AND x.e = y.e AND x.n >= y.n",
                  Kind::Stream);
  expectStreaming("SELECT * FROM " + counts("a", tumble) + " x LEFT JOIN " + counts("b", hop) + " y ON x.s = y.s",
                  Kind::Stream);
  expectStreaming("SELECT a.id, y.e FROM a, (SELECT max(v) AS top, window_end AS e FROM b GROUP BY " + tumble +
                      ") y WHERE a.v = y.top AND a.ts >= y.e - INTERVAL '10 seconds' AND a.ts < y.e",
                  Kind::Stream);
}

TEST(SqlJoin, ByWindowOfTheEndsOfUnequalWindows) {
  const auto ends = [](const std::string& table, const std::string& size) {
    return "(SELECT window_end AS e FROM " + table + " GROUP BY tumble(ts, INTERVAL '" + size + "'))";
  };
  const auto minuteOf = [](const std::string& time) { return "tumble(" + time + ", INTERVAL '1 minute')"; };
  // The first minute pairs the end 30 with 10 to 50, and the second pairs 60 and 90 with 60 to 100.
  Events events;
  for (std::int64_t n = 0; n < 100; ++n) events.push_back({n, 0, 0, Time{1s * n}});
  Tables tables = Tables{}.add("a", Kind::Stream, events).add("b", Kind::Stream, events);
  for (const auto& [left, right] : {std::pair{"30 s", "10 s"}, std::pair{"10 s", "30 s"}}) {
    EXPECT_EQ(
        linesOf(tables.run("SELECT count(*) FROM (SELECT * FROM " + ends("a", left) + " x JOIN " + ends("b", right) +
                           " y ON " + minuteOf("x.e") + " = " + minuteOf("y.e") + " LIMIT 1000) pairs")),
        Lines{"15"});
  }
}

TEST(SqlJoin, ByWindowLetsWindowsFollowThatAreMadeOfItsOwn) {
  const std::string join = " JOIN b ON a.k = b.k AND tumble(a.ts, INTERVAL '5 s') = tumble(b.ts, INTERVAL '5 s') ";
  const auto counts = [&](const std::string& kind, const std::string& window) {
    return "SELECT a.k, window_start, count(*), min(b.ts) FROM a " + kind + join + "GROUP BY a.k, " + window;
  };
  expectStreaming(counts("INNER", "tumble(a.ts, INTERVAL '5 s')"), Kind::Stream);
  expectStreaming(counts("FULL", "hop(b.ts, INTERVAL '10 s', INTERVAL '25 s')"), Kind::Stream);
  expectStreaming("SELECT a.id, b.id, c.id FROM a LEFT" + join +
                      "JOIN a c ON c.v = b.v AND tumble(c.ts, INTERVAL '10 s') = tumble(b.ts, INTERVAL '10 s')",
                  Kind::Stream);

  // Rows that were joined by 5 seconds come too late for these.
  const Lines expected = linesOf(tablesOf(Kind::Plain, Kind::Plain).run(counts("", "tumble(a.ts, INTERVAL '3 s')")));
  EXPECT_EQ(linesOf(tablesOf(Kind::Timed, Kind::Timed).run(counts("", "tumble(a.ts, INTERVAL '3 s')"))), expected);
  Tables streams = tablesOf(Kind::Stream, Kind::Stream);
  EXPECT_TRUE(streams.refuses(counts("", "tumble(a.ts, INTERVAL '3 s')"), "whole windows"));
  EXPECT_TRUE(streams.refuses(counts("", "session(a.ts, INTERVAL '5 s')"), "whole windows"));
}

TEST(SqlJoin, LetsAWindowFollow) {
  expectStreaming(
      "SELECT b.v, window_end, count(*) FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.v, tumble(a.ts, INTERVAL '10 s')",
      Kind::Timed);
  expectStreaming(
      "SELECT window_end, count(*) FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '9 s' "
      "GROUP BY tumble(b.ts, INTERVAL '10 s')",
      Kind::Stream);
  expectStreaming("SELECT a.id, b.id FROM a JOIN b ON a.k = b.k", Kind::Stream);
}

TEST(SqlJoin, MakesAStreamWaitForItsTable) {
  const std::string query =
      "SELECT window_end, count(b.id) FROM a LEFT JOIN b ON a.k = b.k GROUP BY tumble(a.ts, INTERVAL '10 s')";
  std::atomic<std::size_t> emitted{0};
  Tables tables;
  tables.add("a", Kind::Stream, kA, {.emitted = &emitted});
  tables.add("b", Kind::Timed, kB, {.mayStart = [&] { return emitted == kA.size(); }});
  EXPECT_EQ(linesOf(tables.run(query, 2)), linesOf(tablesOf(Kind::Plain, Kind::Plain).run(query)));
  EXPECT_EQ(lateIn(tables.stats()), 0U);
}

// Each row of `a` with the windows of `b` whose greatest value it has, in them or just after.
std::string joinWithSummary(const std::string& kind) {
  return "SELECT a.id, y.e FROM a " + kind +
         " JOIN (SELECT max(v) AS top, window_end AS e FROM b GROUP BY tumble(ts, INTERVAL '10 s')) y"
         " ON a.v = y.top AND a.ts BETWEEN y.e - INTERVAL '10 s' AND y.e + INTERVAL '3 s'";
}

TEST(SqlJoin, WithASummaryGivesWhatStreamsGive) {
  for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL"}) {
    const Lines expected = linesOf(tablesOf(Kind::Stream, Kind::Stream).run(joinWithSummary(kind)));
    EXPECT_GT(expected.size(), 5U);
    Tables tables = tablesOf(Kind::Timed, Kind::Timed);
    EXPECT_EQ(linesOf(tables.run(joinWithSummary(kind), 3)), expected) << kind;
    EXPECT_EQ(lateIn(tables.stats()), 0U);
  }
}

TEST(SqlJoin, OfBoundedInputsReadsTheTableFirst) {
  for (const std::string& query : {joinOf(JoinKind::Inner, "a.k = b.k"), joinWithSummary("LEFT")}) {
    std::atomic<std::size_t> ofTable{0};
    std::atomic<int> tableLooks{0};
    std::atomic<bool> cameEarly{false};
    const auto noteStart = [&] {
      if (ofTable < kB.size()) cameEarly = true;
      return true;
    };
    Tables tables;
    tables.add("a", Kind::Timed, kA, {.mayStart = noteStart});
    tables.add("b", Kind::Timed, kB, {.mayStart = [&] { return ++tableLooks > 20; }, .emitted = &ofTable});
    EXPECT_FALSE(tables.run(query, 2).empty());
    EXPECT_FALSE(cameEarly) << query;
  }
}

// A row each second, with one of `keys` keys.
Events eventsOfManyKeys(unsigned seed, std::int64_t count, unsigned keys) {
  std::mt19937 random{seed};
  Events events;
  for (std::int64_t id = 0; id < count; ++id) events.push_back({id, random() % keys, random() % 2, Time{id * 1s}});
  return events;
}

TEST(SqlJoin, IsSentFewRowsThatItsTableHasNoKeyFor) {
  const Events a = eventsOfManyKeys(3, 20'000, 1'000);
  const Events b = eventsOfManyKeys(4, 40, 1'000);
  for (const char* condition : {"a.k = b.k", "a.v = b.v AND coalesce(a.k, 0) = b.k AND a.id > b.id"}) {
    const std::string query = joinOf(JoinKind::Inner, condition);
    const Lines expected = linesOf(Tables{}.add("a", Kind::Stream, a).add("b", Kind::Stream, b).run(query));
    EXPECT_GT(expected.size(), 100U);
    Tables tables = Tables{}.add("a", Kind::Plain, a).add("b", Kind::Plain, b);
    EXPECT_EQ(linesOf(tables.run(query, 3)), expected) << condition;
    EXPECT_EQ(linesOf(tables.run(query)), expected) << condition;
    EXPECT_LT(tables.stats().components.at("read-a").emitted, 2 * expected.size()) << condition;
  }
}

TEST(SqlJoin, FindsKeysThatItsTableGainsAfterARestore) {
  const bora::test::TempDir folder;
  const std::string query = joinOf(JoinKind::Inner, "a.k = b.k");
  Events a{{0, 1, 0, {}}};
  Events b{{0, 1, 0, {}}};
  Output output;
  const auto run = [&](Tables tables) {
    LocalCluster{tables.build(query, output), bora::test::exactlyOnce(folder)}.wait();
    return linesOf(output.rows);
  };
  EXPECT_EQ(run(Tables{}.add("a", Kind::Stream, a).add("b", Kind::Plain, b)), Lines{"0 0"});

  // The stream has a row before the table's new one, and another once the join has had that.
  a.insert(a.end(), {{1, 1, 0, {}}, {2, 2, 0, {}}});
  b.push_back({1, 2, 0, {}});
  std::atomic<std::size_t> readOfB{0};
  std::atomic<std::size_t> readOfA{0};
  std::optional<int> commitsBefore;
  const auto mayReadA = [&] {
    if (readOfB == 0) return readOfA == 0;
    if (!commitsBefore) commitsBefore = output.commits;
    return output.commits >= *commitsBefore + 2;
  };
  Tables tables;
  tables.add("a", Kind::Stream, a, {.mayStart = mayReadA, .emitted = &readOfA});
  tables.add("b", Kind::Plain, b, {.mayStart = [&] { return readOfA > 0; }, .emitted = &readOfB});
  EXPECT_EQ(run(tables), (Lines{"0 0", "1 0", "2 1"}));
}

TEST(SqlJoin, InPlaceGivesWhatABoltDoes) {
  const std::string chain = " FROM a JOIN b ON a.k = b.k LEFT JOIN b c ON c.id = a.id AND c.v = b.v";
  const std::vector<std::string> queries{
      joinOf(JoinKind::Inner, "b.k = a.k AND a.v < b.v"),
      joinOf(JoinKind::Left, "a.k = b.k AND b.v < 2"),
      joinOf(JoinKind::Right, "a.v = b.v AND a.k = b.k"),
      joinOf(JoinKind::Inner, "a.k = b.v / 2.0 AND a.v > 4"),
      joinOf(JoinKind::Inner, "repeat('long', a.k) = repeat('long', b.v)"),
      joinOf(JoinKind::Left, "a.k = b.k AND b.id < 0"),
      "SELECT a.id, b.id, c.k" + chain,
      "SELECT c.k, window_end, count(*), max(b.v)" + chain + " GROUP BY c.k, tumble(a.ts, INTERVAL '10 s')",
      "SELECT window_end, count(*)" + chain + " GROUP BY tumble(b.ts, INTERVAL '10 s')",
      "SELECT u.id, b.id FROM (SELECT id, k FROM a UNION ALL SELECT id, v FROM b) u JOIN b ON u.k = b.k"};
  for (const Kind kind : {Kind::Plain, Kind::Timed}) {
    for (const std::string& query : queries) {
      const Lines expected = linesOf(tablesOf(kind, kind).run(query));
      EXPECT_GT(expected.size(), 5U) << query;
      Tables tables = tablesOf(kind, kind).shareMemory();
      EXPECT_EQ(linesOf(tables.run(query, 3)), expected) << query;
      EXPECT_EQ(lateIn(tables.stats()), 0U) << query;
      EXPECT_FALSE(tables.stats().components.contains("table-join")) << query;
    }
  }
}

TEST(SqlJoin, IsSentLateRowsThoughTheyHaveNoPartner) {
  const auto sentAfter = [](Time time) {
    Tables tables;
    tables.add("a", Kind::Timed, {{0, 1, 7, Time{60s}}, {1, 1, 8, time}}).add("b", Kind::Timed, {{0, 1, 7, Time{55s}}});
    EXPECT_EQ(tables.run(joinWithSummary("INNER")).size(), 1U);
    return tables.stats().components.at("read-a").emitted;
  };
  EXPECT_EQ(sentAfter(Time{60s} - kDelay), 1U);
  EXPECT_EQ(sentAfter(Time{59s} - kDelay), 2U);
}

TEST(SqlJoin, ComputesARepeatedAggregateOnce) {
  const auto busiest = [](const std::string& other, const std::string& slide = "5") {
    const auto counts = [](const std::string& table, const std::string& every) {
      return "(SELECT k, window_end AS e, count(*) AS n FROM " + table + " GROUP BY k, hop(ts, INTERVAL '" + every +
             " s', INTERVAL '10 s'))";
    };
    return "SELECT x.k, x.e FROM " + counts("a", "5") + " x JOIN (SELECT e, max(n) AS most FROM " +
           counts(other, slide) + " c GROUP BY e) y ON x.e = y.e AND x.n = y.most";
  };
  for (const Kind kind : {Kind::Plain, Kind::Timed, Kind::Stream}) {
    std::atomic<std::size_t> emitted{0};
    Tables tables;
    tables.add("a", kind, kA, {.emitted = &emitted}).add("copy", kind, kA);
    const Lines shared = linesOf(tables.run(busiest("a"), 3));
    EXPECT_EQ(emitted.exchange(0), kA.size());
    EXPECT_EQ(lateIn(tables.stats()), 0U);
    EXPECT_GT(shared.size(), 20U);
    EXPECT_EQ(linesOf(tables.run(busiest("a", "10"))), linesOf(tables.run(busiest("copy", "10"))));
    EXPECT_EQ(emitted, 3 * kA.size());
    EXPECT_EQ(shared, linesOf(tables.run(busiest("copy"))));
  }
}

TEST(SqlJoin, GivesEachUseOfARepeatedAggregateAllItsRows) {
  const auto uses = [](const std::string& other) {
    const auto counts = [](const std::string& table) {
      return "(SELECT k, window_end AS e, count(*) AS n FROM " + table + " GROUP BY k, tumble(ts, INTERVAL '10 s'))";
    };
    return "SELECT x.n, y.n FROM " + counts("a") + " x JOIN " + counts(other) + " y ON x.e = y.e AND x.k < y.k" +
           " UNION ALL SELECT k, n FROM " + counts(other) + " c WHERE n > 1" +
           " UNION ALL SELECT min(n), sum(n) FROM " + counts(other) + " c GROUP BY e";
  };
  for (const Kind kind : {Kind::Timed, Kind::Stream}) {
    Tables tables;
    tables.add("a", kind, kA).add("copy", kind, kA);
    const Lines shared = linesOf(tables.run(uses("a"), 3));
    EXPECT_EQ(lateIn(tables.stats()), 0U);
    EXPECT_GT(shared.size(), 20U);
    // A filter of its own keeps each of these from being shared.
    std::string apart = uses("copy");
    for (int use = 1; apart.find("copy GROUP") != std::string::npos; ++use) {
      apart.replace(apart.find("copy GROUP"), 4, "copy WHERE id > -" + std::to_string(use));
    }
    EXPECT_EQ(shared, linesOf(tables.run(apart)));
  }
}

TEST(SqlJoin, CountsLateRows) {
  for (const char* condition : {"a.ts = b.ts", "tumble(a.ts, INTERVAL '1 s') = tumble(b.ts, INTERVAL '1 s')"}) {
    // The unmatched row shows that the join's watermark has passed the time of the last.
    Output output;
    std::atomic<std::size_t> emitted{0};
    Tables tables;
    tables.add("a", Kind::Stream, {{0, 1, 1, Time{1s}}, {1, 1, 1, Time{60s}}});
    tables.add("b", Kind::Stream, {{0, 1, 1, Time{60s}}, {1, 1, 1, Time{1s}}},
               {.mayStart = [&] { return emitted == 0 || output.arrived > (condition[0] == 'a' ? 1U : 0U); },
                .emitted = &emitted});
    EXPECT_EQ(lateIn(LocalCluster(tables.build(joinOf(JoinKind::Left, condition), output)).wait()), 1U);
    EXPECT_EQ(linesOf(output.rows), (Lines{"0 null", "1 0"}));
  }
}

// Kills the run twice. Each life has another parallelism, and the second keeps its state in RocksDB.
Lines runThroughKills(Kind a, Kind b, const std::string& query) {
  const bora::test::TempDir folder;
  for (int life = 0;; ++life) {
    const bool isLast = life == 2;
    Tables tables;
    tables.add("a", a, kA, {.mostPerCheckpoint = isLast ? INT64_MAX : 6, .ends = isLast});
    tables.add("b", b, kB, {.mostPerCheckpoint = isLast ? INT64_MAX : 15});
    Output output;
    {
      Config config = bora::test::exactlyOnce(folder);
      config.set("topology.state.provider", life == 1 ? "rocksdb" : "memory");
      LocalCluster cluster{tables.build(query, output, 1 + ((life + 1) % 3)), config};
      EXPECT_TRUE(eventually([&] { return cluster.waitFor(0s) || (!isLast && output.commits >= 3 + life); }));
      EXPECT_EQ(cluster.failure(), std::nullopt);
    }
    if (isLast) return linesOf(output.rows);
  }
}

TEST(SqlJoin, IsExactlyOnceThroughKills) {
  const std::string condition = "a.k = b.k AND a.v < b.v";
  EXPECT_EQ(runThroughKills(Kind::Stream, Kind::Plain, joinOf(JoinKind::Left, condition)),
            nestedLoops(JoinKind::Left, sameKeyAndSmallerValue));
  EXPECT_EQ(runThroughKills(Kind::Stream, Kind::Stream, joinOf(JoinKind::Inner, condition)),
            nestedLoops(JoinKind::Inner, sameKeyAndSmallerValue));
  EXPECT_EQ(runThroughKills(Kind::Stream, Kind::Stream,
                            joinOf(JoinKind::Full, condition + " AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '30 s'")),
            nestedLoops(JoinKind::Full, [](const Event& a, const Event& b) {
              return sameKeyAndSmallerValue(a, b) && b.ts >= a.ts && b.ts <= a.ts + 30s;
            }));
}

TEST(SqlJoin, WithASummaryIsExactlyOnceThroughKills) {
  EXPECT_EQ(runThroughKills(Kind::Timed, Kind::Timed, joinWithSummary("INNER")),
            linesOf(tablesOf(Kind::Stream, Kind::Stream).run(joinWithSummary("INNER"))));
  EXPECT_EQ(runThroughKills(Kind::Timed, Kind::Timed, joinWithSummary("LEFT")),
            linesOf(tablesOf(Kind::Stream, Kind::Stream).run(joinWithSummary("LEFT"))));
}

TEST(SqlJoin, RefusesWhatAStreamCannotGive) {
  Tables tables = tablesOf(Kind::Stream, Kind::Stream).add("t", Kind::Plain, kB);
  EXPECT_TRUE(tables.refuses(joinOf(JoinKind::Left, "a.k = b.k"), "could never tell"));
  EXPECT_TRUE(tables.refuses(joinOf(JoinKind::Full, "a.k = b.k AND a.ts < b.ts"), "could never tell"));
  EXPECT_TRUE(tables.refuses("SELECT * FROM t LEFT JOIN a ON a.k = t.k", "could never tell"));
  EXPECT_TRUE(tables.refuses(joinOf(JoinKind::Inner, "a.v < b.v"), "add an equality"));
  EXPECT_TRUE(tables.refuses("SELECT * FROM t JOIN (SELECT k, count(*) FROM a GROUP BY k) c ON c.k = t.k", "updates"));
  EXPECT_TRUE(tables.refuses("SELECT count(*) FROM a JOIN b ON a.k = b.k GROUP BY tumble(a.ts, INTERVAL '1 s')",
                             "event time", "a.ts"));
}

}  // namespace
}  // namespace bora::sql::test
