// The routes of a real Nimbus, over HTTP.
#include <csignal>

#include "coordination/json.hpp"
#include "tests/cluster/test_cluster.hpp"
#include "tests/coordination/relay.hpp"
#include "tests/rest/holds.hpp"
#include "tests/web/client.hpp"
#include "transport/rpc.hpp"

namespace bora::test {
namespace {

/// Of sorted_numbers.cpp.
constexpr std::string_view kTrueCounts = R"({
  "spouts": [{"spoutId": "numbers", "emitted": 11000, "transferred": 11000, "acked": 10000, "failed": 1000}],
  "bolts": [
    {"boltId": "sort", "executed": 11000, "acked": 10000, "failed": 1000, "emitted": 10000, "transferred": 12500},
    {"boltId": "sink", "executed": 12500, "acked": 12500, "failed": 0, "emitted": 0}]})";

class RestOnACluster : public testing::Test {
 protected:
  void submit(const Words& arguments) const {
    Words words{"submit", paths().build + "/tests/rest/sorted_numbers.so", "--name", "sorted", "--"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    cluster.require(words);
  }

  [[nodiscard]] Answer send(const std::string& path, const Words& options = {}) const {
    return fetch(url + "/api/v1" + path, token, options);
  }
  [[nodiscard]] Json get(const std::string& path) const { return Json::parse(send(path).body); }
  [[nodiscard]] Json post(const std::string& path, const std::string& body = "") const {
    return Json::parse(send(path, {"--header", "Content-Type: application/json", "--data-binary", body}).body);
  }

  /// Readings and reports take a moment to reach the routes.
  [[nodiscard]] testing::AssertionResult comesToHold(const std::string& path, std::string_view expected) const {
    return eventually([&] { return static_cast<bool>(holds(get(path), expected)); }) ? testing::AssertionSuccess()
                                                                                     : holds(get(path), expected);
  }

  TestCluster cluster;
  std::string url = cluster.json({"ui"}).at("url");
  std::string token = cluster.json({"ui"}).at("token");
};

TEST_F(RestOnACluster, CountsEqualThoseOfABoundedRun) {
  submit({});
  ASSERT_TRUE(comesToHold("/topology/sorted", R"({"status": "FINISHED"})"));
  EXPECT_TRUE(comesToHold("/topology/sorted", kTrueCounts));
  EXPECT_TRUE(holds(get("/topology/sorted/component/sort"), R"({
    "inputStats": [{"component": "numbers", "stream": "default", "executed": 11000, "acked": 10000, "failed": 1000}]})"));

  std::map<std::string, Json> values;
  const Json metrics = get("/topology/sorted/metrics");
  for (const Json& bolt : metrics.at("bolts")) {
    for (const char* figure : {"emitted", "transferred", "executed"}) {
      for (const Json& entry : bolt.at(figure))
        values[bolt.at("id")][figure][entry.value("stream_id", "")] = entry.at("value");
    }
  }
  EXPECT_TRUE(holds(values, R"({
    "sort": {"emitted": {"fourth": 2500, "rest": 7500}, "transferred": {"fourth": 5000, "rest": 7500}},
    "sink": {"executed": {"fourth": 5000, "rest": 7500}}})"));
}

TEST_F(RestOnACluster, ActionsTakeEffect) {
  submit({"stay"});
  ASSERT_TRUE(comesToHold("/topology/sorted", kTrueCounts));
  const std::string topology =
      "/topology/" + get("/topology/summary").at("topologies").at(0).at("id").get<std::string>();
  EXPECT_TRUE(comesToHold(topology,
                          R"({"workersTotal": 2, "bolts": [{"lastError": ""}, {"lastError": "a sink's complaint"}]})"));
  EXPECT_TRUE(holds(get("/cluster/summary"), R"({"supervisors": 2, "slotsUsed": 2, "executorsTotal": 5})"));

  EXPECT_TRUE(holds(post(topology + "/logconfig", R"({"namedLoggerLevels": {"sort": {"target_level": "WARN"}}})"),
                    R"({"namedLoggerLevels": {"sort": {"target_level": "WARN"}}})"));
  EXPECT_TRUE(comesToHold(topology + "/logconfig", R"({"namedLoggerLevels": {"sort": {"target_level": "WARN"}}})"));

  ASSERT_TRUE(holds(post(topology + "/deactivate"), R"({"status": "success"})"));
  ASSERT_TRUE(comesToHold(topology, R"({"status": "INACTIVE"})"));
  ASSERT_TRUE(holds(post(topology + "/activate"), R"({"status": "success"})"));
  ASSERT_TRUE(comesToHold(topology, R"({"status": "ACTIVE"})"));

  EXPECT_TRUE(holds(post(topology + "/rebalance/0", R"({"rebalanceOptions": {"executors": {"sorts": 3}}})"),
                    R"({"error": "400 Bad Request"})"));
  ASSERT_TRUE(
      holds(post(topology + "/rebalance/30", R"({"rebalanceOptions": {"numWorkers": 1, "executors": {"sort": 3}}})"),
            R"({"status": "success"})"));
  // The new spout starts again from 0, and the counts go on from where they were.
  EXPECT_TRUE(comesToHold(topology, R"({"status": "ACTIVE", "workersTotal": 1,
    "spouts": [{"acked": 20000, "failed": 2000}], "bolts": [{"executors": 3, "executed": 22000}, {"executed": 25000}]})"));

  ASSERT_TRUE(holds(post(topology + "/kill/0"), R"({"status": "success"})"));
  EXPECT_TRUE(comesToHold("/topology/summary", R"({"topologies": []})"));
  EXPECT_EQ(send(topology).status, 404);
}

TEST_F(RestOnACluster, AStandbyNamesTheLeaderAndThenTakesItsPlace) {
  const std::string port = "nimbus.thrift.port: " + std::to_string(internal::freePort()) + '\n';
  const Process standby{bora({"nimbus", "--config", cluster.writeConfig("standby", port)}), cluster.options()};
  submit({"stay"});
  ASSERT_TRUE(comesToHold("/topology/sorted", kTrueCounts));
  ASSERT_TRUE(comesToHold("/topology/summary", R"({"topologies": [{"replicationCount": 2}]})"));
  const Json supervisor = get("/supervisor/summary").at("supervisors").at(0);
  EXPECT_GT(supervisor.at("totalMem"), supervisor.at("usedMem"));
  EXPECT_GE(supervisor.at("totalCpu"), 100);
  const Json second = get("/nimbus/summary").at("nimbuses").at(1);
  EXPECT_EQ(second.at("version"), get("/cluster/summary").at("stormVersion"));

  const std::string readOnly = cluster.json({"ui", "--read-only"}).at("token");
  const auto scrape = [&] { return fetch(url + "/metrics", readOnly).body; };
  internal::RpcClient client{internal::Secret::load(cluster.home() / "secret"),
                             {second.at("host").get<std::string>(), second.at("port").get<std::uint16_t>()}};
  url = internal::call(client, internal::nimbus_rpc::kUi, {}, kPatience).url;
  EXPECT_TRUE(comesToHold("/topology/sorted", Json{{"errorMessage", "this Nimbus is a standby; the leader is " +
                                                                        cluster.config().nimbusSeeds.at(0).text()}}
                                                  .dump()));
  EXPECT_EQ(post("/topology/sorted/kill/0").at("error"), "503 Service Unavailable");
  EXPECT_TRUE(scrape().ends_with("\nbora_leader 0\n")) << scrape();

  ASSERT_EQ(::kill(cluster.daemonPids("nimbus").at(0), SIGKILL), 0);
  EXPECT_TRUE(comesToHold("/topology/sorted", kTrueCounts));
  EXPECT_TRUE(comesToHold("/topology/summary", R"({"topologies": [{"replicationCount": 1}]})"));
  EXPECT_NE(scrape().find(R"(bora_trees_acked_total{topology="sorted",component="numbers",stream="default"} 10000)"),
            std::string::npos);
  ASSERT_TRUE(holds(post("/topology/sorted/deactivate"), R"({"status": "success"})"));
  EXPECT_TRUE(comesToHold("/topology/sorted", R"({"status": "INACTIVE"})"));
}

}  // namespace
}  // namespace bora::test
