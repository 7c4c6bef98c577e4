// What a worker measures, against what its tasks truly did.
#include <unistd.h>

#include <fstream>
#include <random>

#include <bora/line_spout.hpp>

#include "tests/connectors/file_support.hpp"
#include "tests/metrics/local_readings.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;

auto isStream(const std::string& name, const std::string& grouping, const Traffic& traffic) {
  return FieldsAre(_, name, grouping,
                   FieldsAre(traffic.emitted, traffic.transferred, traffic.executed, traffic.acked, traffic.failed,
                             traffic.timedOut),
                   _);
}

/// Even numbers go on the default stream, and odd ones on "odd".
ScriptedSpout evenAndOdd(std::uint64_t count) {
  const auto declare = [](OutputDeclarer& out) {
    out.declare({"n"});
    out.declareStream("odd", {"n"});
  };
  return ScriptedSpout{{.declare = declare, .next = [count, n = std::uint64_t{0}](SpoutCollector& out) mutable {
                          if (n == count) return out.finish();
                          out.stream(n % 2 == 0 ? kDefaultStream : "odd").emitReliable(n, n);
                          ++n;
                        }}};
}

TEST(Readings, CountEachStreamsFailuresAndTimeoutsExactly) {
  TopologyBuilder builder;
  builder.setSpout("numbers", evenAndOdd(1'000));
  const auto judge = [](const Tuple& in, Collector& out) {
    const int n = in.get<int>(0);
    if (n % 100 == 1) return;
    if (n % 10 == 0) throw std::runtime_error{"a multiple of ten"};
    n % 50 == 3 ? out.fail(in) : out.ack(in);
  };
  builder.setBolt("judge", manualBolt(judge))
      .setNumTasks(2)
      .globalGrouping("numbers")
      .fieldsGrouping("numbers", "odd", {"n"});
  Config config;
  config.set("topology.message.timeout.secs", 3);
  MeasuredRun run{builder, config};
  run.awaitEnd();

  const ExecutorReading spout = run.executor("numbers");
  EXPECT_THAT(spout.outputs, ElementsAre(isStream("default", "", {500, 500, 0, 400, 100, 0}),
                                         isStream("odd", "", {500, 500, 0, 470, 30, 10})));
  EXPECT_TRUE(spout.hasEnded);
  EXPECT_EQ(spout.pending, 0U);
  const ExecutorReading bolt = run.executor("judge");
  EXPECT_THAT(bolt.inputs, ElementsAre(isStream("default", "global", {0, 0, 500, 400, 100, 0}),
                                       isStream("odd", "fields", {0, 0, 500, 470, 20, 0})));
  EXPECT_EQ(bolt.errors, 100U);
  EXPECT_EQ(bolt.lastTask, bolt.firstTask + 1);
  ASSERT_THAT(bolt.executedByTask, ElementsAre(testing::Gt(500U), testing::Gt(0U)));
  EXPECT_EQ(bolt.executedByTask[0] + bolt.executedByTask[1], 1'000U);
}

TEST(Readings, TransferredCountsEachReceiver) {
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(20'000));
  const auto declare = [](OutputDeclarer& out) {
    out.declare({"n"});
    out.declareStream("unheard", {"n"});
    out.declareDirectStream("direct", {"n"});
  };
  auto receiver = std::make_shared<TaskId>();
  const auto execute = [receiver](const Tuple& in, BasicCollector& out) {
    out.emitValues(in);
    out.stream("unheard").emitValues(in);
    if (in.get<int>(0) < 7) out.stream("direct").direct(*receiver).emitValues(in);
  };
  const auto prepare = [receiver](TaskContext& context) { *receiver = context.tasksOf("one").front(); };
  builder.setBolt("fan", ScriptedBasicBolt{{.declare = declare, .prepare = prepare, .execute = execute}})
      .shuffleGrouping("numbers");
  builder.setBolt("all", basicBolt(), 3).allGrouping("fan");
  builder.setBolt("one", basicBolt()).shuffleGrouping("fan").directGrouping("fan", "direct");
  MeasuredRun run{builder};
  run.awaitEnd();
  EXPECT_THAT(run.executor("fan").outputs,
              ElementsAre(isStream("default", "", {20'000, 80'000}), isStream("unheard", "", {20'000}),
                          isStream("direct", "", {7, 7})));
  EXPECT_THAT(run.executor("one").inputs, ElementsAre(isStream("default", "shuffle", {0, 0, 20'000, 20'000}),
                                                      isStream("direct", "direct", {0, 0, 7, 7})));
}

/// "waiter" takes 3 ms over each of 30 tuples, and "holder" acks each only when the next has come.
TopologyBuilder waiterAndHolder() {
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(30));
  const auto wait = [](const Tuple&, BasicCollector&) { std::this_thread::sleep_for(3ms); };
  const auto hold = [held = std::optional<Tuple>{}](const Tuple& in, Collector& out) mutable {
    std::this_thread::sleep_for(3ms);
    if (held) out.ack(*held);
    in.get<int>(0) == 29 ? out.ack(in) : void(held = in);
  };
  builder.setBolt("waiter", basicBolt(wait)).shuffleGrouping("numbers");
  builder.setBolt("holder", manualBolt(hold)).shuffleGrouping("numbers");
  return builder;
}

class Latency : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Guarantees, Latency, testing::Values("at-least-once", "at-most-once"));

TEST_P(Latency, EveryTupleOfASlowBoltIsTimed) {
  Config config;
  config.set("topology.guarantee", GetParam());
  MeasuredRun run{waiterAndHolder(), config};
  run.awaitEnd();
  const ExecutorReading waiter = run.executor("waiter");
  const Latencies& waits = waiter.inputs.at(0).latencies;
  EXPECT_EQ(waits.execute.count(), 30U);
  EXPECT_EQ(waits.execute.countUpTo(0.002), 0U);
  EXPECT_EQ(waits.process, waits.execute);
  EXPECT_LE(waits.execute.sum, std::chrono::duration<double>{waiter.elapsed - waiter.idle - waiter.blocked}.count());

  const Latencies holds = run.executor("holder").inputs.at(0).latencies;
  EXPECT_EQ(holds.process.count(), 30U);
  EXPECT_GT(holds.process.sum, holds.execute.sum + 0.08);

  const Distribution trees = run.executor("numbers").outputs.at(0).latencies.complete;
  EXPECT_EQ(trees.count(), std::string_view{GetParam()} == "at-least-once" ? 30U : 0U);
  EXPECT_EQ(trees.countUpTo(0.002), 0U);
}

TEST(Readings, TimingCanBeTurnedOff) {
  Config config;
  config.set("topology.metrics.latencies", false);
  MeasuredRun run{waiterAndHolder(), config};
  run.awaitEnd();
  EXPECT_EQ(run.executor("numbers").outputs.at(0).latencies, Latencies{});
  EXPECT_THAT(run.executor("holder").inputs, ElementsAre(FieldsAre(_, _, _, Traffic{0, 0, 30, 30}, Latencies{})));
}

TEST(Readings, ExecuteLatencyLeavesOutTheTimeHeldBack) {
  Gate gate;
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(1));
  const auto flood = [](const Tuple&, BasicCollector& out) {
    for (int i = 0; i < 400; ++i) out.emit(std::string(100'000, 'x'));
  };
  builder.setBolt("flood", basicBolt(flood)).shuffleGrouping("numbers");
  builder.setBolt("stalled", basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })).shuffleGrouping("flood");
  MeasuredRun run{builder};
  EXPECT_TRUE(eventually([&] { return run.executor("flood").blocked > 200ms; }));
  EXPECT_GT(run.executor("stalled").queueBytes, 1'000'000U);
  EXPECT_EQ(run.executor("numbers").pending, 1U);
  gate.open();
  run.awaitEnd();
  const Latencies latencies = run.executor("flood").inputs.at(0).latencies;
  EXPECT_GT(latencies.process.sum, latencies.execute.sum + 0.2);
  EXPECT_EQ(run.executor("stalled").queueBytes, 0U);
}

TEST(Readings, HaveWatermarksNotesAndTheProcess) {
  TopologyBuilder builder;
  const auto post = [](TaskContext& context) {
    context.board().post("estimates/clock", "rows");
    context.board().post("private", "not sent");
  };
  builder.setSpout("clock",
                   ScriptedSpout{{.open = post, .next = [](SpoutCollector& out) { out.watermark(Time{5s}); }}});
  builder.setBolt("below", basicBolt()).shuffleGrouping("clock");
  MeasuredRun run{builder};
  ASSERT_TRUE(eventually([&] { return run.executor("below").watermark == Time{5s}; }));
  EXPECT_EQ(run.executor("clock").watermark, Time{5s});
  const WorkerReading reading = run.readings().at(0);
  EXPECT_THAT(reading.notes, ElementsAre(FieldsAre("estimates/clock", 2, "rows")));
  EXPECT_EQ(reading.pid, ::getpid());
  EXPECT_GT(reading.cpu, 0s);
  EXPECT_GT(reading.residentBytes, 1'000'000U);
  EXPECT_EQ(reading.checkpoints, std::nullopt);
  run.drain();
  run.awaitEnd();
  EXPECT_EQ(run.executor("below").watermark, std::nullopt);
}

TEST(Readings, UsersMetricsAreMergedOverTasks) {
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(1'001));
  const auto makeBolt = [] {
    auto metrics = std::make_shared<Metrics*>();
    const auto execute = [metrics](const Tuple& in, BasicCollector&) {
      (*metrics)->counter("seen").add();
      (*metrics)->gauge("tasks").set(1);
      (*metrics)->histogram("size").record(in.get<double>(0));
    };
    return std::make_unique<ScriptedBasicBolt>(BoltScript<BasicCollector>{
        .prepare = [metrics](TaskContext& context) { *metrics = &context.metrics(); }, .execute = execute});
  };
  builder.setBolt("own", makeBolt, 2).setNumTasks(4).fieldsGrouping("numbers", {"n"});
  MeasuredRun run{builder};
  run.awaitEnd();
  using testing::DoubleNear;
  EXPECT_THAT(run.stats().components.at("own").metrics,
              ElementsAre(Pair("seen", 1'001), Pair("size.count", 1'001), Pair("size.p50", DoubleNear(500, 25)),
                          Pair("size.p95", DoubleNear(950, 47)), Pair("size.p99", DoubleNear(990, 49)),
                          Pair("size.sum", 500'500), Pair("tasks", 4)));
  const ExecutorReading first = run.executor("own");
  EXPECT_THAT(first.own.gauges, ElementsAre(Pair("tasks", 2)));
  EXPECT_EQ(first.own.counters.at("seen"), first.inputs.at(0).traffic.executed);
  EXPECT_EQ(first.own.histograms.at("size").count(), first.inputs.at(0).traffic.executed);
}

TEST(Readings, EachLifeOfARunIsHandedOutWithItsFinalCounts) {
  const TempDir folder;
  std::atomic<std::uint64_t> executed{0};
  TopologyBuilder builder;
  builder.setSpout("lines", LineSpout{folder.write("in", "a\nb\nc\n")});
  const auto failOnce = [&](const Tuple&, BasicCollector&) {
    if (++executed == 2) throw FailedException{"once"};
  };
  builder.setBolt("flaky", basicBolt(failOnce)).shuffleGrouping("lines");
  Config config;
  config.set("topology.guarantee", "exactly-once");
  config.set("state.dir", (folder.path() / "state").native());
  MeasuredRun run{builder, config};
  run.awaitEnd();
  const std::vector<WorkerReading> lives = run.readings();
  ASSERT_EQ(lives.size(), 2U);
  EXPECT_NE(lives[0].life, lives[1].life);
  const auto executedIn = [](const WorkerReading& life) { return life.executors.at(0).inputs.at(0).traffic.executed; };
  EXPECT_EQ(executedIn(lives[0]) + executedIn(lives[1]), executed);
  EXPECT_GE(lives[1].checkpoints.value().committed, 1U);
  EXPECT_THAT(run.readings(), ElementsAre(lives[1]));
}

double lagOf(MeasuredRun& run) {
  const std::map<std::string, double> metrics = run.stats().components.at("lines").metrics;
  const auto lag = metrics.find(std::string{kLagBytesGauge});
  return lag == metrics.end() ? -1 : lag->second;
}

std::string tenByteLines(int count) {
  std::string text;
  for (int line = 0; line < count; ++line) text += "123456789\n";
  return text;
}

TEST(FileLag, IsWhatTheTasksHaveYetToRead) {
  const TempDir folder;
  Gate gate;
  TopologyBuilder builder;
  const std::vector<std::string> paths{folder.write("a", tenByteLines(1'005)), folder.write("b", tenByteLines(333))};
  builder.setSpout("lines", LineSpout{paths}.splitBytes(100), 3);
  builder.setBolt("stalled", basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })).shuffleGrouping("lines");
  Config config;
  config.set("topology.max.spout.pending", 1);
  MeasuredRun run{builder, config};
  // Each task has emitted one line, and read the next.
  EXPECT_TRUE(eventually([&] { return lagOf(run) == 13'380 - 3 * 20; })) << lagOf(run);
  gate.open();
  run.awaitEnd();
  EXPECT_EQ(lagOf(run), 0);
}

TEST(FileLag, OfAGzipFileIsInStoredBytes) {
  std::mt19937_64 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::string text;
  for (int line = 0; line < 100'000; ++line) text += std::to_string(random()) + std::string(80, ' ') + '\n';
  const std::string packed = gzipped(text);
  for (const bool follows : {false, true}) {
    SCOPED_TRACE(follows ? "followed" : "bounded");
    const TempDir folder;
    Gate gate;
    LineSpout lines{folder.write("in.gz", packed)};
    if (follows) lines.follow();
    TopologyBuilder builder;
    builder.setSpout("lines", lines);
    builder.setBolt("stalled", basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })).shuffleGrouping("lines");
    MeasuredRun run{builder, Config{}.set("topology.max.spout.pending", 1'000)};
    EXPECT_TRUE(eventually([&] { return lagOf(run) > static_cast<double>(packed.size()) / 2; })) << lagOf(run);
    EXPECT_LE(lagOf(run), static_cast<double>(packed.size()));
    gate.open();
    EXPECT_TRUE(eventually([&] { return lagOf(run) == 0; })) << lagOf(run);
  }
}

TEST(FileLag, RisesWhenAFollowedFileGrows) {
  const TempDir folder;
  const std::string path = folder.write("log", tenByteLines(1));
  TopologyBuilder builder;
  builder.setSpout("lines", LineSpout{path}.follow().rate(20));
  MeasuredRun run{builder};
  ASSERT_TRUE(eventually([&] { return lagOf(run) == 0; }));
  std::ofstream{path, std::ios::app} << tenByteLines(10'000);
  EXPECT_TRUE(eventually([&] { return lagOf(run) > 50'000; }));
  EXPECT_LE(lagOf(run), 100'000);
}

}  // namespace
}  // namespace bora::test
