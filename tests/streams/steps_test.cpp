// Steps without keys, the shape of the topology, and streams among spouts and bolts.
#include <numeric>

#include "tests/streams/support.hpp"

namespace bora::test {
namespace {

using Steps = StreamTest;
using Numbers = std::vector<std::int64_t>;

std::int64_t numberAt(std::uint64_t index) {
  return static_cast<std::int64_t>(index);
}

Numbers upTo(std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

ListSpout salesSpout() {
  return {{"time", "note", "amount", "shop"}, {{at(1), "x", 5, "north"}, {at(2), "y", 7, "south"}}};
}

/// Emits the shop and twice the amount.
struct Doubler : BasicBolt {
  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"shop", "twice"});
    out.declareStream("amounts", {"amount"});
  }
  void execute(const Tuple& in, BasicCollector& out) override {
    out.emit(in.get<std::string>("shop"), 2 * in.get<int>("amount"));
    out.stream("amounts").emit(in.get<int>("amount"));
  }
};

TEST_F(Steps, RunInTheSourceWithNoEncoding) {
  Counted::encodings = 0;
  const auto result =
      collect(streams_.generate("numbers", 1000, numberAt, 3)
                  .map([](std::int64_t number) { return Counted{number}; })
                  .filter([](Counted each) { return each.number % 3 == 0; })
                  .flatMap([](Counted each) { return std::array{each, Counted{each.number + 1}}; })
                  .flatMap([](Counted each) { return each.number < 900 ? std::optional{each} : std::nullopt; })
                  .map(&Counted::number));
  run();

  Numbers expected = upTo(900);
  std::erase_if(expected, [](std::int64_t number) { return number % 3 == 2; });
  EXPECT_EQ(result.sorted(), expected);
  EXPECT_EQ(components(), Fields{"numbers"});
  EXPECT_EQ(Counted::encodings, 0);
}

TEST_F(Steps, AShuffleEncodesEachElementOnce) {
  Counted::encodings = 0;
  const auto result = collect(streams_.generate("numbers", 500, [](std::uint64_t i) { return Counted{numberAt(i)}; })
                                  .shuffle()
                                  .name("spread")
                                  .parallelism(3)
                                  .map(&Counted::number));
  run();

  EXPECT_EQ(result.sorted(), upTo(500));
  EXPECT_EQ(components(), (Fields{"numbers", "spread"}));
  EXPECT_EQ(detail::blueprintOf(builder_).components.back().executors, 3);
  EXPECT_EQ(Counted::encodings, 500);
}

