// SQL jobs on a real cluster.
#include <csignal>
#include <fstream>
#include <utility>

#include "tests/cluster/test_cluster.hpp"
#include "tests/kafka/brokers.hpp"
#include "tests/sql_cli/fixture.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kRows = 60'000;
constexpr int kKeys = 7;
/// The rows come one a second, from a whole multiple of this.
constexpr int kWindowSeconds = 1000;
constexpr std::int64_t kStart = 1'700'000'000;

std::string rowsFrom(int first, int end) {
  std::string text;
  for (int n = first; n < end; ++n) text += std::to_string(n) + ',' + std::to_string(kStart + n) + '\n';
  return text;
}

Words expectedCopies() {
  Words lines;
  for (int n = 0; n < kRows; ++n) lines.push_back("{\"n\":" + std::to_string(n) + '}');
  return sorted(lines);
}

Words expectedSums() {
  std::map<std::pair<int, int>, std::pair<int, std::int64_t>> groups;
  for (int n = 0; n < kRows; ++n) {
    auto& [count, sum] = groups[{n / kWindowSeconds, n % kKeys}];
    ++count;
    sum += n;
  }
  Words lines;
  for (const auto& [group, totals] : groups) {
    lines.push_back("{\"k\":" + std::to_string(group.second) + ",\"c\":" + std::to_string(totals.first) +
                    ",\"s\":" + std::to_string(totals.second) + '}');
  }
  return sorted(lines);
}

TEST(SqlCluster, IsExactlyOnceThroughKilledWorkers) {
  const TestCluster cluster;
  const auto committed = [&](const std::string& table) { return committedLines(cluster.file(table)); };
  const auto copied = [&] { return std::ranges::count(committedText(cluster.file("copies")), '\n'); };
  const auto checkpoints = [&](const std::string& member) { return cluster.describe("job")["checkpoints"][member]; };
  const auto append = [&](const std::string& text) { std::ofstream{cluster.file("in.csv"), std::ios::app} << text; };
  append("n,ts\n" + rowsFrom(0, kRows / 4));
  // The file is followed, so the job cannot end before a kill, and its pace keeps rows in flight.
  const ProcessResult submitted = cluster.require(
      {"sql", "--submit", "job", "-c", "topology.workers=2", "-c", "topology.state.checkpoint.interval.ms=200",
       "CREATE TABLE t () WITH (path = 'in.csv', follow = true, event_time = 'ts', rate = 10000);"
       "CREATE TABLE copies (n INT) WITH (path = 'copies');"
       "CREATE TABLE sums (k INT, c INT, s INT) WITH (path = 'sums');"
       "INSERT INTO copies SELECT n FROM t WHERE n >= 0;"
       "INSERT INTO sums SELECT n % 7, count(*), sum(n) FROM t GROUP BY n % 7, tumble(ts, INTERVAL '1000 seconds')"});
  EXPECT_THAT(submitted.err, HasSubstr("on 2 workers"));

  int written = kRows / 4;
  const auto appendPart = [&] {
    const int first = std::exchange(written, written + (3 * kRows / 16));
    append(rowsFrom(first, written));
  };
  for (const std::size_t victim : {0U, 1U}) {
    // When the worker dies, some of the first part is in a checkpoint, however slow those are, and the second is not.
    const int pid = cluster.workerPids("job").at(victim);
    const int rollbacks = checkpoints("rollbacks");
    const int before = written;
    appendPart();
    ASSERT_TRUE(eventually([&] { return copied() > before && !committed("sums").empty(); }))
        << cluster.run({"errors", "job"}).out;
    appendPart();
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    ASSERT_LT(copied(), written);
    ASSERT_TRUE(eventually([&] { return checkpoints("rollbacks") > rollbacks; }));
    ASSERT_TRUE(eventually([&] { return copied() >= written; }));
  }

  append("-1," + std::to_string(kStart + kRows) + '\n');  // which closes the last window
  const Words sums = expectedSums();
  ASSERT_TRUE(eventually([&] { return committed("sums").size() >= sums.size(); }));
  cluster.require({"kill", "job"});
  EXPECT_EQ(committed("sums"), sums);
  EXPECT_TRUE(committed("copies") == expectedCopies()) << committed("copies").size();
}

