// Where a `KafkaSpout` starts, what it commits, and where it goes on after a stop.
#include <bora/state.hpp>

#include "connectors/kafka/partition.hpp"
#include "tests/kafka/fixture.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Acks all but the values that it is told to hold, and those once they are let go.
class Holder {
 public:
  explicit Holder(Lines values) : values_(std::move(values)) {}

  ScriptedBolt bolt() {
    const auto prepare = [this](TaskContext& context) { out_ = context.asyncCollector(); };
    const auto execute = [this](const Tuple& in, Collector& out) {
      const std::scoped_lock lock{mutex_};
      const auto value = in.get<std::string>(0);
      std::ranges::count(values_, value) > 0 ? void(held_[value] = in) : out.ack(in);
    };
    return ScriptedBolt{{.prepare = prepare, .execute = execute}};
  }

  void letGo(const std::string& value) {
    const std::scoped_lock lock{mutex_};
    out_.ack(held_.at(value));
  }

 private:
  Lines values_;
  std::mutex mutex_;
  std::map<std::string, Tuple> held_;
  AsyncCollector out_;
};

class FailingSnapshots : public BasicBolt {
 public:
  explicit FailingSnapshots(const std::atomic<bool>& fails) : fails_(&fails) {}
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
  void snapshot(const Checkpoint& /*checkpoint*/) override {
    if (*fails_) throw Error{"the disk is full"};
  }

 private:
  const std::atomic<bool>* fails_;
};

/// Keeps all values in managed state, and emits them at the end. It fails each of `poison` once.
class Gatherer : public BasicBolt {
 public:
  explicit Gatherer(Lines& poison) : poison_(&poison) {}
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"value"}); }
  void prepare(TaskContext& context) override { values_ = context.state().byTask<std::string>("values"); }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    values_->push_back(in.get<std::string>(0));
    if (std::erase(*poison_, values_->back()) > 0) throw FailedException{};
  }
  void finish(BasicCollector& out) override {
    for (const std::string& value : *values_) out.emit(value);
  }

 private:
  Lines* poison_;
  TaskState<Lines> values_;
};

class KafkaProgress : public KafkaTest {
 protected:
  [[nodiscard]] Config durable(const std::string& guarantee = "at-least-once") const {
    return Config{}
        .set("state.dir", folder.path().native())
        .set("topology.state.checkpoint.interval.ms", 20)
        .set("topology.guarantee", guarantee);
  }

  bool commitComesTo(std::int64_t offset) {
    return eventually([&] { return kafka.committed(group, topic)[0] == offset; });
  }

  static bool checkpointsTwice(const LocalCluster& cluster) {
    return eventually([&, before = cluster.stats().checkpoints.committed] {
      return cluster.stats().checkpoints.committed >= before + 2;
    });
  }

  /// The mock keeps 5 MiB of a partition.
  void overflowRetention() {
    for (int i = 0; i < 12; ++i) kafka.send(topic, 0, std::string(600'000, 'x'));
    kafka.flush();
  }

  TempDir folder;
  CaptureBolt seen;
};

TEST_F(KafkaProgress, CommitsUpToTheLowestUnackedOffset) {
  kafka.write(topic, 0, numbered(0, 10));
  Holder holder{{"3", "7"}};
  const LocalCluster cluster{pipe(spout().group(group), holder.bolt())};
  ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 8; }));
  ASSERT_TRUE(commitComesTo(3));
  holder.letGo("3");
  ASSERT_TRUE(commitComesTo(7));
  holder.letGo("7");
  EXPECT_TRUE(commitComesTo(10));
}

TEST_F(KafkaProgress, GapsInOffsetsStallNoCommitAndNoEnd) {
  BORA_NEEDS_MOCK(kafka);
  kafka.writeCompacted(topic, 30, {2, 3, 9, 20, 21});
  ASSERT_THAT(kafka.read(topic, "%o"), ElementsAre("2", "20", "21", "3", "9"));
  Holder holder{{"3", "20"}};
  LocalCluster cluster{pipe(spout().group(group).finishAtEnd(), holder.bolt())};
  ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 3; }));
  ASSERT_TRUE(commitComesTo(3));
  holder.letGo("3");
  ASSERT_TRUE(commitComesTo(20));
  holder.letGo("20");
  EXPECT_EQ(cluster.wait().spouts.emitted, 5);
  EXPECT_TRUE(commitComesTo(30));
  EXPECT_THAT(readToEnd(spout().group(group)).rows(), IsEmpty());
}

