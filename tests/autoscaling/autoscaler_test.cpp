// The autoscaler's decisions, against a simulation with noise.
#include <cmath>

#include <gmock/gmock.h>

#include "tests/autoscaling/simulation.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using enum Simulation::Lag;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Le;

auto says(const std::string& text) {
  return Field(&ScalingStep::reason, HasSubstr(text));
}

auto isBetween(auto least, auto most) {
  return AllOf(Ge(least), Le(most));
}

/// Two executors, which 140 tuples a second keep 70% busy.
SimulatedBolt waiting(const std::string& id = "wait") {
  return {.id = id, .cost = 0.01, .executors = 2};
}

SimulatedBolt cheap(const std::string& id) {
  return {.id = id, .cost = 1e-5, .bounds = std::nullopt};
}

class Seeded : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(Autoscaler, Seeded, testing::Values(1, 2, 3));

TEST_P(Seeded, SettlesWithinThreeStepsOfAFourfoldRiseAndFall) {
  for (const Simulation::Lag lag : {Hidden, Records}) {
    for (const double rate : {100, 140, 165}) {
      SCOPED_TRACE(testing::Message() << "lag " << static_cast<int>(lag) << ", rate " << rate);
      Simulation it{{waiting()}, lag, GetParam()};
      EXPECT_EQ(it.run(rate, 2min), 0);
      EXPECT_THAT(it.run(4 * rate, 8min), isBetween(1, 2));
      EXPECT_EQ(it.run(4 * rate, 8min), 0);
      EXPECT_LT(it.backlog, rate);
      EXPECT_THAT(it.busy(), isBetween(0.38, 0.97));
      EXPECT_EQ(it.run(rate, 8min), 1);
      EXPECT_THAT(it.executors(), isBetween(2, 3));
    }
  }
}

TEST_P(Seeded, TakesNoBacklogForAReasonToGrowAgain) {
  Simulation it{{waiting()}, Hidden, GetParam()};
  EXPECT_EQ(it.run(640, 1min), 1);
  it.backlog = 20'000;  // about a minute's worth of what it can spare
  EXPECT_EQ(it.run(640, 10min), 0);
  EXPECT_LT(it.backlog, 640);
}

