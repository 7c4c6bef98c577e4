// Slow, stalled and idle components.
#include "worker/flow_control.hpp"

#include <sys/resource.h>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

Config tinyQueues() {
  return Config{}.set("topology.executor.receive.buffer.size", 1).set("topology.executor.receive.buffer.bytes", 1);
}

/// Quick until `stallAt`, so that its senders have earned a large window by then.
ScriptedBasicBolt stalling(Gate& gate, int stallAt = 0) {
  return basicBolt([&gate, stallAt, seen = 0](const Tuple&, BasicCollector&) mutable {
    if (seen++ == stallAt) gate.pass();
  });
}

/// Waits until the spouts have emitted nothing during many of `ticks`, and returns their count.
std::uint64_t plateau(const LocalCluster& cluster, const std::atomic<int>& ticks) {
  std::uint64_t emitted = 0;
  int since = 0;
  EXPECT_TRUE(eventually([&] {
    const int now = ticks;
    const std::uint64_t count = cluster.stats().spouts.emitted;
    if (std::exchange(emitted, count) != count || count == 0) since = ticks;
    return now > since + 100;
  }));
  return emitted;
}

TEST(FlowControl, ABurstingSpoutAndTinyQueuesDoNotDeadlock) {
  const auto burst = [](SpoutCollector& out) {
    for (MessageId id = 0; id < 20'000; ++id) out.emitReliable(id, std::string(1'000, 'x'));
    out.finish();
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = burst}});
  builder.setBolt("relay", relay(), 2).shuffleGrouping("spout");
  builder.setBolt("sink", basicBolt(), 2).allGrouping("relay");
  EXPECT_EQ(run(builder, tinyQueues().set("topology.enable.message.timeouts", false)).spouts.acked, 20'000U);
}

