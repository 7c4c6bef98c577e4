// From `topology.autoscale.*` to the graph, and from an order to the record.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bora/bora.hpp>

#include "coordination/json.hpp"
#include "coordination/validation.hpp"
#include "nimbus/requests.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Settings = std::map<std::string, std::string>;

constexpr const char* kMin = "topology.autoscale.min.executors";
constexpr const char* kMax = "topology.autoscale.max.executors";
constexpr const char* kSettling = "topology.autoscale.settling.secs";

struct Source : Spout {
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key"}); }
  void nextTuple(SpoutCollector& out) override { out.finish(); }
};

struct Sink : BasicBolt {
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
};

/// `own` goes to the component `owner`.
Graph graphWith(const Settings& common, const std::string& owner = "", const Settings& own = {}) {
  TopologyBuilder builder;
  const auto configure = [&](const std::string& id, auto declarer) {
    for (const auto& [key, value] : id == owner ? own : Settings{}) declarer.addConfiguration(key, value);
  };
  configure("source", builder.setSpout("source", Source{}));
  configure("free", builder.setBolt("free", Sink{}).shuffleGrouping("source"));
  configure("fixed", builder.setBolt("fixed", Sink{}).fieldsGrouping("source", {"key"}).setNumTasks(3));
  configure("global", builder.setBolt("global", Sink{}).globalGrouping("source"));
  Config config;
  for (const auto& [key, value] : common) config.set(key, value);
  return graphOf(Topology{builder, config});
}

using AllBounds = std::map<std::string, ScaleBounds>;

AllBounds boundsIn(const Graph& graph) {
  AllBounds all;
  for (const GraphComponent& component : graph.components) {
    if (component.autoscale) all[component.id] = *component.autoscale;
  }
  return all;
}

auto isRefusedFor(const std::string& cause) {
  return testing::ThrowsMessage<Error>(HasSubstr(cause));
}

TEST(ScaleBounds, AreOffByDefault) {
  EXPECT_FALSE(asksForAutoscaling(graphWith({})));
  EXPECT_FALSE(asksForAutoscaling(graphWith({{kSettling, "5"}})));
}

TEST(ScaleBounds, OfTheTopologyAreForTheBoltsThatCanUseThem) {
  EXPECT_EQ(boundsIn(graphWith({{kMin, "4"}, {kMax, "8"}})),
            (AllBounds{{"free", {4, 8, 30s}}, {"fixed", {3, 3, 30s}}}));
}

TEST(ScaleBounds, OfAComponentBeatThoseOfTheTopology) {
  EXPECT_EQ(boundsIn(graphWith({{kSettling, "2.5"}}, "free", {{kMax, "6"}})), (AllBounds{{"free", {1, 6, 2'500ms}}}));
  EXPECT_EQ(boundsIn(graphWith({{kMax, "8"}}, "source", {{kMax, "8"}})).at("source"), (ScaleBounds{1, 8, 30s}));
  EXPECT_EQ(boundsIn(graphWith({{kMin, "2"}, {kMax, "8"}}, "free", {{kMax, "1"}})).at("free"),
            (ScaleBounds{1, 1, 30s}));
}

TEST(ScaleBounds, ThatCannotWorkAreRefused) {
  EXPECT_THAT([] { graphWith({{kMin, "5"}, {kMax, "4"}}); }, isRefusedFor("is 5, which is above"));
  EXPECT_THAT([] { graphWith({{kMax, "4"}}, "free", {{kMin, "5"}}); },
              isRefusedFor("bolt 'free' cannot be autoscaled"));
  EXPECT_THAT([] { graphWith({}, "fixed", {{kMax, "4"}}); }, isRefusedFor("3 at most, because setNumTasks"));
  EXPECT_THAT([] { graphWith({}, "global", {{kMax, "4"}}); }, isRefusedFor("globalGrouping"));
  EXPECT_THAT([] { graphWith({}, "free", {{kMin, "2"}}); }, isRefusedFor("and no topology.autoscale.max"));
  EXPECT_THAT([] { graphWith({{kMin, "2"}}); }, isRefusedFor("does nothing without"));
  EXPECT_THAT([] { graphWith({{kMax, "${env:N}"}}); }, isRefusedFor("uses the environment"));
  EXPECT_THAT([] { graphWith({{kMax, "65535"}}); }, isRefusedFor("65538 tasks in all"));
}

TEST(ScaleBounds, AreStoredAndMayBeAbsent) {
  Graph graph = graphWith({{kMax, "8"}});
  EXPECT_EQ(fromJson<Graph>(toJson(graph)), graph);

  nlohmann::json older = nlohmann::json::parse(toJson(graph));
  for (nlohmann::json& component : older.at("components")) ASSERT_EQ(component.erase("autoscale"), 1);
  EXPECT_FALSE(asksForAutoscaling(fromJson<Graph>(older.dump())));

  graph.components.front().autoscale = {3, 2, 30s};
  EXPECT_THAT([&] { validate(graph); }, isRefusedFor("the fewest executors"));
}

TEST(ScalingOrder, KeepsTheOperatorsScaleAndYieldsToAnyOtherChange) {
  TopologyRecord record;
  record.id = "id";
  record.generation = 7;
  record.program.graph = graphWith({{kMax, "8"}, {"topology.message.timeout.secs", "1"}});
  record.scale = {2, {{"source", 3}, {"free", 2}}};
  const ScalingOrder order{"it", "id", 7, {{{}, "free", 2, 6, ""}}};
  const Change change = autoscaled(record, order, {}).value().change.value();
  EXPECT_EQ(change.scale, (Scale{2, {{"source", 3}, {"free", 6}}}));
  EXPECT_EQ(change.longestWait, 30s);

  for (const auto& event : std::vector<std::function<void(TopologyRecord&)>>{
           [](TopologyRecord& it) { it.id = "another"; }, [](TopologyRecord& it) { ++it.generation; },
           [](TopologyRecord& it) { it.active = false; }, [](TopologyRecord& it) { it.change = Change{}; },
           [](TopologyRecord& it) { it.savepoints.push_back({"one"}); }}) {
    TopologyRecord later = record;
    event(later);
    EXPECT_FALSE(autoscaled(later, order, {}));
  }
}

}  // namespace
}  // namespace bora::internal