TEST(SqlCluster, JoinsAndSamplesThroughAKilledWorker) {
  const TestCluster cluster;
  const auto committed = [&](const std::string& table) { return committedLines(cluster.file(table)); };
  const auto append = [&](const std::string& text) { std::ofstream{cluster.file("in.csv"), std::ios::app} << text; };
  append("n,ts\n" + rowsFrom(0, kRows / 2));
  cluster.folder().write("keys.csv", "k\n0\n1\n2\n3\n4\n5\n6\n");
  const std::string window = "tumble(t.ts, INTERVAL '1000 seconds')";
  const std::string estimate = " SELECT window_start, avg(n % 100) FROM t ";
  std::string script =
      "CREATE TABLE t () WITH (path = 'in.csv', follow = true, event_time = 'ts', rate = 20000);"
      "CREATE TABLE keys () WITH (path = 'keys.csv');"
      "CREATE TABLE sums (k INT, c INT, s INT) WITH (path = 'sums');";
  for (const std::string table : {"drawn", "managed"}) {
    script += "CREATE TABLE " + table +
              " (at TIMESTAMP, x FLOAT8, low FLOAT8, high FLOAT8, reliable BOOLEAN) WITH (path = '" + table + "');";
  }
  script += "INSERT INTO sums SELECT k, count(*), sum(u.n) FROM t JOIN keys ON k = t.n % 7 JOIN t u ON u.n = t.n AND " +
            window + " = tumble(u.ts, INTERVAL '1000 seconds') GROUP BY k, " + window + ";";
  script += "INSERT INTO drawn" + estimate + "TABLESAMPLE BERNOULLI (30) REPEATABLE (1) GROUP BY " + window + ";";
  script += "INSERT INTO managed" + estimate + "GROUP BY " + window + " ERROR WITHIN 10%";
  cluster.require({"sql", "--submit", "job", "-c", "topology.workers=2", "-c",
                   "topology.state.checkpoint.interval.ms=200", script});

  ASSERT_TRUE(eventually([&] { return !committed("sums").empty(); })) << cluster.run({"errors", "job"}).out;
  constexpr std::size_t kWindows = kRows / kWindowSeconds;
  const int pid = cluster.workerPids("job").at(1);
  append(rowsFrom(kRows / 2, kRows));
  ASSERT_EQ(kill(pid, SIGKILL), 0);
  ASSERT_LT(committed("sums").size(), (kWindows - 1) * kKeys) << "no row was in flight";
  // Enough for the samples to have some, which closes the last window.
  for (int n = 0; n < 200; ++n) append("-1," + std::to_string(kStart + kRows) + '\n');
  ASSERT_TRUE(eventually([&] {
    return committed("sums").size() >= kWindows * kKeys && committed("drawn").size() >= kWindows &&
           committed("managed").size() >= kWindows;
  }));
  cluster.require({"kill", "job"});

  EXPECT_EQ(committed("sums"), expectedSums());
  for (const std::string table : {"drawn", "managed"}) {
    const Words rows = committed(table);
    EXPECT_EQ(rows.size(), kWindows) << table;
    std::size_t sampled = 0;
    std::size_t covered = 0;
    for (const std::string& line : rows) {
      const Json row = Json::parse(line);
      if (row["low"] < row["high"]) ++sampled;
      if (row["low"] <= 49.5 + 1e-9 && row["high"] >= 49.5 - 1e-9) ++covered;
    }
    EXPECT_GT(sampled, 0U) << table;
    EXPECT_GE(covered, kWindows * 8 / 10) << table;
  }
}