TEST_P(Seeded, GuessesAgainIfTheOverloadLasts) {
  Simulation it{{waiting()}, Hidden, GetParam()};
  EXPECT_EQ(it.run(3'000, 3min), 2);
  EXPECT_EQ(it.executors(), 50);
}

TEST_P(Seeded, SizesAWholeChainInOneRebalance) {
  SimulatedBolt split = waiting("split");
  split.selectivity = 10;
  Simulation it{{split, {.id = "count", .cost = 0.0004}, {.id = "store", .cost = 0.00001}}, Records, GetParam()};
  EXPECT_EQ(it.run(560, 10min), 1);
  EXPECT_THAT(it.executors(0), isBetween(8, 11));
  EXPECT_THAT(it.executors(1), isBetween(3, 5));
  EXPECT_EQ(it.executors(2), 1);
  EXPECT_THAT(it.steps, testing::Each(says("records wait at the source of 'a-spout'")));
  EXPECT_EQ(it.run(100, 10min), 1);
  EXPECT_EQ(it.executors(0), 2);
  EXPECT_EQ(it.executors(1), 1);
}

TEST_P(Seeded, NoSteadyLoadMakesItSwing) {
  for (int rate = 30; rate < 1'500; rate += 3 * rate / 10) {
    Simulation it{{waiting()}, Hidden, GetParam()};
    it.run(rate, 12min);
    EXPECT_EQ(it.run(rate, 10min), 0) << rate;
    EXPECT_LT(it.backlog, 3 * rate) << rate;
  }
}

TEST_P(Seeded, StopsFollowingALoadThatComesAndGoes) {
  Simulation it{{waiting()}, Records, GetParam()};
  const auto waves = [&] {
    int rebalances = 0;
    for (int wave = 0; wave < 6; ++wave) rebalances += it.run(560, 2min) + it.run(100, 3min);
    return rebalances;
  };
  EXPECT_LE(waves(), 6);
  EXPECT_EQ(waves(), 0);
  EXPECT_EQ(it.run(100, 10min), 1);
}

TEST_P(Seeded, StopsGrowingForAHotKeyUntilItIsGone) {
  SimulatedBolt keyed = waiting();
  keyed.hotShare = 0.9;
  Simulation it{{keyed}, Hidden, GetParam()};
  EXPECT_EQ(it.run(300, 20min), 2);
  EXPECT_THAT(it.remarks, ElementsAre(says("as with a hot key")));
  EXPECT_THAT(it.steps.back(), says("its last growth did not help"));
  EXPECT_EQ(it.executors(), 4);

  it.bolts[0].hotShare = 0;
  it.run(1'000, 30min);
  EXPECT_GT(it.executors(), 10);
  EXPECT_LT(it.backlog, 500);
}

TEST_P(Seeded, GrowsByTheBusiestExecutorUnderMildSkew) {
  SimulatedBolt keyed = waiting();
  keyed.hotShare = 0.08;
  Simulation it{{keyed}, Records, GetParam()};
  EXPECT_LE(it.run(560, 20min), 3);
  EXPECT_LT(it.backlog, 500);
  EXPECT_THAT(it.remarks, IsEmpty());
}

TEST_P(Seeded, FollowsAKeyedBoltThatJamsBeforeItIsBusy) {
  SimulatedBolt keyed = waiting();
  keyed.hotShare = 0;
  keyed.jams = true;
  for (const Simulation::Lag lag : {Hidden, Records}) {
    Simulation it{{keyed}, lag, GetParam()};
    EXPECT_THAT(it.run(480, 12min), isBetween(1, 3));
    EXPECT_THAT(it.steps, testing::Contains(says("with its queues full in turn")));
    EXPECT_EQ(it.run(480, 8min), 0);
    EXPECT_LT(it.backlog, 480);
    EXPECT_THAT(it.run(120, 8min), isBetween(1, 3));
    EXPECT_THAT(it.executors(), isBetween(2, 5));
  }
}

TEST(Autoscaler, SoonLearnsThatAPendingLimitIsNoJam) {
  SimulatedBolt keyed = waiting();
  keyed.hotShare = 0;
  Simulation it{{keyed}, Hidden, 1};
  it.pendingLimit = 120;
  EXPECT_EQ(it.run(900, 15min), 2);
  EXPECT_THAT(it.remarks, ElementsAre(says("topology.max.spout.pending")));
}

TEST_P(Seeded, StopsGrowingWhenTheMachinesAreFull) {
  SimulatedBolt computing = waiting();
  computing.cores = 4;
  Simulation it{{computing}, Hidden, GetParam()};
  EXPECT_EQ(it.run(900, 30min), 3);
  EXPECT_EQ(it.executors(), 20);
  EXPECT_THAT(it.remarks, ElementsAre(says("get 4.0 cores in all")));
}

TEST_P(Seeded, ShedsThenScalesThenReturnsToExact) {
  Simulation it{{cheap("mean.sampler"), waiting(), cheap("mean")}, Hidden, GetParam()};
  it.shedsForLatency = true;
  EXPECT_EQ(it.run(560, 20s), 0);
  EXPECT_LT(it.latencyShare, 0.5);
  EXPECT_EQ(it.run(560, 15min), 1);
  EXPECT_THAT(it.steps, ElementsAre(says("to meet a latency goal")));
  EXPECT_THAT(it.executors(1), isBetween(8, 10));
  EXPECT_EQ(it.latencyShare, 1);
}

TEST_P(Seeded, StopsGrowingForAHotKeyBelowASampler) {
  SimulatedBolt keyed = waiting();
  keyed.hotShare = 0.95;
  Simulation it{{cheap("mean.sampler"), keyed, cheap("mean")}, Hidden, GetParam()};
  it.shedsForLatency = true;
  EXPECT_EQ(it.run(300, 20min), 2);
  EXPECT_EQ(it.executors(1), 4);
  EXPECT_THAT(it.remarks, ElementsAre(says("as with a hot key")));
}

TEST(Autoscaler, LeavesARateThatAnErrorGoalChose) {
  Simulation it{{cheap("mean.sampler"), waiting(), cheap("mean")}, Records, 1};
  it.errorGoalRate = 0.1;
  EXPECT_EQ(it.run(1'400, 10min), 0);

  it.shedsForLatency = true;
  EXPECT_EQ(it.run(5'600, 10min), 1);
  EXPECT_THAT(it.executors(1), isBetween(8, 10));
}

TEST(Autoscaler, KeepsToItsBoundsAndSaysSoOnce) {
  SimulatedBolt bounded = waiting();
  bounded.bounds = {3, 5, 30s};
  Simulation it{{bounded}, Records, 1};
  EXPECT_EQ(it.run(140, 2min), 1);
  EXPECT_THAT(it.steps, ElementsAre(says("its bounds are 3 and 5")));
  EXPECT_EQ(it.run(900, 5min), 1);
  EXPECT_EQ(it.executors(), 5);
  EXPECT_THAT(it.remarks, ElementsAre(says("may have no more")));
  EXPECT_EQ(it.run(0, 10min), 1);
  EXPECT_EQ(it.executors(), 3);
}

TEST(Autoscaler, GrowsNothingThatAFixedBoltWouldStarve) {
  SimulatedBolt fixed = waiting("fixed");
  fixed.bounds.reset();
  Simulation it{{{.id = "parse", .cost = 0.003}, fixed}, Records, 1};
  EXPECT_EQ(it.run(900, 10min), 0);
}

TEST(Autoscaler, GrowsNothingForAPendingLimit) {
  Simulation it{{waiting()}, Records, 1};
  it.pendingLimit = 120;
  EXPECT_EQ(it.run(900, 10min), 0);
}

TEST(Autoscaler, TrustsNoBacklogForMoreThanEightfold) {
  Simulation it{{waiting()}, Records, 1};
  it.backlog = 1e9;
  EXPECT_EQ(it.run(100, 1min), 1);
  EXPECT_EQ(it.executors(), 16);
}

TEST(Autoscaler, TakesASenselessLagForNone) {
  for (const double lag : {-1.0, std::nan(""), HUGE_VAL}) {
    Simulation it{{waiting()}, Records, 1};
    it.distort = [lag](TopologyReport&, LiveView& view) { view.components.front().lagRecords = lag; };
    it.run(560, 1min);
    EXPECT_THAT(it.steps, ElementsAre(says("hides the true demand"))) << lag;
  }
}

TEST(Autoscaler, IgnoresAShortBurstAndAShortLull) {
  Simulation it{{waiting()}, Hidden, 1};
  EXPECT_EQ(it.run(110, 1min) + it.run(400, 4s) + it.run(110, 2min) + it.run(0, 40s) + it.run(110, 2min), 0);
}

TEST(Autoscaler, DecidesNothingFromWhatItCannotTrust) {
  const std::vector<std::function<void(TopologyReport&, LiveView&)>> flaws{
      [](TopologyReport&, LiveView& view) { view.isStale = true; },
      [](TopologyReport&, LiveView& view) { view.span = 0; },
      [](TopologyReport&, LiveView& view) { view.components.back().executors.pop_back(); },
      [](TopologyReport&, LiveView& view) { view.components.back().rates.executed = 0; },
      [](TopologyReport& report, LiveView&) { report.status = "INACTIVE"; },
      [](TopologyReport& report, LiveView&) { report.status = "REBALANCING"; },
      [](TopologyReport& report, LiveView&) { report.settled = false; },
      [calls = 0U](TopologyReport& report, LiveView&) mutable { report.restarts = ++calls / 40; },
      [calls = 0U](TopologyReport& report, LiveView&) mutable { report.rollbacks = ++calls / 40; },
  };
  for (std::size_t flaw = 0; flaw < flaws.size(); ++flaw) {
    Simulation it{{waiting()}, Records, 1};
    const auto faithful = std::exchange(it.distort, flaws[flaw]);
    EXPECT_EQ(it.run(560, 5min), 0) << flaw;
    it.distort = faithful;
    EXPECT_EQ(it.run(560, 15s), 0) << flaw;
    EXPECT_GT(it.run(560, 1min), 0) << flaw;
  }
}

TEST(Autoscaler, ANewLeaderWatchesBeforeItActs) {
  Simulation it{{waiting()}, Records, 1};
  EXPECT_EQ(it.run(560, 25s), 0);
  it.failOver();
  EXPECT_EQ(it.run(560, 30s), 0);
  EXPECT_EQ(it.run(560, 15s), 1);
  it.failOver();
  EXPECT_EQ(it.run(560, 10min), 0);
}

TEST(Autoscaler, GivesUpOnAComponentWhoseStepIsUndone) {
  Simulation it{{waiting()}, Records, 1};
  it.refusal = "bolt 'wait' cannot keep state by key";
  EXPECT_EQ(it.run(560, 10min), 1);
  EXPECT_THAT(it.remarks, ElementsAre(says(it.refusal)));

  it.refusal.clear();
  it.bolts[0].executors = 3;  // by the operator
  EXPECT_GT(it.run(560, 2min), 0);
}

}  // namespace
}  // namespace bora::internal
