#include <algorithm>
#include <cmath>
#include <random>

#include <bora/error.hpp>

#include "monitor/live_json.hpp"
#include "monitor/tally.hpp"
#include "tests/monitor/made_up.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Store = MadeUp;
using Bottlenecks = MadeUp;
using LiveJson = MadeUp;

constexpr std::array kHorizons{Horizon::Now, Horizon::TenMinutes, Horizon::ThreeHours, Horizon::OneDay,
                               Horizon::AllTime};

TEST(PackedDistribution, AddsAndSubtractsAsADistributionDoes) {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  std::uniform_real_distribution<double> exponent{-50, 70};
  Distribution one;
  Distribution other;
  for (int i = 0; i < 2'000; ++i) (i % 2 == 0 ? one : other).add(std::exp2(exponent(random)) * (i % 3 - 1), random());
  EXPECT_EQ(PackedDistribution{one}.since(PackedDistribution{other}).unpacked(), one.since(other));
  PackedDistribution sum{one};
  sum += PackedDistribution{other};
  EXPECT_EQ(sum.unpacked(), one += other);
}

TEST_F(Store, ShowsTheLastSeconds) {
  run("a", 1, 20, {}, {.busy = 0.5, .blocked = 0.2});
  const LiveView live = view();
  EXPECT_EQ(live.span, 5);
  EXPECT_EQ(live.flow.totals, (Traffic{.emitted = 2'000, .transferred = 2'000, .executed = 2'000, .acked = 2'000}));
  EXPECT_EQ(live.flow.counts.acked, 500U);
  EXPECT_DOUBLE_EQ(live.flow.rates.acked, 100);
  EXPECT_NEAR(live.flow.completeLatency.value().p99, 0.01, 0.0005);
  EXPECT_DOUBLE_EQ(live.workers.at(0).cores, 0.25);
  EXPECT_EQ(live.workers.at(0).state, "active");
  EXPECT_FALSE(live.checkpoints);

  const ComponentView count = bolt();
  EXPECT_EQ(count.id, "count");
  EXPECT_NEAR(count.capacity, 0.5, 1e-9);
  EXPECT_NEAR(count.busy, 0.5, 1e-9);
  EXPECT_NEAR(count.blocked, 0.2, 1e-9);
  EXPECT_NEAR(count.idle, 0.3, 1e-9);
  EXPECT_EQ(count.inputs.at(0).grouping, "fields");
  EXPECT_DOUBLE_EQ(count.inputs.at(0).rates.executed, 100);
  EXPECT_FALSE(count.processLatency);
  EXPECT_FALSE(count.skew);
  EXPECT_FALSE(count.sampling);
}

TEST_F(Store, TakesRatesAgainstTheWorkersClock) {
  for (int second = 1; second <= 30; ++second) {
    now_ += second % 3 == 0 ? 2'400ms : 10ms;
    if (second == 20) now_ -= 1h;
    hear(readingOf("a", {boltAt(second)}));
    for (const Horizon horizon : kHorizons) ASSERT_DOUBLE_EQ(bolt(horizon).rates.executed, 100) << second;
    ASSERT_LE(view().span, 9) << second;
  }
}

TEST_F(Store, CountsOnceWhateverTheOrderOfReadings) {
  std::vector<WorkerReading> readings;
  for (const char* const life : {"a", "a", "b", "c"}) {
    for (int second = 1; second <= 10; ++second) {
      readings.push_back(readingOf(life, {boltAt(second)}));
      readings.back().executors[0].own.counters["seen"] = second;
      readings.back().executors[0].own.histograms["size"].add(3, static_cast<std::uint64_t>(second));
      readings.back().checkpoints = {.committed = static_cast<std::uint64_t>(second), .lastId = 1};
    }
  }
  std::ranges::shuffle(readings, std::mt19937{2});  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  std::uint64_t last = 0;
  for (const WorkerReading& reading : readings) {
    step(reading);
    ASSERT_GE(bolt().totals.executed, last);
    last = bolt().totals.executed;
    ASSERT_EQ(bolt().executors.size(), 1U);
  }
  EXPECT_EQ(bolt().totals.executed, 3'000U);
  EXPECT_EQ(bolt().metrics.at(0).value, 30);
  EXPECT_EQ(bolt().metrics.at(1).value, 30);
  EXPECT_EQ(view().checkpoints.value().committed, 30U);
}

TEST_F(Store, AReplacedWorkersLastReadingCountsButDoesNotShow) {
  run("a", 1, 20);
  run("b", 1, 2, {}, {.tuples = 7});
  hear(readingOf("a", {boltAt(21)}));
  EXPECT_EQ(bolt().totals.executed, 2'114U);
  EXPECT_DOUBLE_EQ(bolt().rates.executed, 7);

  run("b", 3, 100, {}, {.tuples = 7});
  hear(readingOf("a", {boltAt(21)}));  // by now forgotten
  EXPECT_EQ(bolt().totals.executed, 2'800U);
}

TEST_F(Store, ALifeThatGoesOnTakesThePlaceOfOneThatOnlySeemedYounger) {
  hear(readingOf("dead", {boltAt(1)}));
  hear(readingOf("living", {boltAt(2, {.tuples = 7})}));
  step(readingOf("living", {boltAt(3, {.tuples = 7})}));
  EXPECT_DOUBLE_EQ(bolt().rates.executed, 7);
}

TEST_F(Store, ANewLeaderGetsTheTotalsWithoutASpike) {
  run("a", 100'000, 100'000);
  EXPECT_EQ(bolt().totals.executed, 10'000'000U);
  EXPECT_EQ(bolt().rates.executed, 0);
  run("a", 100'001, 100'002);
  for (const Horizon horizon : kHorizons) {
    EXPECT_EQ(bolt(horizon).counts.executed, horizon == Horizon::AllTime ? 10'000'200U : 200U);
    EXPECT_DOUBLE_EQ(bolt(horizon).rates.executed, 100);
  }
}

TEST_F(Store, AfterARebalanceTheLastSecondsAreOfTheNewExecutors) {
  run("a", 1, 20, {}, {.busy = 1});
  assign(2, 2);
  step(readingOf("a", {boltAt(21, {.busy = 1})}));
  EXPECT_TRUE(bolt().executors.empty());
  EXPECT_EQ(view().span, 0);

  step(readingOf("b", {boltAt(1, {.tuples = 60, .busy = 0.3}, 2)}, 0));
  hear(readingOf("c", {boltAt(1, {.tuples = 20, .busy = 0.1}, 1)}, 1));
  const ComponentView count = bolt();
  EXPECT_NEAR(count.busy, 0.2, 1e-9);
  EXPECT_NEAR(count.capacity, 0.3, 1e-9);
  EXPECT_DOUBLE_EQ(count.rates.executed, 80);
  EXPECT_DOUBLE_EQ(count.skew.value(), 1.5);
  EXPECT_EQ(count.executors.at(0).worker, 1U);
  EXPECT_EQ(count.totals.executed, 2'180U);
  EXPECT_EQ(bolt(Horizon::TenMinutes).counts.executed, 2'180U);
  EXPECT_EQ(view(Horizon::TenMinutes).span, 22);
}

TEST_F(Store, AWorkerHeardBeforeItsGenerationShowsOnceItsHeartbeatsCome) {
  run("a", 1, 1);
  assign(1, 1);
  report_.workers[0].pid = 7;
  follow();
  run("a", 2, 2);
  EXPECT_EQ(bolt().executors.size(), 1U);
}

TEST_F(Store, EachHorizonIsCoveredToWithinAStep) {
  for (int second = 30; second <= 2 * 86'400; second += 30) {
    now_ += 30s;
    hear(readingOf("a", {boltAt(second)}));
  }
  for (const auto& [horizon, length, step] : {std::tuple{Horizon::TenMinutes, 600, 60},
                                              {Horizon::ThreeHours, 10'800, 1'200},
                                              {Horizon::OneDay, 86'400, 10'800},
                                              {Horizon::AllTime, 2 * 86'400, 0}}) {
    const double span = view(horizon).span;
    EXPECT_LE(span, length);
    EXPECT_GE(span, length - step);
    EXPECT_EQ(bolt(horizon).counts.executed, 100 * span);
    EXPECT_EQ(bolt(horizon).executors.at(0).counts.executed, 100 * span);
  }
  now_ += 11min;
  EXPECT_EQ(bolt(Horizon::TenMinutes).counts.executed, 0U);
}

TEST_F(Store, IsStaleWhileAWorkerThatShouldRunIsSilent) {
  assign(2, 1);
  run("a", 1, 3);
  EXPECT_FALSE(view().isStale);
  run("a", 4, 8);
  EXPECT_TRUE(view().isStale);
  EXPECT_FALSE(view().workers.at(1).age);
  hear(readingOf("b", {boltAt(1, {}, 2)}, 1));
  EXPECT_FALSE(view().isStale);
  now_ += 6s;
  EXPECT_TRUE(view().isStale);
  EXPECT_EQ(view().flow.rates.executed, 0);

  report_.status = "FINISHED";
  assign(0, 1);
  EXPECT_FALSE(view().isStale);
  EXPECT_EQ(view().flow.totals.executed, 900U);
}

TEST_F(Store, ShowsLagsQueuesAndCheckpoints) {
  assign(1, 2);
  WorkerReading reading = readingOf("a", {spoutAt(1), boltAt(1), boltAt(1, {}, 2)});
  reading.executors[0].own.gauges = {{"lag", 12}, {"lag.bytes", 34}};
  for (const std::size_t i : {1U, 2U}) {
    reading.executors[i].watermark = now_ - 10s * i;
    reading.executors[i].queueBytes = i;
    reading.executors[i].queueDelay = 1s * i;
  }
  reading.checkpoints = {.committed = 2, .lastId = 9, .lastBytes = 5, .lastTime = 250ms};
  hear(reading);
  EXPECT_EQ(view().components[0].lagRecords, 12);
  EXPECT_EQ(view().components[0].lagBytes, 34);
  EXPECT_EQ(bolt().watermark, now_ - 20s);
  EXPECT_EQ(bolt().watermarkLag, 20);
  EXPECT_EQ(bolt().queueBytes, 3U);
  EXPECT_EQ(bolt().queueDelay, 2);

  const Moment heardAt = now_;
  reading.elapsed += 1s;
  step(reading);
  const CheckpointView checkpoints = view().checkpoints.value();
  EXPECT_EQ(checkpoints.committed, 2U);
  EXPECT_EQ(checkpoints.lastId, 9U);
  EXPECT_EQ(checkpoints.lastTime, 0.25);
  EXPECT_EQ(checkpoints.lastAt, heardAt);
}

TEST_F(Store, KeepsALimitedNumberOfUsersMetricsAndScalingSteps) {
  for (int second = 1; second <= 3; ++second) {
    WorkerReading reading = readingOf("a", {boltAt(second)});
    OwnMetrics& own = reading.executors[0].own;
    own.counters[std::string(257, 'a')] = 1;
    for (int i = 0; i < 600; ++i) own.counters[std::to_string(1'000 * second + i)] = 1;
    step(reading);
  }
  EXPECT_EQ(bolt().metrics.size(), 1'000U);
  EXPECT_EQ(bolt().metrics.back().name, "2399");

  for (int i = 0; i < 60; ++i) store_.record("id", {now_, "count", i, i + 1, "busy"});
  EXPECT_EQ(view().scaling.size(), 50U);
  EXPECT_EQ(view().scaling.back().to, 60);
}

TEST_F(Store, ChartsTheLastTenMinutes) {
  run("a", 1, 700);
  follow();
  const std::vector<ComponentHistory> history = store_.history("id", {});
  ASSERT_EQ(history.size(), 2U);
  EXPECT_EQ(history[0].id, "lines");
  EXPECT_EQ(history[0].points.size(), 601U);
  EXPECT_NEAR(history[0].points.back().latency.value().mean, 0.01, 1e-9);
  EXPECT_DOUBLE_EQ(history[1].points.back().rates.executed, 100);
  EXPECT_EQ(store_.history("id", now_ - 3s).at(1).points.size(), 3U);
}

TEST_F(Store, ForgetsWhatHasGone) {
  run("a", 1, 2);
  report_.graph.fingerprint = "other code";
  assign(1, 1);
  WorkerReading reading = readingOf("b", {boltAt(1)});
  reading.executors[0].inputs[0].stream = "renamed";
  step(reading);
  ASSERT_EQ(bolt().inputs.size(), 1U);
  EXPECT_EQ(bolt().inputs[0].stream, "renamed");
  EXPECT_EQ(bolt().totals.executed, 300U);

  store_.follow({}, now_);
  hear(reading);
  EXPECT_FALSE(store_.view("id", Horizon::Now, now_));
  EXPECT_TRUE(store_.history("id", {}).empty());
  EXPECT_FALSE(store_.overview()->leads);
}

TEST_F(Bottlenecks, IsTheBusyBoltAndNotThoseBlockedBehindIt) {
  run("a", 1, 5, {.busy = 0.05, .blocked = 0.95}, {.busy = 0.9});
  const Bottleneck bottleneck = view().bottleneck.value();
  EXPECT_EQ(bottleneck.component, "count");
  EXPECT_EQ(bottleneck.reason,
            "'count' is busy 90% of the time, at 9 ms a tuple; 'lines' is held back 95% of the time.");
}

TEST_F(Bottlenecks, IsNoneWhileAllKeepUp) {
  run("a", 1, 5, {.busy = 1}, {.busy = 0.9});  // the spout sleeps for half of its time
  EXPECT_FALSE(view().bottleneck);
}

TEST_F(Bottlenecks, IsASpoutThatCannotKeepUpWithItsSource) {
  WorkerReading reading = readingOf("a", {spoutAt(1, {.busy = 1}), boltAt(1)});
  reading.executors[0].own.gauges["lag"] = 5'000;
  step(reading);
  EXPECT_THAT(view().bottleneck.value().reason, AllOf(HasSubstr("'lines' is busy"), HasSubstr("5000 records")));
}

TEST_F(Bottlenecks, IsAnIdleBoltOnlyIfASpoutWaitsForItsAcks) {
  const auto bottleneckWith = [&](const std::string& life, double blocked, double process) {
    WorkerReading reading = readingOf(life, {spoutAt(1, {.blocked = blocked}), boltAt(1)});
    reading.executors[1].inputs[0].latencies.process.add(process, 100);
    step(reading);
    return view().bottleneck;
  };
  EXPECT_EQ(bottleneckWith("a", 0.9, 0.009).value().reason,
            "'count' acks its inputs 9 ms after it gets them, and a tree takes 10 ms; "
            "'lines' is held back 90% of the time.");
  EXPECT_FALSE(bottleneckWith("b", 0, 0.009));
  EXPECT_FALSE(bottleneckWith("c", 0.9, 0.003));
}

TEST_F(Store, ShowsNoLagThatIsNoNumberAndNoUptimeWithoutADate) {
  WorkerReading reading = readingOf("a", {spoutAt(1)});
  reading.executors[0].own.gauges = {{"lag", HUGE_VAL}, {"lag.bytes", 5}};
  step(reading);
  EXPECT_FALSE(view().components.at(0).lagRecords);
  EXPECT_EQ(view().components.at(0).lagBytes, 5);
  EXPECT_EQ(view().uptime, 0);
}

TEST_F(Bottlenecks, IsAKeyedBoltWhoseExecutorsTakeTurnsAtHoldingItsSourceBack) {
  assign(1, 2);
  const auto bottleneckWith = [&](const std::string& life, double blocked, double busy) {
    step(readingOf(life, {spoutAt(1, {.blocked = blocked}), boltAt(1, {.busy = busy}), boltAt(1, {.busy = busy}, 2)}));
    return view().bottleneck;
  };
  EXPECT_THAT(bottleneckWith("a", 0.9, 0.6).value().reason,
              AllOf(HasSubstr("'count' is busy only 60%"), HasSubstr("'lines' is held back 90%")));
  EXPECT_FALSE(bottleneckWith("b", 0.1, 0.6));
  EXPECT_FALSE(bottleneckWith("c", 0.9, 0.2));
}

TEST_F(Bottlenecks, MentionsSkew) {
  assign(1, 2);
  WorkerReading reading = readingOf("a", {spoutAt(1), boltAt(1, {.tuples = 90, .busy = 0.9}), boltAt(1, {10}, 2)});
  reading.executors[1].queueDelay = 2s;
  step(reading);
  EXPECT_THAT(view().bottleneck.value().reason, AllOf(HasSubstr("The busiest executor"), HasSubstr("waits 2.0 s"),
                                                      HasSubstr("one of its 2 tasks gets 90%")));
}

TEST_F(LiveJson, IsReadAsItWasWritten) {
  run("a", 1, 3, {}, {.busy = 1});
  store_.record("id", {now_, "count", 1, 2, "busy"});
  const std::string json = liveJson(view());
  EXPECT_THAT(json, AllOf(HasSubstr(R"("time":1700000003000)"), HasSubstr(R"("checkpoints":null)")));
  EXPECT_EQ(liveViewFromJson(json).components.at(1).executors.at(0).totals.executed, 300U);
  EXPECT_EQ(liveJson(liveViewFromJson(json)), json);
  EXPECT_EQ(liveJson(std::vector{view()}), '[' + json + ']');
  EXPECT_THAT(liveJson(store_.history("id", {})), HasSubstr(R"("points":[{)"));
}

TEST_F(LiveJson, HasNoNumberOrByteThatJsonLacks) {
  WorkerReading reading = readingOf("a", {boltAt(1)});
  reading.executors[0].own.gauges = {{"\xff\"\n", std::nan("")}, {"huge", HUGE_VAL}};
  step(reading);
  const std::string json = liveJson(view());
  EXPECT_THAT(json, AllOf(HasSubstr("\"\uFFFD\\\"\\n\""), Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
  EXPECT_TRUE(std::isnan(liveViewFromJson(json).components.at(1).metrics.at(0).value));
}

TEST_F(LiveJson, RefusesWhatIsNoView) {
  for (const std::string& json :
       std::vector<std::string>{"", "[]", R"({"name":1})", R"({"restarts":1e300})",
                                R"({"components":[{"executors":[{"worker":0}]}]})", std::string(100'000, '[')}) {
    EXPECT_THROW(liveViewFromJson(json), Error) << json.substr(0, 50);
  }
}

}  // namespace
}  // namespace bora::test
