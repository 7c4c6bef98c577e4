// Random patterns over random streams, against brute force.
#include <csignal>
#include <sstream>

#include "tests/patterns/scene.hpp"
#include "tests/support/process.hpp"

namespace bora::test {
namespace {

std::ptrdiff_t countOn(std::string_view stream, const Rows& rows) {
  return std::ranges::count_if(rows, [&](const std::string& row) { return row.starts_with(stream); });
}

/// Like `run`, but a matcher that never ends fails the test.
TopologyStats runPatiently(const TopologyBuilder& builder) {
  LocalCluster cluster{builder};
  if (!cluster.waitFor(kPatience)) throw Error{"the topology did not end"};
  return cluster.wait();
}

class Agreement : public testing::TestWithParam<unsigned> {};

TEST_P(Agreement, HoldsForAThousandPatternsWithOneTaskAndFour) {
  std::map<std::string_view, std::ptrdiff_t> seen;
  for (unsigned seed = 100 * GetParam(); seed < 100 * (GetParam() + 1); ++seed) {
    // Which tuples are late is certain only with one source.
    const bool hasLateOnes = seed % 3 == 0;
    const Scene scene{seed, 10, 60, hasLateOnes ? 5 : 8};
    const Rows expected = scene.expected();
    for (const int tasks : {1, 4}) {
      Outcome outcome;
      runPatiently(scene.topology(hasLateOnes ? 1 : tasks, tasks, outcome));
      ASSERT_TRUE(sameRows(outcome.rows, expected)) << "seed " << seed << " with " << tasks << " tasks";
    }
    for (const auto stream : {kDefaultStream, kTimedOutStream, kLateStream}) seen[stream] += countOn(stream, expected);
  }
  for (const auto& [stream, count] : seen) EXPECT_GT(count, 3'000) << stream;
}

INSTANTIATE_TEST_SUITE_P(Patterns, Agreement, testing::Values(0, 1, 2));

/// Lets the watermark pass each event before the next is sent, so that matching goes in the smallest steps.
TEST(PatternAgreement, HoldsWhenEachWatermarkArrives) {
  for (unsigned seed = 1'000; seed < 1'006; ++seed) {
    const Scene scene{seed, 25, 80};
    Outcome outcome;
    const auto next = [&events = scene.events(), &outcome, index = std::size_t{0}](SpoutCollector& out) mutable {
      if (index == events.size()) return out.finish();
      const Event& event = events[index];
      out.watermark(event.watermark);
      if (outcome.watermark.load() < event.watermark) return;
      out.stream("left").at(event.time).emit(event.key, event.id);
      ++index;
    };
    const auto declare = [](OutputDeclarer& out) { out.declareStream("left", {"key", "id"}); };
    TopologyBuilder builder;
    builder.setSpout("events", ScriptedSpout{{.declare = declare, .next = next}});
    scene.addMatchers(builder, "events", 1, builder.setBolt("sink", RowSink{outcome}));
    runPatiently(builder);
    ASSERT_TRUE(sameRows(outcome.rows, scene.expected())) << "seed " << seed;
  }
}

TEST(PatternAgreement, HoldsForTheOrderOfAKeysRows) {
  std::size_t compared = 0;
  for (unsigned seed = 5'000; seed < 5'200; ++seed) {
    std::mt19937 random{seed};
    const Recipe recipe = randomRecipe(random, 1s);
    Events events;
    std::vector<TimedId> sequence;
    for (std::int64_t serial = 0; serial < 16; ++serial) {
      const auto value = static_cast<std::int64_t>(random() % kValues);
      sequence.push_back({Time{1s * static_cast<int>(random() % 14)}, value * kIdsPerValue + serial});
      events.push_back({true, 1, sequence.back().id, sequence.back().time});
    }
    const auto selector = [&](const Match& match, BasicCollector& out) { out.emit(textOf(recipe, match)); };
    const CaptureBolt capture;
    TopologyBuilder builder;
    builder.setSpout("events", EventSpout{events});
    PatternMatcher matcher{patternOf(recipe)};
    matcher.select({"events"}, selector).selectPartial({"events"}, selector).maxPartialMatches(20'000);
    builder.setBolt("match", matcher).globalGrouping("events", "left");
    builder.setBolt("capture", capture).globalGrouping("match").globalGrouping("match", kTimedOutStream);
    runPatiently(builder);

    std::vector<std::string> rows;
    for (const Tuple& row : capture.tuples()) rows.push_back(row.get<std::string>("events"));
    std::vector<std::string> expected;
    for (const Finding& found : bruteForce(recipe, sequence)) expected.push_back(found.text);
    ASSERT_EQ(rows, expected) << "seed " << seed;
    compared += rows.size();
  }
  EXPECT_GT(compared, 1'000);
}

/// Emits reliably, and replays after all that is new.
class ReplayingSpout : public Spout {
 public:
  explicit ReplayingSpout(Events events) : events_(std::move(events)) {
    for (MessageId id = 0; id < events_.size(); ++id) due_.push_back(id);
  }

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"key", "id"}); }
  void nextTuple(SpoutCollector& out) override {
    if (due_.empty()) return out.finish();
    const Event& event = events_[due_.front()];
    out.watermark(event.watermark);
    out.at(event.time).emitReliable(due_.front(), event.key, event.id);
    due_.pop_front();
  }
  void fail(MessageId id) override { due_.push_back(id); }

 private:
  Events events_;
  std::deque<MessageId> due_;
};

TEST(PatternAgreement, HoldsThroughReplaysUnderAtLeastOnce) {
  const auto declare = [](OutputDeclarer& out) { out.declareStream("left", {"key", "id"}); };
  const auto failSomeOnce = [failed = std::set<std::int64_t>{}](const Tuple& in, BasicCollector& out) mutable {
    const auto id = in.get<std::int64_t>("id");
    if (id % 7 == 0 && failed.insert(id).second) throw FailedException{};
    out.stream("left").emitValues(in);
  };
  for (unsigned seed = 2'000; seed < 2'010; ++seed) {
    const Scene scene{seed, 10, 80};
    Outcome outcome;
    TopologyBuilder builder;
    builder.setSpout("events", ReplayingSpout{scene.events()});
    builder.setBolt("flaky", ScriptedBasicBolt{{.declare = declare, .execute = failSomeOnce}})
        .shuffleGrouping("events");
    scene.addMatchers(builder, "flaky", 2, builder.setBolt("sink", RowSink{outcome}));
    EXPECT_GT(runPatiently(builder).spouts.failed, 0);
    ASSERT_TRUE(sameRows(outcome.rows, scene.expected())) << "seed " << seed;
  }
}

void checkThroughKills(bool swapsStores, unsigned firstSeed, unsigned seeds, int patterns) {
  for (unsigned seed = firstSeed; seed < firstSeed + seeds; ++seed) {
    const Scene scene{seed, patterns, 160, seed % 3 == 0 ? 5 : 8};
    const Rows rows = runThroughKills(swapsStores, [&](int life, Outcome& outcome) {
      const int tasks = 1 + (static_cast<int>(seed) + 3 * life) % 4;
      return scene.topology(1, tasks, outcome, paceOf(life));
    });
    ASSERT_TRUE(sameRows(rows, scene.expected())) << "seed " << seed;
  }
}

TEST(PatternAgreement, HoldsThroughRestoresAndRescaling) {
  checkThroughKills(false, 3'000, 5, 12);
}

TEST(PatternAgreement, HoldsThroughRestoresOnRocksDb) {
  checkThroughKills(true, 4'000, 4, 6);
}

TEST(PatternAgreement, HoldsThroughKilledProcesses) {
  const TempDir folder;
  const std::string job = std::filesystem::read_symlink("/proc/self/exe").replace_filename("pattern_job");
  const std::string state = folder.path() / "state";
  for (const auto& [store, tasks] : {std::pair{"memory", "4"}, {"rocksdb", "1"}, {"rocksdb", "2"}}) {
    Process process{{job, state, store, tasks, "endless"}};
    process.awaitOut("commit 4\n");
    process.signal(SIGKILL);
    ASSERT_EQ(process.wait().status, -SIGKILL);
  }
  const ProcessResult last = runProcess({job, state, "memory", "3", "finish"});
  ASSERT_EQ(last.status, 0) << last.err;
  EXPECT_THAT(last.err, testing::AllOf(testing::HasSubstr("read "), testing::Not(testing::HasSubstr("read 300\n"))));

  Rows rows;
  std::istringstream lines{last.out};
  for (std::string line; std::getline(lines, line);) rows.insert(line);
  EXPECT_GT(countOn(kDefaultStream, rows), 50);
  EXPECT_GT(countOn(kTimedOutStream, rows), 50);
  EXPECT_TRUE(sameRows(rows, sceneOfJob().expected()));
}

}  // namespace
}  // namespace bora::test
