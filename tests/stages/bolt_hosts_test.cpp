// A stage that is a bolt, and one that follows a bolt in its task.
#include "tests/stages/support.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

ScriptedBolt anchoringRelay() {
  return manualBolt([](const Tuple& in, Collector& out) {
    out.anchored(in).emitValues(in);
    out.ack(in);
  });
}

/// Emits 0 to `count - 1` untracked and in one call, each at as many milliseconds.
ScriptedSpout untracked(int count, double weight = 1) {
  return ScriptedSpout{{.next = [=](SpoutCollector& out) {
    for (int n = 0; n < count; ++n) (weight == 1 ? out : out.weight(weight)).at(millis(n)).emit(n);
    out.finish();
  }}};
}

class BoltHostTest : public testing::TestWithParam<bool> {
 protected:
  static detail::Factory<Bolt> host(const detail::Factory<detail::Stage>& stage) {
    return GetParam() ? fusedBolt(anchoringRelay(), stage) : detail::hostInBolt(stage);
  }

  TopologyBuilder builder_;
  CaptureBolt output_;
};

TEST_P(BoltHostTest, WhatIsPushedHandsDownItsTimeAndWeight) {
  builder_.setSpout("in", untracked(3, 4));
  const auto push = [](const Tuple& in, BasicCollector& out) { out.emit(in.weight(), in.eventTime()); };
  builder_.setBolt("stage", host(stageOf({.fields = {"weight", "time"}, .push = push}))).shuffleGrouping("in");
  builder_.setBolt("out", output_).shuffleGrouping("stage");
  run(builder_);
  ASSERT_EQ(output_.tuples().size(), 3);
  const Tuple last = output_.tuples().back();
  EXPECT_EQ(last.values(), (Values{4.0, millis(2)}));
  EXPECT_EQ(last.weight(), 4);
  EXPECT_EQ(last.eventTime(), millis(2));
}

TEST_P(BoltHostTest, WhatIsDrainedHasNoWeightAndLeavesWithinMilliseconds) {
  builder_.setSpout("in", untracked(100, 4));
  const auto slowly = [](const Tuple& in) {
    std::this_thread::sleep_for(1ms);
    return Numbers{numberIn(in)};
  };
  builder_.setBolt("stage", host(listing(1h, slowly))).shuffleGrouping("in");
  builder_.setBolt("out", output_).shuffleGrouping("stage");
  run(builder_);
  EXPECT_EQ(allIn(output_), upTo(100));
  EXPECT_GE(output_.tuples().size(), 20);
  for (const Tuple& tuple : output_.tuples()) EXPECT_EQ(tuple.weight(), 1);
}

