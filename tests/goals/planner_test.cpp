// Where the samplers of a goal go, and of which kind they are.
#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>
#include <bora/joins.hpp>
#include <bora/windowed_bolt.hpp>

#include "tests/support/scripted.hpp"
#include "topology-api/topology.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using internal::Topology;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

ScriptedBasicBolt boltOf(Fields fields = {"key", "value"}) {
  return ScriptedBasicBolt{{.fields = std::move(fields)}};
}

void declareStreams(OutputDeclarer& out) {
  out.declare({"key", "value"});
  out.declareStream("named", {"key", "value"});
  out.declareDirectStream("direct", {"key", "value"});
}

class Planner : public testing::Test {
 protected:
  Planner() { builder.setSpout("source", ScriptedSpout{{.declare = declareStreams}}, 2); }

  BoltDeclarer addEstimator(const Estimator& estimator = Estimator{}.mean("value").within(0.02, 0.95)) {
    return builder.setBolt("est", estimator);
  }

  /// "source>target" for each sampler that was added.
  [[nodiscard]] std::vector<std::string> places(const internal::Deployment& deployment = {}) const {
    const Topology topology{builder, config, {}, deployment};
    const auto& all = topology.components();
    std::vector<std::string> found;
    for (const internal::ComponentSpec& component : all) {
      if (component.id.find(".sampler") == std::string::npos) continue;
      found.push_back(all[component.inputs.at(0).source].id + ">" + all[component.outputs.at(0).target].id);
    }
    return found;
  }

  [[nodiscard]] std::string decided(std::string_view subject, const Config& overrides = {}) const {
    const Topology topology{builder, config, overrides};
    std::string text;
    for (const internal::Decision& decision : topology.decisions()) {
      if (decision.subject == subject) text += decision.choice + ": " + decision.reason + "\n";
    }
    return text;
  }

  /// source > middle > last > est
  void expectToStayBelowMiddle(std::string_view reason) {
    builder.setBolt("last", boltOf()).shuffleGrouping("middle");
    addEstimator().globalGrouping("last");
    EXPECT_THAT(places(), ElementsAre("middle>last"));
    EXPECT_THAT(decided("place"), HasSubstr(reason));
  }

  TopologyBuilder builder;
  Config config;
};

TEST_F(Planner, LeavesAnEstimatorWithoutAGoalAlone) {
  addEstimator(Estimator{}.count().confidence(0.99)).globalGrouping("source");
  EXPECT_THAT(places(), IsEmpty());
  EXPECT_THAT(decided("goal"), IsEmpty());
}

TEST_F(Planner, SamplesOnceAboveAllThatFeedsOnlyTheEstimator) {
  builder.setBolt("parse", boltOf(), 3).shuffleGrouping("source");
  builder.setBolt("left", boltOf()).shuffleGrouping("parse");
  builder.setBolt("right", boltOf()).shuffleGrouping("parse");
  addEstimator().globalGrouping("left").globalGrouping("right");
  EXPECT_THAT(places(), ElementsAre("source>parse"));
  EXPECT_EQ(places({{{"source", 7}, {"parse", 1}}, 5}), places());
  EXPECT_THAT(decided("goal"), HasSubstr("error within 2% at 95% confidence: the code says so"));
  EXPECT_THAT(decided("size"), HasSubstr("a rate that falls"));
}

TEST_F(Planner, StaysBelowABoltWithAnotherReader) {
  builder.setBolt("middle", boltOf()).shuffleGrouping("source");
  builder.setBolt("archive", boltOf()).shuffleGrouping("middle");
  expectToStayBelowMiddle("'middle' also feeds 'archive'");
}

TEST_F(Planner, StaysBelowABarrier) {
  builder.setBolt("middle", boltOf()).shuffleGrouping("source").addConfiguration("sampling.barrier", true);
  expectToStayBelowMiddle("has sampling.barrier");
}

TEST_F(Planner, StaysBelowABoltWithTicksUnlessToldOtherwise) {
  BoltDeclarer middle = builder.setBolt("middle", boltOf()).shuffleGrouping("source").setTickInterval(1s);
  expectToStayBelowMiddle("has ticks");
  middle.addConfiguration("sampling.barrier", false);
  EXPECT_THAT(places(), ElementsAre("source>middle"));
}

TEST_F(Planner, StaysBelowASampler) {
  builder.setBolt("middle", BernoulliSampler{0.5}).shuffleGrouping("source");
  expectToStayBelowMiddle("is a sampler");
}

TEST_F(Planner, StaysBelowAnotherEstimator) {
  builder.setBolt("middle", Estimator{}.count()).globalGrouping("source");
  expectToStayBelowMiddle("is an estimator");
}

TEST_F(Planner, StaysBelowAWindow) {
  struct Last : WindowedBolt {
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"key", "value"}); }
    void execute(const TupleWindow& window, BasicCollector& out) override { out.emitValues(window.get().back()); }
  };
  builder.setBolt("middle", Windowed{Last{}, TumblingCount{10}}).shuffleGrouping("source");
  expectToStayBelowMiddle("is a window or a join");
}

