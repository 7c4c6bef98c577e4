// Coverage and width of every aggregate under every design, and the rate that a goal is told it needs.
#include "tests/sampling/designs.hpp"

#include <gtest/gtest.h>

#include "sampling-bolts/estimators/needed_rate.hpp"

namespace bora::test {
namespace {

using internal::Accumulator;
using internal::Estimate;
using Function = detail::Query::Function;

constexpr std::size_t kRows = 10'000;
constexpr std::size_t kSample = 1'000;
constexpr double kRate = static_cast<double>(kSample) / kRows;
constexpr int kTrials = 600;

struct Design {
  const char* name;
  Picks (*draw)(const Rows&, Draws&);
};

constexpr std::array kDesigns{
    Design{"Coins", [](const Rows& rows, Draws& draws) { return byCoins(rows, kRate, draws); }},
    Design{"Clusters", [](const Rows& rows, Draws& draws) { return byCoins(rows, 2 * kRate, draws, 2); }},
    Design{"Reservoirs", [](const Rows& rows, Draws& draws) { return byStrata(rows, kSample, false, draws); }},
    Design{"Strata", [](const Rows& rows, Draws& draws) { return byStrata(rows, kSample, true, draws); }},
    Design{"Priority", [](const Rows& rows, Draws& draws) { return byPriority(rows, kSample, draws); }},
};

double lognormal(Draws& draws) {
  return draws.lognormal(2);
}

struct Score {
  void add(const Estimate& estimate, double truth) {
    squaredErrors += std::pow(estimate.value - truth, 2);
    if (!estimate.reliable) return;
    ++reliable;
    held += holds(estimate, truth) ? 1 : 0;
    widths += estimate.high - estimate.low;
  }
  /// Two standard errors under `level`, for so few trials.
  [[nodiscard]] bool covers(double level) const {
    return held >= level * reliable - 2 * std::sqrt(level * (1 - level) * reliable);
  }

  double reliable = 0;
  double held = 0;
  double widths = 0;
  double squaredErrors = 0;
};

ByAggregate<Score> scoresOf(const Design& design, const Rows& rows, double level = 0.95) {
  const Truth truth{rows};
  Draws draws{2};
  ByAggregate<Score> scores;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto estimates =
        estimatesFrom(rows, design.draw(rows, draws), truth.threshold, {internal::Confidence{level}});
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i].add(estimates[i], truth.values[i]);
  }
  return scores;
}

class Designs : public testing::TestWithParam<Design> {
 protected:
  Draws draws{1};
};

TEST_P(Designs, OnNormalValuesIntervalsAreReliableAndNoWiderThanTheyNeedBe) {
  const ByAggregate<Score> scores = scoresOf(GetParam(), rowsOf(kRows, normal, draws));
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const Score& score = scores[i];
    EXPECT_GE(score.reliable, 0.99 * kTrials) << kAggregates[i];
    EXPECT_TRUE(score.covers(0.94)) << kAggregates[i] << ' ' << score.held / score.reliable;
    // The errors of p99 are far from normal, and those of the rest are known to 3%.
    const double ideal = 2 * 1.96 * std::sqrt(score.squaredErrors / kTrials);
    EXPECT_LE(score.widths / score.reliable / ideal, i + 1 == scores.size() ? 1.5 : 1.22) << kAggregates[i];
  }
}

