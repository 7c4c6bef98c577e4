// The board, goals, samples and sketches across two workers, and the verbs that show them.
#include <csignal>
#include <set>

#include "tests/cluster/scenarios.hpp"

namespace bora::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Drives topologies/sampled.cpp.
class ClusterSampling : public testing::Test {
 protected:
  void submit(const Words& args, const Words& options = {}) const {
    Words words{"submit", clusterTopology("sampled"), "--name", "it"};
    words.insert(words.end(), options.begin(), options.end());
    words.emplace_back("--");
    words.insert(words.end(), args.begin(), args.end());
    cluster.require(words);
  }

  void killWorker() const {
    const int pid = cluster.describe("it").at("workers").at(1).at("pid");
    ASSERT_EQ(kill(pid, SIGKILL), 0);
    ASSERT_TRUE(eventually([&] {
      const Json workers = cluster.describe("it").at("workers");
      return workers.at(1).at("pid") != pid && workers.at(0).at("state") == "active" &&
             workers.at(1).at("state") == "active";
    }));
  }

  /// What the topology has printed.
  [[nodiscard]] std::vector<Json> rows() const {
    std::vector<Json> all;
    for (const std::string& line : linesOf(cluster.require({"logs", "it"}).out)) {
      if (line.starts_with('{') && line.ends_with('}')) all.push_back(Json::parse(line));
    }
    return all;
  }

  [[nodiscard]] std::size_t workersWith(const std::string& component) const {
    const Json topology = cluster.describe("it");
    std::set<int> pids;
    for (const Json& worker : topology.at("workers")) {
      for (const Json& executor : worker.at("executors")) {
        if (executor.at("component") == component) pids.insert(worker.at("pid").get<int>());
      }
    }
    return pids.size();
  }

  [[nodiscard]] Json goal() const { return cluster.json({"goal", "it", "means"}); }

  /// Whether new rows come that meet `error` from a sample, and are near the true mean of 100.
  [[nodiscard]] testing::AssertionResult meetsFromASample(double error) const {
    constexpr std::ptrdiff_t kRows = 12;
    const auto isGood = [&](const Json& row) {
      return row.at("goal_met") == true && row.at("mean_value_error") <= error && row.at("sample_size") < 8'000 &&
             std::abs(row.at("mean_value").get<double>() - 100) < 200 * error;
    };
    const bool met = eventually([&, enough = std::ssize(rows()) + kRows] {
      const std::vector<Json> all = rows();
      return std::ssize(all) >= enough && std::all_of(all.end() - kRows, all.end(), isGood) && goal().at("rate") < 1;
    });
    return met ? testing::AssertionSuccess() : testing::AssertionFailure() << goal() << rows().back();
  }

  TestCluster cluster;
};

TEST_F(ClusterSampling, NotesAndLoadsCrossWorkersAndFollowARestart) {
  submit({"gossip", cluster.folder().path()});
  const auto bothSeeAll = [&] {
    const std::vector<int> pids = cluster.workerPids("it");
    const std::string all = std::to_string(pids.at(0)) + ' ' + std::to_string(pids.at(1)) + " gossip gossip silent ";
    const auto sees = [&](const std::string& file) { return std::filesystem::exists(file) && readFile(file) == all; };
    return eventually([&] { return sees(cluster.file("seen-0")) && sees(cluster.file("seen-1")); });
  };
  ASSERT_TRUE(bothSeeAll());
  killWorker();
  EXPECT_TRUE(bothSeeAll());

  EXPECT_TRUE(refused(cluster.run({"goal", "it", "gossip"}), 1, "'gossip' was not started with a goal"));
  EXPECT_TRUE(refused(cluster.run({"goal", "it", "gosip"}), 1, "did you mean 'gossip'?"));
  EXPECT_TRUE(refused(cluster.run({"sketch", "it", "gossip"}), 1, "sketch.fields"));
  EXPECT_TRUE(refused(cluster.run({"goal", "id", "gossip"}), 3, "did you mean 'it'?"));
  EXPECT_TRUE(refused(cluster.run({"explain", "id"}), 3, "did you mean 'it'?"));
}

TEST_F(ClusterSampling, AGoalIsMetAndItsChangeLastsUntilTheCodeIsReplaced) {
  submit({"goal"});
  ASSERT_EQ(workersWith("means"), 2);  // so one of them is not with its sampler
  ASSERT_TRUE(meetsFromASample(0.1));
  const std::vector<int> pids = cluster.workerPids("it");
  cluster.require({"goal", "it", "means", "--latency", "1min", "--error", "3%"});
  const Json changed = Json::parse(R"({"error": 0.03, "confidence": 0.95, "latency_ms": 60000, "cpu": null,
                                       "ranking": ["latency", "error"]})");
  EXPECT_EQ(goal().at("goal"), changed);
  ASSERT_TRUE(meetsFromASample(0.03));
  EXPECT_EQ(cluster.workerPids("it"), pids);

  killWorker();
  EXPECT_EQ(goal().at("goal"), changed);
  ASSERT_TRUE(meetsFromASample(0.03));
  cluster.require({"rebalance", "it", "-e", "means=3", "-e", "numbers.sketches=1"});
  EXPECT_THAT(cluster.require({"goal", "it", "means"}).out, HasSubstr("latency within 60000 ms, then error within 3%"));
  EXPECT_EQ(cluster.json({"goal", "it", "means", "--latency", "none"}).at("goal").at("ranking"),
            Json::array({"error"}));

  EXPECT_TRUE(refused(cluster.run({"goal", "it", "means", "--error", "none"}), 2, "a goal needs"));

  EXPECT_THAT(cluster.require({"submit", clusterTopology("sampled"), "--name", "it", "--replace", "--", "goal"}).err,
              HasSubstr("what 'bora goal' had changed went with the old code"));
  EXPECT_EQ(goal().at("goal").at("error"), 0.1);

  submit({"plain"}, {"--replace"});
  EXPECT_EQ(workersWith("means.sampler") + workersWith("numbers.sketches"), 0);
}

