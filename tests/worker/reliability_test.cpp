// Trees from end to end: acks, failures, timeouts and replays.
#include <map>

#include <bora/streams/stage.hpp>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// What one spout task heard. Read it after the run.
struct Outcomes {
  std::vector<MessageId> acked;
  std::vector<MessageId> failed;

  ScriptedSpout spout(Callback<SpoutCollector&> next) {
    return ScriptedSpout{{.next = std::move(next),
                          .ack = [this](MessageId id) { acked.push_back(id); },
                          .fail = [this](MessageId id) { failed.push_back(id); }}};
  }
};

ScriptedBasicBolt failing(int poison) {
  return basicBolt([poison](const Tuple& in, BasicCollector&) {
    if (in.get<int>(0) == poison) throw std::runtime_error{"cannot digest it"};
  });
}

Config quickReplays() {
  return Config{}.set("topology.replay.backoff.millis", 1).set("topology.max.replays", 2);
}

TEST(Reliability, AFailureDeepInOneTreeFailsOnlyThatTreeOnce) {
  Outcomes outcomes;
  TopologyBuilder builder;
  builder.setSpout("spout", outcomes.spout(countTo(4)));
  builder.setBolt("fan", relay(), 3).allGrouping("spout");
  builder.setBolt("sink", failing(2), 2).allGrouping("fan");
  const TopologyStats stats = run(builder);
  EXPECT_THAT(outcomes.acked, UnorderedElementsAre(0, 1, 3));
  EXPECT_THAT(outcomes.failed, ElementsAre(2));
  EXPECT_EQ(stats.components.at("sink").executed, 24U);
  EXPECT_EQ(stats.components.at("sink").errors, 6U);
  EXPECT_EQ(stats.spouts.timedOut, 0U);
}

TEST(Reliability, ATreeIsNotAckedBeforeItsLastLeaf) {
  std::vector<Tuple> held;
  std::atomic<bool> release{false};
  std::atomic<int> ticksWhileHolding{0};
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(1));
  builder.setBolt("fan", relay(), 3).allGrouping("spout");
  const auto execute = [&](const Tuple& in, Collector& out) {
    held.push_back(in);
    if (held.size() < 3) out.ack(in);
  };
  const auto tick = [&](Collector& out) {
    if (held.size() == 3) ++ticksWhileHolding;
    if (release.exchange(false)) out.ack(held.back());
  };
  builder.setBolt("hold", ScriptedBolt{{.execute = execute, .tick = tick}}).globalGrouping("fan").setTickInterval(1ms);
  LocalCluster cluster{builder};
  ASSERT_TRUE(eventually([&] { return ticksWhileHolding > 20; }));
  EXPECT_EQ(cluster.stats().spouts.acked, 0U);
  release = true;
  EXPECT_EQ(cluster.wait().spouts.acked, 1U);
}

TEST(Reliability, AMultiAnchoredTupleSettlesAllItsTrees) {
  for (const int poison : {-1, 0}) {
    Outcomes outcomes;
    std::vector<Tuple> held;
    TopologyBuilder builder;
    builder.setSpout("spout", outcomes.spout(countTo(3)));
    builder.setBolt("twice", relay(), 2).allGrouping("spout");  // so that anchors share roots
    const auto join = [&](const Tuple& in, Collector& out) {
      held.push_back(in);
      if (held.size() < 6) return;
      out.anchored(held).emit(0);
      for (const Tuple& tuple : held) out.ack(tuple);
    };
    builder.setBolt("join", manualBolt(join)).globalGrouping("twice");
    builder.setBolt("relay", relay()).globalGrouping("join");
    builder.setBolt("sink", failing(poison)).globalGrouping("relay");
    run(builder);
    EXPECT_THAT(poison == 0 ? outcomes.failed : outcomes.acked, UnorderedElementsAre(0, 1, 2));
    EXPECT_THAT(poison == 0 ? outcomes.acked : outcomes.failed, IsEmpty());
  }
}

TEST(Reliability, AForgottenTupleTimesOutNoEarlierThanTheTimeout) {
  Outcomes outcomes;
  TopologyBuilder builder;
  builder.setSpout("spout", outcomes.spout(countTo(1)));
  builder.setBolt("forget", manualBolt()).shuffleGrouping("spout");
  const TopologyStats stats = run(builder, Config{}.setMessageTimeoutSecs(0.1));
  EXPECT_THAT(outcomes.failed, ElementsAre(0));
  EXPECT_EQ(stats.spouts.timedOut, 1U);
  EXPECT_GE(stats.elapsed, 100ms);
}