TEST(FlowControl, AHeldSpoutStillHearsItsAcks) {
  Gate gate;
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(kEndless));
  builder.setBolt("sink", stalling(gate, 5'000)).shuffleGrouping("spout");
  LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 5'000; }));
  gate.open();
}

TEST(FlowControl, OutputLeavesWhileItsSenderIsStuckInUserCode) {
  Gate gate;
  const CaptureBolt capture;
  const auto emitThenStall = [&](const Tuple& in, BasicCollector& out) {
    out.emitValues(in);
    if (in.get<int>(0) == 3'000) gate.pass();
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(kEndless));
  builder.setBolt("stall", basicBolt(emitThenStall)).shuffleGrouping("spout");
  builder.setBolt("capture", capture).shuffleGrouping("stall");
  const LocalCluster cluster{builder};
  EXPECT_TRUE(capture.waitFor(3'001, kPatience));
  gate.open();
}

TEST(FlowControl, QueuesAreBoundedInBytesWithAcksOnOrOff) {
  for (const int ackers : {0, 1}) {
    Gate gate;
    std::atomic<int> ticks{0};
    const auto next = [](SpoutCollector& out) { out.emitReliable(0, std::string(10'000, 'x')); };
    TopologyBuilder builder;
    builder.setSpout("spout", ScriptedSpout{{.next = next, .tick = [&] { ++ticks; }}}).setTickInterval(1ms);
    builder.setBolt("sink", stalling(gate, 2'000)).shuffleGrouping("spout");
    const LocalCluster cluster{builder, Config{}.setNumAckers(ackers)};
    EXPECT_TRUE(eventually([&] { return cluster.stats().components.at("sink").executed > 2'000; }));
    EXPECT_LT((plateau(cluster, ticks) - 2'000) * 10'000, 3'000'000U);
    gate.open();
  }
}

TEST(FlowControl, OneHugeFanOutWaitsForItsReceiver) {
  std::atomic<int> executed{0};
  int greatestLead = 0;
  const auto flood = [&](BasicCollector& out) {
    const std::string text(10'000, 'x');
    for (int emitted = 0; emitted < 10'000; ++emitted) {
      out.emit(text);
      greatestLead = std::max(greatestLead, emitted - executed);
    }
  };
  const auto slow = [&](const Tuple&, BasicCollector&) {
    if (++executed % 100 == 0) std::this_thread::sleep_for(5ms);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(0));
  builder.setBolt("flood", ScriptedBasicBolt{{.finish = flood}}).shuffleGrouping("spout");
  builder.setBolt("sink", basicBolt(slow)).shuffleGrouping("flood");
  run(builder);
  EXPECT_EQ(executed, 10'000);
  EXPECT_LT(greatestLead, 1'100);  // the queue and the overdraft, 10 MiB together
}

TEST(FlowControl, TicksComeWhileComponentsAreHeld) {
  Gate gate;
  std::atomic<int> spoutTicks{0};
  std::atomic<int> boltTicks{0};
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = countTo(kEndless), .tick = [&] { ++spoutTicks; }}})
      .setTickInterval(1ms);
  builder
      .setBolt("relay", ScriptedBasicBolt{{.execute = [](const Tuple& in, BasicCollector& out) { out.emitValues(in); },
                                           .tick = [&](BasicCollector&) { ++boltTicks; }}})
      .shuffleGrouping("spout")
      .addConfiguration("topology.tick.tuple.freq.secs", 0.001);
  builder.setBolt("sink", stalling(gate)).shuffleGrouping("relay");
  const LocalCluster cluster{builder, tinyQueues()};
  EXPECT_LT(plateau(cluster, spoutTicks), 10U);
  EXPECT_LT(plateau(cluster, boltTicks), 10U);
  gate.open();
}

TEST(FlowControl, PendingIsBoundedByDefaultAndFixedWhenSet) {
  for (const auto& [config, limit] : {std::pair{Config{}, 10'000U}, std::pair{Config{}.setMaxSpoutPending(37), 37U}}) {
    std::atomic<int> ticks{0};
    TopologyBuilder builder;
    builder.setSpout("spout", ScriptedSpout{{.next = countTo(kEndless), .tick = [&] { ++ticks; }}})
        .setTickInterval(1ms);
    builder.setBolt("hoard", manualBolt()).shuffleGrouping("spout");
    const LocalCluster cluster{builder, config};
    EXPECT_TRUE(eventually([&, wanted = limit] { return cluster.stats().spouts.emitted >= wanted; }));
    EXPECT_EQ(plateau(cluster, ticks), limit);
  }
}

TEST(FlowControl, QueueingAloneTimesNothingOut) {
  // Quick at first, so that three timeouts' worth of slow tuples are queued before it shows.
  const auto slowingDown = [](const Tuple& in, BasicCollector&) {
    if (in.get<int>(0) >= 5'000) std::this_thread::sleep_for(5ms);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(5'600));
  builder.setBolt("sink", basicBolt(slowingDown)).shuffleGrouping("spout");
  const TopologyStats stats = run(builder, Config{}.setMessageTimeoutSecs(1));
  EXPECT_EQ(stats.spouts.acked, 5'600U);
  EXPECT_EQ(stats.spouts.timedOut, 0U);
}

TEST(FlowControl, AShuffleTurnsAwayFromAStalledTask) {
  Gate gate;
  std::atomic<bool> taken{false};
  const auto oneStalls = [&](const Tuple&, BasicCollector&) {
    if (!taken.exchange(true)) gate.pass();
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(5'000));
  builder.setBolt("sink", basicBolt(oneStalls), 3).shuffleGrouping("spout");
  LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.acked >= 4'900; }));
  gate.open();
  EXPECT_EQ(cluster.wait().spouts.acked, 5'000U);
}

/// How often the process's threads have gone to sleep of their own accord, or been preempted.
long contextSwitches() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

TEST(FlowControl, IdleBoltsSleepAndAnEmptySpoutIsAskedLessAndLess) {
  std::atomic<int> calls{0};
  std::atomic<int> ticks{0};
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = [&](SpoutCollector&) { ++calls; }, .tick = [&] { ++ticks; }}})
      .setTickInterval(100ms);
  builder.setBolt("idle", basicBolt(), 200).shuffleGrouping("spout");
  const LocalCluster cluster{builder};
  ASSERT_TRUE(eventually([&] { return calls > 100; }));  // by when the pause has grown to its longest
  const auto start = std::chrono::steady_clock::now();
  const int callsBefore = calls;
  const int ticksBefore = ticks;
  const long switchesBefore = contextSwitches();
  ASSERT_TRUE(eventually([&] { return ticks >= ticksBefore + 5; }));
  const auto milliseconds = (std::chrono::steady_clock::now() - start) / 1ms;
  EXPECT_LT(calls - callsBefore, milliseconds / 2);
  EXPECT_LT(contextSwitches() - switchesBefore, milliseconds);
}

TEST(Turnover, IsTheTimeInWhichAsManyTreesCloseAsWerePending) {
  internal::Turnover turnover;
  internal::TimePoint now{1h};
  for (int i = 0; i < 10; ++i) turnover.observe(now += 1ms, 100, 90);
  EXPECT_EQ(turnover.time(), 0ms);
  turnover.observe(now += 1ms, 100, 90);
  EXPECT_EQ(turnover.time(), 10ms);
  turnover.observe(now += 1ms, 100, 120);  // a spout may emit from `ack`
  EXPECT_EQ(turnover.time(), 10ms);
  turnover.observe(now += 1ms, 120, 0);
  EXPECT_EQ(turnover.time(), 2ms);
}

TEST(WindowSizer, FollowsTheReceiversSpeed) {
  internal::WindowSizer sizer{100ms, 2};
  sizer.observe(1us, 2);
  EXPECT_EQ(sizer.window(), 8U);
  for (int i = 0; i < 1'000; ++i) sizer.observe(1ms, 1'000);
  EXPECT_NEAR(sizer.window(), 50'000, 1);
  for (int i = 0; i < 1'500; ++i) sizer.observe(1ms, 1);
  EXPECT_NEAR(sizer.window(), 50, 1);
  sizer.observe(10s, 0);
  EXPECT_EQ(sizer.window(), 2U);
}

TEST(WindowSizer, DoesNotTakeFillingTheQueuesBelowForSpeed) {
  internal::WindowSizer sizer{100ms, 2};
  sizer.observe(20us, 100);
  EXPECT_LT(sizer.window(), 16U);
  sizer.observe(2ms, 0);
  sizer.observe(1us, 4);
  EXPECT_LE(sizer.window(), 4U);
}

}  // namespace
}  // namespace bora::test