TEST(SqlCluster, DropsRowsThatNoWorkerHasAPartnerFor) {
  constexpr int kPartnerEvery = 50;
  const TestCluster cluster;
  const auto append = [&](const std::string& text) { std::ofstream{cluster.file("in.csv"), std::ios::app} << text; };
  const auto counted = [&](const std::string& name) { return cluster.describe("job").at("counts").at(name); };
  const auto joinsUpTo = [&](int end) {
    Words lines;
    for (int n = 0; n < end; n += kPartnerEvery) lines.push_back("{\"n\":" + std::to_string(n) + '}');
    return eventually([&] { return committedLines(cluster.file("out")) == sorted(lines); });
  };
  std::string keys = "k\n";
  for (int key = 0; key < 2 * kRows; key += kPartnerEvery) keys += std::to_string(key) + '\n';
  cluster.folder().write("keys.csv", keys);
  append("n,ts\n" + rowsFrom(0, 1));
  const std::string script =
      "CREATE TABLE t () WITH (path = 'in.csv', follow = true, rate = 40000);"
      "CREATE TABLE keys () WITH (path = 'keys.csv');"
      "CREATE TABLE out (n INT) WITH (path = 'out');"
      "INSERT INTO out SELECT n FROM t JOIN keys ON k = n";
  cluster.require({"sql", "--submit", "job", "-c", "topology.workers=2", "-c",
                   "topology.state.checkpoint.interval.ms=200", script});
  ASSERT_TRUE(joinsUpTo(1)) << cluster.run({"errors", "job"}).out;

  append(rowsFrom(1, kRows));
  ASSERT_TRUE(joinsUpTo(kRows));
  ASSERT_TRUE(eventually([&] { return counted("acked") >= kRows; }));
  EXPECT_LT(counted("emitted"), kRows / 2);

  append(rowsFrom(kRows, 2 * kRows));
  ASSERT_EQ(kill(cluster.workerPids("job").at(1), SIGKILL), 0);
  EXPECT_TRUE(joinsUpTo(2 * kRows));
  cluster.require({"kill", "job"});
}

TEST(SqlCluster, LateRowsCountTowardsTheWholeJob) {
  const TestCluster cluster{1};
  const auto append = [&](const std::string& text) { std::ofstream{cluster.file("in.csv"), std::ios::app} << text; };
  append("n,ts\n" + rowsFrom(0, 1) + rowsFrom(2 * kWindowSeconds, (2 * kWindowSeconds) + 1));
  const std::string script =
      "CREATE TABLE t () WITH (path = 'in.csv', follow = true, event_time = 'ts');"
      "CREATE TABLE out (c INT) WITH (path = 'out');"
      "INSERT INTO out SELECT count(*) FROM t GROUP BY tumble(ts, INTERVAL '1000 seconds')";
  cluster.require({"sql", "--submit", "job", "-c", "topology.state.checkpoint.interval.ms=200", script});
  ASSERT_TRUE(eventually([&] { return !committedLines(cluster.file("out")).empty(); }));

  append(rowsFrom(1, 4));
  EXPECT_TRUE(eventually([&] { return cluster.describe("job").at("counts").at("late") == 3; }))
      << cluster.describe("job").dump();
}