TEST_F(KafkaProgress, ACommitThatFailsIsReportedAndRepeated) {
  BORA_NEEDS_MOCK(kafka);
  kafka.write(topic, 0, numbered(0, 10));
  injectErrors(kOffsetCommit, {RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED});
  const LocalCluster cluster{pipe(spout().group(group), seen)};
  EXPECT_TRUE(commitComesTo(10));
  EXPECT_GT(cluster.stats().spouts.errors, 0);
}

TEST_F(KafkaProgress, CommitsAgainWhatTheBrokerMayHaveForgotten) {
  BORA_NEEDS_MOCK(kafka);
  kafka.write(topic, 0, numbered(0, 10));
  const LocalCluster cluster{pipe(spout().group(group).discoverEvery(20ms), seen)};
  ASSERT_TRUE(eventually([&] { return kafka.committed(group, topic) == Offsets{10, 0, 0, 0}; }));
  // No offset moves any more, so only a repeated commit can meet this.
  injectErrors(kOffsetCommit, {RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED});
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.errors > 0; }));
}

TEST_F(KafkaProgress, CommitsNothingThatNoCheckpointCovers) {
  int end = 0;
  for (const std::string guarantee : {"at-least-once", "exactly-once"}) {
    std::atomic<bool> fails{false};
    kafka.write(topic, 0, numbered(0, 5));
    {
      const LocalCluster cluster{pipe(spout().group(group), FailingSnapshots{fails}), durable(guarantee)};
      ASSERT_TRUE(commitComesTo(end += 5));
      fails = true;
      kafka.write(topic, 0, numbered(0, 5));
      ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 10; }));
      ASSERT_TRUE(eventually([&, before = cluster.stats().checkpoints.failed] {
        return cluster.stats().checkpoints.failed > before + 1;
      }));
    }  // closing commits all that may be committed
    EXPECT_EQ(kafka.committed(group, topic)[0], end);
    EXPECT_EQ(textsIn(readToEnd(spout().group(group), durable(guarantee))), numbered(0, 5));
    EXPECT_EQ(kafka.committed(group, topic)[0], end += 5);
  }
}

TEST_F(KafkaProgress, StartsWhereItIsTold) {
  kafka.write(topic, 0, {"old"});
  EXPECT_THAT(textsIn(readToEnd(spout().group(group))), ElementsAre("old"));
  kafka.write(topic, 0, {"new"});
  EXPECT_THAT(textsIn(readToEnd(spout().group(group))), ElementsAre("new"));
  EXPECT_THAT(textsIn(readToEnd(spout().group(group).startAt(KafkaStart::Earliest))), ElementsAre("new", "old"));
  EXPECT_THAT(textsIn(readToEnd(spout().startAt(KafkaStart::Latest))), IsEmpty());

  const KafkaSpout newcomer = spout().group(kafka.name("newcomer")).startAt(KafkaStart::CommittedOrLatest);
  EXPECT_THAT(textsIn(readToEnd(newcomer)), IsEmpty());
  kafka.write(topic, 0, {"newest"});
  EXPECT_THAT(textsIn(readToEnd(newcomer)), ElementsAre("newest"));
}

TEST_F(KafkaProgress, StartsAtTheFirstRecordOfATime) {
  constexpr std::int64_t kStart = 1'700'000'000'000;
  for (const int millis : {-9, -1, 0, -5, 4}) kafka.send(topic, 0, std::to_string(millis), kStart + millis);
  kafka.send(topic, 1, "too early", kStart - 1);
  kafka.flush();
  const KafkaSpout source = spout().startAt(Time{kStart * 1ms});
  EXPECT_THAT(textsIn(readToEnd(source, durable())), ElementsAre("-5", "0", "4"));

  kafka.send(topic, 1, "still too early", kStart - 1);
  kafka.send(topic, 1, "in time", kStart + 1);
  kafka.flush();
  EXPECT_THAT(textsIn(readToEnd(source, durable())), ElementsAre("in time"));
}

TEST_F(KafkaProgress, LatestIsPinnedAndLaterPartitionsAreReadWhole) {
  kafka.write(topic, 0, {"before the start"});
  const KafkaSpout source =
      KafkaSpout::matching(kafka.address(), kafka.name(R"(topic\d*)")).startAt(KafkaStart::Latest).discoverEvery(20ms);
  {
    const LocalCluster cluster{pipe(source, seen, 2), durable()};
    ASSERT_TRUE(eventually([&] { return metricOf(cluster, "partitions") == 4; }));
    ASSERT_TRUE(checkpointsTwice(cluster));
  }  // killed before its first record
  kafka.write(topic, 0, {"while down"});
  kafka.write(kafka.createTopic("topic2"), 1, {"in a topic made while down"});
  kafka.write(kafka.createTopic("topic-unwanted"), 1, {"unwanted"});

  const LocalCluster cluster{pipe(source, seen, 3), durable()};
  ASSERT_TRUE(seen.waitFor(2, kPatience));
  kafka.write(kafka.createTopic("topic3"), 2, {"in a topic made later"});
  ASSERT_TRUE(seen.waitFor(3, kPatience));
  EXPECT_THAT(textsIn(seen), ElementsAre("in a topic made later", "in a topic made while down", "while down"));
  EXPECT_TRUE(eventually([&] { return metricOf(cluster, "partitions") == 12; }));
}

