#include <cmath>
#include <fstream>
#include <random>

#include "tests/sql_plans/support.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"

namespace bora::sql::test {
namespace {

// A CSV file of sales, ten to the second, in the shops 0 to 2. A tenth of the prices are null.
class SqlSample : public testing::Test {
 protected:
  void write(int rows) {
    const std::string path = (folder_.path() / "sales.csv").string();
    std::ofstream file{path};
    std::mt19937 random{7};
    file << "id,shop,price,ts\n";
    for (int id = 0; id < rows; ++id) {
      const auto shop = random() % 3;
      file << id << ',' << shop << ',';
      if (random() % 10 != 0) file << (10 * shop) + (random() % 50) + (random() % 50);
      file << ',' << Value{Time{100ms * id}}.toJson() << '\n';
    }
    const Schema schema{
        {"id", Type::Integer}, {"shop", Type::Integer}, {"price", Type::Integer}, {"ts", Type::Timestamp}};
    tables_.addCsv({"sales", schema}, path).addCsv({"live", schema, false, 3}, path);
    tables_.add("shops", Kind::Plain, {{0, 0, 2, {}}, {1, 0, 3, {}}, {2, 1, 5, {}}});
  }

  // `select` and `rest` surround the table. The first `keys` columns name a group, and each other is estimated.
  void expectCoverage(const std::string& select, const std::string& table, const std::string& rest, std::size_t keys) {
    const auto groupOf = [&](const Values& row) { return lineOf({row.begin(), row.begin() + static_cast<int>(keys)}); };
    std::map<std::string, Values> truths;
    for (const Values& row : tables_.run(select + " FROM " + table + " " + rest)) truths[groupOf(row)] = row;
    const std::size_t estimates = truths.begin()->second.size() - keys;
    std::vector<double> covered(estimates);
    double rows = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const std::string sample = " TABLESAMPLE BERNOULLI (20) REPEATABLE (" + std::to_string(seed) + ") ";
      for (const Values& row : tables_.run(select + " FROM " + table + sample + rest, 1 + (seed % 2))) {
        ++rows;
        EXPECT_TRUE(row.back().as<bool>()) << lineOf(row);
        for (std::size_t index = 0; index < estimates; ++index) {
          const auto truth = truths.at(groupOf(row))[keys + index].as<double>();
          const auto low = row[keys + (3 * index) + 1].as<double>();
          const auto high = row[keys + (3 * index) + 2].as<double>();
          if (low <= truth && truth <= high) ++covered[index];
          EXPECT_LT(high - low, 0.6 * truth) << lineOf(row);
        }
      }
    }
    ASSERT_EQ(rows, static_cast<double>(kSeeds * truths.size()));
    // Three standard deviations below 95%.
    const double least = 0.95 - (3 * std::sqrt(0.95 * 0.05 / rows));
    for (std::size_t index = 0; index < estimates; ++index) {
      EXPECT_GE(covered[index] / rows, least) << "estimate " << index << " of " << select;
    }
  }