TEST(SqlCluster, FreezesWhatWasInferredAndKeepsProgressThroughAReplacement) {
  const TestCluster cluster{1};
  const auto committed = [&] { return committedLines(cluster.file("out")); };
  const auto submit = [&](const std::string& value) {
    cluster.folder().write("jobs/job.sql",
                           "CREATE TABLE t () WITH (path = '../in/*.csv', follow = true);\n"
                           "CREATE TABLE out (v INT) WITH (path = '../out');\n"
                           "INSERT INTO out SELECT " +
                               value + " FROM t");
    cluster.require({"submit", "jobs/job.sql", "--name", "job", "--replace"});
  };
  cluster.folder().write("in/b.csv", "n\n1\n");
  submit("n");
  ASSERT_TRUE(eventually([&] { return committed().size() == 1; }));
  submit("n * 10");

  // A worker that inferred the columns anew would now find none.
  fs::remove(cluster.file("in/b.csv"));
  const int pid = cluster.workerPids("job").at(0);
  ASSERT_EQ(kill(pid, SIGKILL), 0);
  ASSERT_TRUE(eventually([&] {
    const Json worker = cluster.describe("job").at("workers").at(0);
    return worker.at("pid") != pid && worker.at("state") == "active";
  }));
  cluster.folder().write("in/c.csv", "n\n2\n");
  ASSERT_TRUE(eventually([&] { return committed().size() >= 2; }));
  EXPECT_THAT(committed(), ElementsAre("{\"v\":1}", "{\"v\":20}"));

  // No file is beside the script, so only the workers' copy can be read.
  cluster.folder().write("flights.csv", kFlights);
  cluster.folder().write("jobs/sent.sql",
                         "CREATE TABLE f (delay INT) WITH (path = 'flights.csv');"
                         "CREATE TABLE o (n INT) WITH (path = 'o'); INSERT INTO o SELECT sum(delay) FROM f");
  cluster.require(
      {"sql", "-f", cluster.file("jobs/sent.sql"), "--submit", "sent", "--resource", "flights.csv", "--wait"});
  EXPECT_THAT(committedLines(cluster.file("jobs/o")), ElementsAre("{\"n\":11}"));
}

TEST(SqlCluster, AMistakeInARowOrAResultFailsTheJob) {
  const TestCluster cluster{1};
  cluster.folder().write("in.csv", "n,ts\n9223372036854775807,1700000000\n1,1700000001\n0,1700001000\n");
  // The file is followed, so nothing but a failure ends the wait.
  const auto expectFailure = [&](const std::string& name, const std::string& query, const std::string& cause) {
    const ProcessResult result =
        cluster.run({"sql", "--submit", name, "--wait",
                     "CREATE TABLE t () WITH (path = 'in.csv', follow = true, event_time = 'ts');"
                     "CREATE TABLE o (v INT) WITH (path = '" +
                         name + "');\nINSERT INTO o " + query});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr(cause));
    return result;
  };
  EXPECT_TRUE(pointsAt(expectFailure("row", "SELECT 1 / n FROM t", "division by zero"), "/", "line 2"));
  expectFailure("result", "SELECT sum(n) FROM t GROUP BY tumble(ts, INTERVAL '10 seconds')", "sum overflows");
}

TEST(SqlCluster, FillsInTheEnvironmentOnWorkersAndStoresNoSecret) {
  Brokers kafka;
  const std::string topic = kafka.createTopic("out");
  const TestCluster cluster{1, {"BROKERS=" + kafka.address()}};
  cluster.folder().write("flights.csv", kFlights);
  const auto submit = [&](const std::string& options, const std::string& statement) {
    return cluster.run(
        {"sql", "--table", "f=flights.csv", "--submit", "job", "--wait",
         "CREATE TABLE k () WITH (brokers = '${env:BROKERS}', topic = '" + topic + "'" + options + ");\n" + statement});
  };
  const std::string insert = "INSERT INTO k SELECT DISTINCT carrier FROM f";
  EXPECT_TRUE(pointsAt(submit(", \"kafka.sasl.password\" = 'plain'", insert), "\"kafka", "may be a secret"));
  EXPECT_TRUE(pointsAt(submit("", "SELECT * FROM f"), "SELECT", "no place to print"));
  EXPECT_TRUE(cluster.json({"list"}).empty());

  const ProcessResult result = submit("", insert);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("it is at-least-once"));
  EXPECT_THAT(kafka.read(topic), ElementsAre("AA", "UA"));
}

}  // namespace
}  // namespace bora::test
