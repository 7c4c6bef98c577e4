// Actions, Bora's own routes, what each token may do, and requests that are refused.
#include <gmock/gmock.h>

#include "sampling-bolts/manager/notes.hpp"
#include "tests/rest/fixture.hpp"

namespace bora::test {
namespace {

using namespace internal;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Actions = RestTest;
using OwnRoutes = RestTest;
using ReadOnlyToken = RestTest;
using Refusals = RestTest;

const std::string kTopology = "/api/v1/topology/id1";
const std::string kLive = "/api/bora/v1/topologies/words";

TEST_F(Actions, ReachTheCluster) {
  EXPECT_EQ(post("/api/v1/topology/words/deactivate"),
            Json::parse(R"({"topologyOperation": "deactivate", "topologyId": "id1", "status": "success"})"));
  EXPECT_EQ(post(kTopology + "/activate").at("topologyOperation"), "activate");
  EXPECT_EQ(post(kTopology + "/rebalance/-1").at("topologyOperation"), "rebalance");
  post(kTopology + "/rebalance/5", R"({"callback": "f",
    "rebalanceOptions": {"numWorkers": 3, "executors": {"lines": "2", "split it": 4}}})");
  EXPECT_EQ(post(kTopology + "/kill/0").at("topologyOperation"), "kill");
  EXPECT_THAT(operations.calls,
              ElementsAre("deactivate words", "activate words", "rebalance words",
                          "rebalance words on 3 lines=2 split it=4 within 5000 ms", "kill words within 0 ms"));
}

TEST_F(Actions, RefuseABadWait) {
  for (const char* wait : {"soon", "1.5", "+1", " 1", "1s", "-2", "31536001", "99999999999999999999", "\xFF"}) {
    EXPECT_TRUE(isRefusal(send("POST", kTopology + "/kill/" + wait), 400, "the wait in seconds must be a whole"));
  }
  EXPECT_THAT(operations.calls, IsEmpty());
}

TEST_F(Actions, RefuseABadRebalance) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{", "not valid JSON"},
      {"{} {}", "not valid JSON"},
      {"{\"\xFF\": 1}", "not valid JSON"},
      {R"({"rebalanceOptions": {"numWorkers": 1e999}})", "not valid JSON"},
      {"[]", "the body must be a JSON object"},
      {std::string(1'000, '['), "nests deeper than 8"},
      {std::string(70'000, ' '), "longer than 65536 bytes"},
      {R"({"numWorkers": 2})", "unknown key 'numWorkers'"},
      {R"({"rebalanceOptions": 2})", "rebalanceOptions must be a JSON object"},
      {R"({"rebalanceOptions": {"numWorker": 2}})", "did you mean 'numWorkers'?"},
      {R"({"rebalanceOptions": {"numWorkers": 0}})", "numWorkers must be a whole number from 1 to 10000, not '0'"},
      {R"({"rebalanceOptions": {"numWorkers": 1.5}})", "not '1.5'"},
      {R"({"rebalanceOptions": {"numWorkers": 4294967297}})", "not '4294967297'"},
      {R"({"rebalanceOptions": {"executors": [1]}})", "executors must be a JSON object"},
      {R"({"rebalanceOptions": {"executors": {"lines": true}}})", "the executors of 'lines' must be"}};
  for (const auto& [body, words] : cases)
    EXPECT_TRUE(isRefusal(send("POST", kTopology + "/rebalance/0", body), 400, words));
  EXPECT_THAT(operations.calls, IsEmpty());
}

TEST_F(Actions, ChangeOnlyTheLoggersThatAreNamed) {
  operations.levels = {{"kept", {LogLevel::Warn}},
                       {"removed", {LogLevel::Off}},
                       {"lapsed", {LogLevel::Debug, std::chrono::sys_seconds{1s}}}};
  const Json changed = post(kTopology + "/logconfig", R"({"namedLoggerLevels": {
    "ROOT": {"target_level": "debug", "reset_level": "INFO", "timeout": 3600}, "removed": {"target_level": null}}})");
  EXPECT_TRUE(holds(changed, R"({"namedLoggerLevels": {"ROOT": {"target_level": "DEBUG", "timeout": 3600},
    "kept": {"target_level": "WARN", "timeout": 0, "timeout_epoch": 0}}})"));

  ASSERT_THAT(operations.levels, ElementsAre(testing::Key("ROOT"), testing::Key("kept")));
  const Moment until = operations.levels.at("ROOT").until.value();
  EXPECT_GE(until, start + 1h);
  EXPECT_EQ(get(kTopology + "/logconfig").at("namedLoggerLevels").at("ROOT").at("timeout_epoch"),
            until.time_since_epoch().count());
}

TEST_F(Actions, RefuseABadLogConfigAsAWhole) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({})", "must name a logger"},
      {R"({"a": {"target_level": "INFO"}, "b": {"target_level": "loud"}})", "'loud'"},
      {R"({"a": {}})", "needs a target_level"},
      {R"({"a": {"target_level": 3}})", "needs a target_level"},
      {R"({"a": "INFO"})", "must be a JSON object"},
      {R"({"a\n": {"target_level": "INFO"}})", "no printable name"},
      {R"({"a": {"target_level": "INFO", "timeout": -1}})", "timeout must be"}};
  for (const auto& [loggers, words] : cases) {
    EXPECT_TRUE(
        isRefusal(send("POST", kTopology + "/logconfig", R"({"namedLoggerLevels":)" + loggers + '}'), 400, words));
  }
  EXPECT_THAT(operations.calls, IsEmpty());
}