TEST_F(KafkaProgress, EmitsNothingFromLatestUntilThatIsStored) {
  std::atomic<bool> fails{true};
  const LocalCluster cluster{pipe(spout().startAt(KafkaStart::Latest), FailingSnapshots{fails}), durable()};
  ASSERT_TRUE(eventually([&] { return metricOf(cluster, "partitions") == 4; }));
  kafka.write(topic, 0, {"first"});
  ASSERT_TRUE(eventually([&] { return metricOf(cluster, "lag") == 1; }));
  EXPECT_EQ(cluster.stats().spouts.emitted, 0);
  fails = false;
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 1; }));
}

TEST_F(KafkaProgress, ARestartRepeatsFromTheLowestUnackedOffset) {
  kafka.write(topic, 0, numbered(0, 10));
  {
    Holder holder{{"6"}};
    const LocalCluster cluster{pipe(spout(), holder.bolt()), durable()};
    ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 9; }));
    ASSERT_TRUE(checkpointsTwice(cluster));
  }
  EXPECT_EQ(textsIn(readToEnd(spout(), durable())), numbered(6, 10));
}

TEST_F(KafkaProgress, IsExactThroughRollbacksAndChangesOfParallelism) {
  int end = 0;
  for (const int tasks : {1, 3, 2}) {
    Lines poison{std::to_string(end + 1'234)};
    for (const int first = end; end < first + 2'000; ++end) kafka.send(topic, end % 4, std::to_string(end));
    kafka.flush();
    const CaptureBolt all;
    TopologyBuilder builder = pipe(spout().finishAtEnd(), Gatherer{poison}, tasks);
    builder.setBolt("all", all).globalGrouping("out");
    EXPECT_EQ(run(builder, durable("exactly-once")).rollbacks, 1);
    EXPECT_EQ(textsIn(all), sorted(numbered(0, end)));
  }
}

TEST_F(KafkaProgress, RecordsLostToRetentionAreNeverPassedOverInSilence) {
  BORA_NEEDS_MOCK(kafka);
  kafka.write(topic, 0, {"read"});
  readToEnd(spout(), durable());
  overflowRetention();
  const std::size_t left = kafka.read(topic, "%o").size();
  ASSERT_LT(left, 12);
  EXPECT_THAT(errorOf([&] { readToEnd(spout(), durable()); }),
              AllOf(HasSubstr("partition 0, offset 1 is out of range"), HasSubstr("skipLostRecords()")));

  const TopologyStats stats = run(pipe(spout().skipLostRecords().finishAtEnd(), seen), durable());
  EXPECT_EQ(stats.spouts.acked, left);
  EXPECT_EQ(stats.spouts.errors, 1);
  EXPECT_EQ(stats.components.at("in").metrics.at("lost_offsets"), 12 - left);
}

TEST_F(KafkaProgress, ABeginningThatMovesBeforeTheFirstRecordIsNoLoss) {
  BORA_NEEDS_MOCK(kafka);
  const std::string single = kafka.createTopic("single", 1);
  kafka.write(single, 0, {"first"});
  injectErrors(kFetch, {RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE});
  EXPECT_THAT(textsIn(readToEnd(KafkaSpout{kafka.address(), single})), ElementsAre("first"));
}

TEST(KafkaPosition, RefusesWhatItDidNotWrite) {
  using internal::kafka::Position;
  EXPECT_EQ(Position::parse("t:0", "1 17 -5 9"), (Position{17, Time{-5ns}, 9}));
  EXPECT_THAT(errorOf([] { Position::parse("t:0", "2 17 0 0"); }), HasSubstr("'t:0' is of a newer format"));
  for (const char* text : {"", "1 17", "1 -2 0 0", "1 17 0 0 0"}) {
    EXPECT_THAT(errorOf([&] { Position::parse("t:0", text); }), HasSubstr("is damaged"));
  }
}

}  // namespace
}  // namespace bora::test