TEST_F(Steps, GenerateEachIndexOnceWhateverTheTasks) {
  std::vector<std::pair<std::size_t, Collected<std::int64_t>>> results;
  for (const auto& [count, tasks] : {std::pair{0U, 2}, {1U, 4}, {256U, 1}, {257U, 2}, {40'000U, 7}, {600U, 130}}) {
    results.emplace_back(count, collect(streams_.generate("numbers" + std::to_string(count), count, numberAt, tasks)));
  }
  run();
  for (const auto& [count, result] : results) EXPECT_EQ(result.sorted(), upTo(count));
}

TEST_F(Steps, AnExceptionHasItsElementReplayed) {
  config_.set("topology.replay.backoff.millis", 1);
  std::atomic<bool> hasThrown = false;
  const auto result = collect(streams_.generate("numbers", 1000, numberAt).filter([&](std::int64_t number) {
    if (number == 700 && !hasThrown.exchange(true)) throw FailedException{};
    return true;
  }));
  run();

  Numbers distinct = result.sorted();
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  EXPECT_TRUE(hasThrown);
  EXPECT_EQ(distinct, upTo(1000));
}

TEST_F(Steps, BranchByTheFirstTestAndMergeWithoutMovingData) {
  const auto numbers = streams_.fromRange("numbers", upTo(10));
  const auto [even, small, rest] =
      numbers.branch([](std::int64_t n) { return n % 2 == 0; }, [](std::int64_t n) { return n < 5; });
  const auto smallOnes = collect(small);
  const auto merged =
      collect(even.merge(rest, streams_.fromRange("more", Numbers{100})).map([](std::int64_t n) { return -n; }));
  const auto whole = collect(numbers);
  run();

  EXPECT_EQ(smallOnes.all(), (Numbers{1, 3}));
  EXPECT_EQ(merged.sorted(), (Numbers{-100, -9, -8, -7, -6, -5, -4, -2, 0}));
  EXPECT_EQ(whole.all(), upTo(10));
  EXPECT_EQ(components(), (Fields{"numbers", "more"}));
}

TEST_F(Steps, EachTaskPreparesItsOwnCopyOfAFunction) {
  struct TaskOf {
    void prepare(TaskContext& context) { task = context.taskIndex(); }
    int operator()(std::int64_t /*number*/) const { return task; }
    int task = -1;
  };
  const auto tasks = collect(streams_.generate("numbers", 512, numberAt, 2).map(TaskOf{}));
  run();
  EXPECT_EQ(std::ranges::count(tasks.all(), 0), 256);
  EXPECT_EQ(std::ranges::count(tasks.all(), 1), 256);
}

TEST_F(Steps, ReadStructsByNameAndOtherTypesByPosition) {
  const auto sales = collect(streams_.source<Sale>("a", salesSpout()));
  const auto pairs = collect(streams_.source<std::pair<std::string, int>>("b", salesSpout(), 1, {"shop", "amount"}));
  const auto notes = collect(streams_.source<std::string>("c", salesSpout(), 1, {"note"}));
  const auto rows = collect(streams_.source<std::tuple<Time, char, double, std::string>>("d", salesSpout()));
  run();

  EXPECT_EQ(sales.all(), (std::vector<Sale>{{"north", 5, at(1)}, {"south", 7, at(2)}}));
  EXPECT_EQ(pairs.all().at(1), (std::pair<std::string, int>{"south", 7}));
  EXPECT_EQ(notes.all(), (Fields{"x", "y"}));
  EXPECT_EQ(rows.all().at(0), std::tuple(at(1), 'x', 5.0, "north"));
}

TEST_F(Steps, ShowBoltsAFieldForEachMember) {
  const CaptureBolt named;
  const CaptureBolt renamed;
  const CaptureBolt paired;
  const auto sales = streams_.source<Sale>("sales", salesSpout());
  sales.to("named", named);
  sales.fields({"a", "b", "c"}).shuffle().to("renamed", renamed, 2, {"a"});
  sales.map([](const Sale& sale) { return std::tuple{sale, 1, true}; }).to("paired", paired);
  run();

  EXPECT_EQ(named.tuples().at(0).fields(), (Fields{"shop", "amount", "time"}));
  EXPECT_EQ(named.rows().at(0), (Values{"north", 5, at(1)}));
  EXPECT_EQ(renamed.tuples().at(0).fields(), (Fields{"a", "b", "c"}));
  EXPECT_EQ(paired.tuples().at(0).fields(), (Fields{"shop", "amount", "time", "value", "value_2"}));
}

TEST_F(Steps, MixWithOrdinarySpoutsAndBolts) {
  const CaptureBolt raw;
  const CaptureBolt published;
  const CaptureBolt both;
  const auto sales = streams_.source<Sale>("sales", salesSpout());
  const auto doubled =
      collect(sales.through<std::pair<std::string, int>>("double", Doubler{}, {"shop"}).parallelism(2));
  const auto amounts = streams_.from<std::int64_t>("double", "amounts");
  const auto seen = collect(amounts);
  builder_.setBolt("raw", raw).shuffleGrouping("sales");
  builder_.setBolt("published", published).shuffleGrouping(sales.map(&Sale::shop).publish("shops"), "shops");
  builder_.setBolt("both", both).shuffleGrouping(amounts.merge(sales.map(&Sale::amount)).publish("all"), "all");
  run();

  EXPECT_EQ(doubled.sorted(), (std::vector<std::pair<std::string, int>>{{"north", 10}, {"south", 14}}));
  EXPECT_EQ(seen.sorted(), (Numbers{5, 7}));
  EXPECT_EQ(raw.rows().at(0), (Values{at(1), "x", 5, "north"}));
  EXPECT_EQ(published.rows(), (std::vector<Values>{{"north"}, {"south"}}));
  EXPECT_EQ(both.rows().size(), 4U);
}

TEST_F(Steps, NameAMissingFieldBeforeTheRun) {
  struct Misspelt {
    int amont;
  };
  collect(streams_.source<Misspelt>("sales", salesSpout()));
  EXPECT_TRUE(refuses([&] { run(); }, "need a field 'amont', which its tuples do not have; did you mean 'amount'?"));
}

TEST_F(Steps, RefuseToGuessWhichFieldIsMeant) {
  collect(streams_.source<int>("sales", salesSpout()));
  EXPECT_TRUE(refuses([&] { run(); }, "take 1 of the fields (time, note, amount, shop)"));
}

TEST_F(Steps, NameTheFieldThatHoldsAWrongType) {
  collect(streams_.source<std::pair<int, int>>("sales", salesSpout(), 1, {"amount", "note"}));
  EXPECT_TRUE(refuses([&] { run(); }, "field 'note' of 'sales' does not fit"));
}

TEST_F(Steps, RefuseMistakesInWiringAtOnce) {
  const auto sales = streams_.source<Sale>("sales", salesSpout());
  const auto other = streams_.source<Sale>("other", salesSpout());
  EXPECT_TRUE(refuses([&] { sales.map(&Sale::shop).name("shops"); }, "runs in 'sales', which has its name already"));
  EXPECT_TRUE(refuses([&] { sales.merge(other).name("all"); }, "each of the components that were merged"));
  EXPECT_TRUE(refuses([&] { sales.shuffle().name("other"); }, "duplicate id"));
  EXPECT_TRUE(refuses([&] { sales.shuffle().ingestionTime(); }, "is for a source"));
  EXPECT_TRUE(refuses([&] { sales.parallelism(0); }, "executors, not 0"));
  EXPECT_TRUE(refuses([&] { sales.fields({"a"}); }, "have 3 fields (shop, amount, time), but 1 was named"));
  EXPECT_TRUE(refuses([&] { sales.to("sink", CaptureBolt{}, 1, {"shops"}); }, "did you mean 'shop'?"));
  EXPECT_TRUE(refuses([&] { sales.eventTime(&Sale::time).eventTime(&Sale::time); }, "only one eventTime()"));
  EXPECT_TRUE(refuses([&] { sales.merge(StreamBuilder{builder_}.from<Sale>("other")); }, "one StreamBuilder"));

  auto doubled = other;
  const auto doubleOften = [&] {
    for (int i = 0; i < 11; ++i) doubled = doubled.merge(doubled).filter(&Sale::amount);
  };
  EXPECT_TRUE(refuses(doubleOften, "more than 1000 steps"));
}

TEST(StreamBuilders, AreNotNeededOnceTheTopologyRuns) {
  std::optional<LocalCluster> cluster;
  Collected<std::int64_t> result;
  {
    TopologyBuilder builder;
    StreamBuilder{builder}.generate("numbers", 2000, numberAt).shuffle().forEach(result);
    cluster.emplace(builder);
  }
  cluster->wait();
  EXPECT_EQ(result.sorted(), upTo(2000));
}

}  // namespace
}  // namespace bora::test