TEST(Reliability, ResetTimeoutOutlastsATupleThatWasNotReset) {
  std::atomic<bool> otherExpired{false};
  std::optional<Tuple> kept;
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = countTo(2), .fail = [&](MessageId) { otherExpired = true; }}});
  const auto keepFirst = [&](const Tuple& in, Collector&) {
    if (in.get<int>(0) == 0) kept = in;
  };
  const auto tick = [&](Collector& out) {
    if (kept && !otherExpired) out.resetTimeout(*kept);
    if (kept && otherExpired) out.ack(*std::exchange(kept, std::nullopt));
  };
  builder.setBolt("hold", ScriptedBolt{{.execute = keepFirst, .tick = tick}})
      .shuffleGrouping("spout")
      .setTickInterval(5ms);
  const TopologyStats stats = run(builder, Config{}.setMessageTimeoutSecs(1));
  EXPECT_EQ(stats.spouts.acked, 1U);
  EXPECT_EQ(stats.spouts.timedOut, 1U);
}

TEST(Reliability, AcksComeOnTheTasksThreadAndNeverInsideEmit) {
  for (const int ackers : {0, 1}) {
    std::thread::id owner;
    bool emitting = false;
    int acks = 0;
    const auto next = [&, count = countTo(100)](SpoutCollector& out) {
      owner = std::this_thread::get_id();
      emitting = true;
      count(out);
      emitting = false;
    };
    const auto ack = [&](MessageId) { acks += !emitting && owner == std::this_thread::get_id() ? 1 : 0; };
    TopologyBuilder builder;  // with no subscriber, so that each tree is complete at once
    builder.setSpout("spout", ScriptedSpout{{.next = next, .ack = ack}});
    run(builder, Config{}.setNumAckers(ackers));
    EXPECT_EQ(acks, 100);
  }
}

TEST(Reliability, AtMostOnceOnlyCountsFailures) {
  for (const Config& config : {Config{}.setNumAckers(0), Config{}.set("topology.guarantee", "at-most-once")}) {
    TopologyBuilder builder;
    builder.setSpout("spout", numbers(5));
    builder.setBolt("sink", failing(3)).shuffleGrouping("spout");
    const TopologyStats stats = run(builder, config);
    EXPECT_EQ(stats.spouts.acked, 5U);
    EXPECT_EQ(stats.spouts.failed, 0U);
    EXPECT_EQ(stats.components.at("sink").failed, 1U);
  }
}

/// Passes on all numbers but one.
class ChokingStage final : public detail::Stage {
 public:
  static constexpr int kPoison = 100'000;  // by when tuples are executed in long runs

  static std::unique_ptr<Stage> make() { return std::make_unique<ChokingStage>(); }
  void declare(const Fields& input, OutputDeclarer& out) override { out.declare(input); }
  void push(const Tuple& in, BasicCollector& out) override {
    if (in.get<int>(0) == kPoison) throw std::runtime_error{"cannot digest it"};
    out.emitValues(in);
  }
};

TEST(Reliability, FailOnLossLetsNothingPastTheGap) {
  constexpr int kPoison = ChokingStage::kPoison;
  for (const std::string_view culprit : {"spout", "relay", "refuser", "sink"}) {
    SCOPED_TRACE(culprit);
    int highest = -1;
    bool finished = false;
    const auto refuse = [&](const Tuple& in, Collector& out) {
      culprit == "refuser" && in.get<int>(0) == kPoison ? out.fail(in) : out.emitValues(in);
    };
    const auto take = [&](const Tuple& in, BasicCollector&) {
      if (in.get<int>(0) == kPoison) throw std::runtime_error{"cannot digest it"};
      highest = in.get<int>(0);
    };
    const auto source = detail::toFactory<Spout>(numbers(2 * std::uint64_t{kPoison}));
    TopologyBuilder builder;
    builder.setSpout("spout", culprit == "spout" ? detail::fuseIntoSpout(source, ChokingStage::make) : source);
    (culprit == "relay" ? builder.setBolt("relay", detail::hostInBolt(ChokingStage::make))
                        : builder.setBolt("relay", relay()))
        .shuffleGrouping("spout");
    builder.setBolt("refuser", manualBolt(refuse)).shuffleGrouping("relay");
    builder.setBolt("sink", ScriptedBasicBolt{{.execute = take, .finish = [&](BasicCollector&) { finished = true; }}})
        .shuffleGrouping("refuser");

    const std::string failure = failureOf(builder, Config{}.setNumAckers(0).set("topology.fail.on.loss", true));
    EXPECT_THAT(failure, HasSubstr(std::string{culprit} + R"(': the tuple {"n":100000})"));
    EXPECT_THAT(failure, testing::EndsWith(culprit == "refuser" ? "failed" : "failed (cannot digest it)"));
    EXPECT_LT(highest, kPoison);
    EXPECT_FALSE(finished);
  }
}

TEST(Reliability, AFailedTupleThatNoTreeTracksFailsTheTopology) {
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(0));
  builder.setBolt("total", ScriptedBasicBolt{{.finish = [](BasicCollector& out) { out.emit(7); }}})
      .shuffleGrouping("spout");
  builder.setBolt("sink", failing(7)).shuffleGrouping("total");
  EXPECT_THAT(failureOf(builder),
              HasSubstr(R"(bolt 'sink': the tuple {"n":7} from 'total' failed (cannot digest it))"));
}

