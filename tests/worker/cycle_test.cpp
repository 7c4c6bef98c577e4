#include <random>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

/// Passes each number on less one, down to zero.
ScriptedBasicBolt countdown(Callback<BasicCollector&> finish = {}) {
  const auto execute = [](const Tuple& in, BasicCollector& out) {
    if (const int left = in.get<int>(0); left > 0) out.emit(left - 1);
  };
  return ScriptedBasicBolt{{.execute = execute, .finish = std::move(finish)}};
}

/// Bolts wired at random, and the exact number of executions that must come of it.
class RandomTopology {
 public:
  static constexpr int kHops = 4;
  static constexpr std::uint64_t kRoots = 20;

  explicit RandomTopology(unsigned seed) : random_(seed) {
    const auto source = [emitted = std::uint64_t{0}](SpoutCollector& out) mutable {
      emitted++ < kRoots ? out.emitReliable(emitted, kHops) : out.finish();
    };
    const int spouts = 1 + below(2);
    const int nodes = spouts + 2 + below(4);
    receivers_.resize(static_cast<std::size_t>(nodes));
    for (int node = 0; node < spouts; ++node) builder.setSpout(std::to_string(node), ScriptedSpout{{.next = source}});
    for (int node = spouts; node < nodes; ++node) addBolt(node, nodes);
    for (int node = 0; node < spouts; ++node) executions += kRoots * descendants(node, kHops);
    roots = kRoots * static_cast<std::uint64_t>(spouts);
  }

  TopologyBuilder builder;
  std::uint64_t roots = 0;
  std::uint64_t executions = 0;
  int boltTasks = 0;
  std::atomic<int> finishes{0};

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  void addBolt(int node, int nodes) {
    const int tasks = 1 + below(3);
    boltTasks += tasks;
    BoltDeclarer bolt = builder.setBolt(std::to_string(node), countdown([this](auto&) { ++finishes; }), 1 + below(3));
    bolt.setNumTasks(tasks);
    const int feeder = below(node);
    for (int source = 0; source < nodes; ++source) {
      if (source != feeder && below(3) != 0) continue;
      const std::string name = std::to_string(source);
      const int kind = below(4);
      if (kind == 0) bolt.allGrouping(name);
      if (kind == 1) bolt.fieldsGrouping(name, {"n"});
      if (kind >= 2) bolt.shuffleGrouping(name);
      auto& receivers = receivers_[static_cast<std::size_t>(source)];
      receivers.insert(receivers.end(), kind == 0 ? static_cast<std::size_t>(tasks) : 1, node);
    }
  }

  [[nodiscard]] std::uint64_t descendants(int sender, int hops) const {
    std::uint64_t count = 0;
    for (const int receiver : receivers_[static_cast<std::size_t>(sender)]) {
      count += 1 + (hops > 0 ? descendants(receiver, hops - 1) : 0);
    }
    return count;
  }

  std::mt19937 random_;
  std::vector<std::vector<int>> receivers_;
};

TEST(Cycles, RandomTopologiesWithTinyQueuesEndAndLoseNothing) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    RandomTopology topology{seed};
    Config config;
    config.setNumAckers(static_cast<int>(seed % 2)).set("topology.enable.message.timeouts", false);
    config.set("topology.executor.receive.buffer.size", 1 + seed % 5)
        .set("topology.executor.receive.buffer.bytes", 512);
    LocalCluster cluster{topology.builder, config};
    ASSERT_TRUE(cluster.waitFor(kPatience));
    const TopologyStats stats = cluster.wait();
    std::uint64_t executed = 0;
    for (const auto& [id, component] : stats.components) executed += component.executed;
    EXPECT_EQ(executed, topology.executions);
    EXPECT_EQ(stats.spouts.acked, topology.roots);
    EXPECT_EQ(topology.finishes, topology.boltTasks);
  }
}

TEST(Cycles, WhatFinishEmitsIsExecutedBeforeTheCycleEnds) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(0));
  const auto emitThree = [](BasicCollector& out) { out.emit(3); };
  builder.setBolt("a", countdown(emitThree), 2).shuffleGrouping("spout").shuffleGrouping("b");
  builder.setBolt("b", countdown(emitThree)).shuffleGrouping("a");
  builder.setBolt("capture", capture).globalGrouping("a").globalGrouping("b");
  run(builder);
  EXPECT_EQ(capture.tuples().size(), 3U * 4);
}

TEST(Cycles, NoMemberIsFlushedWhileTheSpoutRuns) {
  std::atomic<int> flushes{0};
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(kEndless));
  builder.setBolt("head", relay()).shuffleGrouping("spout").shuffleGrouping("tail");
  builder.setBolt("tail", ScriptedBasicBolt{{.flush = [&](auto&) { ++flushes; }}}).shuffleGrouping("head");
  LocalCluster cluster{builder};
  ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.acked > 1'000; }));
  EXPECT_EQ(flushes, 0);
  cluster.drain();
  cluster.wait();
  EXPECT_GT(flushes, 0);
}

TEST(Cycles, APauseInACycleHoldsTheSpoutAndNotTheCycle) {
  Gate gate;
  std::atomic<int> ticks{0};
  const auto pause = [&](const Tuple&, BasicCollector&) { gate.pass(); };
  TopologyBuilder builder;
  builder.setSpout("first", numbers(1));
  builder.setSpout("second", ScriptedSpout{{.next = countTo(100'000), .tick = [&] { ++ticks; }}}).setTickInterval(1ms);
  // The second spout reaches the paused bolt only over the back edge.
  builder.setBolt("head", basicBolt(pause)).shuffleGrouping("first").shuffleGrouping("tail");
  builder.setBolt("tail", relay()).shuffleGrouping("head").shuffleGrouping("second");
  LocalCluster cluster{builder, Config{}.setNumAckers(0)};
  EXPECT_TRUE(eventually([&] { return ticks > 300; }));
  EXPECT_LT(cluster.stats().spouts.emitted, 10'000U);
  gate.open();
  EXPECT_EQ(cluster.wait().components.at("head").executed, 100'001U);
}

TEST(Cycles, ARunawayCycleFailsAtItsCap) {
  const auto doubling = [](const Tuple& in, BasicCollector& out) {
    out.emitValues(in);
    out.emitValues(in);
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(1));
  builder.setBolt("loop", basicBolt(doubling)).shuffleGrouping("spout").shuffleGrouping("loop");
  EXPECT_THAT(failureOf(builder, Config{}.set("topology.cycle.overflow.bytes", 100'000)),
              testing::HasSubstr("bolt 'loop': its cycle makes tuples faster than it uses them up"));
}

}  // namespace
}  // namespace bora::test
