// Joins and `process` against plain models, and state through rollbacks and restores.
#include <bora/file_spout.hpp>
#include <bora/pattern.hpp>

#include "tests/streams/support.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {
namespace {

using Keyed = StreamTest;

KeyedStream<std::string, Sale> byShop(const Stream<Sale>& sales) {
  return sales.keyBy(&Sale::shop);
}

template <class T>
std::vector<T> sorted(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return items;
}

class Joins : public StreamTest {
 protected:
  Stream<Sale> timed(std::string_view id, const std::vector<Sale>& sales) {
    return streams_.fromRange(id, sales, 2).eventTime(&Sale::time, 3s);
  }

  const std::vector<Sale> lefts_ = randomSales(600, 1, 3);
  const std::vector<Sale> rights_ = randomSales(500, 2, 3);
};

TEST_F(Joins, ByIntervalAgreeWithAModel) {
  using Pair = std::pair<Sale, std::optional<Sale>>;
  const auto [cheap, dear] = timed("right", rights_).branch([](const Sale& sale) { return sale.amount < 300; });
  const auto left = timed("left", lefts_).shuffle();
  const Collected<Pair> pairs = collect(byShop(left).join<JoinKind::Left>(byShop(cheap.merge(dear)), -1s, 0s));
  left.name("renamed later");
  run();

  std::vector<Pair> expected;
  for (const Sale& one : lefts_) {
    const std::size_t before = expected.size();
    for (const Sale& other : rights_) {
      if (one.shop == other.shop && other.time >= one.time - 1s && other.time <= one.time)
        expected.emplace_back(one, other);
    }
    if (expected.size() == before) expected.emplace_back(one, std::nullopt);
  }
  EXPECT_EQ(pairs.sorted(), sorted(expected));
}

TEST_F(Joins, RightAndFullGiveWhatHasNoPartner) {
  using Side = std::optional<Sale>;
  const auto left = byShop(timed("left", lefts_));
  const auto right = byShop(timed("right", rights_));
  const Collected<std::pair<Side, Side>> full = collect(left.join<JoinKind::Full>(right, 0s, 0s));
  const Collected<std::pair<Side, Sale>> ofRights =
      collect(left.window(Tumbling{1s}).join<JoinKind::Right>(right).map([](const auto& pane) { return pane.value; }));
  run();

  const auto partnersOf = [](const Sale& one, std::vector<Sale> others) {
    std::erase_if(others, [&](const Sale& other) { return one.shop != other.shop || one.time != other.time; });
    return others;
  };
  std::vector<std::pair<Side, Sale>> expected;
  for (const Sale& one : rights_) {
    const std::vector<Sale> partners = partnersOf(one, lefts_);
    for (const Sale& partner : partners) expected.emplace_back(partner, one);
    if (partners.empty()) expected.emplace_back(std::nullopt, one);
  }
  EXPECT_EQ(ofRights.sorted(), sorted(expected));

  std::vector<std::pair<Side, Side>> ofBoth{expected.begin(), expected.end()};
  for (const Sale& one : lefts_) {
    if (partnersOf(one, rights_).empty()) ofBoth.emplace_back(one, std::nullopt);
  }
  EXPECT_EQ(full.sorted(), sorted(ofBoth));
}

TEST_F(Joins, ByWindowPairAStreamWithItself) {
  using Row = std::tuple<std::string, std::int64_t, std::int64_t, std::int64_t>;
  const auto sales = timed("sales", lefts_);
  const auto views = sales.keyBy([](const Sale& sale) { return std::string_view{sale.shop}; });
  const auto rows = collect(byShop(sales).window(Tumbling{1s}).join(views).map([](const auto& pane) {
    return Row{pane.key, secondsOf(pane.window.start), pane.value.first.amount, pane.value.second.amount};
  }));
  run();

  std::vector<Row> expected;
  for (const Sale& one : lefts_) {
    for (const Sale& other : lefts_) {
      if (one.shop != other.shop || one.time != other.time) continue;
      expected.emplace_back(one.shop, secondsOf(one.time), one.amount, other.amount);
    }
  }
  EXPECT_EQ(rows.sorted(), sorted(expected));
  EXPECT_EQ(components(), (Fields{"sales", "join"}));
  EXPECT_TRUE(refuses([&] { byShop(sales).window(Tumbling{1s}).allowLateness(1s).join(views); }, "a join takes no"));
}

TEST_F(Joins, HandBackTheLateElementsOfEachSide) {
  setGuarantee("exactly-once");
  const ListSpout spout{{"shop", "amount", "time"}, {{"a", 1, at(10)}, {"a", 2, at(1)}, {"a", 3, at(2)}}};
  const auto [odd, even] =
      streams_.source<Sale>("sales", spout).eventTime(&Sale::time, 0s).branch([](const Sale& sale) {
        return sale.amount % 2 == 1;
      });
  const auto sendingLateTo = [](const Stream<Sale>& sales, const Collected<Sale>& late) {
    return byShop(sales).onLate([late](const Stream<Sale>& tooLate) { tooLate.forEach(late); });
  };
  const Collected<Sale> lateLeft;
  const Collected<Sale> lateRight;
  sendingLateTo(odd, lateLeft).join<JoinKind::Left>(sendingLateTo(even, lateRight), 0s, 1s);
  run();

  EXPECT_EQ(lateLeft.all(), (std::vector<Sale>{{"a", 3, at(2)}}));
  EXPECT_EQ(lateRight.all(), (std::vector<Sale>{{"a", 2, at(1)}}));
}

struct Visit {
  std::vector<Sale> sales;
  std::optional<Time> deadline;
};

/// Emits a shop's total once it has had no sale for two seconds.
Stream<Sale> quietTotals(const Stream<Sale>& sales) {
  return byShop(sales).process<Sale, Visit>(
      [](const Sale& sale, auto& shop) {
        Visit& visit = shop.state();
        visit.sales.push_back(sale);
        if (visit.deadline) shop.cancelTimer(*visit.deadline);
        shop.setTimer(visit.deadline.emplace(shop.time() + 2s));
      },
      [](auto& shop) {
        Sale total{shop.key(), 0, shop.time()};
        for (const Sale& sale : shop.state().sales) total.amount += sale.amount;
        shop.emit(total);
        shop.clearState();
      });
}

TEST_F(Keyed, ProcessKeepsStructsAndFiresEventTimers) {
  const std::vector<Sale> sales{{"a", 1, at(1)}, {"b", 2, at(1)}, {"a", 4, at(2)}};
  const auto totals = quietTotals(streams_.fromRange("sales", sales).eventTime(&Sale::time)).parallelism(2);
  const auto seen = collect(totals);
  const auto counts =
      collect(totals.window(Tumbling{4s}).countByKey().map([](const auto& pane) { return pane.window.start; }));
  run();

  EXPECT_EQ(seen.sorted(), (std::vector<Sale>{{"a", 5, at(4)}, {"b", 2, at(3)}}));
  EXPECT_EQ(counts.sorted(), (std::vector{at(0), at(4)})) << "what a timer emits has its time";
  EXPECT_EQ(components(), (Fields{"sales", "process", "count"}));
}

TEST_F(Keyed, ProcessFiresTimersByTheClockAndNeedsAFunctionForThem) {
  const auto keyed = streams_.fromRange("ones", std::array{1}).keyBy();
  const auto setTimer = [](int /*element*/, auto& key) { key.setTimer(at(1), TimeDomain::Processing); };
  const auto fired = collect(keyed.process<bool, int>(
      setTimer, [](auto& key) { key.emit(key.timeDomain() == TimeDomain::Processing && !key.hasState()); }));
  run();
  EXPECT_EQ(fired.all(), std::vector{true});

  keyed.process<bool, int>(setTimer);
  EXPECT_TRUE(refuses([&] { run(); }, "was given no function"));
}

TEST_F(Keyed, PassesRowsOfAFileThroughAPattern) {
  struct Payment {
    std::string_view card;
    double amount;
  };
  const auto file = folder_.write("payments.csv", R"(time,amount,card
2024-01-01T00:00:00Z,0.5,a
2024-01-01T00:00:01Z,0.5,b
2024-01-01T00:00:02Z,20,a
2024-01-01T00:00:03Z,900,a
)");
  Pattern theft = Pattern::begin("probe").where([](const Tuple& in) { return in.get<double>("amount") < 1; });
  theft.next("spend").where([](const Tuple& in) { return in.get<double>("amount") > 500; }).within(1min);
  const auto drained =
      collect(streams_.source<Payment>("payments", FileSpout{file.string()}.eventTime("time"), 2)
                  .filter([](const Payment& payment) { return payment.amount != 20; })
                  .through<std::string>("thefts", PatternMatcher{theft}.groupBy({"card"}), {"card"}, {"card"}));
  const auto probed = collect(streams_.from<std::string>("thefts", kTimedOutStream, {"card"}));
  run();

  EXPECT_EQ(drained.all(), Fields{"a"});
  EXPECT_EQ(probed.all(), Fields{"b"});
}

class Restores : public testing::Test {
 protected:
  static constexpr std::uint64_t kCount = 200'000;
  static constexpr std::uint64_t kKeys = 10;

  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;