TEST(Reliability, AFinishedSpoutIsAskedAgainAfterEachFailure) {
  std::vector<MessageId> due{0, 1, 2};
  std::map<int, int> attempts;
  const auto next = [&](SpoutCollector& out) {
    if (!due.empty()) out.emitReliable(due.back(), due.back());
    if (!due.empty()) due.pop_back();
    if (due.empty()) out.finish();
  };
  const auto failTwice = [&](const Tuple& in, BasicCollector&) {
    if (++attempts[in.get<int>(0)] <= 2) throw FailedException{};
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = next, .fail = [&](MessageId id) { due.push_back(id); }}});
  builder.setBolt("flaky", basicBolt(failTwice)).shuffleGrouping("spout");
  const TopologyStats stats = run(builder);
  EXPECT_EQ(stats.spouts.acked, 3U);
  EXPECT_EQ(stats.spouts.failed, 6U);
  EXPECT_EQ(stats.components.at("flaky").errors, 0U);
}

TEST(Reliability, FailuresFromBeforeFinishAreStillReplayed) {
  std::vector<MessageId> retries;
  const auto newOnesFirst = [&, next = MessageId{0}](SpoutCollector& out) mutable {
    if (next < 5) {
      out.emitReliable(next, next);
      ++next;
    } else if (!retries.empty()) {
      out.emitReliable(retries.back(), 9);
      retries.pop_back();
    }
    if (next == 5) out.finish();
  };
  TopologyBuilder builder;
  builder.setSpout("spout",
                   ScriptedSpout{{.next = newOnesFirst, .fail = [&](MessageId id) { retries.push_back(id); }}});
  builder.setBolt("sink", failing(0)).shuffleGrouping("spout");
  EXPECT_EQ(run(builder, Config{}.setMaxSpoutPending(1)).spouts.acked, 5U);
}

TEST(Reliability, AFinishedSpoutThatIgnoresManyFailuresEnds) {
  std::vector<Tuple> held;
  const auto failAll = [&](Collector& out) {
    for (const Tuple& tuple : std::exchange(held, {})) out.fail(tuple);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(9'000));
  builder
      .setBolt("sink", ScriptedBolt{{.execute = [&](const Tuple& in, auto&) { held.push_back(in); }, .flush = failAll}})
      .shuffleGrouping("spout");
  LocalCluster cluster{builder};
  ASSERT_TRUE(cluster.waitFor(kPatience));
  EXPECT_EQ(cluster.wait().spouts.failed, 9'000U);
}

TEST(Reliability, ResetTimeoutInALongCallCoversTheQueueBehindIt) {
  const auto slowFirst = [](const Tuple& in, Collector& out) {
    const auto end = std::chrono::steady_clock::now() + (in.get<int>(0) == 0 ? 1'500ms : 0ms);
    for (; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(10ms)) out.resetTimeout(in);
    out.ack(in);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(6));
  builder.setBolt("slow", manualBolt(slowFirst)).shuffleGrouping("spout");
  EXPECT_EQ(run(builder, Config{}.setMessageTimeoutSecs(1)).spouts.acked, 6U);
}

TEST(Reliability, AnEmitFromTickIsAckedToo) {
  std::optional<SpoutCollector> kept;
  const auto emitAndFinish = [&] {
    if (!kept) return;
    kept->emitReliable(1, 1);
    std::exchange(kept, std::nullopt)->finish();
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = [&](SpoutCollector& out) { kept = out; }, .tick = emitAndFinish}})
      .setTickInterval(1ms);
  EXPECT_EQ(run(builder, Config{}.setNumAckers(0)).spouts.acked, 1U);
}

TEST(Reliability, APoisonTupleFailsTheRunUnlessDeadLettersAreCollected) {
  TopologyBuilder builder;
  builder.setSpout("spout", ListSpout{{"n"}, {{1}, {2}, {3}}});
  builder.setBolt("sink", failing(2)).shuffleGrouping("spout");
  EXPECT_EQ(failureOf(builder, quickReplays()),
            "spout 'spout': row 1, [2], failed 3 times (topology.max.replays); the last error came from bolt 'sink': "
            "cannot digest it");

  const CaptureBolt deadLetters;
  builder.setBolt("dead", deadLetters).shuffleGrouping("spout", kDeadLetterStream);
  EXPECT_EQ(run(builder, quickReplays()).spouts.acked, 2U);
  EXPECT_THAT(deadLetters.rows(), ElementsAre(Values{2}));
}

TEST(Reliability, AWrongTypeStopsTheRunUnlessDeadLettersAreCollected) {
  TopologyBuilder builder;
  builder.setSpout("spout", ListSpout{{"n"}, {{1}, {"two"}}});
  builder.setBolt("sink", failing(-1)).shuffleGrouping("spout");
  EXPECT_EQ(failureOf(builder), "bolt 'sink': field 'n' holds a string, not an integer");

  const CaptureBolt deadLetters;
  builder.setBolt("dead", deadLetters).shuffleGrouping("spout", kDeadLetterStream);
  run(builder, quickReplays());
  EXPECT_THAT(deadLetters.rows(), ElementsAre(Values{"two"}));
}

}  // namespace
}  // namespace bora::test
