// The intervals of a systematic sample: as narrow as a simple one's, and holding wherever its blocks are cut.
#include "tests/traps/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

/// No multiple of a block.
constexpr std::size_t kRows = 5'013;

std::vector<double> normalValues(double deviation = 15) {
  return draws(kRows, std::normal_distribution{100.0, deviation});
}

double widthOf(const Tuple& row, const std::string& name) {
  return row.get<double>(name + "_high") - row.get<double>(name + "_low");
}

/// Puts a bolt "work" below the sampler, which emits each row `copiesOf(id)` times and gives row n the time n seconds.
struct Trial {
  std::vector<double> values;
  std::int64_t period = 10;
  int tasks = 1;
  std::function<int(std::size_t)> copiesOf = [](std::size_t) { return 1; };

  [[nodiscard]] std::vector<Tuple> rows(const Estimator& estimator, int seed) const {
    TopologyBuilder builder;
    builder.setSpout("rows", rowsOf(values, 7));
    builder.setBolt("sample", SystematicSampler{period}, tasks).fieldsGrouping("rows", {"id"});
    const auto work = [this](const Tuple& in, BasicCollector& out) {
      const auto id = in.get<std::size_t>("id");
      for (int copy = 0; copy < copiesOf(id); ++copy) out.at(Time{id * 1s}).emit(in.get<double>("x"));
    };
    builder.setBolt("work", ScriptedBasicBolt{{.fields = {"x"}, .execute = work}}).globalGrouping("sample");
    return estimate(builder, "work", estimator, seeded(seed));
  }

  /// Checks the count and the sum of each window. Returns the mean width of the sums.
  double expectToHold(const Sliding& windows = {24h, 24h}) const {  // NOLINT(modernize-use-nodiscard)
    Mean counts;
    Mean sums;
    Mean width;
    for (int seed = 0; seed < kSeeds; ++seed) {
      for (const Tuple& row : rows(Estimator{}.window(windows).count().sum("x"), seed)) {
        const auto placeOf = [&](const char* edge) {
          return static_cast<std::size_t>(
              std::clamp<std::int64_t>(row.get<Time>(edge).time_since_epoch() / 1s, 0, kRows));
        };
        double count = 0;
        double sum = 0;
        for (std::size_t id = placeOf("window_start"), end = placeOf("window_end"); id < end; ++id) {
          count += copiesOf(id);
          sum += copiesOf(id) * values[id];
        }
        counts.add(holds(row, "count", count));
        sums.add(holds(row, "sum_x", sum));
        width.add(widthOf(row, "sum_x"));
      }
    }
    EXPECT_GE(counts.value(), kHolds);
    EXPECT_GE(sums.value(), kHolds);
    return width.value();
  }
};

double textbookWidth(double deviation, double rows, double period) {
  return 2 * kZ95 * deviation * std::sqrt(rows * (period - 1));
}

TEST(SystematicIntervals, AreAsNarrowAsThoseOfASimpleSample) {
  EXPECT_LT((Trial{normalValues()}.expectToHold()), 1.2 * textbookWidth(15, kRows, 10));
}

TEST(SystematicIntervals, StayNarrowBeyondTheLimitOnStrata) {
  const Trial trial{draws(200'003, std::normal_distribution{100.0, 15.0})};
  EXPECT_LT(widthOf(trial.rows(Estimator{}.sum("x"), 1).at(0), "sum_x"), 1.1 * textbookWidth(15, 200'003, 10));
}

TEST(SystematicIntervals, HoldOverSeveralTasks) {
  EXPECT_LT((Trial{.values = normalValues(), .tasks = 4}.expectToHold()), 1.5 * textbookWidth(15, kRows, 10));
  Trial{.values = draws(kRows, std::normal_distribution{0.0, 1.0}), .period = 50, .tasks = 16}.expectToHold();
}

TEST(SystematicIntervals, HoldOnSortedAndOnPeriodicInput) {
  Trial trial{.values = normalValues(), .period = 20};
  for (std::size_t id = 0; id < kRows; ++id) trial.values[id] = 100 + static_cast<double>(id % 20);
  trial.expectToHold();
  std::ranges::sort(trial.values);
  trial.expectToHold();
}

// With values this much alike, all of the error comes from the blocks at the edges.
TEST(SystematicIntervals, HoldInWindowsThatCutBlocks) {
  for (const std::int64_t period : {2, 5, 25}) {
    SCOPED_TRACE(period);
    const double width = Trial{normalValues(0.01), period}.expectToHold({1'020s, 510s});
    EXPECT_LT(width, 0.4 * textbookWidth(100, 1'020, static_cast<double>(period)));  // which is that of coins
  }
}

TEST(SystematicIntervals, HoldBehindAFilter) {
  for (const std::size_t oneIn : {2U, 20U, 170U}) {
    SCOPED_TRACE(oneIn);
    Trial{.values = normalValues(1), .copiesOf = [=](std::size_t id) { return id % oneIn == 0 ? 0 : 1; }}
        .expectToHold();
  }
  Trial{.values = normalValues(1), .copiesOf = [](std::size_t id) { return id % 20 == 0 ? 1 : 0; }}.expectToHold();
}

TEST(SystematicIntervals, HoldBehindAFanOut) {
  for (const std::int64_t period : {10, 25}) {  // with and without buckets of units
    SCOPED_TRACE(period);
    Trial{normalValues(), period, 2, [](std::size_t id) { return static_cast<int>(2 + (id % 3)); }}.expectToHold();
  }
}

TEST(SystematicIntervals, AllowForTheCoinsOfASamplerAbove) {
  const std::vector<double> values = normalValues();
  const ListSpout rows = rowsOf(values);
  Mean held;
  for (int seed = 0; seed < kSeeds; ++seed) {
    TopologyBuilder builder = sampled(rows, BernoulliSampler{0.2});
    builder.setBolt("again", SystematicSampler{2}).globalGrouping("sample");
    held.add(holds(estimate(builder, "again", Estimator{}.sum("x"), seeded(seed)).at(0), "sum_x", total(values)));
  }
  EXPECT_GE(held.value(), kHolds);
}

}  // namespace
}  // namespace bora::test
