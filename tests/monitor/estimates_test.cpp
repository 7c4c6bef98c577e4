// From the notes of real estimators to views and charts.
#include <bora/bernoulli_sampler.hpp>
#include <bora/estimator.hpp>

#include "operators/aggregate/query.hpp"
#include "operators/aggregate/window_task.hpp"
#include "sampling-bolts/manager/notes.hpp"
#include "tests/metrics/local_readings.hpp"
#include "tests/monitor/made_up.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::Contains;
using testing::Field;

constexpr Time kStart{1'600'000'000s};

/// A thousand tuples for each second of event time. Half have the key "hot", and x is -1, -2 or -3.
ScriptedSpout keyed(std::int64_t count) {
  return ScriptedSpout{
      {.fields = {"key", "x"}, .next = [count, next = std::int64_t{0}](SpoutCollector& out) mutable {
         if (next == count) return out.finish();
         out.at(kStart + next * 1ms).emit(next % 2 == 0 ? "hot" : std::to_string(next % 100), -1 - next % 3);
         ++next;
       }}};
}

class Estimating : public MadeUp {
 protected:
  /// Behind a plain sampler, unless `rate` is unset.
  void start(const Estimator& estimator, std::optional<double> rate, std::int64_t tuples) {
    TopologyBuilder builder;
    builder.setSpout("lines", keyed(tuples));
    if (rate) builder.setBolt("sample", BernoulliSampler{*rate}).shuffleGrouping("lines");
    builder.setBolt("count", estimator, 2).fieldsGrouping(rate ? "sample" : "lines", {"key"});
    Config config;
    config.set("topology.seed", 1);
    run_.emplace(builder, config);
  }

  void hearNotes(std::vector<NoteReading> notes) {
    WorkerReading reading = readingOf("a", {boltAt(++readings_)});
    reading.notes = std::move(notes);
    step(reading);
  }

  void hearBoard() { hearNotes(run_->readings().back().notes); }

  [[nodiscard]] std::vector<EstimateSeries> series() const { return store_.history("id", {}).at(1).estimates; }

  std::optional<MeasuredRun> run_;
  int readings_ = 0;
};

/// Of one count for each group, which is its population.
NoteReading noteOf(const std::map<std::string, double>& counts, Time windowEnd) {
  Estimates estimates{.kept = 1, .represented = 4, .aggregates = {"count"}};
  for (const auto& [group, count] : counts) {
    estimates.rows.push_back({group, windowEnd, count, false, {EstimateRow::Result{{count}, {0}, {HUGE_VAL}}}});
  }
  return {"estimates/count", 1, Topic<Estimates>::encode(estimates)};
}

TEST_F(Estimating, BehindAPlainSamplerShowsTheRowsOfTheLargestGroups) {
  start(Estimator{}.groupBy({"key"}).window(Tumbling{10s}).count().mean("x"), 0.25, 30'000);
  run_->awaitEnd();
  hearBoard();
  hearBoard();
  const SamplingView sampling = bolt().sampling.value();
  EXPECT_DOUBLE_EQ(sampling.rate, 0.25);
  EXPECT_GT(sampling.error.value(), 0);
  EXPECT_FALSE(sampling.goal);
  EXPECT_EQ(store_.history("id", {}).at(1).points.back().sampling.value().rate, sampling.rate);

  const std::vector<EstimateSeries> all = series();
  ASSERT_EQ(all.size(), 6U * 2);
  EXPECT_EQ(all[0].group, "hot");
  EXPECT_EQ(all[0].aggregate, "count");
  EXPECT_EQ(all[1].aggregate, "mean_x");
  ASSERT_EQ(all[1].points.size(), 1U);
  const EstimatePoint& mean = all[1].points[0];
  EXPECT_EQ(mean.windowEnd, kStart + 30s);
  EXPECT_NEAR(mean.value, -2, 0.15);
  EXPECT_LT(mean.low.value(), mean.value);
  EXPECT_GT(mean.high.value(), mean.value);
  EXPECT_NEAR(all[0].points.at(0).value, 5'000, 600);
}

TEST_F(Estimating, WithoutWindowsShowsRowsBeforeTheEndOnceItIsWatched) {
  start(Estimator{}.groupBy({"key"}).count(), 0.5, INT64_MAX);
  const auto notes = [&] { return Topic<Estimates>{"count"}.read(run_->board()); };
  ASSERT_TRUE(eventually([&] { return notes().size() == 2; }));
  for (const Estimates& note : notes()) EXPECT_THAT(note.rows, testing::IsEmpty());

  EXPECT_TRUE(eventually([&] {
    hearBoard();
    const std::vector<EstimateSeries> all = series();
    return !all.empty() && all[0].group == "hot" && all[0].points.back().value > 100 && !all[0].points.back().windowEnd;
  }));
  EXPECT_EQ(run_->stats().components.at("count").emitted, 0U);
}

Config storing(const std::string& provider, const TempDir& folder) {
  Config config;
  config.set("topology.seed", 1).set("topology.state.provider", provider).set("state.work.dir", folder.path().string());
  config.set("state.cache.bytes", 1'000);  // so that a pass reads groups from the disk
  return config;
}

/// The rows of an estimator without windows. If it is watched, it has shown interim rows on the way.
std::vector<std::string> finalRows(const std::string& provider, bool isWatched) {
  constexpr std::int64_t kTuples = 20'000;
  std::atomic<std::int64_t> allowed = isWatched ? 1'000 : kTuples;
  std::vector<std::string> rows;
  TopologyBuilder builder;
  builder.setSpout(
      "lines", ScriptedSpout{{.fields = {"key", "x"}, .next = [&, next = std::int64_t{0}](SpoutCollector& out) mutable {
                                if (next == kTuples) return out.finish();
                                if (next == allowed) return;
                                out.emit(next % 20, next * next % 1'009);
                                ++next;
                              }}});
  builder.setBolt("sample", BernoulliSampler{0.5}).shuffleGrouping("lines");
  builder.setBolt("count", Estimator{}.groupBy({"key"}).mean("x").quantile("x", 0.9)).fieldsGrouping("sample", {"key"});
  builder
      .setBolt("rows", ScriptedBasicBolt{{.execute = [&](const Tuple& in,
                                                         BasicCollector& /*out*/) { rows.push_back(in.toJson()); }}})
      .shuffleGrouping("count");
  const TempDir folder;
  MeasuredRun run{builder, storing(provider, folder)};
  if (isWatched) {
    EXPECT_TRUE(eventually([&] {
      // Only an input makes a task look at the clock.
      allowed = std::min(allowed + 5, kTuples - 1);
      const std::vector<NoteReading> notes = run.readings().back().notes;
      return !notes.empty() && Topic<Estimates>::decode(notes[0].bytes).value().rows.size() == Estimates::kMaxRows;
    }));
    allowed = kTuples;
  }
  run.awaitEnd();
  return rows;
}

using InterimRows = testing::TestWithParam<const char*>;

TEST_P(InterimRows, ChangeNoResult) {
  const std::vector<std::string> unwatched = finalRows("memory", false);
  ASSERT_EQ(unwatched.size(), 20U);
  EXPECT_EQ(finalRows(GetParam(), true), unwatched);
}

TEST_P(InterimRows, APassThatIsBrokenOffLeavesTheGroupsWhole) {
  const detail::WindowQuery query{.windows = GlobalWindow{}, .groupBy = {"n"}, .aggregates = {{}}};
  std::optional<WindowTask> task;
  int panes = 0;
  const auto declare = [&](OutputDeclarer& out) { declareWindowQuery(query, out, {}); };
  const auto prepare = [&](TaskContext& context) {
    task.emplace(query, context, WindowHost{.onPane = [&](const PaneName& /*pane*/) { ++panes; }});
  };
  const auto execute = [&](const Tuple& in, Collector& out) {
    task->execute(in, out);
    out.ack(in);
  };
  const auto finish = [&](Collector& /*out*/) {
    EXPECT_FALSE(task->previewGroups(std::chrono::steady_clock::time_point::min()));
    EXPECT_EQ(panes, 0);
    EXPECT_TRUE(task->previewGroups(std::chrono::steady_clock::time_point::max()));
    task.reset();
  };
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(50));
  builder.setBolt("count", ScriptedBolt{{.declare = declare, .prepare = prepare, .execute = execute, .finish = finish}})
      .fieldsGrouping("numbers", {"n"});
  const TempDir folder;
  MeasuredRun{builder, storing(GetParam(), folder)}.awaitEnd();
  EXPECT_EQ(panes, 50);
}

INSTANTIATE_TEST_SUITE_P(Stores, InterimRows, testing::Values("memory", "rocksdb"),
                         [](const auto& store) { return std::string{store.param}; });

TEST_F(Estimating, WithAGoalShowsHowItIsMet) {
  start(Estimator{}.groupBy({"key"}).window(Tumbling{10s}).mean("x").within(0.2), std::nullopt, 30'000);
  run_->awaitEnd();
  hearBoard();
  const GoalStatus status = goalStatus(run_->board(), "count").value();
  const SamplingView sampling = bolt().sampling.value();
  EXPECT_EQ(sampling.rate, status.rate);
  EXPECT_EQ(sampling.error, status.error);
  EXPECT_EQ(sampling.goal.value().errorGoal, 0.2);
  EXPECT_EQ(sampling.goal.value().reason, status.reason);
  EXPECT_THAT(series(), Contains(Field(&EstimateSeries::group, "hot")));
}

TEST_F(Estimating, ShowsWhatIsShedForTheLatencyGoal) {
  for (const Goal::Kind cause : {Goal::Kind::Latency, Goal::Kind::Cpu}) {
    const TaskReport report{.verdict = Verdict{.goal = {.latency = 1s, .cpu = 1}, .share = 0.5, .shedFor = cause}};
    hearNotes({{"goal.report/count", 1, Topic<TaskReport>::encode(report)}});
    EXPECT_EQ(bolt().sampling.value().goal.value().latencyShare, cause == Goal::Kind::Latency ? 0.5 : 1);
  }
}

TEST_F(Estimating, GroupsThatHaveGoneGiveWayToOthers) {
  hearNotes({noteOf({{"a", 90}, {"b", 90}, {"c", 90}, {"d", 90}, {"e", 90}, {"f", 90}}, kStart)});
  for (int window = 1; window <= 700; ++window) hearNotes({noteOf({{"a", 90}, {"new", 10}}, kStart + window * 1s)});
  const std::vector<EstimateSeries> all = series();
  ASSERT_EQ(all.size(), 6U);
  EXPECT_EQ(all[1].group, "new");
  EXPECT_EQ(all[0].points.size(), 600U);
  EXPECT_EQ(all[0].points.back().low, 0);
  EXPECT_FALSE(all[0].points.back().high);
  EXPECT_FALSE(all[0].points.back().isReliable);
  EXPECT_EQ(store_.history("id", now_ - 2s).at(1).estimates.at(0).points.size(), 2U);
}

TEST_F(Estimating, IgnoresNotesThatAreDamagedOrTooLarge) {
  const NoteReading whole = noteOf({{"a", 1}}, kStart);
  for (std::size_t size = 0; size < whole.bytes.size(); ++size) {
    hearNotes({{whole.topic, 1, whole.bytes.substr(0, size)}, {"goal.report/count", 1, whole.bytes.substr(0, size)}});
  }
  hearNotes({noteOf({{std::string(129, 'a'), 1}}, kStart),
             {whole.topic, 1, Topic<Estimates>::encode({.rows = {{.results = {std::nullopt}}}})},
             {whole.topic, Note::kOperator, whole.bytes}});
  EXPECT_FALSE(bolt().sampling);
  hearNotes({whole});
  EXPECT_EQ(bolt().sampling.value().rate, 0.25);
}

}  // namespace
}  // namespace bora::test
