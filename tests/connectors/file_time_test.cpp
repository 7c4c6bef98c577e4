// The watermarks that FileSpout gives.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <numeric>
#include <random>

#include <fmt/core.h>

#include <bora/file_spout.hpp>

#include "tests/connectors/file_support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::int64_t kStart = 1'700'000'000;
constexpr std::int64_t kNone = -1'000'000;

/// Notes late rows and finite watermarks, in seconds from `kStart`. Copies share the notes.
class Observer : public BasicBolt {
 public:
  void prepare(TaskContext& context) override { context_ = &context; }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    if (in.eventTime() < context_->watermark()) notes->late.push_back(secondsOf(in.eventTime()));
    ++notes->rows;
  }
  void onWatermark(Time watermark, BasicCollector& /*out*/) override {
    if (watermark != Time::max()) notes->watermark = secondsOf(watermark);
  }

  struct Notes {
    std::vector<std::int64_t> late;  // read it after the run
    std::atomic<std::int64_t> watermark = kNone;
    std::atomic<int> rows = 0;
  };
  std::shared_ptr<Notes> notes = std::make_shared<Notes>();

 private:
  static std::int64_t secondsOf(Time time) { return (time.time_since_epoch() / 1s) - kStart; }

  TaskContext* context_ = nullptr;
};

std::string timed(const std::vector<std::int64_t>& seconds, std::string text = "t\n") {
  for (const std::int64_t second : seconds) text += fmt::format("{}\n", kStart + second);
  return text;
}

class FileTime : public testing::Test {
 protected:
  [[nodiscard]] FileSpout spout() const { return FileSpout{folder.path() / "*.csv"}.columns({"t"}).eventTime("t"); }

  template <class Adjust = std::identity>
  TopologyBuilder topology(const FileSpout& source, int tasks = 1, const Adjust& adjust = {}) {
    observer = Observer{};
    TopologyBuilder builder;
    auto declarer = builder.setSpout("input", source, tasks);
    static_cast<void>(adjust(declarer));
    builder.setBolt("observer", observer).globalGrouping("input");
    return builder;
  }
  [[nodiscard]] bool reaches(std::int64_t watermark) const {
    return eventually([&] { return observer.notes->watermark == watermark; });
  }

  TempDir folder;
  Observer observer;
  /// Lateness then depends on no ack.
  Config config = Config{}.set("topology.guarantee", "at-most-once");
};

TEST_F(FileTime, NothingIsLateWithoutADelay) {
  folder.write("a.csv", timed({100, 0, 50}));
  run(topology(spout()), config);
  EXPECT_THAT(observer.notes->late, IsEmpty());
  EXPECT_EQ(observer.notes->watermark, kNone);
}

TEST_F(FileTime, ADelayHoldsWithinEachFile) {
  folder.write("a.csv", timed({100, 90, 89, 300}));
  folder.write("b.csv", timed({200, 190, 189, 400}));
  run(topology(spout().delay(10s)), config);
  EXPECT_THAT(observer.notes->late, ElementsAre(89, 189));
  run(topology(spout(), 1, [](auto& declarer) { declarer.setWatermarkDelay(10s); }), config);
  EXPECT_THAT(observer.notes->late, ElementsAre(89, 189));
}

TEST_F(FileTime, NoRowWithinTheDelayIsLateHoweverFilesOverlapAndAreShared) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    for (const char* name : {"a.csv", "b.csv", "c.csv"}) {
      std::vector<std::int64_t> seconds;
      auto latest = static_cast<std::int64_t>(random() % 2000);
      for (int row = 0; row < 500; ++row, ++latest)
        seconds.push_back(latest - static_cast<std::int64_t>(random() % 11));
      folder.write(name, random() % 3 == 0 ? gzipped(timed(seconds)) : timed(seconds));
    }
    run(topology(spout().delay(10s).splitBytes(1 + (random() % 3000)), static_cast<int>(1 + (random() % 4))), config);
    EXPECT_EQ(observer.notes->rows, 1500);
    EXPECT_THAT(observer.notes->late, IsEmpty());
  }
}

