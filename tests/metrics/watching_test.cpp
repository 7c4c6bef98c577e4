// Peeks, and the metrics stream, within one worker.
#include "metrics/watching.hpp"

#include <bora/line_spout.hpp>
#include <bora/metrics_spout.hpp>

#include "tests/connectors/sink_support.hpp"
#include "tests/metrics/local_readings.hpp"
#include "tests/support/temp_dir.hpp"
#include "worker/peer_readings.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;
using testing::_;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Emits on both its streams as often as `wanted` says.
class Peeking : public testing::Test {
 protected:
  TopologyBuilder build() {
    const auto declare = [](OutputDeclarer& out) {
      out.declare({"n"});
      out.declareStream("long", {"text"});
    };
    const auto next = [this](SpoutCollector& out) {
      if (emitted_ == wanted_) return;
      std::string text;
      for (int i = 0; i < 3'000; ++i) text += "é";
      out.emit(emitted_.load());
      out.stream("long").emit(text);
      ++emitted_;
    };
    TopologyBuilder builder;
    builder.setSpout("source", ScriptedSpout{{.declare = declare, .next = next}});
    return builder;
  }

  void emit(int count) {
    wanted_ += count;
    ASSERT_TRUE(eventually([this] { return emitted_ == wanted_; }));
  }

  std::atomic<int> wanted_{0};
  std::atomic<int> emitted_{0};
  MeasuredRun run_{build()};
};

TEST_F(Peeking, ShowsWhatFollowsAQueryOnce) {
  emit(3);
  const Peek first = run_.peek({"source", "default"});
  EXPECT_THAT(first.tuples, IsEmpty());
  emit(2);
  const Peek second = run_.peek({"source", "default", first.cursor});
  EXPECT_THAT(second.tuples, ElementsAre(FieldsAre(_, 1, "default", R"({"n":3})", false),
                                         FieldsAre(_, 1, "default", R"({"n":4})", false)));
  EXPECT_THAT(run_.peek({"source", "", second.cursor}).tuples, IsEmpty());
  EXPECT_EQ(run_.peek({"source", "", UINT64_MAX}).tuples.size(), 2U);
}

TEST_F(Peeking, IsBoundedInTuplesAndBytes) {
  const std::uint64_t start = run_.peek({"source"}).cursor;
  emit(500);
  const Peek all = run_.peek({"source", "", start});
  // Half for each stream, and a long tuple counts twice.
  EXPECT_EQ(all.cursor - start, 75U);
  EXPECT_EQ(all.tuples.size(), 75U);
  const std::vector<PeekedTuple> cut = run_.peek({"source", "long", start}).tuples;
  ASSERT_EQ(cut.size(), 25U);
  EXPECT_THAT(cut, Each(Field(&PeekedTuple::isCut, true)));
  EXPECT_LE(cut.front().json.size(), PeekedTuple::kMaxBytes);
  EXPECT_THAT(cut.front().json, testing::EndsWith("é..."));
  emit(500);
  EXPECT_EQ(run_.peek({"source", "", start}).tuples.size(), Peek::kMaxTuples);
}

TEST_F(Peeking, NamesWhatIsUnknownAlsoAfterTheEnd) {
  EXPECT_THAT(errorOf([&] { run_.peek({"sauce"}); }), HasSubstr("did you mean 'source'"));
  run_.drain();
  run_.awaitEnd();
  EXPECT_THAT(errorOf([&] { run_.peek({"source", "lung"}); }), HasSubstr("did you mean 'long'"));
  EXPECT_THAT(run_.peek({"source"}).tuples, IsEmpty());
}

/// Keeps each figure's values, by "component/stream/name".
class Figures {
 public:
  ScriptedBasicBolt bolt() {
    return basicBolt([this](const Tuple& in, BasicCollector&) {
      EXPECT_EQ(in.get<Time>("time"), in.eventTime());
      const auto text = [&](std::string_view field) { return in.get<std::string>(field); };
      const std::lock_guard lock{mutex_};
      values_[text("component") + '/' + text("stream") + '/' + text("name")].push_back(in.get<double>("value"));
    });
  }