TEST_F(OwnRoutes, GiveAnOverview) {
  EXPECT_TRUE(holds(get("/api/bora/v1/overview"), R"({
    "isCluster": true, "isAdmin": true, "leads": true,
    "cluster": {"slotsTotal": 5, "slotsUsed": 2, "slotsFree": 3,
                "nimbuses": [{"host": "first", "port": 6627, "leads": true}, {"leads": false}],
                "supervisors": [{"id": "s1", "host": "one", "port": 6628, "slotsTotal": 3, "slotsUsed": 1}, {}]},
    "topologies": [{"name": "words", "flow": {"totals": {"acked": 180}}}]})"));
}

TEST_F(OwnRoutes, GiveViewsAndHistory) {
  EXPECT_TRUE(holds(get(kLive), R"({"id": "id1", "components": [{"id": "lines"}, {"id": "split it"}]})"));
  EXPECT_TRUE(holds(get(kLive + "?window=600"), R"({"flow": {"counts": {"acked": 90}}})"));
  EXPECT_TRUE(holds(get(kLive + "?window=:all-time"), R"({"flow": {"counts": {"acked": 180}}})"));

  store.follow(overview, start + 1s);
  const std::string now = std::to_string((start + 1s).time_since_epoch().count());
  EXPECT_TRUE(holds(get(kLive + "/history").at(0), R"({"id": "lines", "points": [{"time": )" + now + "}]}"));
  EXPECT_TRUE(holds(get(kLive + "/history?since=" + now), R"([{"points": []}, {"points": []}])"));
}

TEST_F(OwnRoutes, GivePagesOfAnyBytes) {
  operations.reports = {{Moment{5ms}, {"one", 6700}, "lines", "\xC3", "SIGSEGV", {"main"}}};
  operations.pieces = {{{"one", 6700}, "a\xFF\x1B\n"}};
  operations.tuples = {{Moment{7ms}, 1, "default", "{\"line\":\"\xE2\x82", true}};
  EXPECT_TRUE(holds(get(kLive + "/errors"), R"({"cursor": "", "items": [{"time": 5, "host": "one", "port": 6700,
    "component": "lines", "message": "\ufffd", "signal": "SIGSEGV", "stack": ["main"]}]})"));
  EXPECT_TRUE(holds(get(kLive + "/logs?cursor=c"),
                    R"({"cursor": "after c", "items": [{"host": "one", "port": 6700, "text": "a\ufffd\u001b\n"}]})"));
  EXPECT_TRUE(holds(get(kLive + "/peek?component=lines&stream=default&cursor=d"), R"({"cursor": "after d",
    "items": [{"time": 7, "task": 1, "stream": "default", "json": "{\"line\":\"\ufffd", "isCut": true}]})"));
  EXPECT_EQ(operations.calls.back(), "peek at words/lines/default");
}

TEST_F(ReadOnlyToken, MayScrape) {
  isAdmin = false;
  const HttpResponse response = send("GET", "/metrics");
  EXPECT_EQ(response.status, 200);
  EXPECT_EQ(response.contentType, "text/plain; version=0.0.4; charset=utf-8");
  EXPECT_THAT(response.body, HasSubstr(R"(component="split it")"));
}

TEST_F(ReadOnlyToken, ChangesNothingAndGetsNoPages) {
  isAdmin = false;
  for (const char* action : {"/activate", "/deactivate", "/rebalance/0", "/kill/0", "/logconfig"}) {
    EXPECT_TRUE(isRefusal(send("POST", kTopology + action), 403, "admin token")) << action;
  }
  for (const char* page : {"/errors", "/logs", "/peek?component=lines"}) {
    EXPECT_TRUE(isRefusal(send("GET", kLive + page), 403, "admin token")) << page;
  }
  EXPECT_THAT(operations.calls, IsEmpty());
}

