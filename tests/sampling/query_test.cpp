// What an estimator refuses when its topology is built.

#include <gmock/gmock.h>

#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>
#include <bora/testing.hpp>

namespace bora {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Query : public testing::Test {
 protected:
  Query() {
    builder_.setSpout("trades", ListSpout{{"ticker", "venue", "price"}, {{"A", "x", 1}}});
    builder_.setSpout("quotes", ListSpout{{"price", "venue", "ticker"}, {{3, "x", "A"}}});
  }

  BoltDeclarer add(const Estimator& estimator, int tasks = 2) { return builder_.setBolt("estimate", estimator, tasks); }

  void addBelowSampler(const Estimator& estimator) {
    builder_.setBolt("sample", BernoulliSampler{0.5}).shuffleGrouping("trades");
    add(estimator).globalGrouping("sample");
  }

  std::string refusal() {
    try {
      const LocalCluster cluster{builder_};
    } catch (const TopologyError& error) {
      return error.what();
    }
    return "accepted";
  }

  std::vector<Tuple> rows() {
    const CaptureBolt output;
    builder_.setBolt("output", output).globalGrouping("estimate");
    LocalCluster{builder_}.wait();
    return output.tuples();
  }

 private:
  TopologyBuilder builder_;
};

TEST_F(Query, RefusesToEstimateNothing) {
  add(Estimator{}).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("nothing to estimate"));
}

TEST_F(Query, RefusesAnUnknownKey) {
  add(Estimator{}.groupBy({"tikcer"}).count()).globalGrouping("trades");
  EXPECT_EQ(refusal(), "bolt 'estimate': tuples from 'trades' have no field 'tikcer'; did you mean 'ticker'?");
}

TEST_F(Query, RefusesAnUnknownValue) {
  add(Estimator{}.mean("prices")).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("no field 'prices'; did you mean 'price'?"));
}

TEST_F(Query, RefusesAnOutputFieldTwice) {
  add(Estimator{}.sum("price").sum("price")).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("'sum_price' twice"));
}

TEST_F(Query, RefusesARankThatIsNoShare) {
  add(Estimator{}.quantile("price", 99)).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("such as 0.99, and not 99"));
}

TEST_F(Query, RefusesAConfidenceThatIsNoShare) {
  add(Estimator{}.count().confidence(1)).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("such as 0.95, and not 1"));
}

TEST_F(Query, RefusesADistinctCountOfASample) {
  addBelowSampler(Estimator{}.distinct("venue"));
  EXPECT_THAT(refusal(), HasSubstr("HyperLogLog sketch: bora::ApproxDistinct"));
}

TEST_F(Query, RefusesADistinctCountWithAGoal) {
  add(Estimator{}.distinct("venue").withLatency(200ms)).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("bora::ApproxDistinct"));
}

TEST_F(Query, RefusesAnErrorGoalForAnExtreme) {
  add(Estimator{}.count().max("price").within(0.02)).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("'max_price' on one side only"));
}

TEST_F(Query, RefusesAnImpossibleGoal) {
  add(Estimator{}.count().within(-0.02)).globalGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr("an error goal must be above 0 and below 1"));
}

TEST_F(Query, RefusesCountWindowsOfASample) {
  addBelowSampler(Estimator{}.window(TumblingCount{10}).count());
  EXPECT_THAT(refusal(), HasSubstr("a sample has other count windows"));
}

TEST_F(Query, RefusesSessionsOfASample) {
  addBelowSampler(Estimator{}.window(Session{1min}).count());
  EXPECT_THAT(refusal(), HasSubstr("a sample has other sessions"));
}

TEST_F(Query, RanksGoalsInTheOrderOfTheCalls) {
  const Goal goal = Estimator{}.withCpu(0.5).confidence(0.9).within(0.02).withLatency(1s).withCpu(1).query().goal;
  using enum Goal::Kind;
  EXPECT_EQ(goal, (Goal{0.02, 0.9, 1s, 1, {Cpu, Error, Latency}}));
}

TEST_F(Query, RefusesToShuffleGroups) {
  add(Estimator{}.groupBy({"ticker", "venue"}).count()).shuffleGrouping("trades");
  EXPECT_THAT(refusal(), HasSubstr(R"(several tasks; use fieldsGrouping("trades", {"ticker", "venue"}))"));
}

TEST_F(Query, RefusesAPartialKey) {
  add(Estimator{}.groupBy({"ticker"}).count()).partialKeyGrouping("trades", {"ticker"});
  EXPECT_THAT(refusal(), HasSubstr("would split a group"));
}

TEST_F(Query, RefusesAGroupingFinerThanItsGroups) {
  add(Estimator{}.groupBy({"ticker"}).count()).fieldsGrouping("trades", {"ticker", "venue"});
  EXPECT_THAT(refusal(), HasSubstr(R"(use fieldsGrouping("trades", {"ticker"}))"));
}

TEST_F(Query, RefusesToSpreadItsOnlyGroup) {
  add(Estimator{}.count()).fieldsGrouping("trades", {"ticker"});
  EXPECT_THAT(refusal(), HasSubstr(R"(use globalGrouping("trades"))"));
}

TEST_F(Query, RefusesInputsThatArePartitionedDifferently) {
  add(Estimator{}.groupBy({"ticker"}).count()).fieldsGrouping("trades", {"ticker"}).globalGrouping("quotes");
  EXPECT_THAT(refusal(), HasSubstr("'trades' and 'quotes' would send a group to different tasks"));
}

TEST_F(Query, TakesAnyGroupingIntoOneTask) {
  add(Estimator{}.groupBy({"ticker"}).count(), 1).shuffleGrouping("trades");
  EXPECT_EQ(rows().size(), 1U);
}

TEST_F(Query, TakesACoarserGroupingAndInputsOfDifferentLayouts) {
  add(Estimator{}.groupBy({"ticker", "venue"}).sum("price"))
      .fieldsGrouping("trades", {"venue"})
      .fieldsGrouping("quotes", {"venue"});
  const std::vector<Tuple> output = rows();
  ASSERT_EQ(output.size(), 1U);
  EXPECT_EQ(output[0].get<double>("sum_price"), 4);
}

}  // namespace
}  // namespace bora
