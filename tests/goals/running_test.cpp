// Goals on the real engine. Feedback takes real time, so each test waits for a condition and only then ends its input.
#include <cmath>

#include <bora/estimator.hpp>
#include <bora/source_gate.hpp>

#include "sampling-bolts/mix.hpp"
#include "tests/support/scripted.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using Kind = Goal::Kind;
using testing::HasSubstr;

/// From 50 to 150.
double valueOf(std::uint64_t number) {
  return 50 + 100 * internal::uniformDraw(number, 7);
}

bool misses(const GoalStatus& status, Kind kind) {
  return std::ranges::count(status.missed, kind) > 0;
}

/// Within 2.5 times the row's own interval, which chance leaves about once in a million rows.
void expectToCover(const Tuple& row, const std::string& field, double truth) {
  const auto estimate = row.get<double>(field);
  EXPECT_NEAR(estimate, truth, (2.5 * row.get<double>(field + "_error") + 1e-9) * estimate) << row.toJson();
}

class Running : public testing::Test {
 protected:
  void start(const Estimator& estimator, std::string_view input, int tasks = 1) {
    BoltDeclarer declarer = builder.setBolt("est", estimator, tasks);
    tasks == 1 ? declarer.globalGrouping(input) : declarer.fieldsGrouping(input, {"key"});
    builder.setBolt("rows", rows).globalGrouping("est");
    cluster.emplace(builder, config.set("topology.seed", 1));
  }

  /// The first status of which `condition` holds.
  GoalStatus await(const std::function<bool(const GoalStatus&)>& condition) {
    std::optional<GoalStatus> status;
    const bool came = eventually([&] { return (status = goalStatus(cluster->board(), "est")) && condition(*status); });
    EXPECT_TRUE(came) << (status ? status->reason : cluster->failure().value_or("no status"));
    return status.value_or(GoalStatus{});
  }

  TopologyStats drain() {
    cluster->drain();
    return cluster->wait();
  }

  /// Windows of a second with 10,000 tuples each, of which 50 have the key "rare".
  void addWindowedSource() {
    const auto next = [number = std::int64_t{0}](SpoutCollector& out) mutable {
      out.at(Time{number * 100us})
          .emit(number % 200 == 0 ? "rare" : "hot", valueOf(static_cast<std::uint64_t>(number)));
      ++number;
    };
    builder.setSpout("source", ScriptedSpout{{.fields = {"key", "value"}, .next = next}}).setWatermarkDelay(0ms);
  }

  const TempDir folder;
  std::atomic<std::uint64_t> offered{0};
  std::atomic<bool> isSwitched{false};
  TopologyBuilder builder;
  Config config;
  CaptureBolt rows;
  std::optional<LocalCluster> cluster;
};

