// The monitor against a simulated topology: a source, a sampler, a queue of 100 ms and a bolt, with no clock.
#include "sampling-bolts/manager/monitor.hpp"

#include <cmath>
#include <deque>

#include <gtest/gtest.h>

#include "sampling-bolts/mix.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Kind = Goal::Kind;

constexpr double kFloor = 0.001;

struct World {
  Goal goal{.latency = 200ms};
  bool hasLiveTimes = true;
  /// By which notes are late, each way.
  int delayMs = 0;
  /// How old input is when it reaches the source.
  Seconds age{};
  /// What everything but the bolt uses.
  double otherCores = 0;
  /// Of the source, over that of the bolt.
  double sourceCapacity = 200;
  std::uint64_t seed = 1;
};

/// Amounts of input are in the milliseconds that the bolt takes for them, on average.
class Simulation {
 public:
  struct Span {
    Seconds worstLatency{};
    double leastShare = 1;
    double greatestShare = 0;
  };

  explicit Simulation(World world) : world_(std::move(world)) {}

  /// `load` is the input over the bolt's capacity.
  Span run(std::chrono::milliseconds length, double load) {
    Span span;
    for (const int end = now_ + static_cast<int>(length.count()); now_ < end; ++now_) {
      source_.push_back({now_, load * 2 * uniformDraw(++draws_, world_.seed)});
      admit();
      work();
      if (now_ % 60 == 0) measure();
      span.worstLatency = std::max(span.worstLatency, latency_);
      span.leastShare = std::min(span.leastShare, share_);
      span.greatestShare = std::max(span.greatestShare, share_);
    }
    return span;
  }

  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  Goal& goal() { return world_.goal; }

 private:
  struct Parcel {
    int at = 0;
    double amount = 0;
    int queuedAt = 0;
  };
  struct Reading {
    int at = 0;
    std::optional<Seconds> lag;
    std::vector<Load> loads;
  };

  void admit() {
    for (; !shares_.empty() && shares_.front().first <= now_; shares_.pop_front()) share_ = shares_.front().second;
    for (double room = world_.sourceCapacity; !source_.empty() && queued_ < 100 && room > 0;) {
      const double amount = std::min(room, source_.front().amount);
      room -= amount;
      queue_.push_back({source_.front().at, amount * share_, now_});
      queued_ += amount * share_;
      source_.front().amount -= amount;
      if (source_.front().amount <= 0) source_.pop_front();
    }
  }

  void work() {
    double time = 1;
    while (time > 0 && !queue_.empty()) {
      const double done = std::min(time, queue_.front().amount);
      time -= done;
      queued_ -= done;
      latency_ = (now_ - queue_.front().at) * 1ms + world_.age;
      worstOfStep_ = std::max(worstOfStep_, latency_);
      queue_.front().amount -= done;
      if (queue_.front().amount <= 0) queue_.pop_front();
    }
    idle_ += time * 1ms;
  }

  void measure() {
    const auto exact = [](Seconds span) { return std::chrono::round<std::chrono::nanoseconds>(span); };
    const std::chrono::nanoseconds elapsed = (now_ + 1) * 1ms;
    const std::chrono::nanoseconds waited = queue_.empty() ? 0ms : (now_ - queue_.front().queuedAt) * 1ms;
    const Load bolt{"bolt", 1, elapsed, 0, exact(elapsed - idle_), exact(idle_), {}, waited};
    const Load other{"other", 2, elapsed, 0, exact(elapsed * world_.otherCores)};
    const Seconds lag = std::exchange(worstOfStep_, {});
    readings_.push_back({now_, world_.hasLiveTimes ? std::optional{lag} : std::nullopt, {bolt, other}});
    while (readings_.size() > 1 && readings_[1].at <= now_ - world_.delayMs) readings_.pop_front();
    verdict_ = monitor_.step(now_ * 1ms, world_.goal, readings_.front().lag, readings_.front().loads, route_);
    shares_.emplace_back(now_ + world_.delayMs, verdict_.share);
  }

  World world_;
  Route route_{{{"bolt", 2, Route::Relief::Full}}};
  Monitor monitor_{kFloor};
  Verdict verdict_;
  int now_ = 0;
  std::uint64_t draws_ = 0;
  std::deque<Parcel> source_;
  std::deque<Parcel> queue_;
  double queued_ = 0;
  double share_ = 1;
  Seconds idle_{};
  Seconds latency_{};
  Seconds worstOfStep_{};
  std::deque<Reading> readings_;
  std::deque<std::pair<int, double>> shares_;
};