TEST_F(ClusterSampling, AChangeBuildsOnOneThatTheEstimatorHasYetToTake) {
  submit({"ended"});
  ASSERT_TRUE(eventually([&] { return !rows().empty(); }));  // the estimator has ended, and so takes no goal
  Process first{bora({"goal", "it", "means", "--latency", "1s"}), cluster.options()};
  ASSERT_TRUE(eventually([&] {
    return cluster.require({"goal", "it", "means"}).err.find("has yet to take its new goal") != std::string::npos;
  }));
  Process second{bora({"goal", "it", "means", "--confidence", "99%"}), cluster.options()};
  const ProcessResult overtaken = first.wait();
  EXPECT_EQ(overtaken.status, 1);
  EXPECT_THAT(overtaken.err,
              HasSubstr("changed again, to cpu within 2 cores, then latency within 1000 ms, with intervals at 99%"));
  second.awaitErr("waiting up to 30 s for 'means'");
}

TEST_F(ClusterSampling, SketchKeepsAwkwardValuesApartAndOffTheTerminal) {
  submit({"ended"});
  ProcessResult shown;
  ASSERT_TRUE(eventually([&] {
    return (shown = cluster.run({"sketch", "it", "awkward"})).out.find("millis: 4 tuples") != std::string::npos;
  }));
  EXPECT_THAT(shown.out,
              testing::AllOf(HasSubstr("/one\""), HasSubstr("/two\""), HasSubstr("zz..."), HasSubstr("count of inf")));
  EXPECT_THAT(shown.out, testing::ContainsRegex("max +1700000000004 +1700000000004 +1700000000004"));
  for (const std::string& out : {shown.out, cluster.require({"sketch", "it", "awkward", "--json"}).out}) {
    EXPECT_THAT(out,
                testing::AllOf(HasSubstr("[2J"), testing::Not(HasSubstr("\x1b")), testing::Not(HasSubstr("\xc2\x9b"))));
  }
}

TEST_F(ClusterSampling, ExplainAndSketchShowARunningTopology) {
  submit({"goal"});
  std::ignore = goal();
  const Json running = cluster.json({"explain", "it"});
  const Json planned =
      Json::parse(cluster.require({"explain", clusterTopology("sampled"), "--json", "--", "goal"}).out);
  EXPECT_EQ(running.at("components"), planned.at("components"));
  EXPECT_EQ(running.at("decisions"), planned.at("decisions"));
  EXPECT_GT(running.at("components").size(), 3);
  EXPECT_EQ(running.at("goals").at("means").at("goal").at("error"), 0.1);
  EXPECT_THAT(cluster.require({"explain", "it"}).out, testing::AllOf(HasSubstr("Plan for means:"), HasSubstr("Rate:")));

  // Each task of the spout has two of the four keys.
  ASSERT_EQ(workersWith("numbers"), 2);
  Json fields;
  ASSERT_TRUE(eventually([&] {
    const ProcessResult result = cluster.run({"sketch", "it", "numbers", "--json"});
    return result.status == 0 && (fields = Json::parse(result.out)).at(0).at("hot_keys").size() == 4;
  }));
  EXPECT_NEAR(fields.at(1).at("distinct").at("estimate").get<double>(), 201, 10);
  EXPECT_EQ(fields.at(1).at("quantiles").back().at("value").at("estimate"), 200);
  EXPECT_THAT(linesOf(cluster.require({"sketch", "it", "numbers", "key"}).out), Contains(HasSubstr("count of 3")));
  EXPECT_TRUE(refused(cluster.run({"sketch", "it", "numbers", "valeu"}), 1, "did you mean 'value'?"));
  EXPECT_TRUE(refused(cluster.run({"sketch", "it", "numbers.sketches"}), 1, "holds the sketches of 'numbers'"));
}

TEST_F(ClusterSampling, AReservoirOverTwoWorkersHasItsSizeInEachWindow) {
  submit({"reservoir"}, {"--wait"});
  const std::vector<Json> windows = rows();
  ASSERT_EQ(windows.size(), 10);
  int covered = 0;
  double truth = 499.5;
  for (const Json& row : windows) {
    EXPECT_EQ(row.at("sample_size"), 100) << row;
    EXPECT_NEAR(row.at("count").get<double>(), 1'000, 1e-6) << row;
    EXPECT_NEAR(row.at("mean_n").get<double>(), truth, 150) << row;  // over five standard errors
    covered += row.at("mean_n_low") <= truth && truth <= row.at("mean_n_high") ? 1 : 0;
    truth += 1'000;
  }
  EXPECT_GE(covered, 6);
}

}  // namespace
}  // namespace bora::test
