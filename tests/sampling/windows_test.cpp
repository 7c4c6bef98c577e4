// Estimators with windows, in whole topologies.
#include <gmock/gmock.h>

#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>

#include "tests/sampling/support.hpp"
#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// Emits "id" and "x", `perSecond` of them in each second from the epoch, with a watermark.
ScriptedSpout ticking(int seconds, int perSecond, double (*value)(Draws&)) {
  return ScriptedSpout{{.fields = {"id", "x"}, .next = [=, id = 0, draws = Draws{1}](SpoutCollector& out) mutable {
                          if (id == seconds * perSecond) return out.finish();
                          const Time time{std::chrono::seconds{id / perSecond}};
                          out.watermark(time);
                          out.at(time).emit(id++, value(draws));
                        }}};
}

template <class Sampler>
std::vector<Tuple> estimates(const ScriptedSpout& spout, const Sampler& sampler, const Estimator& estimator) {
  TopologyBuilder builder;
  builder.setSpout("rows", spout);
  builder.setBolt("sample", sampler).shuffleGrouping("rows");
  builder.setBolt("estimate", estimator).globalGrouping("sample");
  return outputOf(builder, "estimate");
}

TEST(EstimatorWindows, ASlidingWindowFromSlicesIsTheTumblingOneWithItsBounds) {
  Estimator estimator;
  estimator.count().sum("x").mean("x").variance("x").quantile("x", 0.9);
  const auto run = [&](const Windows& windows) {
    return estimates(ticking(12, 500, normal), BernoulliSampler{0.3}, estimator.window(windows));
  };
  const std::vector<Tuple> sliding = run(Sliding{4s, 1s});
  const std::vector<Tuple> tumbling = run(Tumbling{4s});
  ASSERT_EQ(sliding.size(), 15U);
  ASSERT_EQ(tumbling.size(), 3U);
  for (std::size_t i = 0; i < tumbling.size(); ++i) {
    const Tuple& row = sliding[3 + 4 * i];
    EXPECT_EQ(row.get<Time>("window_start"), Time{4s * i});
    EXPECT_EQ(row.get<Time>("window_end"), Time{4s * (i + 1)});
    EXPECT_TRUE(row.get<bool>("reliable"));
    for (const std::string& field : row.fields()) {
      if (row.get<Value>(field).type() != ValueType::Double) continue;
      EXPECT_NEAR(row.get<double>(field) / tumbling[i].get<double>(field), 1, 1e-9) << field;
    }
  }
}

TEST(EstimatorWindows, ALateTupleGoesToItsOwnStream) {
  const CaptureBolt rows;
  const CaptureBolt late;
  const ScriptedSpout spout{{.next = [&, sent = false](SpoutCollector& out) mutable {
    if (!std::exchange(sent, true)) {
      out.at(Time{0s}).emit(1);
      out.watermark(Time{5s});
    } else if (!rows.tuples().empty()) {
      out.at(Time{0s}).emit(2);
      out.finish();
    }
  }}};
  TopologyBuilder builder;
  builder.setSpout("numbers", spout);
  builder.setBolt("estimate", Estimator{}.window(Tumbling{1s}).sum("n")).globalGrouping("numbers");
  builder.setBolt("rows", rows).globalGrouping("estimate");
  builder.setBolt("late", late).globalGrouping("estimate", kLateStream);
  LocalCluster{builder}.wait();
  EXPECT_THAT(rows.rows(), ElementsAre(Values{Time{0s}, Time{1s}, 1.0, 1.0, 1.0, 0.0, true, 1, 1.0}));
  EXPECT_THAT(late.rows(), ElementsAre(Values{2}));
}

TEST(EstimatorWindows, AnEmptyInputGivesNoRowAndAnUnsampledOneMayBeCutByCount) {
  EXPECT_TRUE(runBolt(Estimator{}.window(Tumbling{1s}).count(), {"x"}, {}).empty());
  const std::vector<Tuple> rows = runBolt(Estimator{}.window(TumblingCount{2}).sum("x"), {"x"}, {{1}, {2}, {4}});
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_THAT(intervalOf(rows[0], "sum_x"), ElementsAre(3, 3, 3));
}

TEST(EstimatorWindows, OnlyTheWindowsThatWereSampledAreInexact) {
  // In the middle second, the tuples of the other group are sampled.
  const FunctionSampler sampler{[](const Tuple& in, BasicCollector& out) {
    const int id = in.get<int>("id");
    out.weight(id / 10 == 1 && id % 2 == 1 ? 2 : 1).emit(id % 2, 0);
  }};
  std::vector<double> highs;
  for (const Tuple& row :
       estimates(ticking(3, 10, normal), sampler, Estimator{}.groupBy({"id"}).window(Tumbling{1s}).count())) {
    if (row.get<int>("id") == 0) highs.push_back(row.get<double>("count_high"));
  }
  EXPECT_THAT(highs, ElementsAre(5, 11, 5));
}

TEST(EstimatorWindows, CochransRuleOnPooledSamplesFindsATailThatEachMayMiss) {
  const auto reliableOf = [](double (*value)(Draws&)) {
    std::string flags;
    const Estimator estimator = Estimator{}.window(Tumbling{1s}).mean("x");
    for (const Tuple& row : estimates(ticking(12, 1'000, value), BernoulliSampler{0.2}, estimator)) {
      flags += row.get<bool>("reliable") ? 'y' : 'n';
    }
    return flags;
  };
  EXPECT_EQ(reliableOf(normal), "yyyyyyyyyyyy");
  EXPECT_EQ(reliableOf([](Draws& draws) { return draws.lognormal(2); }), "yyyynnnnnnnn");
}

TEST(EstimatorWindows, GoalMetTellsWhetherARowIsReliableAndNarrowEnough) {
  // The sampler of the goal cannot bring back what this one drops.
  const auto isMet = [](double rate, double error) {
    const Estimator estimator = Estimator{}.window(Tumbling{1s}).count().within(error);
    const Tuple row = estimates(ticking(1, 1'000, normal), BernoulliSampler{rate}, estimator).at(0);
    EXPECT_EQ(row.fields().back(), "goal_met");
    return row.get<bool>("goal_met");
  };
  EXPECT_TRUE(isMet(0.5, 0.2));
  EXPECT_FALSE(isMet(0.5, 0.01));
  EXPECT_FALSE(isMet(0.05, 0.9));
}

}  // namespace
}  // namespace bora::test