  static constexpr int kSeeds = 60;
  bora::test::TempDir folder_;
  Tables tables_;
};

TEST_F(SqlSample, IsTheSameAtAnyParallelism) {
  write(20'000);
  const std::string query = "SELECT id FROM sales TABLESAMPLE BERNOULLI (5) REPEATABLE (1)";
  const Lines sample = linesOf(tables_.run(query));
  EXPECT_NEAR(static_cast<double>(sample.size()), 1000, 130);
  EXPECT_EQ(tables_.stats().components.at("read-sales").emitted, sample.size()) << "the spout is to skip the others";
  EXPECT_EQ(linesOf(tables_.run(query, 4)), sample);
  EXPECT_EQ(linesOf(tables_.run(query + " WHERE shop < 9", 2)), sample);
  EXPECT_NE(linesOf(tables_.run("SELECT id FROM sales TABLESAMPLE BERNOULLI (5) REPEATABLE (2)")), sample);
}

TEST_F(SqlSample, IntervalsCoverTheTruth) {
  write(9'000);
  expectCoverage(
      "SELECT shop, count(*), count(price), sum(price), avg(price * 2 + 1), stddev_samp(price), "
      "count(*) FILTER (WHERE price > 40), avg(price) FILTER (WHERE id % 2 = 0)",
      "sales", "WHERE id > 100 GROUP BY shop", 1);
}

TEST_F(SqlSample, IntervalsCoverTheTruthOfEachWindow) {
  write(9'000);
  expectCoverage("SELECT window_start, count(*), avg(price)", "live", "GROUP BY tumble(ts, INTERVAL '3 minutes')", 1);
}

TEST_F(SqlSample, IntervalsCoverTheTruthBehindAJoinThatFansOut) {
  write(9'000);
  expectCoverage("SELECT shop, count(*), sum(price * coalesce(v, 1))", "sales",
                 "LEFT JOIN shops ON shop = k GROUP BY shop", 1);
}

TEST_F(SqlSample, OfEverythingIsExactAndOfNothingIsOpen) {
  write(300);
  EXPECT_EQ(linesOf(tables_.run("SELECT count(*), count(id), max(id) FROM sales TABLESAMPLE BERNOULLI (100)")),
            Lines{"300 300 300 300 300 300 299 299 299 true"});
  EXPECT_EQ(linesOf(tables_.run("SELECT count(*), count(id), avg(id) FROM sales TABLESAMPLE BERNOULLI (1e-9)")),
            Lines{"0 0 null 0 0 null null null null false"});
  const Values row = tables_.run("SELECT max(id) FROM sales TABLESAMPLE BERNOULLI (50) REPEATABLE (1)").at(0);
  EXPECT_EQ(row[1], row[0]);
  EXPECT_TRUE(row[2].isNull());
}

TEST_F(SqlSample, MeetsAnErrorGoalFromPartOfTheRows) {
  write(400'000);
  const std::string query = "SELECT shop, avg(price) FROM sales GROUP BY shop ";
  const std::vector<Values> truths = tables_.run(query + "ORDER BY shop");
  const std::vector<Values> rows = tables_.run(query + "ORDER BY shop ERROR WITHIN 5% AT CONFIDENCE 95%");
  ASSERT_EQ(rows.size(), truths.size());
  for (std::size_t shop = 0; shop < rows.size(); ++shop) {
    const auto truth = truths[shop][1].as<double>();
    EXPECT_NEAR(rows[shop][1].as<double>(), truth, 0.05 * truth);
    EXPECT_LT(rows[shop][2].as<double>(), rows[shop][3].as<double>());
    EXPECT_LT(rows[shop][3].as<double>() - rows[shop][2].as<double>(), 2 * 0.05 * truth);
    EXPECT_TRUE(rows[shop][4].as<bool>());
  }
  EXPECT_LT(tables_.stats().components.at("read-sales").emitted, 400'000U);
}

TEST_F(SqlSample, MeetsAnErrorGoalBehindAJoinWhoseRowsWaited) {
  write(100'000);
  const std::string query = "SELECT count(*), avg(price) FROM sales JOIN shops ON shop = k ";
  const Values truth = tables_.run(query).at(0);
  std::atomic<bool> isRead{false};
  tables_.add("shops", Kind::Plain, {{0, 0, 2, {}}, {1, 0, 3, {}}, {2, 1, 5, {}}},
              {.mayStart = [&] { return isRead.load(); }});
  Output output;
  {
    Config config;
    config.set("topology.watermark.idle.ms", 600'000);  // or the sales would not be read before the shops
    LocalCluster cluster{tables_.build(query + "ERROR WITHIN 5%", output), config};
    EXPECT_TRUE(bora::test::eventually([&] { return cluster.stats().components.at("read-sales").acked == 100'000; }));
    isRead = true;
    cluster.wait();
  }
  const Values& row = output.rows.at(0);
  EXPECT_NEAR(row[0].as<double>(), truth[0].as<double>(), 0.1 * truth[0].as<double>());
  EXPECT_NEAR(row[3].as<double>(), truth[1].as<double>(), 0.1 * truth[1].as<double>());
  EXPECT_TRUE(row.back().as<bool>());
}

TEST_F(SqlSample, OfATableKeepsItsWeightsInAJoinWithAStream) {
  write(9'000);
  tables_.add("wanted", Kind::Stream, {{0, 1, 0, Time{1s}}});
  const Values row = tables_
                         .run(
                             "SELECT count(*) FROM wanted w JOIN sales TABLESAMPLE BERNOULLI (20) REPEATABLE (1) "
                             "ON shop = k GROUP BY tumble(w.ts, INTERVAL '1 hour')")
                         .at(0);
  EXPECT_NEAR(row[0].as<double>(), 3000, 450);
  EXPECT_TRUE(row.back().as<bool>());
}

TEST_F(SqlSample, PutsNoSamplerAboveALimit) {
  write(300);
  (void)tables_.run("SELECT avg(price) FROM (SELECT price FROM sales ORDER BY id LIMIT 200) x ERROR WITHIN 5%");
  EXPECT_EQ(tables_.stats().components.at("estimate.sampler").executed, 200U);
}

TEST_F(SqlSample, LeavesNoRowLateForAWindowOverItsEstimates) {
  tables_.add("timed", Kind::Timed, randomEvents(1, 3'000));
  const std::string query =
      "SELECT window_end, count(*) FROM (SELECT ts, sum(id) FROM timed TABLESAMPLE BERNOULLI (100) GROUP BY ts) x "
      "GROUP BY tumble(ts, INTERVAL '1 minute')";
  EXPECT_EQ(linesOf(tables_.run(query)), linesOf(tables_.run("SELECT window_end, count(DISTINCT ts) FROM timed "
                                                             "GROUP BY tumble(ts, INTERVAL '1 minute')")));
}

TEST_F(SqlSample, OfPlainColumnsGoesStraightToTheEstimator) {
  write(3'000);
  const std::string rest = " FROM sales TABLESAMPLE BERNOULLI (50) REPEATABLE (1) GROUP BY shop";
  const Lines computed = linesOf(tables_.run("SELECT shop, count(*), sum(price + 0)" + rest));
  EXPECT_TRUE(tables_.stats().components.contains("compute"));
  EXPECT_EQ(linesOf(tables_.run("SELECT shop, count(*), sum(price)" + rest)), computed);
  EXPECT_FALSE(tables_.stats().components.contains("compute"));
}

TEST_F(SqlSample, IsExactUnderALatencyGoalThatIsMet) {
  write(300);
  EXPECT_EQ(linesOf(tables_.run("SELECT count(*) FROM live GROUP BY tumble(ts, INTERVAL '1 hour') "
                                "WITHIN 60000 MILLISECONDS")),
            Lines{"300 300 300 true"});
}

TEST_F(SqlSample, RefusesWhatNoSampleCanTell) {
  write(1);
  const std::string sample = " FROM sales TABLESAMPLE BERNOULLI (5)";
  EXPECT_TRUE(tables_.refuses("SELECT count(DISTINCT id)" + sample, "distinct", "count"));
  EXPECT_TRUE(tables_.refuses("SELECT bool_or(id > 1)" + sample, "bool_or", "bool_or"));
  EXPECT_TRUE(tables_.refuses("SELECT min(ts)" + sample, "number", "min"));
  EXPECT_TRUE(tables_.refuses("SELECT max(id) FROM sales ERROR WITHIN 5%", "one side", "max"));
  EXPECT_TRUE(tables_.refuses("SELECT count(*) FROM live ERROR WITHIN 5%", "group by a window"));
  EXPECT_TRUE(tables_.refuses("SELECT count(*)" + sample + " GROUP BY session(ts, INTERVAL '1 s')", "sessions"));
  EXPECT_TRUE(
      tables_.refuses("SELECT count(*)" + sample + " JOIN shops TABLESAMPLE BERNOULLI (5) ON shop = k", "two samples"));
  EXPECT_TRUE(tables_.refuses("SELECT count(*)" + sample + " RIGHT JOIN shops ON shop = k", "outer join"));
}

}  // namespace
}  // namespace bora::sql::test
