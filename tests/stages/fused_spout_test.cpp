// A stage in a spout's task: its acks, errors, watermarks and sampling.
#include <random>
#include <set>
#include <thread>

#include <bora/file_spout.hpp>
#include <bora/samplers.hpp>

#include "tests/stages/support.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Emits 0 to `count - 1` reliably in one call.
Callback<SpoutCollector&> burstOf(std::uint64_t count) {
  return [count, done = false](SpoutCollector& out) mutable {
    for (std::uint64_t n = 0; !done && n < count; ++n) out.emitReliable(n, n);
    done = true;
    out.finish();
  };
}

template <class Exception>
detail::Factory<detail::Stage> throwingAt(std::int64_t poison) {
  return listing(1h, [poison](const Tuple& in) {
    if (numberIn(in) == poison) throw Exception{"it is poison"};
    return Numbers{numberIn(in)};
  });
}

TEST(FusedSpoutTest, AMessageIsAckedWhenAllItsTuplesAreAndFailsWithAny) {
  Notes acked;
  Notes failed;
  TopologyBuilder builder;
  const auto repeat = [](const Tuple& in, BasicCollector& out) {
    for (std::int64_t copy = 0; copy < numberIn(in); ++copy) out.emit((10 * numberIn(in)) + copy);
  };
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = countTo(4), .ack = acked.adder(), .fail = failed.adder()}},
                                    stageOf({.push = repeat})));
  builder
      .setBolt("out",
               manualBolt([](const Tuple& in, Collector& out) { numberIn(in) == 21 ? out.fail(in) : out.ack(in); }))
      .shuffleGrouping("in");
  const TopologyStats stats = run(builder);
  EXPECT_THAT(acked.sorted(), ElementsAre(0, 1, 3));
  EXPECT_THAT(failed.sorted(), ElementsAre(2));
  EXPECT_EQ(stats.spouts.emitted, 6);
  EXPECT_EQ(stats.components.at("in").metrics.at("fused_inputs"), 4);
}

TEST(FusedSpoutTest, GatheredMessagesTimeOutTogether) {
  Notes failed;
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = burstOf(50), .fail = failed.adder()}}, listing(1h)));
  builder.setBolt("forgetful", manualBolt()).shuffleGrouping("in");
  const TopologyStats stats = run(builder, Config{}.set("topology.message.timeout.secs", 0.1));
  EXPECT_EQ(stats.spouts.emitted, 1);
  EXPECT_EQ(failed.sorted(), upTo(50));
  EXPECT_EQ(stats.spouts.acked, 0);
}

TEST(FusedSpoutTest, ABusySpoutGathersForLongerAfterACostlyDrain) {
  using Clock = std::chrono::steady_clock;
  struct Costly : detail::Stage {
    explicit Costly(std::vector<Clock::time_point>& starts) : drains(starts) {}
    void declare(const Fields& /*input*/, OutputDeclarer& out) override { out.declare({"n"}); }
    [[nodiscard]] bool gathers() const override { return true; }
    void push(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
    void drain(BasicCollector& /*out*/) override {
      drains.push_back(Clock::now());
      std::this_thread::sleep_for(2ms);
    }
    std::vector<Clock::time_point>& drains;
  };
  std::vector<Clock::time_point> drains;
  const auto next = [&](SpoutCollector& out) { drains.size() < 4 ? out.emit(1) : out.finish(); };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = next}}, [&] { return std::make_unique<Costly>(drains); }));
  run(builder);
  ASSERT_EQ(drains.size(), 4);
  EXPECT_GE(drains.back() - drains.front(), 50ms);
}

TEST(FusedSpoutTest, ThePendingLimitCountsMessages) {
  int pending = 0;
  int most = 0;
  const auto next = [&, count = countTo(5000)](SpoutCollector& out) {
    most = std::max(most, ++pending);
    count(out);
  };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = next, .ack = [&](MessageId) { --pending; }}}, listing(1h)));
  builder.setBolt("out", basicBolt()).shuffleGrouping("in");
  const TopologyStats stats = run(builder, Config{}.setMaxSpoutPending(40));
  EXPECT_EQ(stats.spouts.acked, 5000);
  EXPECT_LE(most, 40);
  EXPECT_LT(stats.spouts.emitted, 2500);
}

TEST(FusedSpoutTest, ADroppedMessageWaitsForACheckpointLikeAnyOther) {
  const TempDir folder;
  struct Watching : ScriptedSpout {
    using ScriptedSpout::ScriptedSpout;
    void commit(CheckpointId id) override { committed = id; }
    void ack(MessageId /*id*/) override { EXPECT_GT(committed, 0); }
    CheckpointId committed = 0;
  };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(Watching{{.next = countTo(10)}}, stageOf({.push = [](auto&, auto&) {}})));
  EXPECT_EQ(run(builder, Config{}.set("state.dir", folder.path().string())).spouts.acked, 10);
}

