// Every host under every guarantee, with seeded failures in the stage and below it, and a restore half way.
#include <random>
#include <set>

#include <bora/state.hpp>

#include "tests/stages/support.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

constexpr std::int64_t kNumbers = 4000;
constexpr int kFailuresOfEachKind = 3;

/// The model: a third are dropped, and a third doubled.
std::int64_t copiesOf(std::int64_t number) {
  return number % 3;
}

/// Out of order by less than the delay.
Time timeOf(std::int64_t number) {
  return millis(number - (number * 7 % 5));
}

/// Has some numbers fail, each once.
class Faults {
 public:
  explicit Faults(std::mt19937& random) {
    while (left_.size() < kFailuresOfEachKind) {
      if (const auto number = static_cast<std::int64_t>(random() % kNumbers); copiesOf(number) > 0)
        left_.insert(number);
    }
  }
  void meet(std::int64_t number) {
    const std::lock_guard lock{mutex_};
    if (left_.erase(number) > 0) throw FailedException{};
  }
  [[nodiscard]] bool allMet() const { return left_.empty(); }

 private:
  std::mutex mutex_;
  std::set<std::int64_t> left_;
};

struct World {
  explicit World(std::mt19937 random) : inStage(random), below(random) {}

  Faults inStage;
  Faults below;
  std::atomic<std::int64_t> end = kNumbers / 2;
  std::atomic<bool> reachedEnd = false;
  std::vector<std::atomic<int>> arrivals = std::vector<std::atomic<int>>(kNumbers);
  std::atomic<int> earlyAcks = 0;
  std::atomic<int> late = 0;
  std::map<std::int64_t, std::int64_t> counts;
};

bool tracksTuples(const TaskContext& context) {
  return context.config().get<std::string_view>("topology.guarantee") == "at-least-once";
}

class Source : public Spout {
 public:
  explicit Source(World& world) : world_(world) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"n"});
    out.declareRewindable();
  }
  void open(TaskContext& context) override {
    isTracked_ = tracksTuples(context);
    if (context.savedProgress().contains("next")) next_ = std::stoll(context.savedProgress().at("next"));
  }
  void nextTuple(SpoutCollector& out) override {
    if (!failed_.empty()) return emit(failed_.extract(failed_.begin()).value(), out);
    if (next_ < world_.end) return emit(next_++, out);
    world_.reachedEnd = true;
    if (next_ == kNumbers) out.finish();
  }
  void ack(MessageId id) override {
    const auto number = static_cast<std::int64_t>(id);
    EXPECT_EQ(unacked_.erase(number), 1);
    if (isTracked_ && world_.arrivals[id] < copiesOf(number)) ++world_.earlyAcks;
  }
  void fail(MessageId id) override { EXPECT_TRUE(failed_.insert(static_cast<std::int64_t>(id)).second); }
  void saveProgress(SplitProgress& changes) override {
    changes["next"] = std::to_string(unacked_.empty() ? next_ : *unacked_.begin());
  }
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }

 private:
  void emit(std::int64_t number, SpoutCollector& out) {
    unacked_.insert(number);
    out.at(timeOf(number)).emitReliable(static_cast<MessageId>(number), number);
  }

  World& world_;
  bool isTracked_ = false;
  std::int64_t next_ = 0;
  std::set<std::int64_t> unacked_;
  std::set<std::int64_t> failed_;
};

class Tally : public BasicBolt {
 public:
  explicit Tally(World& world) : world_(world) {}

