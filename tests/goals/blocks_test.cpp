// Draws in blocks, with the real allocator, intervals and needs in a loop, and with no clock.
#include "sampling-bolts/manager/blocks.hpp"

#include <cmath>
#include <set>

#include <gtest/gtest.h>

#include "sampling-bolts/estimators/needed_rate.hpp"
#include "sampling-bolts/manager/allocator.hpp"
#include "sampling-bolts/manager/marks.hpp"
#include "sampling-bolts/manager/need_book.hpp"
#include "tests/sampling/draws.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Function = detail::Query::Function;
using test::Draws;

constexpr double kError = 0.02;
constexpr int kWindows = 200;
/// Hindsight would count from a single unit. A stream must allow for the block in which its window ends.
constexpr double kSampleForEdges = 250;
constexpr Design kInBlocks{.span = Design::Span::Periods, .periods = {1s}, .mayDrawInBlocks = true};

/// One group. The functions take how far the window has got, from 0 to 1.
struct Scene {
  std::string name;
  Function function = Function::Sum;
  std::function<double(Draws&, double)> value = [](Draws& draws, double) { return 100 + 30 * draws.normal(); };
  /// How many tuples the bolts below the sampler make of a unit.
  std::function<int(Draws&, double)> copies = [](Draws&, double) { return 1; };
  std::function<double(double)> shedWeight = [](double) { return 1; };
  std::size_t tasks = 1;
  /// The most sample, over that of a simple random one that is sized in hindsight.
  double greatestCost = 3;
};

struct Score {
  double covered = 0;
  double within = 0;
  double saidWithin = 0;
  double errors = 0;
  double squaredErrors = 0;
  double kept = 0;
  double hindsight = 0;
};

RowOutcome outcomeOf(Function function, const Window& window, const Accumulator& sample, const Estimate& estimate) {
  const Units units = unitsOf(sample);
  RowOutcome row{"", window, units.population, units.sample, estimate.relativeError(), estimate.reliable};
  row.neededRate = neededRate(function, sample, {.error = kError});
  if (sample.error.tuplesInSeries() > 0) {
    row.neededRateInBlocks = neededRate(function, sample, {.error = kError, .isInBlocks = true});
  }
  return row;
}

class Loop {
 public:
  explicit Loop(Scene scene) : scene_(std::move(scene)) {
    for (std::size_t task = 0; task < scene_.tasks; ++task) {
      allocators_.emplace_back(kInBlocks, static_cast<int>(scene_.tasks));
    }
  }