  std::vector<double> of(const std::string& figure) {
    const std::lock_guard lock{mutex_};
    return values_[figure];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::vector<double>> values_;
};

TEST(MetricsStream, EndsWithTheRestAfterARoundOfFinalCounts) {
  Figures figures;
  Figures others;
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(5'000));
  const auto prepare = [](TaskContext& context) { context.metrics().histogram("size").record(8); };
  builder.setBolt("sink", ScriptedBasicBolt{{.prepare = prepare}}).shuffleGrouping("numbers");
  builder.setSpout("metrics", MetricsSpout{1h}, 2);
  builder.setBolt("push", figures.bolt()).shuffleGrouping("metrics");
  builder.setSpout("more", MetricsSpout{1h});
  builder.setBolt("also", others.bolt()).shuffleGrouping("more");
  MeasuredRun{builder}.awaitEnd();
  EXPECT_THAT(figures.of("numbers/default/acked"), ElementsAre(5'000));
  EXPECT_THAT(figures.of("sink/numbers:default/executed"), ElementsAre(5'000));
  EXPECT_THAT(figures.of("sink//own.size.p50"), ElementsAre(testing::DoubleNear(8, 0.4)));
  EXPECT_THAT(figures.of("__worker//resident.bytes"), ElementsAre(testing::Gt(1e6)));
  EXPECT_THAT(others.of("numbers/default/emitted"), ElementsAre(5'000));
}

TEST(MetricsStream, RepeatsTotalsAndGivesPercentilesOnlyOfNews) {
  const TempDir folder;
  Figures figures;
  TopologyBuilder builder;
  builder.setSpout("lines", LineSpout{folder.write("in", "a\n")}.follow());
  const auto prepare = [](TaskContext& context) { context.metrics().histogram("size").record(8); };
  builder.setBolt("sink", ScriptedBasicBolt{{.prepare = prepare}}).shuffleGrouping("lines");
  builder.setSpout("metrics", MetricsSpout{100ms});
  builder.setBolt("push", figures.bolt()).shuffleGrouping("metrics");
  MeasuredRun run{builder, exactlyOnce(folder.path() / "state")};
  ASSERT_TRUE(eventually([&] { return figures.of("sink//own.size.count").size() >= 3; }));
  run.drain();
  run.awaitEnd();
  EXPECT_THAT(figures.of("sink//own.size.count"), Each(1));
  EXPECT_EQ(figures.of("sink//own.size.p99").size(), 1U);
  EXPECT_THAT(figures.of("__worker//checkpoints.failed"), testing::Contains(0));
}

TEST(MetricsStream, DoesNotKeepATupleThatAlwaysFailsGoing) {
  const TempDir folder;
  // In each life, the poison waits until a checkpoint with metrics in it has surely been committed.
  std::atomic<int> lives{0};
  std::atomic<int> committedAtFirst{-1};
  std::atomic<bool> isDue{false};
  const auto declare = [](OutputDeclarer& out) {
    out.declare({"n"});
    out.declareRewindable();
  };
  const auto open = [&](TaskContext&) {
    ++lives;
    committedAtFirst = -1;
    isDue = false;
  };
  const auto next = [&](SpoutCollector& out) {
    if (isDue.exchange(false)) out.emit(1);
  };
  const auto push = [&](const Tuple& in, BasicCollector&) {
    if (in.get<std::string>("name") != "checkpoints.committed") return;
    if (committedAtFirst < 0) committedAtFirst = in.get<int>("value");
    if (in.get<int>("value") >= committedAtFirst + 3) isDue = true;
  };
  const auto refuse = [](const Tuple&, BasicCollector&) { throw FailedException{}; };
  TopologyBuilder builder;
  builder.setSpout("poison", ScriptedSpout{{.declare = declare, .open = open, .next = next}});
  builder.setBolt("bad", basicBolt(refuse)).shuffleGrouping("poison");
  builder.setSpout("metrics", MetricsSpout{100ms});
  builder.setBolt("push", basicBolt(push)).shuffleGrouping("metrics");
  MeasuredRun run{builder, exactlyOnce(folder.path() / "state").set("topology.max.replays", 1)};
  ASSERT_TRUE(eventually([&] { return run.waitFor(0s) || lives > 2; }));
  EXPECT_THAT(run.failure().value_or(""), HasSubstr("without progress"));
}

TEST(Watching, IsNotBegunByARollback) {
  const TempDir folder;
  std::vector<std::size_t> watchersByLife;
  const auto prepare = [&](TaskContext& context) {
    watchersByLife.push_back(context.board().read(kWatchedTopic).size());
  };
  const auto failOnce = [&](const Tuple&, BasicCollector&) {
    if (watchersByLife.size() == 1) throw FailedException{};
  };
  TopologyBuilder builder;
  builder.setSpout("lines", LineSpout{folder.write("in", "a\n")});
  builder.setBolt("flaky", ScriptedBasicBolt{{.prepare = prepare, .execute = failOnce}}).shuffleGrouping("lines");
  MeasuredRun{builder, exactlyOnce(folder.path() / "state")}.awaitEnd();
  EXPECT_THAT(watchersByLife, ElementsAre(0, 0));
}

TEST(MetricsStream, RefusesAShortInterval) {
  EXPECT_THAT(errorOf([] { const MetricsSpout spout{99ms}; }), HasSubstr("at least 100 ms, not 99"));
}

TEST(PeerReadings, AsksEachPeerOneQuestionAtATimeAndOnlyOnRequest) {
  PeerReadings peers;
  peers.connect(1, 3, [] {});
  peers.meet(0);
  EXPECT_THAT(peers.takeQuestions(), IsEmpty());
  const PeerReadings::Round first = peers.request();
  EXPECT_THAT(peers.takeQuestions(), ElementsAre(0));
  const PeerReadings::Round second = peers.request();
  EXPECT_THAT(peers.takeQuestions(), IsEmpty());

  peers.hear(0, WorkerReading{.life = "a"});
  EXPECT_EQ(peers.answers(first).size(), 1U);
  EXPECT_THAT(peers.answers(second), IsEmpty());
  peers.meet(2);
  EXPECT_THAT(peers.takeQuestions(), ElementsAre(0, 2));
  peers.meet(2);  // it died with the question
  EXPECT_THAT(peers.takeQuestions(), ElementsAre(2));
  peers.hear(2, WorkerReading{.life = "c"});
  EXPECT_FALSE(peers.allAnswered(second));
  peers.hear(0, std::nullopt);
  EXPECT_TRUE(peers.allAnswered(second));
  EXPECT_THAT(peers.answers(second), ElementsAre(Field(&WorkerReading::index, 2)));
}

}  // namespace
}  // namespace bora::test
