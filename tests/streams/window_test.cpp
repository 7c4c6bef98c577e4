// Aggregates and estimates, against plain models.
#include <map>
#include <random>

#include <bora/samplers.hpp>

#include "tests/streams/support.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {
namespace {

using Windowing = StreamTest;
/// The shop, the window's bounds in seconds, and a sum.
using Total = std::tuple<std::string, std::int64_t, std::int64_t, std::int64_t>;

Stream<Total> totalsOf(const WindowedStream<std::string, Sale>& windows) {
  return windows
      .aggregate<std::int64_t>([](std::int64_t& sum, const Sale& sale) { sum += sale.amount; },
                               [](std::int64_t& sum, std::int64_t more) { sum += more; })
      .map([](const Pane<std::string, std::int64_t>& pane) {
        return Total{pane.key, secondsOf(pane.window.start), secondsOf(pane.window.end), pane.value};
      });
}

std::vector<Total> slidingModel(const std::vector<Sale>& sales, std::int64_t size, std::int64_t slide,
                                std::int64_t offset) {
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> sums;
  for (const Sale& sale : sales) {
    for (std::int64_t start = secondsOf(sale.time); start > secondsOf(sale.time) - size; --start) {
      if ((start - offset) % slide == 0) sums[{sale.shop, start}] += sale.amount;
    }
  }
  std::vector<Total> totals;
  totals.reserve(sums.size());
  for (const auto& [group, sum] : sums) totals.emplace_back(group.first, group.second, group.second + size, sum);
  return totals;
}

std::vector<Total> sessionModel(std::vector<Sale> sales, std::int64_t gap) {
  std::ranges::sort(sales, {}, [](const Sale& sale) { return std::tie(sale.shop, sale.time); });
  std::vector<Total> totals;
  for (const Sale& sale : sales) {
    const std::int64_t time = secondsOf(sale.time);
    if (totals.empty() || std::get<0>(totals.back()) != sale.shop || std::get<2>(totals.back()) <= time) {
      totals.emplace_back(sale.shop, time, time, 0);
    }
    std::get<2>(totals.back()) = time + gap;
    std::get<3>(totals.back()) += sale.amount;
  }
  return totals;
}

class WindowsUnder : public StreamTest, public testing::WithParamInterface<std::tuple<std::string, int, bool>> {};

TEST_P(WindowsUnder, AgreeWithAModel) {
  const auto [guarantee, tasks, isInBolt] = GetParam();
  setGuarantee(guarantee);
  const std::vector<Sale> sales = randomSales(4000, 7, 5);
  // Only a single path keeps the disorder within the delay.
  const auto source = streams_.fromRange("sales", sales, isInBolt ? 1 : tasks);
  const auto keyed = (isInBolt ? source.shuffle() : source).eventTime(&Sale::time, 5s).keyBy(&Sale::shop);
  const auto tumbling = collect(totalsOf(keyed.window(Tumbling{10s, 3s})).parallelism(tasks));
  const auto sliding = collect(totalsOf(keyed.window(Sliding{6s, 4s})).parallelism(tasks));
  const auto sessions = collect(totalsOf(keyed.window(Session{2s})).parallelism(tasks));
  run();

  EXPECT_EQ(tumbling.sorted(), slidingModel(sales, 10, 10, 3));
  EXPECT_EQ(sliding.sorted(), slidingModel(sales, 6, 4, 0));
  EXPECT_EQ(sessions.sorted(), sessionModel(sales, 2));
}

INSTANTIATE_TEST_SUITE_P(Streams, WindowsUnder,
                         testing::Combine(testing::Values("at-most-once", "at-least-once", "exactly-once"),
                                          testing::Values(1, 3), testing::Bool()));

TEST_F(Windowing, CountsWordsAsViewsAndNamesTheFields) {
  const CaptureBolt sink;
  streams_.source<std::string_view>("lines", ListSpout{{"line"}, {{"to be or"}, {"not to be"}}}, 2)
      .flatMap<std::string_view>([](std::string_view line, auto& emit) {
        for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
          end = line.find(' ', start);
          emit(line.substr(start, end - start));
        }
      })
      .keyBy()
      .countByKey()
      .to("sink", sink);
  run();