TEST(FusedSpoutTest, OnlyThePoisonEndsAsADeadLetter) {
  for (const bool failsInStage : {true, false}) {
    const CaptureBolt dead;
    Notes good;
    TopologyBuilder builder;
    builder.setSpout("in", fusedSpout(listOf(200), throwingAt<ValueError>(failsInStage ? 77 : -1)));
    const auto take = [&](const Tuple& in, BasicCollector& /*out*/) {
      if (std::ranges::count(in.get<Numbers>(0), 77) > 0) throw FailedException{};
      for (const std::int64_t number : in.get<Numbers>(0)) good.add(number);
    };
    builder.setBolt("out", basicBolt(take)).shuffleGrouping("in");
    builder.setBolt("dead", dead).shuffleGrouping("in", kDeadLetterStream);
    run(builder, Config{}.set("topology.max.replays", 2).set("topology.replay.backoff.millis", 1));
    EXPECT_THAT(dead.rows(), ElementsAre(Values{77}));
    Numbers others = upTo(200);
    std::erase(others, 77);
    EXPECT_EQ(good.sorted(), others);
  }
}

TEST(FusedSpoutTest, AnExceptionActsAsItWouldInABolt) {
  const auto outcome = [](auto spout, const detail::Factory<detail::Stage>& stage, std::string_view guarantee) {
    TopologyBuilder builder;
    builder.setSpout("in", fusedSpout(std::move(spout), stage));
    return failureOf(builder, Config{}.set("topology.guarantee", guarantee).set("topology.max.replays", 0));
  };
  EXPECT_THAT(outcome(listOf(5), throwingAt<InputError>(3), "at-most-once"), HasSubstr("it is poison"));
  EXPECT_THAT(outcome(listOf(5), throwingAt<TopologyError>(3), "at-least-once"), HasSubstr("it is poison"));
  EXPECT_THAT(outcome(listOf(5), throwingAt<ValueError>(3), "at-least-once"), HasSubstr("it is poison"));
  EXPECT_THAT(outcome(listOf(5), throwingAt<std::runtime_error>(3), "at-least-once"),
              testing::AllOf(HasSubstr("row 3"), HasSubstr("it is poison")));
  EXPECT_EQ(outcome(listOf(5), throwingAt<std::runtime_error>(3), "at-most-once"), "(no error)");
  const ScriptedSpout untracked{{.next = [](SpoutCollector& out) { out.emit(3); }}};
  EXPECT_THAT(outcome(untracked, throwingAt<std::runtime_error>(3), "at-least-once"),
              HasSubstr(R"(the tuple {"n":3} failed (it is poison), and no spout tracks it)"));
  const ScriptedSpout tooWide{{.next = [](SpoutCollector& out) { out.emit(1, 2); }}};
  EXPECT_THAT(outcome(tooWide, listing(0ms), "at-least-once"), HasSubstr("emitted 2 values"));
}

TEST(FusedSpoutTest, DroppedTuplesMoveTheWatermark) {
  std::atomic<TaskContext*> below = nullptr;
  const auto next = [n = 0](SpoutCollector& out) mutable {
    if (n <= 1000) out.at(millis(n++)).emit(0);
  };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = next}}, stageOf({.push = [](auto&, auto&) {}})))
      .setWatermarkDelay(100ms);
  builder.setBolt("out", ScriptedBasicBolt{{.prepare = [&](TaskContext& task) { below = &task; }}})
      .shuffleGrouping("in");
  const LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] { return below != nullptr && below.load()->watermark() == millis(900); }));
}

TEST(FusedSpoutTest, ADelayTrailsTheTimesThatTheStageSets) {
  std::atomic<TaskContext*> below = nullptr;
  const auto next = [n = 0](SpoutCollector& out) mutable {
    if (n > 1000) return;
    out.at(millis(1'000'000)).emit(n++);
    out.watermark(millis(1'000'000));
  };
  const auto retime = [](const Tuple& in, BasicCollector& out) { out.at(millis(numberIn(in))).emit(0); };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = next}}, stageOf({.push = retime, .setsTimes = true})))
      .setWatermarkDelay(100ms);
  builder.setBolt("out", ScriptedBasicBolt{{.prepare = [&](TaskContext& task) { below = &task; }}})
      .shuffleGrouping("in");
  const LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] { return below != nullptr && below.load()->watermark() == millis(900); }));
}

TEST(FusedSpoutTest, JustTheTuplesBehindTheWatermarkAreLate) {
  const auto next = [](SpoutCollector& out) {
    for (const int time : {100, 95, 200, 191, 150, 300, 289, 290}) out.at(millis(time)).emit(time);
    out.finish();
  };
  for (const auto slice : {0ms, 1ms}) {
    Notes late;
    TopologyBuilder builder;
    builder.setSpout("in", fusedSpout(ScriptedSpout{{.next = next}}, listing(slice))).setWatermarkDelay(10ms);
    builder.setBolt("out", lateWatcher(late)).shuffleGrouping("in");
    run(builder);
    EXPECT_THAT(late.sorted(), ElementsAre(150, 289));
  }
}