TEST_F(Planner, StaysBelowAJoin) {
  builder.setSpout("other", ScriptedSpout{{.fields = {"key", "name"}}});
  builder.setBolt("middle", WindowJoin{Tumbling{1s}}.left("source", {"key"}).right("other", {"key"}))
      .fieldsGrouping("source", {"key"})
      .fieldsGrouping("other", {"key"});
  expectToStayBelowMiddle("is a window or a join");
}

TEST_F(Planner, StaysBelowABoltWithSeveralInputs) {
  builder.setBolt("middle", boltOf()).shuffleGrouping("source").allGrouping("source", "named");
  expectToStayBelowMiddle("has several inputs");
}

TEST_F(Planner, StaysBelowACycle) {
  builder.setBolt("middle", boltOf()).shuffleGrouping("source").shuffleGrouping("middle");
  expectToStayBelowMiddle("is in a cycle");
}

TEST_F(Planner, StaysBelowTheReceiverOfADirectStream) {
  builder.setBolt("middle", boltOf()).directGrouping("source", "direct");
  expectToStayBelowMiddle("takes a direct stream");
}

TEST_F(Planner, GivesEachInputASamplerButADirectOne) {
  addEstimator().globalGrouping("source").globalGrouping("source", "named").directGrouping("source", "direct");
  EXPECT_THAT(places(), ElementsAre("source>est", "source>est"));
  EXPECT_THAT(decided("place"), HasSubstr("no sampler below 'source': 'source' names the task"));
}

TEST_F(Planner, KeepsTheStreamAndTheGroupingOfTheEdgeThatItSplits) {
  builder.setBolt("keyed", boltOf(), 3).fieldsGrouping("source", "named", {"key"});
  builder.setBolt("all", boltOf(), 3).allGrouping("source");
  addEstimator().globalGrouping("keyed").globalGrouping("all");
  const Topology topology{builder, config};
  EXPECT_EQ(topology.component("all").inputs.at(0).grouping, Grouping::All);
  EXPECT_EQ(topology.component("est.sampler").inputs.at(0).grouping, Grouping::Global);
  const Subscription& keyed = topology.component("keyed").subscriptions.at(0);
  EXPECT_EQ(keyed.stream.component + "/" + keyed.stream.name, "est.sampler2/named");
  EXPECT_THAT(keyed.groupedBy, ElementsAre("key"));
  EXPECT_THAT(topology.component("est.sampler2").subscriptions.at(0).groupedBy, ElementsAre("key"));
}

TEST_F(Planner, AGoalInTheConfigIsForEveryEstimatorAndBeatsTheCode) {
  builder.setBolt("shared", boltOf()).shuffleGrouping("source");
  addEstimator().globalGrouping("shared");
  builder.setBolt("other", Estimator{}.count()).globalGrouping("shared");
  config.set("sampling.goal.error", 0.1);
  EXPECT_THAT(places(), ElementsAre("shared>est", "shared>other"));
  EXPECT_THAT(decided("goal", Config{}.set("sampling.goal.error", 0.2)),
              AllOf(HasSubstr("20% at 95% confidence: the config beats the code"), Not(HasSubstr("10%"))));
  EXPECT_THAT(errorOf([&] { (void)decided("goal", Config{}.set("sampling.goal.error", 1)); }),
              HasSubstr("bolt 'est': an error goal must be above 0 and below 1, not 1"));
  EXPECT_THAT(decided("goal", Config{}.set("sampling.goal.cpu", "${env:BORA_TEST_UNSET}")), HasSubstr("known where"));
}

TEST_F(Planner, RefusesAGoalOnAnotherBolt) {
  builder.setBolt("plain", boltOf()).shuffleGrouping("source").addConfiguration("sampling.goal.cpu", 1);
  EXPECT_THAT(errorOf([&] { (void)places(); }), HasSubstr("bolt 'plain' has a sampling.goal"));
}

TEST_F(Planner, GoesByGroupAndByValueWhereTheyAreVisible) {
  builder.setBolt("work", boltOf()).shuffleGrouping("source");
  addEstimator(Estimator{}.groupBy({"key"}).sum("value").within(0.02, 0.95)).globalGrouping("work");
  EXPECT_THAT(decided("sampler"),
              HasSubstr("draws from blocks at a rate for each key, by coins in proportion to value"));
}

TEST_F(Planner, AFieldThatIsLostOnTheWayIsNotVisible) {
  builder.setBolt("join", boltOf({"line"})).shuffleGrouping("source");
  builder.setBolt("split", boltOf()).shuffleGrouping("join");
  addEstimator(Estimator{}.groupBy({"key"}).sum("value").within(0.02, 0.95)).globalGrouping("split");
  EXPECT_EQ(decided("sampler"), "coins at one rate: the fields of the groups are not visible here\n");
}

}  // namespace
}  // namespace bora::test
