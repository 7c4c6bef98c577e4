// The order of callbacks, from `open` to `close`.
#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// Holds every tuple until it is asked to flush.
class Batching : public Bolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
  void execute(const Tuple& in, Collector& /*out*/) override { held_.push_back(in); }
  void flush(Collector& out) override {
    for (const Tuple& tuple : std::exchange(held_, {})) {
      out.anchored(tuple).emitValues(tuple);
      out.ack(tuple);
    }
  }

 private:
  std::vector<Tuple> held_;
};

Config noTimeouts() {
  return Config{}.set("topology.enable.message.timeouts", false);
}

TEST(Lifecycle, CallbacksComeInOrder) {
  struct Recording : Spout {
    std::vector<std::string>* calls;
    explicit Recording(std::vector<std::string>& list) : calls(&list) {}
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
    void open(TaskContext& /*context*/) override { calls->emplace_back("open"); }
    void activate() override { calls->emplace_back("activate"); }
    void nextTuple(SpoutCollector& out) override {
      calls->emplace_back("nextTuple");
      out.emitReliable(1, 1);
      out.finish();
    }
    void ack(MessageId /*id*/) override { calls->emplace_back("ack"); }
    void deactivate() override { calls->emplace_back("deactivate"); }
    void close() override { calls->emplace_back("close"); }
  };
  std::vector<std::string> spoutCalls;
  std::vector<std::string> boltCalls;
  const auto note = [&](const char* name) { return [&, name](auto&...) { boltCalls.emplace_back(name); }; };
  TopologyBuilder builder;
  builder.setSpout("spout", Recording{spoutCalls});
  builder
      .setBolt("bolt", ScriptedBasicBolt{{.prepare = note("prepare"),
                                          .execute = note("execute"),
                                          .idle = note("idle"),
                                          .finish = note("finish"),
                                          .cleanup = note("cleanup")}})
      .shuffleGrouping("spout");
  run(builder);
  EXPECT_THAT(spoutCalls, ElementsAre("open", "activate", "nextTuple", "ack", "deactivate", "close"));
  EXPECT_THAT(boltCalls, ElementsAre("prepare", "execute", "idle", "finish", "cleanup"));
}

TEST(Lifecycle, EachTaskHasItsOwnInstanceAndContext) {
  const CaptureBolt capture;
  struct Introducing : BasicBolt {
    TaskContext* task = nullptr;
    int seen = 0;
    void declareOutputFields(OutputDeclarer& out) override { out.declare({"id", "index", "count", "spouts", "seen"}); }
    void prepare(TaskContext& context) override { task = &context; }
    void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {
      ++seen;
      task->metrics().counter("seen").add();
    }
    void finish(BasicCollector& out) override {
      out.emit(task->taskId(), task->taskIndex(), task->taskCount(), task->tasksOf("spout"), seen);
    }
  };
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(5)).setNumTasks(2);
  builder.setBolt("bolt", Introducing{}, 2).setNumTasks(3).allGrouping("spout");
  builder.setBolt("capture", capture).globalGrouping("bolt");
  EXPECT_EQ(run(builder).components.at("bolt").metrics.at("seen"), 30);
  const std::vector<int> spouts{5, 6};
  EXPECT_THAT(capture.rows(), UnorderedElementsAre(Values{1, 0, 3, spouts, 10}, Values{2, 1, 3, spouts, 10},
                                                   Values{3, 2, 3, spouts, 10}));
}

TEST(Lifecycle, HeldTuplesAreFlushedWhenTheirSpoutFinishesEvenIfAnotherRuns) {
  TopologyBuilder builder;
  builder.setSpout("bounded", numbers(100), 2);
  builder.setSpout("silent", ScriptedSpout{{}});
  builder.setBolt("first", Batching{}, 2).shuffleGrouping("bounded").shuffleGrouping("silent");
  builder.setBolt("second", Batching{}, 2).shuffleGrouping("first");
  const LocalCluster cluster{builder, noTimeouts()};
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 200; }));
}

TEST(Lifecycle, ADrainSettlesAllThatWasEmittedAndFinishes) {
  for (const int ackers : {0, 1}) {
    std::uint64_t counted = 0;
    std::uint64_t atFinish = 0;
    TopologyBuilder builder;
    builder.setSpout("spout", numbers(kEndless), 2);
    builder.setBolt("hold", Batching{}).shuffleGrouping("spout");
    builder
        .setBolt("count", ScriptedBasicBolt{{.execute = [&](auto&, auto&) { ++counted; },
                                             .finish = [&](auto&) { atFinish = counted; }}})
        .shuffleGrouping("hold");
    LocalCluster cluster{builder, noTimeouts().setNumAckers(ackers)};
    ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.emitted > 1'000; }));
    cluster.drain();
    const TopologyStats stats = cluster.wait();
    EXPECT_EQ(stats.spouts.acked, stats.spouts.emitted);
    EXPECT_EQ(atFinish, stats.spouts.emitted);
  }
}

TEST(Lifecycle, ADeactivatedSpoutIsSettledAndNotAsked) {
  std::atomic<int> ticks{0};
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = countTo(kEndless), .tick = [&] { ++ticks; }}}).setTickInterval(1ms);
  builder.setBolt("hold", Batching{}).shuffleGrouping("spout");
  LocalCluster cluster{builder, noTimeouts()};
  const auto spouts = [&] { return cluster.stats().spouts; };
  ASSERT_TRUE(eventually([&] { return spouts().emitted > 0; }));
  cluster.deactivate();
  ASSERT_TRUE(eventually([&] { return spouts().acked == spouts().emitted; }));
  const std::uint64_t emitted = spouts().emitted;
  ASSERT_TRUE(eventually([&, before = ticks.load()] { return ticks > before + 20; }));
  EXPECT_EQ(spouts().emitted, emitted);
  cluster.activate();
  EXPECT_TRUE(eventually([&] { return spouts().emitted > emitted; }));
}

TEST(Lifecycle, AFinishedSpoutWaitsForTheCallThatItAskedFor) {
  const auto next = [calls = 0](SpoutCollector& out) mutable {
    ++calls == 1 ? out.wakeAfter(30ms) : out.emit(calls);
    out.finish();
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = next}});
  const TopologyStats stats = run(builder);
  EXPECT_EQ(stats.spouts.emitted, 1U);
  EXPECT_GE(stats.elapsed, 30ms);
}

TEST(Lifecycle, AnExceptionOutsideExecuteFailsTheRun) {
  const auto boom = [](auto&...) { throw std::runtime_error{"boom"}; };
  const std::vector<BoltScript<Collector>> scripts{
      {.prepare = boom}, {.flush = boom}, {.finish = boom}, {.cleanup = boom}};
  for (const auto& script : scripts) {
    EXPECT_EQ(errorOf([&] { runBolt(ScriptedBolt{script}, {"n"}, {}); }), "bolt 'bolt': boom");
  }

  std::atomic<bool> cleanedUp{false};
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.next = [](SpoutCollector&) { throw 42; }}});
  builder.setBolt("bolt", ScriptedBolt{{.cleanup = [&] { cleanedUp = true; }}}).shuffleGrouping("spout");
  EXPECT_EQ(failureOf(builder), "spout 'spout': an exception of type int was thrown");
  EXPECT_TRUE(cleanedUp);
}

}  // namespace
}  // namespace bora::test