TEST_F(ReadOnlyToken, SeesNoTextThatMayQuoteATuple) {
  operations.reports = {{start, {"one", 6700}, "lines", "private"}};
  overview.topologies[0].problem = "private";
  follow();
  for (const std::string& target :
       {kTopology, kTopology + "/component/lines", kLive, std::string{"/api/bora/v1/overview"}}) {
    isAdmin = true;
    EXPECT_THAT(get(target).dump(), HasSubstr("private")) << target;
    isAdmin = false;
    EXPECT_THAT(get(target).dump(), Not(HasSubstr("private"))) << target;
  }
}

TEST_F(ReadOnlyToken, SeesNoEstimates) {
  const Estimates estimates{.aggregates = {"count"},
                            .rows = {{.group = "private", .results = {EstimateRow::Result{{2}, {1}, {3}}}}}};
  WorkerReading latest = reading(0, 3);
  latest.notes = {{std::string{kEstimatesTopic} + "split it", 2, Topic<Estimates>::encode(estimates)}};
  store.hear(latest, start);
  EXPECT_TRUE(holds(get(kLive + "/history"), R"([{}, {"estimates": [{"group": "private"}]}])"));
  isAdmin = false;
  EXPECT_TRUE(holds(get(kLive + "/history"), R"([{}, {"estimates": []}])"));
}

TEST_F(Refusals, NameWhatIsUnknown) {
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/cluster"), 404, "there is no route '/api/v1/cluster'"));
  EXPECT_TRUE(isRefusal(send("GET", kTopology + "/lag/more"), 404, "there is no route"));
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/topology/word"), 404, "no topology 'word'; did you mean 'words'?"));
  EXPECT_TRUE(isRefusal(send("POST", "/api/v1/topology/\xFF/activate"), 404, "no topology"));
  EXPECT_TRUE(isRefusal(send("GET", kTopology + "/component/line"), 404, "no component 'line'"));
  EXPECT_TRUE(isRefusal(send("GET", kLive + "/peek?component=line"), 404, "no component 'line'"));
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/supervisor?id=s3"), 404, "no supervisor 's3'"));
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/supervisor?host=three"), 404, "no supervisor on 'three'"));
}

TEST_F(Refusals, NameTheRightMethod) {
  EXPECT_TRUE(isRefusal(send("GET", kTopology + "/kill/0"), 405, "takes POST, not GET"));
  EXPECT_TRUE(isRefusal(send("POST", "/metrics"), 405, "takes GET, not POST"));
  EXPECT_THAT(operations.calls, IsEmpty());
}

TEST_F(Refusals, NameABadParameter) {
  EXPECT_TRUE(isRefusal(send("GET", kTopology + "?window=60"), 400, "window must be 600, 10800, 86400 or :all-time"));
  EXPECT_TRUE(isRefusal(send("GET", kLive + "?window=now"), 400, "not 'now'"));
  EXPECT_TRUE(isRefusal(send("GET", kLive + "/history?since=-1"), 400, "since must be"));
  EXPECT_TRUE(isRefusal(send("GET", kLive + "/peek"), 400, "?component="));
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/supervisor"), 400, "?id="));
}

TEST_F(Refusals, PassOnWhatTheClusterSays) {
  operations.trouble = [] { throw Error{"too few slots"}; };
  EXPECT_TRUE(isRefusal(send("POST", kTopology + "/rebalance/0"), 400, "too few slots"));
  operations.trouble = [] { throw Unavailable{"no supervisor answered"}; };
  EXPECT_TRUE(isRefusal(send("GET", kLive + "/logs"), 503, "no supervisor answered"));
}

TEST_F(Refusals, OfAStandbyNameTheLeader) {
  overview.leads = false;
  overview.topologies.clear();
  follow();
  EXPECT_TRUE(isRefusal(send("GET", "/api/v1/topology/summary"), 503, "the leader is first:6627"));
  EXPECT_TRUE(isRefusal(send("POST", kTopology + "/kill/0"), 503, "the leader is first:6627"));
  EXPECT_EQ(send("GET", "/metrics").status, 200);
  EXPECT_EQ(get("/api/v1/nimbus/summary").at("nimbuses").size(), 2U);
  EXPECT_TRUE(holds(get("/api/bora/v1/overview"),
                    R"({"leads": false, "topologies": [], "cluster": {"supervisors": [{"slotsUsed": null}, {}]}})"));

  overview.cluster = {};
  follow();
  EXPECT_TRUE(isRefusal(send("GET", kLive), 503, "knows of none"));
}

}  // namespace
}  // namespace bora::test
