// The names and JSON types of what Storm's GET routes answer.
#include "tests/rest/fixture.hpp"
#include "web/api/storm_text.hpp"

namespace bora::test {
namespace {

using namespace internal;
using namespace std::chrono_literals;
using StormRoutes = RestTest;

TEST_F(StormRoutes, SumUpTheCluster) {
  const Json summary = get("/api/v1/cluster/summary");
  EXPECT_TRUE(holds(summary, R"({"supervisors": 2, "topologies": 1, "slotsTotal": 5, "slotsUsed": 2, "slotsFree": 3,
                                 "executorsTotal": 3, "tasksTotal": 5})"));
  EXPECT_TRUE(summary.at("stormVersion").is_string());
}

TEST_F(StormRoutes, GiveSettingsTheirTypesAndKeepSecretsBack) {
  operations.settings = {{"ui.port", "8080"},
                         {"ui.host", "127.0.0.1"},
                         {"share", "0.5"},
                         {"flag", "true"},
                         {"code", "007"},
                         {"state.dir", ""},
                         {"nimbus.seeds", "a:1,b:2"},
                         {"supervisor.slots.ports", "6700"},
                         {"ui.allowed.hosts", ""},
                         {"kafka.sasl.password", "hidden"}};
  EXPECT_EQ(get("/api/v1/cluster/configuration"), Json::parse(R"({
    "ui.port": 8080, "ui.host": "127.0.0.1", "share": 0.5, "flag": true, "code": "007", "state.dir": "",
    "nimbus.seeds": ["a:1", "b:2"], "supervisor.slots.ports": [6700], "ui.allowed.hosts": []})"));
}

TEST_F(StormRoutes, ListNimbuses) {
  const Json nimbuses = get("/api/v1/nimbus/summary").at("nimbuses");
  ASSERT_TRUE(holds(nimbuses, R"([{"host": "first", "port": 6627, "status": "Leader"},
                                  {"host": "second", "port": 6627, "status": "Not a Leader", "version": "1.2.3"}])"));
  EXPECT_TRUE(nimbuses[0].at("nimbusUpTime").get<std::string>().starts_with("3h "));
  EXPECT_TRUE(nimbuses[1].at("nimbusUpTimeSeconds").is_number_integer());
  EXPECT_EQ(nimbuses[1].at("nimbusUpTimeSeconds").get<int>() / 3'600, 4);
}

TEST_F(StormRoutes, ListSupervisorsAndTheirWorkers) {
  EXPECT_TRUE(holds(get("/api/v1/supervisor/summary"), R"({"supervisors": [
    {"id": "s1", "host": "one", "slotsTotal": 3, "slotsUsed": 1, "slotsFree": 2, "usedMem": 64.0, "usedCpu": 0.0,
     "version": "1.2.3", "totalMem": 1024.0, "totalCpu": 400.0},
    {"id": "s2", "host": "two", "slotsTotal": 2, "slotsUsed": 1, "uptimeSeconds": 0}]})"));
  const Json first = get("/api/v1/supervisor/summary").at("supervisors").at(0);
  EXPECT_TRUE(first.at("uptime").get<std::string>().starts_with("2h "));
  EXPECT_EQ(first.at("uptimeSeconds").get<int>() / 3'600, 2);
  EXPECT_TRUE(holds(get("/api/v1/supervisor?id=s1&host=two"), R"({"supervisors": [{"id": "s1"}], "workers": [
    {"supervisorId": "s1", "host": "one", "port": 6700, "topologyId": "id1", "topologyName": "words",
     "executorsTotal": 2, "componentNumTasks": {"lines": 1, "split it": 2},
     "uptime": "1h 0m 0s", "uptimeSeconds": 3600}]})"));
  EXPECT_TRUE(
      holds(get("/api/v1/supervisor?host=two"), R"({"supervisors": [{"id": "s2"}], "workers": [{"port": 6701}]})"));
}

TEST_F(StormRoutes, ListTopologiesAndWorkers) {
  const Json topologies = get("/api/v1/topology/summary").at("topologies");
  ASSERT_TRUE(holds(topologies, R"([{"id": "id1", "encodedId": "id1", "name": "words", "status": "ACTIVE",
                                     "tasksTotal": 5, "workersTotal": 2, "executorsTotal": 3, "replicationCount": 2}])"));
  EXPECT_GE(topologies[0].at("uptimeSeconds"), 3'600);
  EXPECT_TRUE(topologies[0].at("uptime").get<std::string>().starts_with("1h "));
  EXPECT_TRUE(holds(get("/api/v1/topology-workers/id1"),
                    R"({"hostPortList": [{"host": "one", "port": 6700}, {"host": "two", "port": 6701}]})"));
}

TEST_F(StormRoutes, ShowATopologyInTheWindowAskedFor) {
  EXPECT_TRUE(holds(get("/api/v1/topology/id1?window=600&sys=1"), R"({
    "id": "id1", "name": "words", "window": "600", "windowHint": "10m 0s", "msgTimeout": 30,
    "workers": [{"host": "one"}, {"host": "two", "executorsTotal": 1}],
    "topologyStats": [
      {"window": "600", "windowPretty": "10m 0s", "emitted": 700, "transferred": 1300, "acked": 90, "failed": 10,
       "completeLatency": "250.000"},
      {"window": "10800", "windowPretty": "3h 0m 0s"},
      {"window": "86400", "windowPretty": "1d 0h 0m 0s"},
      {"window": ":all-time", "windowPretty": "All time", "emitted": 1400, "acked": 180}],
    "spouts": [{"spoutId": "lines", "encodedSpoutId": "lines", "executors": 1, "tasks": 1, "emitted": 100,
                "transferred": 100, "acked": 90, "failed": 10, "completeLatency": "250.000",
                "lastError": "", "errorHost": "", "errorPort": null, "errorTime": null, "errorLapsedSecs": null}],
    "bolts": [{"boltId": "split it", "encodedBoltId": "split%20it", "executors": 2, "tasks": 4, "emitted": 600,
               "transferred": 1200, "executed": 100, "acked": 90, "failed": 10, "capacity": "0.500",
               "executeLatency": "20.000", "processLatency": "30.000", "lastError": ""}]})"));
  EXPECT_TRUE(holds(get("/api/v1/topology/words"), R"({"id": "id1", "window": ":all-time", "windowHint": "All time",
                                                       "spouts": [{"emitted": 200}], "bolts": [{"executed": 200}]})"));
}

TEST_F(StormRoutes, ShowASpout) {
  const Json page = get("/api/v1/topology/id1/component/lines?window=600");
  EXPECT_TRUE(holds(page, R"({
    "id": "lines", "componentType": "spout", "name": "words", "topologyId": "id1", "topologyStatus": "ACTIVE",
    "executors": 1, "tasks": 1, "window": "600", "componentErrors": [],
    "spoutSummary": [{"window": "600", "emitted": 100, "completeLatency": "250.000"}, {}, {}, {"emitted": 200}],
    "outputStats": [{"stream": "default", "emitted": 100, "transferred": 100, "acked": 90, "failed": 10,
                     "completeLatency": "250.000"}],
    "executorStats": [{"id": "[1-1]", "encodedId": "%5B1-1%5D", "host": "one", "port": 6700, "uptimeSeconds": 3600,
                       "emitted": 100, "acked": 90, "completeLatency": "250.000"}]})"));
  EXPECT_FALSE(page.contains("boltStats") || page.contains("inputStats"));
}

TEST_F(StormRoutes, ShowABolt) {
  EXPECT_TRUE(holds(get("/api/v1/topology/id1/component/split it?window=600"), R"({
    "id": "split it", "encodedId": "split%20it", "componentType": "bolt", "executors": 2, "tasks": 4,
    "boltStats": [{"window": "600", "executed": 100, "capacity": "0.500"}, {}, {}, {"executed": 200}],
    "inputStats": [{"component": "lines", "encodedComponentId": "lines", "stream": "default", "executed": 100,
                    "acked": 90, "failed": 10, "executeLatency": "20.000", "processLatency": "30.000"}],
    "outputStats": [{"stream": "2 words", "emitted": 600, "transferred": 1200}],
    "executorStats": [{"id": "[2-3]", "host": "one", "executed": 50, "capacity": "0.500"},
                      {"id": "[4-5]", "host": "two", "port": 6701, "executeLatency": "20.000"}]})"));
}

TEST_F(StormRoutes, GiveMetricsByStream) {
  EXPECT_TRUE(holds(get("/api/v1/topology/id1/metrics"), R"({
    "window": ":all-time", "window-hint": "All time",
    "spouts": [{"id": "lines", "emitted": [{"stream_id": "default", "value": 200}], "transferred": [{"value": 200}],
                "acked": [{"value": 180}], "failed": [{"value": 20}], "complete_ms_avg": [{"value": "250.000"}]}],
    "bolts": [{"id": "split it", "emitted": [{"stream_id": "2 words", "value": 1200}], "transferred": [{"value": 2400}],
               "executed": [{"component_id": "lines", "stream_id": "default", "value": 200}],
               "acked": [{"value": 180}], "failed": [{"value": 20}],
               "executed_ms_avg": [{"value": "20.000"}], "process_ms_avg": [{"value": "30.000"}]}]})"));
}

TEST_F(StormRoutes, GiveTheLagOfSpoutsThatTellIt) {
  EXPECT_EQ(get("/api/v1/topology/id1/lag").dump(), R"({"lines":{"lag":42,"spoutId":"lines"}})");
}

TEST_F(StormRoutes, GiveTheGraph) {
  const Json nodes = get("/api/v1/topology/id1/visualization?window=600");
  EXPECT_TRUE(holds(nodes, R"({
    "lines": {":type": "spout", ":transferred": 100, ":inputs": []},
    "split it": {
      ":type": "bolt", ":transferred": 1200,
      ":inputs": [{":component": "lines", ":stream": "default", ":sani-stream": "default",
                   ":grouping": "local_or_shuffle"}],
      ":stats": [{":host": "one", ":port": 6700, ":uptime_secs": 3600,
                  ":transferred": {"600": {"_s__words": 600}, ":all-time": {"_s__words": 1200}}}, {":host": "two"}]}})"));
  EXPECT_NEAR(nodes.at("split it").at(":capacity").get<double>(), 0.5, 1e-6);
  EXPECT_NEAR(nodes.at("split it").at(":latency").get<double>(), 30, 1e-6);
}

TEST_F(StormRoutes, ShowTheLatestErrorsOfEachComponent) {
  for (int i = 1; i <= 12; ++i) {
    operations.reports.push_back({Moment{1s * i}, {"two", 6701}, "split it", "bad \xFF " + std::to_string(i)});
  }
  operations.reports.push_back({Moment{13s}, {"one", 6700}, "", "of no component"});

  const Json page = get("/api/v1/topology/id1");
  EXPECT_TRUE(holds(page, R"({"spouts": [{"lastError": ""}],
    "bolts": [{"lastError": "bad \ufffd 12", "errorHost": "two", "errorPort": 6701, "errorTime": 12}]})"));
  EXPECT_GT(page.at("bolts").at(0).at("errorLapsedSecs"), 1'000'000);
  EXPECT_TRUE(holds(get("/api/v1/topology/id1/component/split it").at("componentErrors"), R"([
    {"error": "bad \ufffd 3", "errorTime": 3000, "errorHost": "two", "errorPort": 6701},
    {}, {}, {}, {}, {}, {}, {}, {}, {"errorTime": 12000}])"));
}

TEST_F(StormRoutes, GiveFiguresWhileNoSupervisorAnswers) {
  operations.trouble = [] { throw Unavailable{"no supervisor answered"}; };
  EXPECT_TRUE(holds(get("/api/v1/topology/id1"), R"({"bolts": [{"executed": 200, "lastError": ""}]})"));
  EXPECT_TRUE(holds(get("/api/v1/topology/id1/component/lines"), R"({"tasks": 1, "componentErrors": []})"));
}

TEST_F(StormRoutes, AnswerForTopologiesWithoutReadings) {
  overview.topologies[0].id = "id2";
  overview.topologies.push_back({.name = "torn", .id = "", .status = "BROKEN"});
  overview.topologies.push_back({.name = "worn", .id = "", .status = "BROKEN"});
  follow();
  EXPECT_TRUE(holds(get("/api/v1/topology/id2"), R"({"bolts": [{"executed": 0, "executeLatency": "0.000"}]})"));
  EXPECT_TRUE(holds(get("/api/v1/topology/id2/component/lines"), R"({"executorStats": [], "outputStats": []})"));
  EXPECT_TRUE(holds(get("/api/v1/topology/torn"),
                    R"({"id": "torn", "status": "BROKEN", "uptimeSeconds": 0, "spouts": [], "workers": []})"));
  EXPECT_TRUE(holds(get("/api/bora/v1/overview"), R"({"topologies": [{}, {"name": "torn"}, {"name": "worn"}]})"));
}

TEST(StormText, ShowsUptimeFromItsLargestUnit) {
  EXPECT_EQ(api::uptimeText(-1), "0s");
  EXPECT_EQ(api::uptimeText(59.9), "59s");
  EXPECT_EQ(api::uptimeText(60), "1m 0s");
  EXPECT_EQ(api::uptimeText(2 * 86'400 + 3'600 + 5), "2d 1h 0m 5s");
}

}  // namespace
}  // namespace bora::test
