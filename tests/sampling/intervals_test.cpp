// The statistics alone, over many more trials than a topology would have time for.

#include "sampling-bolts/estimators/intervals.hpp"

#include <gtest/gtest.h>

#include "tests/sampling/designs.hpp"

namespace bora::internal {
namespace {

using test::Draws;
using test::holds;
using test::normal;

constexpr double kLeastCoverage = 0.93;

Estimate countOf(int units, int tuplesEach, double rate) {
  Accumulator ones;
  for (int tuple = 0; tuple < units * tuplesEach; ++tuple) {
    ones.add({1 / rate, static_cast<std::uint64_t>(tuple % units)}, 1);
  }
  return estimateCount(ones);
}

double binomialChance(int trials, int successes, double rate) {
  double logChance = successes * std::log(rate) + (trials - successes) * std::log1p(-rate);
  for (int i = 1; i <= successes; ++i) logChance += std::log(static_cast<double>(trials - successes + i) / i);
  return std::exp(logChance);
}

/// Summed over every possible sample, given that the group is in it at all.
double exactCoverage(int units, int tuplesEach, double rate) {
  double held = 0;
  for (int kept = 1; kept <= units; ++kept) {
    const double chance = binomialChance(units, kept, rate);
    if (chance > 1e-6 && holds(countOf(kept, tuplesEach, rate), units * tuplesEach)) held += chance;
  }
  return held / (1 - binomialChance(units, 0, rate));
}

TEST(CountInterval, HoldsEverySmallCountOfAGroupThatIsReported) {
  for (const double rate : {0.001, 0.05, 0.5, 0.9, 0.99}) {
    for (const int tuplesEach : {1, 10}) {
      for (int units = 1; units <= 250; units += 1 + units / 10) {
        EXPECT_GE(exactCoverage(units, tuplesEach, rate), kLeastCoverage)
            << units << " units of " << tuplesEach << " at " << rate;
      }
    }
  }
}

TEST(CountInterval, StartsNoLowerThanWhatWasSeenAndHoldsItsEstimate) {
  for (const double rate : {1e-6, 0.05, 0.5, 0.999999}) {
    for (const int units : {1, 2, 3, 50, 1000}) {
      const Estimate estimate = countOf(units, 3, rate);
      EXPECT_GE(estimate.low, 3 * units);
      EXPECT_TRUE(holds(estimate, estimate.value)) << units << " at " << rate;
    }
  }
}

TEST(CountInterval, OfOneSightingIsTheNegativeBinomials) {
  const Estimate estimate = countOf(1, 1, 0.05);
  EXPECT_EQ(estimate.low, 1);
  // Of 109 tuples, at most one is kept 2.5% of the time.
  EXPECT_GE(estimate.high, 109);
  EXPECT_LE(estimate.high, 1.05 * 109);
}

TEST(CountInterval, IsReliableFromAHundredUnitsHoweverManyTuples) {
  EXPECT_FALSE(countOf(99, 50, 0.1).reliable);
  EXPECT_TRUE(countOf(100, 1, 0.1).reliable);
}

struct Shape {
  const char* name;
  int (*size)(Draws&);
  double (*value)(Draws&);
  /// The most that intervals may be wider, on average, than the textbook's.
  double widest;
};

/// One population, a sample of it, and the sample's variance from each unit's own total.
struct Trial {
  Trial(const Shape& shape, int units, double rate, Draws& draws) {
    for (int i = 0; i < units; ++i) {
      const int size = shape.size(draws);
      const double value = shape.value(draws);
      count += size;
      sum += size * value;
      if (draws.uniform() > rate) continue;
      const std::uint64_t unit = draws.bits();
      for (int tuple = 0; tuple < size; ++tuple) values.add({1 / rate, unit}, value);
      for (int tuple = 0; tuple < size; ++tuple) ones.add({1 / rate, unit}, 1);
      varianceOfSum += (1 - rate) * std::pow(size * value / rate, 2);
    }
  }