TEST(Monitor, MeetsTheLatencyGoalWithinThreeSecondsOfAJumpAndReturnsToExact) {
  for (const int delayMs : {0, 120}) {
    for (const double load : {1.5, 10.0, 50.0}) {
      for (std::uint64_t seed = 0; seed < 10; ++seed) {
        SCOPED_TRACE(testing::Message{} << delayMs << " ms late, load " << load << ", seed " << seed);
        Simulation world{{.delayMs = delayMs, .seed = mixBits(seed)}};
        ASSERT_EQ(world.run(2s + static_cast<int>(seed) * 25ms, 0.85).leastShare, 1);
        EXPECT_GT(world.run(3s, load).leastShare, 0.15 / load);
        ASSERT_LT(world.run(3s, load).worstLatency, 200ms);
        const Simulation::Span steady = world.run(10s, load);
        EXPECT_LT(steady.worstLatency, 200ms);
        EXPECT_GT(steady.leastShare, 0.65 / load);
        EXPECT_LT(steady.greatestShare, 1.25 * steady.leastShare);
        world.run(1500ms, 0.5);
        EXPECT_EQ(world.run(5s, 0.5).leastShare, 1);
      }
    }
  }
}

TEST(Monitor, GoesByQueueDelaysWithoutLiveTimes) {
  Simulation world{{.goal = {.latency = 100ms}, .hasLiveTimes = false}};
  world.run(1s, 0.5);
  world.run(3s, 10);
  EXPECT_LT(world.run(5s, 10).worstLatency, 100ms);
  const Simulation::Span steady = world.run(5s, 10);
  EXPECT_LT(steady.worstLatency, 100ms);
  EXPECT_GT(steady.leastShare, 0.065);
}

struct Bursts {
  std::chrono::milliseconds length;
  double load;
  std::chrono::milliseconds lull;
};

/// Returns the worst latency, and the shares at which the bursts came.
Simulation::Span runBursts(Simulation& world, const Bursts& bursts, int count) {
  Simulation::Span all;
  for (int number = 0; number < count; ++number) {
    const Simulation::Span burst = world.run(bursts.length, bursts.load);
    all = {std::max({all.worstLatency, burst.worstLatency, world.run(bursts.lull, 0.01).worstLatency}),
           std::min(all.leastShare, burst.leastShare), std::max(all.greatestShare, burst.greatestShare)};
  }
  return all;
}

TEST(Monitor, MeetsTheLatencyGoalInBurstsAndReturnsToExactAfterThem) {
  for (const Bursts& bursts : {Bursts{20ms, 40, 980ms}, {50ms, 10, 1950ms}, {100ms, 10, 2900ms}, {1s, 5, 2s}}) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      SCOPED_TRACE(testing::Message{} << "bursts of " << bursts.length.count() << " ms, seed " << seed);
      Simulation world{{.delayMs = seed % 2 == 0 ? 0 : 120, .seed = mixBits(seed)}};
      world.run(static_cast<int>(seed) * 37ms, 0.01);
      runBursts(world, bursts, 12);
      const Simulation::Span steady = runBursts(world, bursts, 25);
      EXPECT_LT(steady.worstLatency, 200ms);
      EXPECT_GT(steady.leastShare * bursts.load * bursts.length, 30ms);
      world.run(7s, 0.5);
      EXPECT_EQ(world.run(2s, 0.5).leastShare, 1);
    }
  }
}

TEST(Monitor, BurstsDelayNeitherTheStartNorTheEndOfSheddingForALastingOverload) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Simulation world{{.delayMs = 120, .seed = mixBits(seed)}};
    runBursts(world, {20ms, 20, 1980ms}, 15);
    world.run(3s, 10);
    EXPECT_LT(world.run(12s, 10).worstLatency, 200ms);
    world.run(1500ms, 0.5);
    EXPECT_EQ(world.run(2s, 0.5).leastShare, 1);
  }
}

