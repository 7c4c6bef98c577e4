// LineSpout across restarts, on a worker whose cluster is only a map of progress.
#include <random>

#include <bora/line_spout.hpp>

#include "connectors/split.hpp"
#include "tests/support/scripted.hpp"
#include "tests/support/temp_dir.hpp"
#include "worker/worker.hpp"

namespace bora::test {
namespace {

using namespace internal;

class ProgressOnly final : public Surroundings {
 public:
  explicit ProgressOnly(SplitProgress& stored) : loaded_(stored), stored_(stored) {}

  [[nodiscard]] bool runsHere(ExecutorId /*executor*/) const override { return true; }
  void send(const Message& /*message*/) override { ADD_FAILURE(); }
  void giveCredit(ExecutorId /*sender*/, ExecutorId /*receiver*/, const Credit& /*credit*/) override { ADD_FAILURE(); }
  const SplitProgress& savedProgress(const std::string& /*component*/) override { return loaded_; }
  void saveProgress(const std::string& /*component*/, SplitProgress changes) override {
    const std::lock_guard lock{mutex_};
    for (const auto& [split, value] : changes) stored_[split] = value;
  }
  bool publish(const CheckpointPointer& /*checkpoint*/, std::stop_token /*stop*/) override {
    ADD_FAILURE();
    return false;
  }
  void executorThreadStarted() override {}
  void setFinishing(bool /*finishing*/) override {}
  void recordError(std::string_view /*component*/, std::string_view text) override {
    const std::lock_guard lock{mutex_};
    errors += text;
  }
  void statusChanged() override {}

  std::string errors;

 private:
  SplitProgress loaded_;
  std::mutex mutex_;
  SplitProgress& stored_;
};

constexpr std::size_t kLines = 3'000;

/// Runs one life after another, each with other parallelism and suspended at a random line, until
/// one finishes. Returns how often each line was acked.
std::vector<int> ackCounts(unsigned seed, bool failSome) {
  std::mt19937 random{seed};
  std::string text = seed % 2 == 0 ? "\xef\xbb\xbf" : "";
  for (std::size_t line = 0; line < kLines; ++line)
    text += std::to_string(line) + std::string(random() % 40, ' ') + "\r\n";
  const TempDir folder;
  const LineSpout spout = LineSpout{folder.write("numbers", text)}.splitBytes(1 + random() % (16U << (seed % 12)));

  std::vector<int> counts(kLines);
  SplitProgress stored;
  for (bool finished = false; !finished;) {
    std::atomic<Worker*> running{nullptr};
    const auto execute = [&, left = 1 + random() % 500](const Tuple& in, BasicCollector&) mutable {
      if (--left == 0) running.load()->suspend();
      if (failSome && random() % 300 == 0) throw FailedException{};
      ++counts.at(std::stoul(in.get<std::string>(0)));
    };
    TopologyBuilder builder;
    builder.setSpout("lines", spout, static_cast<int>(1 + random() % 4));
    builder.setBolt("count", basicBolt(execute)).globalGrouping("lines");
    ProgressOnly cluster{stored};
    Worker worker{std::make_shared<const Topology>(builder, Config{}.setMaxSpoutPending(20)), Recovery{}, &cluster};
    running = &worker;
    worker.start(false);
    worker.activate();
    EXPECT_TRUE(worker.waitFor(kPatience));
    EXPECT_EQ(cluster.errors, "");
    finished = !worker.status().suspended;
  }
  return counts;
}

TEST(LineProgress, DrainedRestartsRepeatAndLoseNothing) {
  for (unsigned seed = 0; seed < 12; ++seed) EXPECT_THAT(ackCounts(seed, false), testing::Each(1)) << "seed " << seed;
}

TEST(LineProgress, HoldsForAFileThatHasGrownAndNotForAnotherOfItsName) {
  const TempDir folder;
  SplitProgress stored;
  std::string errors;
  const auto linesReadOf = [&](std::string_view text) {
    TopologyBuilder builder;
    builder.setSpout("lines", LineSpout{folder.write("in.txt", text)});
    ProgressOnly cluster{stored};
    Worker worker{std::make_shared<const Topology>(builder, Config{}), Recovery{}, &cluster};
    worker.start(false);
    worker.activate();
    EXPECT_TRUE(worker.waitFor(kPatience));
    errors += cluster.errors;
    return worker.stats().spouts.emitted;
  };
  EXPECT_EQ(linesReadOf("a\nb\n"), 2U);
  EXPECT_EQ(linesReadOf("a\nb\n"), 0U);
  EXPECT_EQ(linesReadOf("a\nb\nc\n"), 1U);
  EXPECT_EQ(errors, "");
  EXPECT_EQ(linesReadOf("a\nx\nc\nd\n"), 4U);
  EXPECT_THAT(errors,
              testing::EndsWith("in.txt' has changed since its progress was saved, so it is read again from byte 0"));
  EXPECT_EQ(linesReadOf("a\n"), 1U);
}

TEST(LineProgress, IsRefusedIfItIsDamagedOrOfALaterRelease) {
  const SavedOffset saved = SavedOffset::parse("1 4 00000000000000ff 1024 within");
  EXPECT_THAT(saved, testing::FieldsAre(4U, 255U, 1024U, true, std::nullopt, false));
  EXPECT_EQ(SavedOffset::parse("").offset, 0U);
  for (const char* text : {"2 4 00000000000000ff 1024", "1 4 00000000000000ff", "1 four"}) {
    EXPECT_THROW(SavedOffset::parse(text), StateError) << text;
  }
}

TEST(LineProgress, ALineThatFailedBeforeARestartIsReadAgain) {
  for (unsigned seed = 0; seed < 4; ++seed)
    EXPECT_THAT(ackCounts(seed, true), testing::Each(testing::Ge(1))) << "seed " << seed;
}

}  // namespace
}  // namespace bora::test