  Score window() {
    const Window window{start_, start_ + 1s};
    start_ = window.end;
    const auto count = static_cast<int>(10'000 + 5'000 * draws_.uniform());
    Accumulator sample;
    double kept = 0;
    double truth = 0;
    double squares = 0;
    for (int index = 0; index < count; ++index) {
      const double progress = static_cast<double>(index) / count;
      const double value = scene_.function == Function::Count ? 1 : scene_.value(draws_, progress);
      const int copies = scene_.copies(draws_, progress);
      truth += copies * value;
      squares += std::pow(copies * value, 2);
      const Arrival arrival{
          .time = window.start + index * 1'000'000'000ns / count, .unit = draws_.bits(), .draw = 1 - draws_.uniform()};
      const Fate fate = allocators_[draws_.bits() % scene_.tasks].decide(arrival, scene_.shedWeight(progress));
      if (!fate.isKept) continue;
      ++kept;
      for (int copy = 0; copy < copies; ++copy) {
        sample.add({fate.weight, arrival.unit, fate.stratum}, value, {.populationUnits = true});
      }
    }
    const Estimate estimate = scene_.function == Function::Count ? estimateCount(sample) : estimateSum(sample);
    learn(window, sample, estimate);

    const double error = estimate.value / truth - 1;
    const double spread = count * squares / truth / truth - 1;
    const double size = std::max(precisionOf({.error = kError}) * spread, kSampleForEdges);
    const auto oneIf = [](bool holds) { return holds ? 1.0 : 0.0; };
    return {oneIf(estimate.low <= truth && truth <= estimate.high),
            oneIf(std::abs(error) <= kError),
            oneIf(estimate.relativeError() <= kError),
            error,
            error * error,
            kept,
            size / (1 + size / count)};
  }

  /// Of the windows after the first few, which are exact or have the size that coins need.
  Score run() {
    for (int number = 0; number < 3; ++number) window();
    Score all;
    for (int number = 0; number < kWindows; ++number) {
      const Score one = window();
      for (double Score::* part : {&Score::covered, &Score::within, &Score::saidWithin, &Score::errors,
                                   &Score::squaredErrors, &Score::kept, &Score::hindsight}) {
        all.*part += one.*part;
      }
    }
    return all;
  }

 private:
  void learn(const Window& window, const Accumulator& sample, const Estimate& estimate) {
    book_.add(outcomeOf(scene_.function, window, sample, estimate), kError);
    for (Allocator& allocator : allocators_) allocator.learn({&book_.needs(), 1});
  }

  Scene scene_;
  std::vector<Allocator> allocators_;
  NeedBook book_;
  Draws draws_{1};
  Time start_;
};

void expectHonest(const Score& score) {
  EXPECT_GE(score.covered / kWindows, 0.92);
  EXPECT_LE(std::abs(score.errors), 3 * std::sqrt(score.squaredErrors));
}

auto filter(double yield, double from = 0) {
  return [=](Draws& draws, double progress) { return progress < from || draws.uniform() <= yield ? 1 : 0; };
}

TEST(Blocks, MeetTheGoalOfATotalWithAFewTimesTheSampleOfHindsight) {
  const std::vector<Scene> scenes{
      {.name = "normal"},
      {.name = "constant", .value = [](Draws&, double) { return 7; }},
      {.name = "rising", .value = [](Draws& draws, double progress) { return 100 * progress + 50 * draws.uniform(); }},
      {.name = "skewed", .value = [](Draws& draws, double) { return draws.lognormal(0.5); }},
      {.name = "count", .function = Function::Count, .greatestCost = 4},
      {.name = "tasks", .tasks = 4},
      {.name = "count in tasks", .function = Function::Count, .tasks = 4, .greatestCost = 6},
      {.name = "mild filter", .copies = filter(0.97)},
      {.name = "strict filter", .copies = filter(0.5)},
      {.name = "late filter", .copies = filter(0.8, 0.5)},
      {.name = "filtered count", .function = Function::Count, .copies = filter(0.9)},
      {.name = "fan-out",
       .copies = [](Draws& draws, double) { return draws.uniform() < 0.5 ? 2 : 3; },
       .greatestCost = 6},
  };
  for (const Scene& scene : scenes) {
    SCOPED_TRACE(scene.name);
    const Score score = Loop{scene}.run();
    expectHonest(score);
    EXPECT_GE(score.within / kWindows, 0.95);
    EXPECT_GE(score.saidWithin / kWindows, 0.75);
    EXPECT_LE(score.kept / score.hindsight, scene.greatestCost);
  }
}

TEST(Blocks, StayHonestWhileSheddingComesAndGoes) {
  const auto value = [](Draws& draws, double progress) { return 100 + 100 * progress + 20 * draws.normal(); };
  const auto shedWeight = [](double progress) { return progress > 0.3 && progress < 0.7 ? 6.5 : 1; };
  expectHonest(Loop{{.name = "sum", .value = value, .shedWeight = shedWeight}}.run());
  expectHonest(Loop{{.name = "count", .function = Function::Count, .shedWeight = shedWeight}}.run());
}

// The estimator never sees the weights of the draws that a filter takes, and the rate falls as a window goes on.
TEST(Blocks, StayHonestBehindAFilterThatTakesOnlyWhereTheRateIsLowest) {
  constexpr int kRounds = 400;
  constexpr int kUnits = 30'000;
  Draws draws{1};
  double covered = 0;
  for (int round = 0; round < kRounds; ++round) {
    Blocks blocks;
    Accumulator sample;
    double truth = 0;
    for (int index = 0; index < kUnits; ++index) {
      const double progress = static_cast<double>(index) / kUnits;
      if (!blocks.isInBlock()) blocks.begin(10 * std::max(1.0, 1.95 * progress), 1, draws.bits());
      const Fate fate = blocks.next(1 - draws.uniform());
      if (progress > 0.85 && index % 4 == 0) continue;
      ++truth;
      if (fate.isKept) sample.add({fate.weight, draws.bits(), fate.stratum}, 1);
    }
    const Estimate estimate = estimateCount(sample);
    covered += estimate.low <= truth && truth <= estimate.high ? 1 : 0;
  }
  EXPECT_GE(covered / kRounds, 0.95);
}

TEST(Blocks, HoldInSlidingWindowsAndOutOfOrder) {
  constexpr int kSlices = 4;
  constexpr int kUnitsPerSlice = 1'500;
  for (const auto disorder : {0ms, 300ms}) {
    Allocator allocator{kInBlocks, 1};
    NeedBook book;
    Draws draws{1};
    std::vector<Accumulator> samples(std::size_t{2} * kSlices * kWindows);
    std::vector<double> truths(samples.size());
    Score score;
    double rows = 0;
    for (std::size_t slice = 2; slice < samples.size(); ++slice) {
      for (int index = 0; index < kUnitsPerSlice; ++index) {
        const auto delay = std::chrono::floor<std::chrono::nanoseconds>(draws.uniform() * disorder);
        const Time time{(static_cast<int>(slice) * 250ms) + (index * 250'000'000ns / kUnitsPerSlice) - delay};
        const auto place = static_cast<std::size_t>(time.time_since_epoch() / 250ms);
        const double value = 100 + (15 * draws.normal());
        truths[place] += value;
        const Arrival arrival{.time = time, .unit = draws.bits(), .draw = 1 - draws.uniform()};
        const Fate fate = allocator.decide(arrival);
        if (fate.isKept)
          samples[place].add({fate.weight, arrival.unit, fate.stratum}, value, {.populationUnits = true});
      }
      if (slice < kSlices + 2) continue;
      const std::size_t first = slice - kSlices - 1;  // of the window that no later tuple can reach
      Accumulator sample;
      double truth = 0;
      for (std::size_t place = first; place < first + kSlices; ++place) {
        sample.merge(samples[place]);
        truth += truths[place];
      }
      const Time start{static_cast<int>(first) * 250ms};
      const Estimate estimate = estimateSum(sample);
      book.add(outcomeOf(Function::Sum, {start, start + 1s}, sample, estimate), kError);
      allocator.learn({&book.needs(), 1});
      ++rows;
      score.covered += estimate.low <= truth && truth <= estimate.high ? 1 : 0;
      score.within += std::abs((estimate.value / truth) - 1) <= kError ? 1 : 0;
      score.kept += static_cast<double>(sample.tuples);
    }
    SCOPED_TRACE(disorder.count());
    EXPECT_GE(score.covered / rows, 0.94);
    EXPECT_GE(score.within / rows, 0.95);
    EXPECT_LT(score.kept / rows, (disorder == 0ms ? 0.2 : 0.75) * kSlices * kUnitsPerSlice);
  }
}

TEST(Blocks, GiveEachPlaceTheChanceThatItsWeightSays) {
  constexpr int kRounds = 40'000;
  Draws draws{1};
  for (const double weight : {1.2, 3.7, 25.5}) {
    std::vector<double> totals(40);
    for (int round = 0; round < kRounds; ++round) {
      Blocks blocks;
      for (double& total : totals) {
        if (!blocks.isInBlock()) blocks.begin(weight, 1, 0);
        const Fate fate = blocks.next(1 - draws.uniform());
        total += fate.isKept ? fate.weight : 0;
      }
    }
    for (const double total : totals) EXPECT_NEAR(total / kRounds, 1, 5 * std::sqrt((weight - 1) / kRounds)) << weight;
  }
}

/// An allocator that has learnt to keep about one in twenty of 10,000 units.
class Sampling : public testing::Test {
 protected:
  explicit Sampling(bool windowsCrossPeriods = false)
      : allocator{{.span = Design::Span::Periods,
                   .periods = {1s},
                   .seesGroups = true,
                   .mayDrawInBlocks = true,
                   .windowsCrossPeriods = windowsCrossPeriods},
                  1} {
    window();
    const Needs needs{{Round{Window{Time{}, Time{1s}}, {0, 0.02F, 10'000, 0}, {{0, 0.02F, 10'000, 0}}}}};
    allocator.learn({&needs, 1});
  }