TEST(FusedSpoutTest, RowsInRunsAreCountedAndLateAsTheyAreOneByOne) {
  const TempDir folder;
  std::mt19937 random{1};
  std::string text = "n,t\n";
  Numbers behind;
  for (std::int64_t n = 0, latest = 0; n < 3000; ++n) {
    const std::int64_t time = 100 + n - (random() % 150 == 0 ? static_cast<std::int64_t>(random() % 30) : 0);
    if (time < latest - 10) behind.push_back(n);
    latest = std::max(latest, time);
    text += std::to_string(n) + "," + std::to_string(1'700'000'000'000 + time) + "\n";
  }
  ASSERT_GT(behind.size(), 5);
  const FileSpout rows = FileSpout{folder.write("in.csv", text)}.columns({"n"}).eventTime("t").delay(10ms);
  for (const std::string guarantee : {"at-most-once", "at-least-once"}) {
    for (const auto slice : {0ms, 1ms}) {
      SCOPED_TRACE(guarantee + (slice > 0ms ? ", gathering" : ""));
      Notes late;
      const CaptureBolt output;
      TopologyBuilder builder;
      builder.setSpout("in", fusedSpout(rows, listing(slice)));
      builder.setBolt("late", lateWatcher(late)).shuffleGrouping("in");
      builder.setBolt("out", output).shuffleGrouping("in");
      const TopologyStats stats = run(builder, Config{}.set("topology.guarantee", guarantee));
      EXPECT_EQ(allIn(output), upTo(3000));
      EXPECT_EQ(stats.spouts.acked, 3000);
      EXPECT_EQ(stats.components.at("in").metrics.at("fused_inputs"), 3000);
      // A pending tree holds the watermark back.
      if (guarantee == "at-most-once") {
        EXPECT_EQ(late.sorted(), behind);
      }
    }
  }
}

TEST(FusedSpoutTest, TheStageSeesTheIngestionTime) {
  const CaptureBolt output;
  const Time start = std::chrono::system_clock::now();
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(listOf(10), listing(1ms))).useIngestionTime();
  builder.setBolt("out", output).shuffleGrouping("in");
  run(builder);
  EXPECT_EQ(allIn(output), upTo(10));
  for (const Tuple& tuple : output.tuples()) EXPECT_GE(tuple.eventTime(), start - 1s);
}

TEST(FusedSpoutTest, ASamplerDrawsEachTupleOfTheStageByItselfAndRepeatably) {
  const TempDir folder;
  std::string text = "n\n";
  for (int n = 0; n < 2000; ++n) text += std::to_string(n) + "\n";
  const std::string path = folder.write("in.csv", text);
  const auto sample = [&](int tasks) {
    const auto twice = [](const Tuple& in) { return Numbers{2 * numberIn(in), (2 * numberIn(in)) + 1}; };
    const CaptureBolt output;
    TopologyBuilder builder;
    builder.setSpout("in", fusedSpout(FileSpout{path}.splitBytes(500), listing(0ms, twice)), tasks);
    builder.setBolt("sample", BernoulliSampler{0.5}).shuffleGrouping("in");
    builder.setBolt("out", output).shuffleGrouping("sample");
    run(builder, Config{}.set("topology.seed", 7));
    for (const Tuple& tuple : output.tuples()) EXPECT_EQ(tuple.weight(), 2);
    return allIn(output);
  };
  const Numbers drawn = sample(1);
  EXPECT_EQ(sample(3), drawn);
  std::set<std::int64_t> rows;
  for (const std::int64_t number : drawn) rows.insert(number / 2);
  EXPECT_NEAR(static_cast<double>(drawn.size()), 2000, 150);
  EXPECT_NEAR(static_cast<double>(rows.size()), 1500, 100);  // 1,000 if a row's two were drawn together
}

TEST(FusedSpoutTest, OtherThreadsAndOtherCallbacksReachTheStageToo) {
  const CaptureBolt output;
  std::optional<SpoutCollector> kept;
  AsyncCollector async;
  const auto next = [&](SpoutCollector& out) {
    if (kept) return;
    kept = out;
    std::thread{[&] { async.emit(0); }}.join();
    out.emitReliable(1, 1);
    out.finish();
  };
  TopologyBuilder builder;
  builder.setSpout("in", fusedSpout(ScriptedSpout{{.open = [&](TaskContext& task) { async = task.asyncCollector(); },
                                                   .next = next,
                                                   .ack = [&](MessageId) { kept->emit(2); }}},
                                    listing(1h)));
  builder.setBolt("out", output).shuffleGrouping("in");
  run(builder);
  async.emit(3);
  EXPECT_EQ(allIn(output), upTo(3));
}

}  // namespace
}  // namespace bora::test