TEST(Monitor, ShedsNothingWhereThatIsNoCure) {
  Simulation oldInput{{.age = 5s}};
  EXPECT_EQ(oldInput.run(10s, 0.5).leastShare, 1);
  EXPECT_GE(oldInput.verdict().latency, 5s);
  EXPECT_LT(oldInput.verdict().backlog, 100ms);

  Simulation slowSource{{.sourceCapacity = 0.3}};
  EXPECT_EQ(slowSource.run(10s, 0.6).leastShare, 1);
  EXPECT_GE(slowSource.verdict().backlog, 4s);
}

TEST(Monitor, StopsAtTheFloor) {
  Simulation world{{.sourceCapacity = 1e6}};
  EXPECT_EQ(world.run(10s, 5'000).leastShare, kFloor);
  EXPECT_TRUE(world.verdict().isAtFloor);
  EXPECT_GT(world.verdict().latency, 1s);
}

TEST(Monitor, ShedsOnlyForAGoalThatRanksAboveTheError) {
  Simulation world{{.goal = {.error = 0.02, .latency = 200ms}}};
  EXPECT_EQ(world.run(2s, 5).leastShare, 1);
  world.goal().ranking = {Kind::Latency};
  world.run(4s, 5);
  EXPECT_LT(world.run(1s, 5).worstLatency, 200ms);
  world.goal().ranking = {Kind::Error};
  world.run(100ms, 5);
  EXPECT_EQ(world.verdict().share, 1);
}

TEST(Monitor, KeepsToACpuBudget) {
  Simulation world{{.goal = {.cpu = 0.5}, .delayMs = 120, .otherCores = 0.2}};
  EXPECT_EQ(world.run(3s, 0.2).leastShare, 1);
  world.run(8s, 4);
  const Simulation::Span steady = world.run(5s, 4);
  EXPECT_LE(world.verdict().cpu, 0.5);
  EXPECT_EQ(world.verdict().shedFor, Kind::Cpu);
  EXPECT_GT(steady.leastShare, 0.045);
  EXPECT_LT(steady.greatestShare, 1.25 * steady.leastShare);
  world.run(12s, 0.1);
  EXPECT_EQ(world.verdict().share, 1);
}

TEST(Monitor, StopsSheddingForTheCpuWhereItSavesNoMore) {
  Simulation world{{.goal = {.cpu = 0.5}, .otherCores = 0.8}};
  EXPECT_GT(world.run(20s, 0.5).leastShare, 0.05);
  EXPECT_NEAR(world.verdict().cpu.value(), 0.84, 0.02);
}

TEST(LagMeter, TellsLiveTimesFromOldOnes) {
  const Time now{1'000'000s};
  LagMeter meter;
  for (const Time time : {Time::min(), now - 2min, now + 2s, Time::max()}) meter.observe(time, now);
  EXPECT_FALSE(meter.take());
  meter.observe(now + 500ms, now);
  EXPECT_EQ(meter.take(), 0s);
  for (const Time time : {now - 2min, now - 1s, now - 2h}) meter.observe(time, now);
  EXPECT_EQ(meter.take(), 2min);
  EXPECT_FALSE(meter.take());
}

TEST(PressureMeter, AddsTheWorstQueueOfEachDepthAndForgetsLostWorkers) {
  const Route route{{{"a", 2, Route::Relief::None}, {"b", 2, Route::Relief::Full}, {"c", 4, Route::Relief::Full}}};
  const auto loadsAt = [](std::chrono::nanoseconds time) {
    return std::vector<Load>{{"a", 1, time, 0, time, {}, {}, 70ms},
                             {"b", 2, time, 0, time / 4, time / 4, time / 2, 50ms},
                             {"c", 3, time, 0, {}, time, {}, 20ms},
                             {"c", 4, time, 0, time, {}, {}, 9s, 10s},
                             {"elsewhere", 5, time, 0, time / 2, {}, {}, 9s}};
  };
  PressureMeter meter;
  for (const auto time : {8s, 9s, 1s, 2s}) (void)meter.measure(loadsAt(time), route, {});
  const Pressure pressure = meter.measure(loadsAt(2s), route, {});
  EXPECT_DOUBLE_EQ(pressure.queueDelay.count(), 0.09);
  EXPECT_EQ(pressure.busy, 0.25);
  EXPECT_EQ(pressure.cores, 1.75);
  EXPECT_EQ(pressure.relievedCores, 0.25);
}

}  // namespace
}  // namespace bora::internal