    friend auto operator<=>(const Tally&, const Tally&) = default;
  };
  using Tallies = Collected<std::pair<std::uint64_t, Tally>>;

  Restores() {
    config_.set("topology.guarantee", "exactly-once").set("state.dir", folder_.path().string());
    config_.set("topology.state.checkpoint.interval.ms", 5);
  }

  /// Tallies each key's numbers twice over, in a combining aggregate and in `process`.
  TopologyBuilder topology(int tasks, const std::function<void(std::uint64_t)>& watch) {
    TopologyBuilder builder;
    const auto make = [watch](std::uint64_t number) {
      watch(number);
      return number;
    };
    const auto keyed = StreamBuilder{builder}.generate("numbers", kCount, make, tasks).keyBy([](std::uint64_t number) {
      return number % kKeys;
    });
    const auto merge = [](Tally& tally, const Tally& more) {
      tally = {tally.count + more.count, tally.sum + more.sum};
    };
    keyed.aggregate<Tally>([=](Tally& tally, std::uint64_t number) { merge(tally, {1, number}); }, merge)
        .forEach(aggregated_);
    keyed
        .process<std::pair<std::uint64_t, Tally>, Tally>(
            [=](std::uint64_t number, auto& key) {
              if (!key.hasState()) key.setTimer(at(1));
              merge(key.state(), {1, number});
            },
            [](auto& key) { key.emit({key.key(), key.state()}); })
        .forEach(processed_);
    return builder;
  }