TEST_F(FileTime, FilesThatOverlapAreReadAbreast) {
  std::vector<std::int64_t> seconds(1000);
  std::iota(seconds.begin(), seconds.end(), 0);
  for (const char* name : {"a.csv", "b.csv", "c.csv"}) folder.write(name, timed(seconds));
  const std::vector<int> times =
      numbersIn(rowsOf(spout().columns({{"t", ColumnType::Integer}}).delay(0s).splitBytes(110)));
  ASSERT_EQ(times.size(), 3000U);
  int latest = 0;
  for (const int time : times) {
    latest = std::max(latest, time);
    ASSERT_LE(latest - time, 10) << "a split has ten rows";
  }
}

TEST_F(FileTime, MoreFilesOverlapThanCanBeOpen) {
  for (int file = 0; file < 40; ++file) folder.write(fmt::format("{}.csv", file), timed({40 - file, 50, 60, 70}));
  run(topology(spout().delay(0s).splitBytes(11)), config);
  EXPECT_EQ(observer.notes->rows, 160);
  EXPECT_THAT(observer.notes->late, IsEmpty());
}

TEST_F(FileTime, ManyTasksKeepWithinTheDescriptorsThatAreAllowed) {
  std::vector<std::int64_t> seconds(200);
  std::iota(seconds.begin(), seconds.end(), 0);
  for (int file = 0; file < 30; ++file) folder.write(fmt::format("{}.csv", file), timed(seconds));
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit few{128, usual.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &few), 0);
  // The rate keeps all the tasks at work at once.
  EXPECT_NO_THROW(run(topology(spout().delay(0s).splitBytes(110).rate(30'000), 8), config));
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_EQ(observer.notes->rows, 6000);
  EXPECT_THAT(observer.notes->late, IsEmpty());
}

TEST_F(FileTime, FollowedFilesGiveTheLeastAndTasksWithoutOneHoldNothingBack) {
  const std::filesystem::path slow = folder.write("a.csv", timed({10}));
  folder.write("b.csv", timed({20, 50}));
  const LocalCluster cluster{topology(spout().follow(), 4), config};
  EXPECT_TRUE(reaches(10));
  append(slow, timed({30}, ""));
  EXPECT_TRUE(reaches(30));
  append(slow, timed({90}, ""));
  EXPECT_TRUE(reaches(50));
}

TEST_F(FileTime, QuietFilesAreLeftOutAndWhenAllAreTheGreatestCounts) {
  folder.write("a.csv", timed({10}));
  const std::filesystem::path busy = folder.write("b.csv", timed({50}));
  const LocalCluster cluster{topology(spout().follow().delay(5s)), config.set("topology.watermark.idle.ms", 20)};
  EXPECT_TRUE(reaches(45));
  append(busy, timed({70}, ""));
  EXPECT_TRUE(reaches(65));
}

TEST_F(FileTime, AFileThatWaitsItsTurnIsNotIdle) {
  folder.write("a.csv", timed({100, 101, 102, 103}));
  folder.write("b.csv", timed({10, 11}));
  LocalCluster cluster{topology(spout().follow().rate(20)), config.set("topology.watermark.idle.ms", 1)};
  EXPECT_TRUE(eventually([&] { return observer.notes->rows == 6; }));
  cluster.drain();
  cluster.wait();
  EXPECT_THAT(observer.notes->late, IsEmpty());
}

TEST(FileTimeOfADescriptor, NoRowOfARedirectedFileIsLate) {
  const TempDir folder;
  const std::string path = folder.write("in.csv", timed({50, 10, 60, 20}));
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const Observer observer;
  TopologyBuilder builder;
  builder.setSpout("input", FileSpout{fmt::format("/dev/fd/{}", descriptor)}.columns({"t"}).eventTime("t"));
  builder.setBolt("observer", observer).globalGrouping("input");
  run(builder);
  ::close(descriptor);
  EXPECT_EQ(observer.notes->rows, 4);
  EXPECT_EQ(observer.notes->watermark, kNone);
  EXPECT_THAT(observer.notes->late, IsEmpty());
}

}  // namespace
}  // namespace bora::test