  /// Returns the tuples that were kept, and how.
  std::vector<std::pair<Arrival, Fate>> window(double shedWeight = 1) {
    std::vector<std::pair<Arrival, Fate>> kept;
    for (int index = 0; index < 10'000; ++index, time += 100us) {
      const Arrival arrival{.time = time, .unit = draws.bits(), .draw = 1 - draws.uniform()};
      if (const Fate fate = allocator.decide(arrival, shedWeight); fate.isKept) kept.emplace_back(arrival, fate);
    }
    return kept;
  }

  Fate next() { return allocator.decide({.time = time, .unit = draws.bits(), .draw = 1 - draws.uniform()}); }

  Allocator allocator;
  Draws draws{1};
  Time time;
};

TEST_F(Sampling, AReplayKeepsItsWeightAndBringsCoinsForAWhile) {
  for (auto [arrival, fate] : window()) {
    if (fate.weight == 1) continue;
    ASSERT_TRUE(isInSeries(fate.stratum));
    arrival.isReplayed = true;
    const Fate again = allocator.decide(arrival);
    ASSERT_TRUE(again.isKept);
    ASSERT_EQ(again.weight, fate.weight);
  }
  EXPECT_EQ(window().back().second.stratum, kOwnCoin);
  window();
  EXPECT_TRUE(isInSeries(window().back().second.stratum));
}

