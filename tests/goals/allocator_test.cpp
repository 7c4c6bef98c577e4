// The error goal's feedback loop, with a textbook estimator in place of the real one, and with no clock.
#include "sampling-bolts/manager/allocator.hpp"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "sampling-bolts/manager/need_book.hpp"
#include "sampling-bolts/mix.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr double kError = 0.02;
const double kPrecision = precisionOf({.error = kError});
constexpr Design kBlind{.span = Design::Span::Periods, .periods = {1s}};
constexpr Design kSeesMean{.span = Design::Span::Periods, .periods = {1s}, .value = Design::Value::Mean};

struct Outcome {
  double error = 0;
  double kept = 0;
  /// The least coins that would have done.
  double needed = 0;
};

/// One group. `delay` is the number of windows by which the feedback is late.
class Loop {
 public:
  explicit Loop(const Design& design, std::size_t delay = 0) : design_(design), allocator_(design, 1), delay_(delay) {
    allocator_.setPrecision(kPrecision);
  }

  double uniform() { return uniformDraw(++draws_, 1); }
  double normal() { return std::sqrt(-2 * std::log(1 - uniform())) * std::cos(2 * std::numbers::pi * uniform()); }

  /// Of `count` values, a filter below the sampler passes the share `yield`.
  Outcome window(int count, const std::function<double()>& next, double yield = 1) {
    if (design_.span != Design::Span::WholeInput) all_ = sample_ = {};
    const Window window{start_, start_ + 1s};
    start_ = window.end;
    for (int index = 0; index < count; ++index) {
      const double value = next();
      Arrival arrival{.time = window.start + index * 1'000'000'000ns / count};
      if (design_.value != Design::Value::Unseen) arrival.value = value;
      const double weight = allocator_.decide(arrival).weight;
      if (uniform() >= yield) continue;
      all_.add(value, 1);
      if (uniform() * weight < 1) sample_.add(value, weight);
    }
    const bool isSum = design_.value == Design::Value::Sum;
    const double error = isSum ? sample_.sum / all_.sum - 1 : sample_.mean() / all_.mean() - 1;
    const double shownError = std::sqrt(kPrecision * sample_.variance) * kError / sample_.sum;
    book_.add({"", design_.span == Design::Span::WholeInput ? std::nullopt : std::optional{window}, sample_.count,
               sample_.units, shownError, true, sample_.neededRate(isSum)},
              kError);
    book_.endInterimRound();
    inFlight_.push_back(book_.needs());
    if (inFlight_.size() > delay_) {
      allocator_.learn({&inFlight_.front(), 1});
      inFlight_.pop_front();
    }
    return {error, sample_.units, all_.count * all_.neededRate(isSum)};
  }

  Outcome normalWindow(int count, double mean, double deviation, double yield = 1) {
    return window(count, [&] { return mean + deviation * normal(); }, yield);
  }

  Allocator& allocator() { return allocator_; }

 private:
  struct Sums {
    void add(double value, double weight) {
      units += 1;
      count += weight;
      sum += weight * value;
      squares += weight * value * value;
      variance += weight * (weight - 1) * value * value;
    }
    [[nodiscard]] double mean() const { return sum / count; }
    [[nodiscard]] double neededRate(bool isSum) const {
      const double size = kPrecision * (squares / count / mean() / mean() - (isSum ? 0 : 1));
      return std::min(std::max(size / (size + count), 100 / count), 1.0);
    }

    double units = 0, count = 0, sum = 0, squares = 0, variance = 0;
  };

  Design design_;
  Allocator allocator_;
  std::size_t delay_;
  NeedBook book_;
  std::deque<Needs> inFlight_;
  std::uint64_t draws_ = 0;
  Time start_{-3s};
  Sums all_;
  Sums sample_;
};

struct Tally {
  void add(const Outcome& outcome) {
    windows += 1;
    within += std::abs(outcome.error) <= kError ? 1 : 0;
    bias += outcome.error;
    kept += outcome.kept;
    needed += outcome.needed;
  }
  void expectOnTarget() const {
    EXPECT_GE(within / windows, 0.95);
    EXPECT_LE(kept / needed, 3);
    EXPECT_NEAR(bias / windows, 0, 3 * kError / 2 / std::sqrt(windows));
  }