  double count = 0;
  double sum = 0;
  double varianceOfSum = 0;
  Accumulator ones;
  Accumulator values;
};

class Intervals : public testing::TestWithParam<std::tuple<Shape, int>> {};

TEST_P(Intervals, HoldTheTruthWithoutBeingTooWide) {
  constexpr int kTrials = 1500;
  constexpr double kRate = 0.2;
  const auto& [shape, sampledUnits] = GetParam();
  Draws draws{1};
  double counts = 0;
  double sums = 0;
  double means = 0;
  double widths = 0;
  for (int i = 0; i < kTrials; ++i) {
    const Trial trial{shape, static_cast<int>(sampledUnits / kRate), kRate, draws};
    const Estimate sum = estimateSum(trial.values);
    ASSERT_TRUE(sum.reliable);
    counts += holds(estimateCount(trial.ones), trial.count) ? 1 : 0;
    sums += holds(sum, trial.sum) ? 1 : 0;
    means += holds(estimateMean(trial.values), trial.sum / trial.count) ? 1 : 0;
    widths += (sum.high - sum.low) / (2 * 1.96 * std::sqrt(trial.varianceOfSum));
  }
  EXPECT_GE(counts / kTrials, kLeastCoverage);
  EXPECT_GE(sums / kTrials, kLeastCoverage);
  EXPECT_GE(means / kTrials, kLeastCoverage);
  EXPECT_LE(widths / kTrials, shape.widest);
}

int one(Draws& /*draws*/) {
  return 1;
}

constexpr std::array kShapes{
    Shape{"Normal", one, normal, 1.15},
    Shape{"Signed", one, [](Draws& draws) { return draws.normal(); }, 1.15},
    Shape{"Lognormal", one, [](Draws& draws) { return draws.lognormal(2); }, 3.2},
    Shape{"NegativePareto", one, [](Draws& draws) { return -draws.pareto(1.5); }, 3.2},
    Shape{"EqualFanOut", [](Draws& /*draws*/) { return 4; }, normal, 1.15},
    Shape{"SkewedFanOut", [](Draws& draws) { return 1 + static_cast<int>(draws.lognormal(1.5)); }, normal, 3.2},
};

// One sample size on each side of the move from units to buckets.
INSTANTIATE_TEST_SUITE_P(Shapes, Intervals, testing::Combine(testing::ValuesIn(kShapes), testing::Values(200, 600)),
                         [](const auto& test) {
                           return std::get<0>(test.param).name + std::to_string(std::get<1>(test.param));
                         });

Accumulator sampleOf(int units, double (*valueOf)(int)) {
  Accumulator values;
  for (int unit = 0; unit < units; ++unit) values.add({10, static_cast<std::uint64_t>(unit)}, valueOf(unit));
  return values;
}

void expectUnbounded(const Estimate& estimate) {
  EXPECT_EQ(estimate.low, -std::numeric_limits<double>::infinity());
  EXPECT_EQ(estimate.high, std::numeric_limits<double>::infinity());
  EXPECT_FALSE(estimate.reliable);
}

TEST(Interval, IsOpenWhereTheSampleShowsNoSpread) {
  expectUnbounded(estimateMean(sampleOf(1, [](int) { return 5.0; })));
  expectUnbounded(estimateMean(sampleOf(500, [](int) { return 0.1; })));
  expectUnbounded(estimateSum(sampleOf(500, [](int) { return 0.0; })));
}

TEST(Interval, IsOpenWhenTheVarianceOverflows) {
  const Accumulator huge = sampleOf(500, [](int unit) { return 1e200 * unit; });
  expectUnbounded(estimateSum(huge));
  expectUnbounded(estimateMean(huge));
}

TEST(Interval, IsUnreliableWhenFewUnitsAreNotZero) {
  const Accumulator sparse = sampleOf(5000, [](int unit) { return unit < 20 ? 1.0 : 0.0; });
  EXPECT_FALSE(estimateSum(sparse).reliable);
  EXPECT_FALSE(estimateMean(sparse).reliable);
}

TEST(Interval, OfAMeanKeepsItsWidthFarFromZero) {
  const Estimate near = estimateMean(sampleOf(1000, [](int unit) { return 1.0 + unit % 3; }));
  const Estimate far = estimateMean(sampleOf(1000, [](int unit) { return 1e12 + unit % 3; }));
  EXPECT_NEAR((far.high - far.low) / (near.high - near.low), 1, 0.02);
}

}  // namespace
}  // namespace bora::internal
