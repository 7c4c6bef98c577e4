// `sketch.fields`, from the setting to the summary.
#include <bora/bernoulli_sampler.hpp>
#include <bora/window_aggregate.hpp>

#include "sampling-bolts/sketches/field_sketches.hpp"
#include "tests/sketches/support.hpp"
#include "topology-api/topology.hpp"

namespace bora::test {
namespace {

using internal::FieldSketches;
using internal::SketchPage;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Config sketching(std::string_view fields) {
  return seeded().set("sketch.fields", fields);
}

/// "trades" and then "relay", which has `setting` if that is not empty.
TopologyBuilder relayed(const Trades& trades, const std::string& setting, int executors = 1) {
  TopologyBuilder builder;
  builder.setSpout("trades", trades);
  const ScriptedBasicBolt relay{
      {.fields = {"ticker", "user", "price"}, .execute = [](const Tuple& in, auto& out) { out.emitValues(in); }}};
  auto bolt = builder.setBolt("relay", relay, executors).shuffleGrouping("trades");
  if (!setting.empty()) bolt.addConfiguration("sketch.fields", setting);
  return builder;
}

std::vector<FieldSummary> summaryAtEnd(const TopologyBuilder& builder, const Config& config, std::string_view of) {
  LocalCluster cluster{builder, config};
  cluster.wait();
  return summariseFields(cluster.board(), of);
}

std::vector<std::string> choices(const TopologyBuilder& builder, const Config& config, const Config& overrides = {}) {
  const internal::Topology topology{builder, config, overrides};
  std::vector<std::string> all;
  for (const internal::Decision& decision : topology.decisions()) {
    if (decision.subject == "sketches") all.push_back(decision.choice.substr(decision.choice.find(" of ") + 4));
  }
  return all;
}

void expectTenThousandTrades(const std::vector<FieldSummary>& fields) {
  ASSERT_EQ(fields.size(), 2U);
  const FieldSummary& ticker = fields[0];
  EXPECT_EQ(ticker.field, "ticker");
  EXPECT_EQ(ticker.tuples, 10'000U);
  EXPECT_EQ(ticker.nulls, 1'000U);
  EXPECT_TRUE(holds(ticker.distinct, 4'001, 320));
  ASSERT_EQ(ticker.hotKeys.size(), 1U);
  EXPECT_EQ(ticker.hotKeys[0].key, Value{"hot"});
  EXPECT_TRUE(holds(ticker.hotKeys[0].count, 5'000, 90));
  EXPECT_THAT(ticker.quantiles, IsEmpty());
  EXPECT_FALSE(ticker.isSampled || ticker.isPartial);

  const FieldSummary& price = fields[1];
  EXPECT_TRUE(price.hotKeys.empty());
  ASSERT_EQ(price.quantiles.size(), 8U);
  // How the tuples were shuffled decides the coins, so this allows for far more than the stated error.
  for (const auto& [rank, value] : price.quantiles) EXPECT_NEAR(value.estimate, rank * 10'000, 200);
  EXPECT_EQ(price.quantiles.front().value, (Bounded{1, 1, 1}));
}

TEST(SketchManager, SummarisesWhatAllTasksEmitted) {
  expectTenThousandTrades(summaryAtEnd(relayed(Trades{10'000}, " price ,ticker,", 3), seeded(), "relay"));
}

TEST(SketchManager, PostsWhileTheTopologyRuns) {
  LocalCluster cluster{relayed(Trades{100, 40}, ""), sketching("user")};
  EXPECT_TRUE(eventually([&] {
    const auto fields = summariseFields(cluster.board(), "trades");
    return fields.size() == 1 && fields[0].distinct == Bounded{40, 40, 40};
  }));
  EXPECT_TRUE(summariseFields(cluster.board(), "relay").empty());
}

TEST(SketchManager, CountsEachTupleOnceThroughCrashesRescalesAndOtherFields) {
  const TempDir folder;
  const Config config = exactlyOnceIn(folder);
  crashAfter(3'000, relayed(Trades{10'000, 3'000}, "*", 2), config);
  crashAfter(4'000, relayed(Trades{10'000, 4'000}, "*", 4), config);
  expectTenThousandTrades(summaryAtEnd(relayed(Trades{10'000}, "ticker, price", 1), config, "relay"));
}

TEST(SketchManager, ItsSavedStateGoesWithTheSetting) {
  const TempDir folder;
  const Config config = exactlyOnceIn(folder);
  crashAfter(30, relayed(Trades{100, 30}, "user"), config);
  crashAfter(30, relayed(Trades{100, 30}, ""), config);
  EXPECT_EQ(summaryAtEnd(relayed(Trades{100}, "user"), config, "relay").at(0).tuples, 40U);
}

TEST(SketchManager, TheStateOfAUsersBoltWithSuchAnIdIsNotDropped) {
  const TempDir folder;
  const Config config = exactlyOnceIn(folder);
  TopologyBuilder builder = relayed(Trades{100, 30}, "");
  builder.setBolt("relay.sketches", WindowAggregate{GlobalWindow{}}.aggregate(ApproxDistinct{"user"}))
      .globalGrouping("relay");
  crashAfter(30, builder, config);
  EXPECT_THAT(failureOf(relayed(Trades{100}, ""), config), HasSubstr("state of the component 'relay.sketches'"));
}

TEST(SketchManager, SaysThatItDescribesASample) {
  TopologyBuilder builder;
  builder.setSpout("trades", Trades{2'000});
  builder.setBolt("sample", BernoulliSampler{0.1}).shuffleGrouping("trades").addConfiguration("sketch.fields", "user");
  const FieldSummary user = summaryAtEnd(builder, seeded(), "sample").at(0);
  EXPECT_TRUE(user.isSampled);
  EXPECT_NEAR(static_cast<double>(user.tuples), 200, 60);
}

TEST(SketchManager, TheWorstFieldsFitTheirNotes) {
  Fields fields;
  for (int field = 0; field < 48; ++field) fields.push_back(std::to_string(field));
  TopologyBuilder builder;
  builder.setSpout("wide", ListSpout{fields, {Values(48, Value{1})}});
  EXPECT_EQ(summaryAtEnd(builder, sketching("*"), "wide").size(), 48U);

  FieldSketches worst{std::string(FieldSketches::kMaxFieldBytes, 'f')};
  for (int value = 0; value < 3'000; ++value) worst.numbers.add(value);
  for (int doubling = 0; doubling < 50; ++doubling) worst.numbers.merge(worst.numbers);
  for (int key = 0; key < 512; ++key) worst.distinct.add(key);
  for (int key = 100; key < 300; ++key) worst.frequent.add(std::string(251, 'k') + std::to_string(key), 1ULL << 40U);
  const std::size_t size = SketchPage::encode(1, false, std::vector(SketchPage::kFields, worst)).size();
  EXPECT_GT(size, Board::kMaxNoteBytes * 3 / 4);
  EXPECT_LE(size, Board::kMaxNoteBytes);
}

TEST(SketchPlan, ASettingForTheTopologyGoesToTheSpoutsThatHaveTheFields) {
  TopologyBuilder builder = relayed(Trades{1}, "");
  builder.setSpout("numbers", numbers(1));
  EXPECT_THAT(choices(builder, {}), IsEmpty());
  EXPECT_THAT(choices(builder, sketching("ticker")), ElementsAre("ticker, in 'trades.sketches'"));
  EXPECT_THAT(choices(builder, sketching("n, user")),
              ElementsAre("n, in 'numbers.sketches'", "user, in 'trades.sketches'"));
  EXPECT_EQ(failureOf(builder, sketching("n, tiker")),
            "no spout has a field 'tiker' for sketch.fields; did you mean 'ticker'?");
}

TEST(SketchPlan, TheCommandLineBeatsAComponentsSettingAndTheCodesDoesNot) {
  const TopologyBuilder builder = relayed(Trades{1}, "price");
  EXPECT_THAT(choices(builder, sketching("user")),
              ElementsAre("price, in 'relay.sketches'", "user, in 'trades.sketches'"));
  EXPECT_THAT(choices(builder, {}, sketching("user")),
              ElementsAre("user, in 'relay.sketches'", "user, in 'trades.sketches'"));
  EXPECT_THAT(choices(builder, {}, sketching("")), IsEmpty());
}

TEST(SketchPlan, RefusesWhatItCannotSketch) {
  EXPECT_EQ(failureOf(relayed(Trades{1}, "user, prize")),
            "bolt 'relay' has no field 'prize' for sketch.fields; did you mean 'price'?");

  TopologyBuilder sink = relayed(Trades{1}, "");
  sink.setBolt("sink", CaptureBolt{}).shuffleGrouping("relay").addConfiguration("sketch.fields", "*");
  EXPECT_THAT(failureOf(sink), HasSubstr("bolt 'sink' has no field '*' for sketch.fields, which takes those of a"));

  TopologyBuilder taken = relayed(Trades{1}, "user");
  taken.setBolt("relay.sketches", CaptureBolt{}).shuffleGrouping("relay");
  EXPECT_THAT(failureOf(taken), HasSubstr("Bora needs the id 'relay.sketches'"));

  Fields many;
  for (int field = 0; field < 49; ++field) many.push_back(std::to_string(field));
  TopologyBuilder wide;
  wide.setSpout("wide", ListSpout{many, {}});
  EXPECT_THAT(failureOf(wide, sketching("*")), HasSubstr("49 fields of spout 'wide', and the limit is 48"));
}

/// Has these notes on the first page of "c".
class FixedBoard final : public Board {
 public:
  explicit FixedBoard(const std::vector<std::string>& notes) {
    for (const std::string& bytes : notes) notes_.push_back({.bytes = bytes});
  }

  void post(std::string_view /*topic*/, std::string /*bytes*/) override {}
  [[nodiscard]] std::vector<Note> read(std::string_view topic) const override {
    return topic == SketchPage::topic("c", 0) ? notes_ : std::vector<Note>{};
  }
  [[nodiscard]] std::vector<Load> loads() const override { return {}; }

 private:
  std::vector<Note> notes_;
};

std::string noteOfTwoTasks(FieldSketches sketches, const Value& value) {
  sketches.add(value.encoded());
  return SketchPage::encode(2, false, {&sketches, 1});
}

TEST(FieldSummary, LeavesOutNotesThatAreDamagedOrDoNotFit) {
  const std::string good = noteOfTwoTasks(FieldSketches{"f"}, 1);
  FieldSketches unlike{"f"};
  unlike.numbers = KllQuantiles{0.2};
  EXPECT_FALSE(summariseFields(FixedBoard{{good, good}}, "c").at(0).isPartial);
  for (const std::string& bad : {std::string{}, std::string{"junk"}, good.substr(0, good.size() - 1), good + "x",
                                 noteOfTwoTasks(unlike, 2), noteOfTwoTasks(FieldSketches{"g"}, 2)}) {
    const std::vector<FieldSummary> fields = summariseFields(FixedBoard{{good, bad}}, "c");
    ASSERT_EQ(fields.size(), 1U);
    EXPECT_EQ(fields[0].tuples, 1U);
    EXPECT_EQ(fields[0].distinct.estimate, 1);
    EXPECT_TRUE(fields[0].isPartial);
  }
}

TEST(FieldSummary, LeavesOutAHotKeyThatCannotBePrinted) {
  Value deep;
  for (int depth = 0; depth < 2 * kMaxValueDepth; ++depth) deep = Value{Values(1, deep)};
  const FixedBoard board{{noteOfTwoTasks(FieldSketches{"f"}, deep), noteOfTwoTasks(FieldSketches{"f"}, "plain")}};
  const FieldSummary summary = summariseFields(board, "c").at(0);
  EXPECT_EQ(summary.tuples, 2U);
  ASSERT_EQ(summary.hotKeys.size(), 1U);
  EXPECT_EQ(summary.hotKeys[0].key, Value{"plain"});
}

}  // namespace
}  // namespace bora::test