  std::map<std::string, int> counts;
  for (const Tuple& row : sink.tuples()) counts[row.get<std::string>("key")] += row.get<int>("count");
  EXPECT_EQ(counts, (std::map<std::string, int>{{"be", 2}, {"not", 1}, {"or", 1}, {"to", 2}}));
  EXPECT_EQ(sink.rows().size(), 4U);
  EXPECT_EQ(components(), (Fields{"lines", "count", "sink"}));
}

TEST_F(Windowing, CombinesBeforeTheShuffle) {
  Counted::encodings = 0;
  const auto sums =
      collect(streams_.generate(
                          "ones", 100'000, [](std::uint64_t i) { return i % 4; }, 2)
                  .keyBy()
                  .aggregate<Counted>([](Counted& sum, std::uint64_t /*key*/) { ++sum.number; },
                                      [](Counted& sum, Counted more) { sum.number += more.number; }, &Counted::number));
  run();

  EXPECT_EQ(sums.sorted(),
            (std::vector<std::pair<std::uint64_t, std::int64_t>>{{0, 25'000}, {1, 25'000}, {2, 25'000}, {3, 25'000}}));
  // At the very least, each run of the generator is combined.
  EXPECT_LE(Counted::encodings, 4 * ((100'000 / 256) + 1));
}

TEST_F(Windowing, EmptiesAFullTableInTheMiddleOfAnInput) {
  constexpr int kKeys = detail::PartialIndex::kMaxEntries + 100;
  const auto counts = collect(streams_.fromRange("once", std::array{0})
                                  .flatMap<int>([](int /*element*/, Emit<int> emit) {
                                    for (int i = 0; i < kKeys + 50; ++i) emit(i % kKeys);
                                  })
                                  .keyBy()
                                  .countByKey()
                                  .keyBy([](const auto& counted) { return counted.second; })
                                  .countByKey());
  run();
  EXPECT_EQ(counts.sorted(), (std::vector<std::pair<std::int64_t, std::int64_t>>{{1, kKeys - 50}, {2, 50}}));
}

TEST_F(Windowing, CountsManyKeysOfAllSizesAsAModelDoes) {
  using Word = std::pair<std::string, std::int64_t>;  // with its second
  using Count = std::tuple<std::string, std::int64_t, std::int64_t>;
  std::mt19937 random{3};
  std::vector<Word> words(40'000);
  std::map<Word, std::int64_t> model;
  for (auto& [text, second] : words) {
    text.resize(random() % 20);
    for (char& letter : text) letter = random() % 4 == 0 ? '\xff' : '\0';
    second = static_cast<std::int64_t>(random() % 30);
    ++model[{text, second / 10 * 10}];
  }
  // From one input, so that no drain comes before the table is large enough for counts to be put off.
  const auto counts = collect(streams_.fromRange("once", std::array{0})
                                  .flatMap<Word>([words](int /*element*/, Emit<Word> emit) {
                                    for (const Word& word : words) emit(word);
                                  })
                                  .eventTime([](const Word& word) { return Time{word.second * 1s}; }, 30s)
                                  .keyBy([](const Word& word) { return word.first; })
                                  .window(Tumbling{10s})
                                  .countByKey()
                                  .map([](const Pane<std::string, std::int64_t>& pane) {
                                    return Count{pane.key, secondsOf(pane.window.start), pane.value};
                                  }));
  run();

  std::vector<Count> expected;
  expected.reserve(model.size());
  for (const auto& [word, count] : model) expected.emplace_back(word.first, word.second, count);
  ASSERT_GT(expected.size(), 10'000U);
  EXPECT_EQ(counts.sorted(), expected);
}

TEST_F(Windowing, ReducesStructsByStructKeys) {
  struct Place {
    std::string_view shop;
    bool isLarge;
  };
  const std::vector<Sale> sales = randomSales(1000, 3, 0);
  const CaptureBolt sink;
  streams_.fromRange("sales", sales, 2)
      .keyBy([](const Sale& sale) { return Place{sale.shop, sale.amount > 500}; })
      .reduce([](const Sale& left, const Sale& right) { return std::max(left, right); })
      .to("sink", sink);
  run();

  std::map<std::pair<std::string, bool>, Sale> expected;
  for (const Sale& sale : sales) {
    Sale& greatest = expected.try_emplace({sale.shop, sale.amount > 500}, sale).first->second;
    greatest = std::max(greatest, sale);
  }
  ASSERT_EQ(sink.rows().size(), expected.size());
  EXPECT_EQ(sink.tuples().at(0).fields(), (Fields{"shop", "isLarge", "shop_2", "amount", "time"}));
  for (const Tuple& row : sink.tuples()) {
    EXPECT_EQ((Sale{row.get<std::string>(2), row.get<int>(3), row.get<Time>(4)}),
              expected.at({row.get<std::string>(0), row.get<bool>(1)}));
  }
}

TEST_F(Windowing, FeedsAWindowOverAllKeysFromPanes) {
  const std::vector<Sale> sales = randomSales(2000, 5, 0);
  const auto totals = totalsOf(
      streams_.fromRange("sales", sales, 2).eventTime(&Sale::time, 0s).keyBy(&Sale::shop).window(Tumbling{2s}));
  const CaptureBolt sink;
  totals.window(Tumbling{20s}).countByKey().shuffle().to("sink", sink);
  run();

  std::map<std::int64_t, std::int64_t> expected;
  for (const Total& total : slidingModel(sales, 2, 2, 0)) ++expected[((std::get<1>(total) + 100) / 20 * 20) - 100];
  std::map<std::int64_t, std::int64_t> counts;
  for (const Tuple& row : sink.tuples()) counts[secondsOf(row.get<Time>(0))] += row.get<int>(2);
  EXPECT_EQ(counts, expected);
  EXPECT_EQ(sink.tuples().at(0).fields(), (Fields{"window_start", "window_end", "count"}));
}

TEST_F(Windowing, CountsElementsAndNotPartialsForTriggersAndWindowsByCount) {
  const auto keyed = streams_.fromRange("ones", std::vector(7, 1)).keyBy();
  const auto byCount =
      collect(keyed.window(TumblingCount{3}).countByKey().map([](const auto& pane) { return pane.value; }));
  const CaptureBolt panes;
  keyed.window(GlobalWindow{})
      .trigger({.earlyCount = 4})
      .refine(Refinement::Retracting)
      .countByKey()
      .to("panes", panes);
  run();

  EXPECT_EQ(byCount.all(), (std::vector<std::int64_t>{3, 3, 1}));
  EXPECT_EQ(panes.rows(), (std::vector<Values>{{1, nullptr, nullptr, 4, "early", false},
                                               {1, nullptr, nullptr, 4, "early", true},
                                               {1, nullptr, nullptr, 7, "on-time", false}}));
}

TEST_F(Windowing, HandsBackLateElementsAndRefinesWithinTheLateness) {
  setGuarantee("exactly-once");
  const ListSpout spout{
      {"shop", "amount", "time"},
      {{"a", 1, at(1)}, {"a", 2, at(12)}, {"a", 4, at(2)}, {"a", 8, at(3)}, {"a", 16, at(25)}, {"a", 32, at(4)}}};
  const Collected<Sale> late;
  const auto totals = collect(totalsOf(streams_.source<Sale>("sales", spout)
                                           .eventTime(&Sale::time, 0s)
                                           .keyBy(&Sale::shop)
                                           .window(Tumbling{10s})
                                           .allowLateness(5s)
                                           .onLate([&](const Stream<Sale>& tooLate) { tooLate.forEach(late); })));
  run();

  EXPECT_EQ(late.all(), (std::vector<Sale>{{"a", 32, at(4)}}));
  EXPECT_EQ(
      totals.all(),
      (std::vector<Total>{{"a", 0, 10, 1}, {"a", 0, 10, 5}, {"a", 0, 10, 13}, {"a", 10, 20, 2}, {"a", 20, 30, 16}}));
}

TEST_F(Windowing, ClosesWindowsOfAnEndlessStreamByEachKindOfTime) {
  const auto ticks = [&](std::string_view id) {
    return streams_.generate(id, StreamBuilder::kEndless, [](std::uint64_t i) { return Time{1ms * i}; });
  };
  const auto byEvent = collect(ticks("a").eventTime(std::identity{}, 1s).window(Tumbling{1s}).countByKey());
  const auto byIngestion = collect(ticks("b").ingestionTime().window(Tumbling{20ms}).countByKey());
  const auto byArrival = collect(ticks("c").window(Tumbling{20ms}).byProcessingTime().countByKey());
  const LocalCluster cluster{builder_};

  ASSERT_TRUE(
      eventually([&] { return byEvent.all().size() > 2 && !byIngestion.all().empty() && !byArrival.all().empty(); }));
  EXPECT_EQ(byEvent.all().at(2).window, (Window{at(2), at(3)}));
  EXPECT_EQ(byEvent.all().at(2).value, 1000);
}

TEST_F(Windowing, RefusesElementsWithoutATime) {
  collect(streams_.fromRange("ones", std::array{1}).window(Tumbling{1s}).countByKey());
  EXPECT_TRUE(refuses([&] { run(); }, "has no event time"));
}

TEST_F(Windowing, RefusesTwoKindsOfTimeInOneComponent) {
  const auto timed = streams_.fromRange("sales", randomSales(1, 1, 0)).eventTime(&Sale::time).shuffle();
  timed.to("sink", CaptureBolt{});
  timed.eventTime([](const Sale& /*sale*/) { return at(0); }, 0s).to("other", CaptureBolt{});
  EXPECT_TRUE(refuses([&] { run(); }, "call shuffle() before eventTime()"));
}

class Sampling : public StreamTest {
 protected:
  static constexpr std::uint64_t kCount = 60'000;

  Sampling() { config_.set("topology.seed", 11); }

  Stream<std::uint64_t> numbers() { return streams_.generate("numbers", kCount, std::identity{}, 2); }
  static bool isOdd(std::uint64_t number) { return number % 2 == 1; }
};

TEST_F(Sampling, RefusesAnExactAggregateUnlessItIsToDescribeTheSample) {
  const auto keyed = numbers().sample(ReservoirSampler{100}).keyBy([](std::uint64_t /*number*/) { return 0; });
  const auto counts = collect(keyed.ignoreWeights().countByKey());
  run();
  EXPECT_EQ(counts.all().at(0).second, 100);

  keyed.countByKey();
  EXPECT_TRUE(refuses([&] { run(); }, "exact aggregate below a sampler"));
}

TEST_F(Sampling, EstimatesTheWholeStream) {
  const auto keyed = numbers().sample(0.1).keyBy(isOdd);
  const auto counts = collect(keyed.estimate(0.999).countByKey());
  const auto means = collect(keyed.estimate(0.999).mean(std::identity{}));
  run();

  ASSERT_EQ(counts.all().size(), 2U);
  for (const auto& [key, count] : counts.all()) {
    EXPECT_LT(count.low, kCount / 2);
    EXPECT_GT(count.high, kCount / 2);
    EXPECT_LT(count.error, 0.1);
    EXPECT_TRUE(count.reliable);
    EXPECT_NEAR(static_cast<double>(count.sampleSize), 3000, 300);
  }
  EXPECT_NEAR(means.all().at(0).second.value, kCount / 2.0, 1500);
}

TEST_F(Sampling, LeavesASpoutAloneThatASamplerFollows) {
  const auto kept = collect(streams_.source<int>("rows", ListSpout{{"n"}, std::vector<Values>(1000, {1})}).sample(0.5));
  run();
  EXPECT_NEAR(static_cast<double>(kept.all().size()), 500, 80);
  EXPECT_NE(dynamic_cast<ListSpout*>(detail::blueprintOf(builder_).components.front().factory().get()), nullptr);
}

TEST_F(Sampling, PutsNoSamplerAboveWhatMustSeeEverything) {
  const auto spread = numbers().shuffle();
  const auto seen = collect(spread);
  const auto medians = collect(spread.keyBy(isOdd).within(0.1).quantile(std::identity{}, 0.5));
  run();

  EXPECT_EQ(seen.all().size(), kCount);
  ASSERT_EQ(medians.all().size(), 2U);
  EXPECT_NEAR(medians.all().at(0).second.value, kCount / 2.0, 0.15 * kCount);
}

TEST_F(Sampling, MeetsAGoalByWindow) {
  const CaptureBolt sink;
  numbers()
      .eventTime([](std::uint64_t number) { return Time{1ms * number}; }, 0s)
      .keyBy(isOdd)
      .window(Tumbling{10s})
      .within(0.05)
      .sum([](std::uint64_t /*number*/) { return 2; })
      .to("sink", sink);
  const TopologyStats stats = run();

  ASSERT_EQ(sink.rows().size(), 12U);
  EXPECT_EQ(sink.tuples().at(0).fields(), (Fields{"key", "window_start", "window_end", "sum", "sum_low", "sum_high",
                                                  "sum_error", "reliable", "sample_size"}));
  for (const Tuple& row : sink.tuples()) EXPECT_NEAR(row.get<double>("sum"), 10'000, 1500);
  EXPECT_GT(stats.components.size(), components().size()) << "no sampler was added";
}

}  // namespace
}  // namespace bora::test