TEST_F(Running, AnErrorGoalSamplesTheHotGroupAndKeepsTheRareOneWhole) {
  addWindowedSource();
  start(Estimator{}.groupBy({"key"}).window(Tumbling{1s}).mean("value").within(0.03, 0.95), "source", 2);
  const GoalStatus status = await([](const GoalStatus& now) { return now.rate < 0.2; });
  EXPECT_THAT(status.reason, HasSubstr("as large as the error goal needs"));
  const TopologyStats stats = drain();
  EXPECT_LT(stats.components.at("est").metrics.at("goal.rate"), 0.5);
  EXPECT_EQ(goalStatus(cluster->board(), "est").value().rows, rows.tuples().size());

  for (const Tuple& row : rows.tuples()) {
    const auto first = static_cast<std::uint64_t>(row.get<Time>("window_start").time_since_epoch() / 100us);
    if (first + 10'000 > stats.spouts.emitted) continue;
    const bool isRare = row.get<std::string_view>("key") == "rare";
    double sum = 0;
    for (std::uint64_t number = first; number < first + 10'000; ++number) {
      if ((number % 200 == 0) == isRare) sum += valueOf(number);
    }
    expectToCover(row, "mean_value", sum / (isRare ? 50 : 9'950));
    EXPECT_TRUE(!isRare || row.get<int>("sample_size") == 50) << row.toJson();
  }
}

TEST_F(Running, AnErrorGoalForATotalDoesNotPayForTheChanceInTheSizeOfItsSample) {
  addWindowedSource();
  start(Estimator{}.groupBy({"key"}).window(Tumbling{1s}).sum("value").count().within(0.03, 0.95), "source", 2);
  // Coins would need a third of the input.
  await([](const GoalStatus& now) { return now.rate < 0.15; });
  const TopologyStats stats = drain();

  for (const Tuple& row : rows.tuples()) {
    if (row.get<Time>("window_end") > Time{stats.spouts.emitted * 100us}) continue;
    const bool isRare = row.get<std::string_view>("key") == "rare";
    expectToCover(row, "count", isRare ? 50 : 9'950);
    EXPECT_TRUE(!isRare || row.get<double>("count_high") == 50) << row.toJson();
  }
}

TEST_F(Running, ASlidingWindowInWhichASampledGroupEbbsDoesNotLookExact) {
  // Once switched, the next second has only one tuple in its last quarter, and the second after it has two.
  const auto next = [this, number = std::int64_t{0}](SpoutCollector& out) mutable {
    const bool ebbs = isSwitched && number % 10'000 == 7'500;
    out.at(Time{number++ * 100us}).emit("hot");
    if (!ebbs) return;
    for (int count = 0; count < 2; ++count) out.at(Time{(number + 2'500) * 100us}).emit("hot");
    offered = static_cast<std::uint64_t>(number);
    out.finish();
  };
  builder.setSpout("source", ScriptedSpout{{.fields = {"key"}, .next = next}}).setWatermarkDelay(0ms);
  start(Estimator{}.groupBy({"key"}).window(Sliding{1s, 250ms}).count().within(0.03, 0.95), "source");
  await([](const GoalStatus& now) { return now.rate < 0.15; });
  isSwitched = true;
  cluster->wait();

  const Time ebb{(static_cast<std::int64_t>(offered) - 1) * 100us};
  int rowsOfEbb = 0;
  for (const Tuple& row : rows.tuples()) {
    const auto begin = row.get<Time>("window_start");
    if (begin >= Time{} && begin + 1s <= ebb) expectToCover(row, "count", 10'000);
    if (begin != ebb) continue;
    ++rowsOfEbb;
    EXPECT_LE(row.get<double>("count_low"), 3) << row.toJson();
    EXPECT_GE(row.get<double>("count_high"), 3) << row.toJson();
  }
  EXPECT_EQ(rowsOfEbb, 1);
}

TEST_F(Running, ASumOfAllInputStaysUnbiasedWhileSeveralTasksDrawBlocksAboveAFilter) {
  builder.setSpout("source", ScriptedSpout{{.next = [this](SpoutCollector& out) { out.emit(valueOf(++offered)); }}}, 2);
  const auto filter = [](const Tuple& in, BasicCollector& out) {
    if (in.get<double>(0) > 60) out.emit(in.get<double>(0));
  };
  builder.setBolt("filter", basicBolt(filter)).shuffleGrouping("source");
  start(Estimator{}.sum("n").count().within(0.02, 0.95), "filter");
  await([](const GoalStatus& now) { return now.rate < 0.01; });
  drain();

  double sum = 0;
  for (std::uint64_t number = 1; number <= offered; ++number) sum += valueOf(number) > 60 ? valueOf(number) : 0;
  expectToCover(rows.tuples().at(0), "sum_n", sum);
  EXPECT_LT(rows.tuples().at(0).get<double>("sum_n_error"), 0.03);
}

TEST_F(Running, AGroupThatLostTuplesDoesNotLookExact) {
  // Every other window has twenty tuples, all at its start, which the sampler takes for the first of thousands.
  const auto next = [window = 0s, number = 0](SpoutCollector& out) mutable {
    out.at(Time{window + number * 1ns}).emit("key", valueOf(static_cast<std::uint64_t>(number)));
    if (++number < (window % 2 == 0s ? 10'000 : 20)) return;
    number = 0;
    ++window;
  };
  builder.setSpout("source", ScriptedSpout{{.fields = {"key", "value"}, .next = next}}).setWatermarkDelay(0ms);
  start(Estimator{}.groupBy({"key"}).window(Tumbling{1s}).mean("value").within(0.1, 0.95), "source");
  const auto lostAllButCertainOnes = [](const Tuple& row) {
    return row.get<double>("population_size") == row.get<double>("sample_size") && row.get<int>("sample_size") < 20;
  };
  ASSERT_TRUE(eventually([&] { return std::ranges::any_of(rows.tuples(), lostAllButCertainOnes); }));

  for (const Tuple& row : rows.tuples()) {
    if (!lostAllButCertainOnes(row)) continue;
    EXPECT_LT(row.get<double>("mean_value_low"), row.get<double>("mean_value_high")) << row.toJson();
    EXPECT_FALSE(row.get<bool>("goal_met")) << row.toJson();
  }
}

TEST_F(Running, ARareGroupDoesNotLookExactWhereAWeightMayBeThatOfAllGroups) {
  // As when a source begins to skip rows, or shedding starts.
  const auto next = [this](SpoutCollector& out) {
    const std::uint64_t number = offered++;
    out.weight(number < 5 ? 1 : 10).emit(number < 5 ? "rare" : "hot");
    if (number == 100) out.finish();
  };
  builder.setSpout("source", ScriptedSpout{{.fields = {"key"}, .next = next}});
  start(Estimator{}.groupBy({"key"}).count().within(0.02, 0.95), "source");
  cluster->wait();
  ASSERT_EQ(rows.tuples().size(), 2U);
  for (const Tuple& row : rows.tuples()) {
    EXPECT_GT(row.get<double>("count_high"), row.get<double>("count") + 30) << row.toJson();
    EXPECT_FALSE(row.get<bool>("goal_met")) << row.toJson();
  }
}

TEST_F(Running, TheOperatorChangesTheGoal) {
  addWindowedSource();
  start(Estimator{}.window(Tumbling{1s}).mean("value").confidence(0.9).withLatency(1h), "source");
  EXPECT_EQ(await([](const GoalStatus& now) { return now.rows > 3; }).rate, 1);

  setGoal(cluster->board(), "est", {.error = 0.04});
  EXPECT_EQ(await([](const GoalStatus& now) { return now.rate < 0.1; }).goal, (Goal{.error = 0.04, .confidence = 0.9}));
  setGoal(cluster->board(), "est", {.error = 0.005});
  await([](const GoalStatus& now) { return now.rate > 0.4; });
  setGoal(cluster->board(), "est", {.cpu = 1'000});
  await([](const GoalStatus& now) { return now.rate == 1 && now.cpu > 0 && now.missed.empty(); });
}

TEST_F(Running, TheSamplerStartsFromTheSketchesOfItsSource) {
  addWindowedSource();
  config.set("sketch.fields", "key, value");
  start(Estimator{}.groupBy({"key"}).window(Tumbling{24h}).mean("value").within(0.03, 0.95), "source");
  EXPECT_EQ(await([](const GoalStatus& now) { return now.rate < 0.2; }).rows, 0U);
}

TEST_F(Running, TheGoalThatRanksFirstIsKeptAndTheOtherIsReported) {
  // 5,000 tuples a second and later 20, each with the time at which it was due, for a bolt that can take under 1,000.
  const auto next = [this, due = Time{}](SpoutCollector& out) mutable {
    const Time now = std::chrono::system_clock::now();
    if (due == Time{}) due = now;
    if (due > now) return;
    out.at(due).emit(valueOf(++offered));
    due += isSwitched ? 50'000us : 200us;
  };
  builder.setSpout("source", ScriptedSpout{{.next = next}});
  const auto slowly = [](const Tuple& in, BasicCollector& out) {
    std::this_thread::sleep_for(1ms);
    out.emitValues(in);
  };
  builder.setBolt("slow", basicBolt(slowly)).shuffleGrouping("source");
  start(Estimator{}.count().within(0.0001, 0.95).withLatency(500ms), "slow");

  GoalStatus status = await([](const GoalStatus& now) { return misses(now, Kind::Latency); });
  EXPECT_EQ(status.rate, 1);
  EXPECT_GT(status.backlog, 50ms);
  EXPECT_THAT(status.reason, HasSubstr("the error goal ranks above it"));

  setGoal(cluster->board(), "est", {.error = 0.0001, .latency = 500ms, .ranking = {Kind::Latency}});
  status = await([](const GoalStatus& now) { return now.missed == std::vector{Kind::Error} && now.rate < 0.3; });
  EXPECT_THAT(status.reason, HasSubstr("shed for the latency goal"));

  isSwitched = true;
  await([](const GoalStatus& now) { return now.rate == 1; });
  drain();
  expectToCover(rows.tuples().at(0), "count", static_cast<double>(offered));
  EXPECT_FALSE(rows.tuples().at(0).get<bool>("goal_met"));
}

TEST_F(Running, RowsAreExactAgainOnceAnOverloadHasPassed) {
  // 5,000 tuples a second and later 20, for a bolt that can take under 1,000.
  const auto next = [this, due = Time{}](SpoutCollector& out) mutable {
    const Time now = std::chrono::system_clock::now();
    if (due == Time{}) due = now;
    if (due > now) return;
    out.at(due).emit(1);
    due += isSwitched ? 50'000us : 200us;
  };
  builder.setSpout("source", ScriptedSpout{{.next = next}}).setWatermarkDelay(0ms);
  const auto slowly = [](const Tuple& in, BasicCollector& out) {
    std::this_thread::sleep_for(1ms);
    out.emitValues(in);
  };
  builder.setBolt("slow", basicBolt(slowly)).shuffleGrouping("source");
  start(Estimator{}.window(Tumbling{200ms}).count().withLatency(500ms), "slow");

  const auto lastRowIs = [this](const std::function<bool(const Tuple&)>& condition) {
    return eventually([&] {
      const std::vector<Tuple> all = rows.tuples();
      return !all.empty() && condition(all.back());
    });
  };
  ASSERT_TRUE(
      lastRowIs([](const Tuple& row) { return row.get<double>("count") > 3 * row.get<double>("sample_size"); }));
  isSwitched = true;
  EXPECT_TRUE(lastRowIs([](const Tuple& row) {
    return row.get<int>("sample_size") == 4 && row.get<double>("count_low") == 4 && row.get<double>("count_high") == 4;
  }));
}

/// Counts up for ever, and can rewind.
class Counting : public Spout, public GatedSource {
 public:
  explicit Counting(std::atomic<std::uint64_t>& position) : position_(&position) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"n"});
    out.declareRewindable();
  }
  void setGate(SourceGateFactory makeGate) override { makeGate_ = std::move(makeGate); }
  void open(TaskContext& context) override {
    *position_ = context.savedProgress().empty() ? 0 : std::stoull(context.savedProgress().at("all"));
    if (makeGate_) gate_ = makeGate_(context);
  }
  void nextTuple(SpoutCollector& out) override {
    double weight = 0;
    while (weight == 0) {
      const std::uint64_t number = ++*position_;
      weight = gate_ ? gate_->admit(number) : 1;
    }
    out.unit(*position_).weight(weight).emit(valueOf(*position_));
  }
  void saveProgress(SplitProgress& changes) override { changes["all"] = std::to_string(*position_); }

 private:
  std::atomic<std::uint64_t>* position_;
  SourceGateFactory makeGate_;
  std::shared_ptr<SourceGate> gate_;
};

TEST_F(Running, TheSourceSkipsRowsAndARollbackCountsNothingTwice) {
  config.set("topology.guarantee", "exactly-once").set("state.dir", folder.path().string());
  config.set("topology.state.checkpoint.interval.ms", 50);
  builder.setSpout("source", Counting{offered});
  const auto failOnce = [this](const Tuple& in, BasicCollector& out) {
    if (isSwitched.exchange(false)) throw FailedException{};
    out.emitValues(in);
  };
  builder.setBolt("flaky", basicBolt(failOnce)).shuffleGrouping("source");
  start(Estimator{}.count().within(0.01, 0.95), "flaky");

  await([&](const GoalStatus& now) { return now.rate < 0.3 && cluster->stats().checkpoints.committed > 1; });
  isSwitched = true;
  ASSERT_TRUE(eventually([&] { return cluster->stats().rollbacks == 1; }));
  ASSERT_TRUE(eventually([&] { return cluster->stats().spouts.emitted < offered / 3; }));
  drain();
  const Tuple row = rows.tuples().at(0);
  expectToCover(row, "count", static_cast<double>(offered));
  EXPECT_TRUE(row.get<bool>("goal_met")) << row.toJson();
}

}  // namespace
}  // namespace bora::test