  void prepare(TaskContext& context) override {
    context_ = &context;
    isTracked_ = tracksTuples(context);
    counts_ = context.state().value<std::int64_t>("counts");
  }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const auto numbers = in.get<Numbers>(0);
    for (const std::int64_t number : numbers) world_.below.meet(number);
    // A restore under at-least-once repeats numbers that were acked, and nothing holds the watermark for those.
    const auto isOwed = [this](std::int64_t number) {
      return !isTracked_ || world_.arrivals[static_cast<std::size_t>(number)] < copiesOf(number);
    };
    if (in.eventTime() < context_->watermark() && std::ranges::any_of(numbers, isOwed)) ++world_.late;
    for (const std::int64_t number : numbers) {
      ++counts_[number];
      ++world_.arrivals[static_cast<std::size_t>(number)];
    }
  }
  void finish(BasicCollector& /*out*/) override {
    counts_.forEach([this](const Key& key, std::int64_t count) { world_.counts[key.get<std::int64_t>()] = count; });
  }

 private:
  World& world_;
  TaskContext* context_ = nullptr;
  bool isTracked_ = false;
  ValueState<std::int64_t> counts_;
};

void build(TopologyBuilder& builder, World& world, std::string_view host, bool gathers) {
  const auto stage = listing(gathers ? 20ms : 0ms, [&world](const Tuple& in) {
    world.inStage.meet(numberIn(in));
    return Numbers(static_cast<std::size_t>(copiesOf(numberIn(in))), numberIn(in));
  });
  const auto relay = manualBolt([](const Tuple& in, Collector& out) {
    out.anchored(in).emitValues(in);
    out.ack(in);
  });
  if (host == "spout") {
    builder.setSpout("stage", fusedSpout(Source{world}, stage)).setWatermarkDelay(5ms);
  } else {
    builder.setSpout("in", Source{world}).setWatermarkDelay(5ms);
    builder.setBolt("stage", host == "bolt" ? fusedBolt(relay, stage) : detail::hostInBolt(stage), 2)
        .shuffleGrouping("in");
  }
  builder.setBolt("count", Tally{world}).globalGrouping("stage");
}

class StageModelTest : public testing::TestWithParam<std::tuple<std::string, std::string, bool>> {};

TEST_P(StageModelTest, KeepsTheGuarantee) {
  const auto& [guarantee, host, gathers] = GetParam();
  for (const unsigned seed : {1U, 2U}) {
    SCOPED_TRACE(seed);
    World world{std::mt19937{seed}};
    const TempDir folder;
    Config config;
    config.set("topology.guarantee", guarantee).set("state.dir", folder.path().string());
    config.set("topology.state.checkpoint.interval.ms", 10).set("topology.max.replays", 20);
    config.setMaxSpoutPending(seed == 1 ? 64 : 10'000);
    TopologyBuilder builder;
    build(builder, world, host, gathers);
    {
      LocalCluster first{builder, config};
      ASSERT_TRUE(eventually([&] { return world.reachedEnd && first.stats().checkpoints.committed > 0; }));
    }
    world.end = kNumbers;
    run(builder, config);

    EXPECT_EQ(world.earlyAcks, 0);
    EXPECT_EQ(world.late, 0);
    std::int64_t missing = 0;
    std::int64_t surplus = 0;
    for (std::int64_t number = 0; number < kNumbers; ++number) {
      missing += std::max<std::int64_t>(copiesOf(number) - world.counts[number], 0);
      surplus += std::max<std::int64_t>(world.counts[number] - copiesOf(number), 0);
    }
    EXPECT_TRUE(world.inStage.allMet());
    if (guarantee == "at-most-once") {
      EXPECT_GT(missing, 0);
      EXPECT_LE(missing, 2 * kFailuresOfEachKind * 25);  // each failure costs at most a slice
    } else {
      EXPECT_TRUE(world.below.allMet());
      EXPECT_EQ(missing, 0);
    }
    EXPECT_TRUE(guarantee == "at-least-once" || surplus == 0) << surplus;
  }
}

INSTANTIATE_TEST_SUITE_P(All, StageModelTest,
                         testing::Combine(testing::Values("at-most-once", "at-least-once", "exactly-once"),
                                          testing::Values("spout", "bolt", "alone"), testing::Bool()));

}  // namespace
}  // namespace bora::test