TEST_F(Sampling, WarnsBeforeItDropsAndMarksOnlyTheGroupsOwnRates) {
  const auto kept = window();
  const auto firstDraw = std::ranges::find_if(kept, [](const auto& each) { return each.second.weight > 1; });
  EXPECT_EQ(weightWarnedOf(kept.front().second.stratum), 1);
  EXPECT_GE(weightWarnedOf(std::prev(firstDraw)->second.stratum), 10);
  EXPECT_TRUE(hasOwnRate(kept.back().second.stratum));
  EXPECT_FALSE(hasOwnRate(window(2).back().second.stratum));
}

// Two samplers that read one stream get the same units. Their draws in one series would pass for a whole stratum.
TEST_F(Sampling, AnotherSamplerOfTheSameUnitsHasOtherSeries) {
  Allocator other{kInBlocks, 1};
  const Needs needs{{Round{Window{Time{}, Time{1s}}, {0, 0.02F, 10'000, 0}}}};
  for (int index = 0; index < 10'000; ++index) (void)other.decide({.time = Time{index * 100us}, .unit = draws.bits()});
  other.learn({&needs, 1});

  std::map<std::uint64_t, std::set<const Allocator*>> users;
  for (int index = 0; index < 10'000; ++index, time += 100us) {
    const std::uint64_t unit = draws.bits();
    for (Allocator* const each : {&allocator, &other}) {
      const Fate fate = each->decide({.time = time, .unit = unit, .draw = 1 - draws.uniform()});
      if (isInSeries(fate.stratum)) users[seriesOf(fate.stratum.id)].insert(each);
    }
  }
  EXPECT_GE(users.size(), 2);
  for (const auto& [series, samplers] : users) EXPECT_EQ(samplers.size(), 1);
}

TEST_F(Sampling, PassesOnAReplayThatAnotherTaskMayHaveKeptSoThatItsRowIsMarked) {
  window();
  const auto replay = [&] {
    return allocator.decide({.time = time - 1ms, .unit = draws.bits(), .draw = 0.9, .isReplayed = true});
  };
  const Fate first = replay();
  EXPECT_TRUE(first.isKept);
  EXPECT_EQ(first.weight, 1);
  int kept = 0;
  for (int count = 0; count < 100; ++count) kept += replay().isKept ? 1 : 0;
  EXPECT_LT(kept, 10);
}

TEST_F(Sampling, AGroupThatIsWholeInItsNextWindowIsExact) {
  window();
  EXPECT_EQ(weightWarnedOf(next().stratum), 1);
}

// A sliding window may begin among tuples that were all dropped, and go on with some that are all kept.
class SlidingSampling : public Sampling {
 protected:
  SlidingSampling() : Sampling(true) {}
};

TEST_F(SlidingSampling, WarnsAtTheStartOfAPeriodThatFollowsASampledOne) {
  const double lastWeight = window().back().second.weight;
  const Fate first = next();
  EXPECT_EQ(first.weight, 1);
  EXPECT_GE(weightWarnedOf(first.stratum), lastWeight);
  for (int count = 0; count < 7; ++count) (void)next();
  time += 1s;
  EXPECT_EQ(weightWarnedOf(next().stratum), 1);
}

TEST_F(SlidingSampling, WarnsEachTimeThatItStopsOrStartsToDrop) {
  const Needs needs{{Round{Window{Time{}, Time{1s}}, {0, 0.02F, 10'000, 0}, {{0, 0.02F, 10'000, 0}}}}};
  const Needs none;
  for (const Needs* const lesson : {&needs, &none, &needs, &none}) {
    allocator.learn({lesson, 1});
    int warnings = 0;
    for (int count = 0; count < 200; ++count) warnings += weightWarnedOf(next().stratum) > 1 ? 1 : 0;
    EXPECT_EQ(warnings, 8);
  }
}

TEST(KeptUnits, ForgetsTheOldest) {
  KeptUnits units;
  for (std::uint64_t unit = 0; unit <= 2 * KeptUnits::kRemembered; ++unit) units.add(unit, 5);
  EXPECT_FALSE(units.weightOf(KeptUnits::kRemembered - 1));
  EXPECT_EQ(units.weightOf(KeptUnits::kRemembered), 5);
}

}  // namespace
}  // namespace bora::internal
