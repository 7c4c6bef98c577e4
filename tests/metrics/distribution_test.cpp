// Distributions, and the weighted samples that fill them.
#include "metrics/distribution.hpp"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "metrics/held_timings.hpp"
#include "metrics/timing_pace.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr TimingPace::TimePoint kStart{1h};

TEST(Distribution, QuantilesAreWithinTheStatedError) {
  std::mt19937_64 random{1};
  std::lognormal_distribution<double> magnitude{-7, 4};
  std::vector<double> values;
  Distribution all;
  for (int i = 0; i < 10'000; ++i) all.add(values.emplace_back((i % 5 == 0 ? -1 : 1) * magnitude(random)));
  std::ranges::sort(values);
  for (const std::size_t rank : {1U, 1'000U, 5'000U, 9'500U, 9'999U}) {
    const double truth = values[rank - 1];
    EXPECT_NEAR(all.quantile((static_cast<double>(rank) - 0.5) / 10'000), truth, 0.045 * std::abs(truth)) << rank;
  }
}

TEST(Distribution, AddsAndSubtracts) {
  Distribution early;
  early.add(1, 3);
  Distribution added;
  added.add(1);
  added.add(64, 2);
  Distribution late = early;
  late += added;
  EXPECT_EQ(late.count(), 6U);
  EXPECT_EQ(late.mean(), 22);
  EXPECT_EQ(late.countUpTo(1), 4U);
  EXPECT_EQ(late.since(early), added);
  EXPECT_EQ(early.since(late), Distribution{});
}

TEST(Distribution, LeavesOutWhatIsNotFiniteAndBoundsTheRest) {
  Distribution values;
  for (const double value : {std::nan(""), HUGE_VAL, 0.0, 1e-300, 1e300, -1e300}) values.add(value);
  const std::map<int, std::uint64_t> buckets{{-Distribution::kLastBucket, 1}, {0, 2}, {Distribution::kLastBucket, 1}};
  EXPECT_EQ(values.buckets, buckets);
}

/// A stream on a simulated clock.
struct PacedStream {
  void pass(std::chrono::nanoseconds cost) {
    pace.review(now);
    if (pace.isDue()) {
      ++timings;
      costs.add(Seconds{cost}.count(), pace.take(now));
    }
    now += cost;
  }

  TimingPace pace{500us, 7, kStart};
  TimingPace::TimePoint now = kStart;
  Distribution costs{};
  int timings = 0;
};

TEST(TimingPace, TimesAFastStreamRarelyAndEachTupleOnceItIsSlow) {
  PacedStream stream;
  for (int i = 0; i < 2'000'000; ++i) stream.pass(500ns);
  EXPECT_NEAR(stream.timings, 2'000, 400);
  EXPECT_NEAR(static_cast<double>(stream.costs.count()), 2e6, 2e5);
  for (int i = 0; i < 3; ++i) stream.pass(20ms);
  stream.timings = 0;
  for (int i = 0; i < 100; ++i) stream.pass(20ms);
  EXPECT_EQ(stream.timings, 100);
}

TEST(TimingPace, IsNotFooledByCostsThatRepeat) {
  PacedStream stream;
  for (int i = 0; i < 1'600'000; ++i) stream.pass(i % 16 == 0 ? 145us : 1us);
  EXPECT_NEAR(stream.costs.mean(), 10e-6, 0.7e-6);
  EXPECT_NEAR(stream.costs.quantile(0.95), 145e-6, 7e-6);
}

TEST(TimingPace, ChoosesNoneByDefault) {
  PacedStream stream{.pace = {}};
  for (int i = 0; i < 100; ++i) stream.pass(1s);
  EXPECT_EQ(stream.timings, 0);
}

TEST(HeldTimings, StandForAllInputsOfAWindowThatHoldsMoreThanFit) {
  std::mt19937_64 random{1};
  HeldTimings held;
  std::vector<std::uint64_t> keys;
  keys.reserve(10'000);
  for (int i = 0; i < 10'000; ++i) held.hold(keys.emplace_back(random()), {kStart + i * 1ms, 3});
  EXPECT_FALSE(held.release(0));
  Distribution waits;
  for (const std::uint64_t key : keys) {
    if (const auto timing = held.release(key)) waits.add(Seconds{kStart + 10s - timing->start}.count(), timing->weight);
    EXPECT_FALSE(held.release(key));
  }
  EXPECT_EQ(waits.count(), 30'000U);
  EXPECT_NEAR(waits.mean(), 5, 0.6);
}

}  // namespace
}  // namespace bora::internal
