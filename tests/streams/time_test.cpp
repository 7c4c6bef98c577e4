// What is late, and what must not be, when a step in the source gives the times.
#include <map>

#include "tests/streams/support.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {
namespace {

using BySecond = std::map<std::int64_t, std::int64_t>;
using CountPane = Pane<std::tuple<>, std::int64_t>;

BySecond byStart(const std::vector<CountPane>& panes) {
  BySecond counts;
  for (const CountPane& pane : panes) counts[secondsOf(pane.window.start)] += pane.value;
  return counts;
}

class Lateness : public StreamTest, public testing::WithParamInterface<std::string> {};

TEST_P(Lateness, FollowsFromTheOrderAloneAndCountsElements) {
  setGuarantee("exactly-once");
  std::vector<Time> times;
  std::vector<Values> rows;
  BySecond expected;
  std::uint64_t late = 0;
  std::int64_t watermark = INT64_MIN;
  for (const Sale& sale : randomSales(3000, 9, 8)) {
    times.push_back(sale.time);
    rows.push_back({sale.time});
    const std::int64_t second = secondsOf(sale.time);
    second + 1 <= watermark ? void(++late) : void(++expected[second]);
    watermark = std::max(watermark, second - 3);
  }
  const Stream<Time> source = GetParam() == "range" ? streams_.fromRange("times", times)
                                                    : streams_.source<Time>("times", ListSpout{{"time"}, rows});
  const auto panes = collect(source.eventTime(std::identity{}, 3s).window(Tumbling{1s}).countByKey());
  const TopologyStats stats = run();

  ASSERT_GT(late, 100U);
  EXPECT_EQ(byStart(panes.all()), expected);
  EXPECT_EQ(stats.components.at("count").late, late);
}

INSTANTIATE_TEST_SUITE_P(Streams, Lateness, testing::Values("range", "spout"));

class Replaying : public StreamTest {
 protected:
  Replaying() {
    setGuarantee("at-least-once");
    config_.set("topology.replay.backoff.millis", 50);
  }

  /// 2,560 elements, in ten runs that each have a second to themselves. A run begins with its latest time.
  Stream<Time> times(const std::function<void(std::uint64_t)>& watch) {
    const auto make = [watch](std::uint64_t index) {
      watch(index);
      return at(static_cast<std::int64_t>(index / 256) + (index % 256 == 0 ? 1 : 0));
    };
    return streams_.generate("times", 2560, make).eventTime(std::identity{}, 1s);
  }

  std::atomic<int> failures_ = 0;
};

TEST_F(Replaying, AnElementThatThrewBeforeItHadATimeIsNotLate) {
  const auto throwTwice = [&](std::uint64_t index) {
    if (index == 3 * 256 && failures_++ < 2) throw FailedException{};
  };
  const auto panes = collect(times(throwTwice).window(Tumbling{1s}).countByKey());
  const TopologyStats stats = run();

  EXPECT_EQ(failures_, 3);
  EXPECT_EQ(stats.components.at("count").late, 0U);
  EXPECT_EQ(byStart(panes.all())[3], 256);
}

TEST_F(Replaying, ATupleThatIsEarlierThanTheFirstOfItsMessageIsNotLate) {
  const auto failOnce = [&](Time time) {
    if (time == at(3) && failures_++ == 100) throw FailedException{};
    return true;
  };
  collect(times([](std::uint64_t /*index*/) {}).shuffle().filter(failOnce).window(Tumbling{1s}).countByKey());
  const TopologyStats stats = run();

  EXPECT_GT(failures_, 256);
  EXPECT_EQ(stats.components.at("count").late, 0U);
}

TEST_F(Replaying, TheWatermarkMovesOnOnceTheReplayIsDone) {
  const auto make = [&](std::uint64_t index) {
    if (index == 1000 && failures_++ == 0) throw FailedException{};
    return Time{1ms * index};
  };
  config_.set("topology.message.timeout.secs", 3600);
  const auto panes = collect(streams_.generate("times", StreamBuilder::kEndless, make)
                                 .eventTime(std::identity{}, 0s)
                                 .window(Tumbling{1s})
                                 .countByKey());
  const LocalCluster cluster{builder_, config_};
  EXPECT_TRUE(eventually([&] { return panes.all().size() > 3; }));
}

}  // namespace
}  // namespace bora::test