TEST_P(Designs, OnHeavyTailsReliableIntervalsHold) {
  for (const auto value : {lognormal, +[](Draws& random) { return -random.pareto(1.5); }}) {
    const ByAggregate<Score> scores = scoresOf(GetParam(), rowsOf(kRows, value, draws));
    EXPECT_EQ(scores[1].reliable, kTrials);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      EXPECT_TRUE(scores[i].covers(0.93)) << kAggregates[i] << ' ' << scores[i].held << " of " << scores[i].reliable;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, Designs, testing::ValuesIn(kDesigns), [](const auto& test) { return test.param.name; });

TEST(Design, IntervalsHoldWhereTheTuplesOfAUnitAreAlike) {
  Draws draws{1};
  Rows rows = rowsOf(kRows, normal, draws);
  for (std::size_t row = 1; row < rows.size(); row += 2) rows[row] = rows[row - 1];
  for (const Score& score : scoresOf(kDesigns[1], rows)) {
    EXPECT_GT(score.reliable, 0.9 * kTrials);
    EXPECT_TRUE(score.covers(0.94)) << score.held / score.reliable;
  }
}

TEST(Design, IntervalsFollowTheirConfidence) {
  Draws draws{1};
  const ByAggregate<Score> scores = scoresOf(kDesigns[2], rowsOf(kRows, normal, draws), 0.8);
  for (const Score& score : scores) EXPECT_NEAR(score.held / score.reliable, 0.83, 0.08);
}

struct Need {
  const char* name;
  Function function;
  double (*value)(Draws&);
  double error;
};

class NeededRate : public testing::TestWithParam<Need> {
 protected:
  static constexpr double kRank = 0.9;

  Accumulator sampleAt(double rate) {
    Accumulator values;
    for (const auto& [row, draw] : byCoins(rows, rate, draws)) {
      values.add(draw, rows[row].value, {.populationUnits = true, .values = GetParam().function == Function::Quantile});
    }
    return values;
  }

  double neededFrom(double rate) {
    const Accumulator values = sampleAt(rate);
    const Need& need = GetParam();
    if (need.function != Function::Quantile) return neededRate(need.function, values, {need.error});
    return internal::Quantiles{values}.neededRate(kRank, need.error, internal::Confidence{});
  }

  Estimate estimateAt(double rate) {
    const Accumulator values = sampleAt(rate);
    switch (GetParam().function) {
      case Function::Count:
        return estimateCount(values);
      case Function::Sum:
        return estimateSum(values);
      case Function::Mean:
        return estimateMean(values);
      case Function::Proportion:
        return estimateProportion(values);
      case Function::Variance:
        return estimateVariance(values);
      default:
        return internal::Quantiles{values}.estimate(kRank);
    }
  }

  /// The share of samples at that rate that meet the goal.
  double shareMeeting(double rate) {
    constexpr int kSamples = 40;
    double met = 0;
    for (int i = 0; i < kSamples; ++i) {
      const Estimate estimate = estimateAt(rate);
      met += estimate.reliable && estimate.relativeError() <= GetParam().error ? 1 : 0;
    }
    return met / kSamples;
  }

  Draws draws{1};
  Rows rows = rowsOf(100'000, GetParam().value, draws);
};

TEST_P(NeededRate, IsNearTheTrueNeedFromAFullSampleAndFromThinOnes) {
  const double rate = neededFrom(1);
  EXPECT_GE(shareMeeting(1.6 * rate), 0.8);
  EXPECT_LE(shareMeeting(rate / 1.6), 0.3);

  std::array<double, 15> fromThin{};
  for (double& needed : fromThin) needed = neededFrom(0.005);
  std::ranges::sort(fromThin);
  EXPECT_NEAR(std::log(fromThin[fromThin.size() / 2] / rate), 0, std::log(1.5));
}

double skewed(Draws& draws) {
  return draws.lognormal(1);
}

constexpr std::array kNeeds{
    Need{"Count", Function::Count, [](Draws& /*draws*/) { return 1.0; }, 0.02},
    Need{"Sum", Function::Sum, skewed, 0.05},
    Need{"Mean", Function::Mean, skewed, 0.05},
    Need{"MeanThatNeedsOnlyEnoughUnits", Function::Mean, normal, 0.2},
    Need{"Proportion", Function::Proportion, [](Draws& draws) { return draws.uniform() < 0.1 ? 1.0 : 0.0; }, 0.1},
    Need{"Variance", Function::Variance, normal, 0.05},
    Need{"Quantile", Function::Quantile, skewed, 0.05},
};

INSTANTIATE_TEST_SUITE_P(All, NeededRate, testing::ValuesIn(kNeeds), [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace bora::test