TEST_P(BoltHostTest, UntrackedInputsAreCombinedAndNeverLateByTheBoltsOwnWatermark) {
  Notes late;
  builder_.setSpout("in", untracked(20'000));
  builder_.setBolt("stage", host(listing(50ms))).shuffleGrouping("in").setWatermarkDelay(0ms);
  builder_.setBolt("out", output_).shuffleGrouping("stage");
  builder_.setBolt("late", lateWatcher(late)).shuffleGrouping("stage");
  run(builder_);
  EXPECT_EQ(allIn(output_), upTo(20'000));
  EXPECT_LT(output_.tuples().size(), 5000);
  EXPECT_THAT(late.sorted(), IsEmpty());
}

TEST_P(BoltHostTest, WhatIsGatheredLeavesBeforeTheBoltIsSaidToBeIdle) {
  const auto next = [done = false](SpoutCollector& out) mutable {
    for (int n = 0; !done && n < 2; ++n) out.at(millis(n)).emit(n);
    done = true;
    out.markIdle();
  };
  // The news of idleness queues up behind the second tuple meanwhile.
  const auto slowAtFirst = [](const Tuple& in) {
    if (numberIn(in) == 0) std::this_thread::sleep_for(100ms);
    return Numbers{numberIn(in)};
  };
  Notes late;
  builder_.setSpout("in", ScriptedSpout{{.next = next}});
  builder_.setSpout("ahead", ScriptedSpout{{.next = [](SpoutCollector& out) { out.watermark(millis(1000)); }}});
  builder_.setBolt("stage", host(listing(1h, slowAtFirst))).shuffleGrouping("in");
  builder_.setBolt("late", lateWatcher(late)).shuffleGrouping("stage").shuffleGrouping("ahead");
  const LocalCluster cluster{builder_};
  ASSERT_TRUE(eventually([&] { return cluster.stats().components["late"].acked == 2; }));
  EXPECT_THAT(late.sorted(), IsEmpty());
}

TEST_P(BoltHostTest, JustTheInputsOfAFailedPartialFail) {
  Notes failed;
  Notes refused;
  builder_.setSpout("in", ScriptedSpout{{.next = countTo(3000), .fail = failed.adder()}});
  builder_.setBolt("stage", host(listing(1h))).shuffleGrouping("in");
  const auto refuse = [&](const Tuple& in, BasicCollector& /*out*/) {
    if (std::ranges::count(in.get<Numbers>(0), 2000) == 0) return;
    for (const std::int64_t number : in.get<Numbers>(0)) refused.add(number);
    throw FailedException{};
  };
  builder_.setBolt("out", basicBolt(refuse)).shuffleGrouping("stage");
  const TopologyStats stats = run(builder_);
  EXPECT_THAT(failed.sorted(), testing::Contains(2000));
  EXPECT_EQ(failed.sorted(), refused.sorted());
  EXPECT_EQ(stats.spouts.acked + stats.spouts.failed, 3000);
}

TEST_P(BoltHostTest, BadInputFailsTheRunUnderAnyGuarantee) {
  builder_.setSpout("in", listOf(3));
  builder_.setBolt("stage", host(stageOf({.push = [](auto&, auto&) { throw InputError{"division by zero"}; }})))
      .shuffleGrouping("in");
  EXPECT_THAT(failureOf(builder_, Config{}.set("topology.guarantee", "at-most-once")), HasSubstr("division by zero"));
}

INSTANTIATE_TEST_SUITE_P(Hosts, BoltHostTest, testing::Bool(),
                         [](const auto& given) { return given.param ? "fused" : "alone"; });

TEST(FusedBoltTest, OtherStreamsPassByAndTheLastCallbacksAreDrained) {
  const CaptureBolt output;
  const CaptureBolt side;
  const ScriptedBolt bolt{{.declare =
                               [](OutputDeclarer& out) {
                                 out.declareStream("side", {"text"});
                                 out.declare({"n"});
                               },
                           .prepare = [](TaskContext& task) { EXPECT_TRUE(task.hasSubscribers(kDefaultStream)); },
                           .execute = [](const Tuple& in, Collector& out) { out.ack(in); },
                           .finish =
                               [](Collector& out) {
                                 out.stream("side").emit("aside");
                                 out.emit(0);
                                 out.stream(kDefaultStream).emit(1);
                               }}};
  TopologyBuilder builder;
  builder.setSpout("in", listOf(1));
  builder.setBolt("bolt", fusedBolt(bolt, listing(1h))).shuffleGrouping("in");
  builder.setBolt("out", output).shuffleGrouping("bolt");
  builder.setBolt("side", side).shuffleGrouping("bolt", "side");
  run(builder);
  EXPECT_EQ(allIn(output), upTo(2));
  EXPECT_THAT(side.rows(), ElementsAre(Values{"aside"}));
}

TEST(FusedBoltTest, ABoltWithNoDefaultStreamIsRefused) {
  TopologyBuilder builder;
  builder.setSpout("in", listOf(1));
  builder.setBolt("bolt", fusedBolt(ScriptedBolt{{.declare = [](OutputDeclarer&) {}}}, listing(0ms)))
      .shuffleGrouping("in");
  EXPECT_THAT(failureOf(builder), HasSubstr("declares no default stream"));
}

}  // namespace
}  // namespace bora::test