  void expectExactTallies() const {
    std::vector<std::pair<std::uint64_t, Tally>> expected;
    expected.reserve(kKeys);
    constexpr std::uint64_t kEach = kCount / kKeys;
    for (std::uint64_t key = 0; key < kKeys; ++key) {
      expected.emplace_back(key, Tally{kEach, (kEach * key) + (kKeys * kEach * (kEach - 1) / 2)});
    }
    EXPECT_EQ(aggregated_.sorted(), expected);
    EXPECT_EQ(processed_.sorted(), expected);
  }

  TempDir folder_;
  Config config_;
  Tallies aggregated_;
  Tallies processed_;
};

TEST_F(Restores, AreExactlyOnceAfterAKillAndWithOtherTasks) {
  std::atomic<bool> isKilled = false;
  {
    // It crawls after a while, so that checkpoints come before the end.
    LocalCluster first{topology(2,
                                [&](std::uint64_t number) {
                                  if (number > 20'000 && number % 256 == 0 && !isKilled)
                                    std::this_thread::sleep_for(100ms);
                                }),
                       config_};
    ASSERT_TRUE(eventually([&] { return first.stats().checkpoints.committed >= 3; }));
    first.kill();
    isKilled = true;
  }
  std::atomic<std::uint64_t> made = 0;
  LocalCluster{topology(3, [&](std::uint64_t /*number*/) { ++made; }), config_}.wait();

  EXPECT_GT(made, 0U);
  EXPECT_LT(made, kCount) << "it started again from nothing";
  expectExactTallies();
}

TEST_F(Restores, AreExactlyOnceAfterAStepHasThrown) {
  std::atomic<bool> hasThrown = false;
  const auto throwOnce = [&](std::uint64_t number) {
    if (number == 150'001 && !hasThrown.exchange(true)) throw FailedException{};
  };
  LocalCluster{topology(2, throwOnce), config_}.wait();
  EXPECT_TRUE(hasThrown);
  expectExactTallies();
}

TEST_F(Restores, RefuseAStructWhoseMembersHaveChanged) {
  struct Swapped {
    std::uint64_t sum = 0;
    std::uint64_t count = 0;
  };
  const auto runWith = [&]<class S>(const S& /*state*/) {
    TopologyBuilder builder;
    StreamBuilder{builder}
        .fromRange("ones", std::array{1})
        .keyBy()
        .template process<int, S>([](int /*element*/, auto& key) { ++key.state().count; });
    LocalCluster{builder, config_}.wait();
  };
  runWith(Tally{});
  EXPECT_TRUE(refuses([&] { runWith(Swapped{}); }, "{count: integer, sum: integer}"));
}

}  // namespace
}  // namespace bora::test
