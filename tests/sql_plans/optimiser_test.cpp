#include "sql/plan/optimiser.hpp"

#include <random>

#include "sql/plan/describe.hpp"
#include "tests/sql_plans/support.hpp"

namespace bora::sql::test {
namespace {

Tables someTables() {
  return Tables{}.add("a", Kind::Plain, randomEvents(3, 25)).add("b", Kind::Plain, randomEvents(4, 20));
}

std::string planOf(const std::string& query) {
  return "\n" + describe(optimise(someTables().plan(query)));
}

TEST(Optimiser, MovesConditionsIntoAndBelowAJoin) {
  EXPECT_EQ(planOf("SELECT a.id FROM a, b WHERE a.k = b.k AND a.v > 1 AND b.v < 5 AND b.id / a.id = 2"), R"(
Project left.id AS id
  Join ON left.k = right.k AND right.id / left.id = 2
    Project id, k
      Filter v > 1
        Scan a (id, k, v)
    Project id, k
      Filter v < 5
        Scan b (id, k, v)
)");
}

TEST(Optimiser, KeepsWhatAnOuterJoinPads) {
  EXPECT_EQ(planOf("SELECT a.id FROM a LEFT JOIN b ON a.v > 1 AND b.v < 5 WHERE a.k = 2 AND b.k IS NULL"), R"(
Project id
  Filter k IS NULL
    Left join ON v > 1
      Project id, v
        Filter k = 2
          Scan a (id, k, v)
      Project k
        Filter v < 5
          Scan b (k, v)
)");
  EXPECT_EQ(planOf("SELECT a.id FROM a FULL JOIN b ON a.k = b.k WHERE b.v = 1"), R"(
Project id
  Right join ON left.k = right.k
    Scan a (id, k)
    Project k
      Filter v = 1
        Scan b (k, v)
)");
}

TEST(Optimiser, StopsAtALimitAndAtASample) {
  EXPECT_EQ(planOf("SELECT id FROM (SELECT * FROM a ORDER BY v DESC LIMIT 3 OFFSET 1) x WHERE k = 1"), R"(
Project id
  Filter k = 1
    Sort v DESC LIMIT 3 OFFSET 1
      Project id, k, v
        Scan a (id, k, v)
)");
  EXPECT_EQ(planOf("SELECT k, avg(v) FILTER (WHERE id > 0) FROM a TABLESAMPLE BERNOULLI (7) REPEATABLE (3) "
                   "GROUP BY k, tumble(ts, INTERVAL '1 hour') HAVING k > 1 ERROR WITHIN 5% AT CONFIDENCE 99%"),
            R"(
Project k, avg(v) AS avg, avg(v)_low AS avg_low, avg(v)_high AS avg_high, reliable
  Estimate avg(v) FILTER (WHERE id > 0) BY k, tumble(ts, INTERVAL '01:00:00') ERROR WITHIN 5% AT CONFIDENCE 99%
    Filter k > 1
      Sample 7% REPEATABLE (3)
        Scan a (id, k, v, ts)
)");
}

TEST(Optimiser, DropsWhatNothingReads) {
  EXPECT_EQ(planOf("SELECT n FROM (SELECT k, count(DISTINCT v) AS n, max(ts) FROM a GROUP BY k) x"), R"(
Project n
  Project count(DISTINCT v) AS n
    Aggregate count(DISTINCT v) BY k
      Scan a (k, v)
)");
}

TEST(Optimiser, KeepsTheRowsOfRandomQueries) {
  using Choices = std::vector<std::string>;
  const Choices inputs{"a",
                       "b",
                       "(SELECT id, v AS k, k + 1 AS v FROM a WHERE id > 3)",
                       "(SELECT id, k, v FROM b ORDER BY v, id LIMIT 9)",
                       "(SELECT count(*) AS id, k, max(v) AS v FROM a GROUP BY k)",
                       "(SELECT count(*) AS id, min(k) AS k, 3 AS v FROM b)",
                       "(SELECT DISTINCT 1 AS id, k, v FROM b)",
                       "(SELECT id, k, v FROM a WHERE ts IS NOT NULL UNION ALL SELECT id, v, k FROM b)",
                       "(SELECT a.id, b.k, b.v FROM a LEFT JOIN b ON a.id = b.id + 10)"};
  const Choices joins{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"};
  const Choices conditions{"x.k = y.k",     "x.v < y.v",         "x.v > 3", "y.k <> 2",          "x.k IS NULL",
                           "y.v IS NULL",   "y.k IS NOT NULL",   "true",    "1 > 2 OR x.id > 4", "coalesce(y.v, 0) < 5",
                           "x.v + 1 = y.v", "x.v = 1 OR y.v = 1"};
  const Choices results{"x.id", "y.v, x.k", "count(*)", "sum(y.id)", "*"};

  std::mt19937 random{5};
  const auto pick = [&](const Choices& choices) { return choices[random() % choices.size()]; };
  Tables tables = someTables();
  std::size_t rows = 0;
  for (int round = 0; round < 150; ++round) {
    std::string query;
    for (const std::string& part :
         Choices{"SELECT ", pick(results), " FROM ", pick(inputs), " x ", pick(joins), " ", pick(inputs), " y ON (",
                 pick(conditions), ") AND (", pick(conditions), ") WHERE ", pick(conditions)}) {
      query += part;
    }
    const Relation plain = tables.plan(query);
    const Lines expected = linesOf(tables.run(plain));
    ASSERT_EQ(linesOf(tables.run(optimise(plain))), expected) << query << planOf(query);
    rows += expected.size();
  }
  EXPECT_GT(rows, 1000U);
}

TEST(Optimiser, ShowsAFailingConditionNoRowThatItWasSpared) {
  Tables tables;
  tables.add("a", Kind::Plain, {{0, 1, 0, {}}, {1, 2, 5, {}}}).add("b", Kind::Plain, {{7, 2, 2, {}}});
  for (const char* query : {"SELECT a.id FROM a JOIN b ON a.k = b.k WHERE 10 / a.v = 2",
                            "SELECT id FROM (SELECT * FROM a WHERE v <> 0) x WHERE 10 / v = 2",
                            "SELECT id FROM (SELECT id, v, abs(v) AS w FROM a) x WHERE w <> 0 AND 10 / v = 2",
                            "SELECT id FROM (SELECT * FROM a ORDER BY v DESC LIMIT 1) x WHERE 10 / v = 2",
                            "SELECT max(id) FROM a GROUP BY v HAVING max(k) = 2 AND 10 / v = 2"}) {
    EXPECT_EQ(linesOf(tables.run(query)), Lines{"1"}) << query;
  }
}

}  // namespace
}  // namespace bora::sql::test