  double windows = 0, within = 0, bias = 0, kept = 0, needed = 0;
};

TEST(Allocator, MeetsTheGoalWhileMeanSpreadAndVolumeDrift) {
  for (const auto& [design, delay] : {std::pair{kBlind, 0U}, {kSeesMean, 0U}, {kSeesMean, 20U}}) {
    SCOPED_TRACE(delay);
    Loop loop{design, delay};
    Tally tally;
    for (unsigned window = 0; window < 400; ++window) {
      const double phase = window;
      const auto count = static_cast<int>(15'000 * std::exp(std::sin(phase / 5) + 0.2 * loop.normal()));
      const Outcome outcome = loop.normalWindow(count, 100 + 30 * std::sin(phase / 11), 30 + 15 * std::sin(phase / 7));
      if (window <= delay) {
        ASSERT_EQ(outcome.kept, count);
      } else {
        tally.add(outcome);
      }
    }
    tally.expectOnTarget();
  }
}

TEST(Allocator, AWindowThatIsMuchSmallerLargerOrWilderGetsWhatItNeeds) {
  Loop loop{kSeesMean};
  for (const auto& [count, deviation] : {std::pair{3'000, 30.0}, {50, 30.0}, {1'000'000, 30.0}, {100'000, 120.0}}) {
    for (int window = 0; window < 6; ++window) loop.normalWindow(100'000, 100, 30);
    const Outcome outcome = loop.normalWindow(count, 100, deviation);
    EXPECT_GE(outcome.kept, outcome.needed) << count;
    EXPECT_LE(outcome.kept, 3.5 * outcome.needed) << count;
  }
}

TEST(Allocator, AllowsForAFilterBelowIt) {
  Loop loop{kSeesMean};
  loop.normalWindow(50'000, 100, 15, 0.05);
  Tally tally;
  for (int window = 0; window < 150; ++window) tally.add(loop.normalWindow(50'000, 100, 15, 0.05));
  tally.expectOnTarget();
}

TEST(Allocator, GoesByTheRateAloneWhereItCannotCountAWindow) {
  Loop loop{{.span = Design::Span::OtherWindows}};
  loop.normalWindow(20'000, 100, 30);
  Tally tally;
  for (int window = 0; window < 200; ++window) tally.add(loop.normalWindow(20'000, 100, 30));
  tally.expectOnTarget();
}

TEST(Allocator, WithoutWindowsTheSampleGrowsWithTheLogarithmOfTheInput) {
  Loop loop{{}};
  Outcome outcome;
  for (int part = 0; part < 200; ++part) outcome = loop.normalWindow(5'000, 100, 50);
  EXPECT_LE(std::abs(outcome.error), kError);
  EXPECT_GE(outcome.kept, outcome.needed);
  EXPECT_LE(outcome.kept, 15'000);
  EXPECT_LT(loop.allocator().highestRate(), 0.002);
}

TEST(Allocator, GoesByValueWhereThatPays) {
  const Design design{Design::Span::Periods, {1s}, false, Design::Value::Sum, true};
  Loop skewed{design};
  Tally tally;
  for (int window = 0; window < 60; ++window) {
    const Outcome outcome = skewed.window(150'000, [&] { return std::exp(2 * skewed.normal()); });
    if (window > 5) tally.add(outcome);
  }
  EXPECT_GE(tally.within / tally.windows, 0.95);
  EXPECT_LT(tally.kept, tally.needed / 4);
  EXPECT_EQ(skewed.allocator().highestRate(), 1);

  Loop even{design};
  for (int window = 0; window < 3; ++window) even.normalWindow(200'000, 100, 30);
  EXPECT_LT(even.allocator().highestRate(), 0.2);
}

TEST(Allocator, ExtremeValuesAndTimesGiveDefinedWeights) {
  Loop loop{{Design::Span::Periods, {1s, -2500ms}, false, Design::Value::Sum, true}};
  for (int window = 0; window < 3; ++window) loop.window(50'000, [&] { return std::exp(2 * loop.normal()); });
  for (const std::optional<Time> time : {std::optional{Time::min()}, {Time::max()}, {}, {Time{}}}) {
    for (int index = 0; index < 2'000; ++index) {
      const double weight =
          loop.allocator().decide({0, time, 1, index % 3 == 0 ? 0 : index % 2 * 3e307 - 1.5e307}).weight;
      ASSERT_TRUE(weight >= 1 && std::isfinite(weight)) << weight;
    }
  }
}

TEST(Allocator, KeepsRareAndUnknownGroupsWholeInBoundedMemory) {
  Allocator allocator{{.span = Design::Span::Periods, .periods = {1s}, .seesGroups = true}, 1};
  constexpr std::uint64_t kHot = 0;
  constexpr std::uint64_t kRare = 1;
  for (int window = 0; window < 20; ++window) {
    const Time time{window * 1s};
    double hotWeight = 0;
    for (std::uint64_t index = 0; index < 50'000; ++index) {
      hotWeight = allocator.decide({kHot, time}).weight;
      ASSERT_EQ(
          allocator.decide({index < 90 ? kRare : mixBits(index) + static_cast<std::uint64_t>(window), time}).weight, 1);
    }
    EXPECT_EQ(hotWeight > 10, window > 0);
    EXPECT_EQ(allocator.highestRate(), 1);
    const Needs needs{{Round{Window{time, time + 1s}, {}, {{kHot, 0.01F, 50'000, 0}, {kRare, HUGE_VALF, 90, 0}}}}};
    allocator.learn({&needs, 1});
    EXPECT_LE(allocator.cellCount(), Allocator::kMaxCells + Allocator::kMaxGroupsPerPeriod);
  }
}

TEST(Allocator, StaysBoundedWhenInputGoesBackToOldWindows) {
  Allocator allocator{{.span = Design::Span::Periods, .periods = {1s}, .seesGroups = true}, 1};
  for (std::uint64_t group = 0; group < 10'000; ++group) {
    for (int window = 0; window < 50; ++window) ASSERT_EQ(allocator.decide({group, Time{window * 1s}}).weight, 1);
  }
  EXPECT_LE(allocator.cellCount(), 2 * Allocator::kMaxCells);
}

FieldSummary keysOf(double distinct) {
  return {"key", 100'000, 0, {distinct, distinct, distinct}, {{"hot", {5e4, 5e4, 5e4}}, {"mild", {900, 800, 1e3}}}, {}};
}

TEST(Prior, FollowsTheSpreadAndTheKeysThatTheSketchesShow) {
  const FieldSummary uniform{"value", 100'000, 0, {}, {}, {{0, {0, 0, 0}}, {0.5, {5, 5, 5}}, {1, {10, 10, 10}}}};
  const auto priorFor = [&](double distinct) {
    return priorFrom(std::array{uniform, keysOf(distinct)}, {"key"}, Design::Value::Mean, "value").value();
  };
  EXPECT_NEAR(priorFor(10).spread, 1.0 / 3, 1e-9);
  EXPECT_FALSE(priorFor(10).groups);
  const std::uint64_t hot = hashOfKey(Value{"hot"}.encoded().bytes);
  EXPECT_THAT(priorFor(5'000).groups.value(), testing::ElementsAre(hot));
  EXPECT_FALSE(priorFrom(std::array{uniform}, {"key"}, Design::Value::Mean, "value"));
  EXPECT_FALSE(priorFrom(std::array{keysOf(10)}, {}, Design::Value::Mean, "key"));

  Allocator allocator{{.seesGroups = true}, 1};
  allocator.setPrecision(kPrecision);
  allocator.assume(priorFor(5'000));
  double weight = 0;
  for (int index = 0; index < 100'000; ++index) {
    weight = allocator.decide({hot}).weight;
    ASSERT_EQ(allocator.decide({hot + 1}).weight, 1);
  }
  EXPECT_GT(weight, 10);
}

}  // namespace
}  // namespace bora::internal
