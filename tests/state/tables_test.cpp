// What the handles promise while a task runs.
#include <numeric>
#include <random>
#include <set>

#include "tests/state/job.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::test {
namespace {

/// Knows how many of it are alive, and asks for more alignment than `new` gives.
struct alignas(64) Counted {
  Counted() { ++alive; }
  Counted(const Counted& other) : text(other.text) { ++alive; }
  Counted& operator=(const Counted&) = default;
  ~Counted() { --alive; }

  static inline int alive = 0;
  std::string text;
};

}  // namespace
}  // namespace bora::test

template <>
struct bora::Codec<bora::test::Counted> {
  static void encode(Encoder& out, const test::Counted& value) { out.writeString(value.text); }
  static test::Counted decode(Decoder& in) {
    test::Counted value;
    value.text = in.readString();
    return value;
  }
};

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;

Config cacheOf(int bytes) {
  return Config{}.set("state.cache.bytes", bytes);
}

using Tables = OnEachStore;
BORA_ON_EACH_STORE(Tables);

TEST_P(Tables, KeepReferencesWhileOtherKeysAreAddedAndVisited) {
  job_.start(shape(1, cacheOf(1)));
  const auto totals = job_.task().value<int>("totals");
  const auto counts = job_.task().value<int>("counts");
  int& total = totals["all"];
  for (int i = 0; i < 3'000; ++i) totals[i] = counts[i] = 1;
  counts.forEach([&](const Key& key, int count) { total += count + totals[key.get<int>() + 5'000]; });
  job_.maintain();
  EXPECT_EQ(*totals.find("all"), 3'000);
}

TEST_P(Tables, HoldListsAndMapsOfManyEntries) {
  job_.start(shape());
  const auto list = job_.task().list<int>("list");
  const auto map = job_.task().map<int, int>("map");
  std::vector<int> numbers(3'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const int number : numbers) {
    list.add("k", number);
    map.put("k", number, number);
  }
  list.add({"k", 1}, -1);
  EXPECT_EQ(list.get("k"), numbers);
  list.forEach("k", [&](int item) { list.add("k", item); });
  EXPECT_EQ(list.get("k").size(), 6'000U);
  list.clear("k");
  EXPECT_TRUE(list.get("k").empty());
  EXPECT_THAT(list.get({"k", 1}), ElementsAre(-1));

  int visits = 0;
  map.forEach("k", [&](int name, int /*value*/) {
    EXPECT_EQ(name, 2 * visits++);
    map.erase("k", name + 1);
  });
  EXPECT_EQ(visits, 1'500);
}

TEST_P(Tables, FireManyTimersInOrderAndOnce) {
  job_.start(shape());
  EXPECT_FALSE(job_.task().hasTimers(TimeDomain::Processing));
  const Timers timers = job_.task().timers("t");
  EXPECT_TRUE(job_.task().hasTimers(TimeDomain::Processing));
  EXPECT_EQ(job_.task().nextTimer(TimeDomain::Processing), std::nullopt);
  const auto at = [](int i) { return Time{std::chrono::seconds{i - 2'000}}; };
  for (int i = 0; i < 8'000; ++i) timers.set("k", at(i * 7 % 4'000));
  for (int i = 1; i < 4'000; i += 2) timers.cancel("k", at(i));
  job_.task().closeTimers(TimeDomain::Processing);
  timers.set("k", at(-1));
  for (int i = 0; i < 4'000; i += 2) {
    ASSERT_EQ(job_.task().nextTimer(TimeDomain::Processing), at(i));
    ASSERT_FALSE(job_.task().takeTimer(TimeDomain::Processing, at(i) - 1ns));
    ASSERT_EQ(job_.task().takeTimer(TimeDomain::Processing, at(i)).value().key, Key{"k"});
  }
  EXPECT_FALSE(job_.task().takeTimer(TimeDomain::Processing, Time::max()));
}

TEST_P(Tables, FireTimersThatAreSetAgainInTheOrderOfTheStore) {
  using Entry = std::tuple<Time, std::size_t, std::size_t, std::string>;
  const auto entryOf = [](const Key& key, Time time) {
    return Entry{time, internal::keyGroupOf(internal::hashOfKey(Key{key.get<int>()}.encoded())), key.encoded().size(),
                 key.encoded()};
  };
  std::mt19937 random{7};
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  std::set<Entry> model;
  Time now{};
  for (int run = 0; run < 10; ++run) {
    job_.start(shape());
    const Timers timers = job_.task().timers("t");
    job_.seal();
    const bool isCrowded = run % 2 == 1;  // so that the timers of one time are sorted in bulk
    const auto change = [&](const Key& key, bool sets) {
      const Time time = now + std::chrono::seconds{below(4)};
      sets ? timers.set(key, time) : timers.cancel(key, time);
      sets ? (void)model.insert(entryOf(key, time)) : (void)model.erase(entryOf(key, time));
    };
    for (int step = 0; step < 2'000; ++step) {
      const bool isBurst = isCrowded && below(400) == 0;
      const int usual = model.size() < 100 ? 4 : 1;
      for (int left = isBurst ? below(3'000) : usual; left > 0; --left) {
        const Key key{below(isCrowded ? 200 : 20), "a long front " + std::to_string(9 * below(3))};
        change(key, below(isBurst ? 500 : 3) > 0);
      }
      const std::optional<Timer> timer = job_.task().takeTimer(TimeDomain::Processing, Time::max());
      ASSERT_EQ(timer.has_value(), !model.empty());
      if (!timer) continue;
      ASSERT_EQ(entryOf(timer->key, timer->time), model.extract(model.begin()).value());
      now = timer->time;
      for (int left = below(3); left > 0; --left) change(timer->key, below(4) > 0);
    }
    job_.checkpoint();
  }
}

TEST_P(Tables, ReadTheClockOnlyInMaintainAndOnlyIfSomethingExpires) {
  job_.start(shape());
  job_.task().value<int>("lasting")["k"] = 1;
  job_.maintain();
  EXPECT_EQ(job_.clockReads, 0);
  const auto brief = job_.task().value<int>("brief", {1s});
  const int reads = job_.clockReads;
  brief["k"] = 1;
  EXPECT_NE(brief.find("k"), nullptr);
  EXPECT_EQ(job_.clockReads, reads);
}

TEST_P(Tables, ExpireOnTheDotAndForGood) {
  job_.start(shape());
  const auto brief = job_.task().value<int>("brief", {1s});
  const auto endless = job_.task().value<int>("endless", {std::chrono::milliseconds::max()});
  brief["k"] = endless["k"] = 1;
  const auto livesAfter = [&](std::chrono::nanoseconds step) {
    job_.now += step;
    job_.maintain();
    return brief.find("k") != nullptr;
  };
  EXPECT_TRUE(livesAfter(1s - 1ns));
  EXPECT_FALSE(livesAfter(1ns));
  EXPECT_FALSE(livesAfter(-1h));
  EXPECT_EQ(brief["k"], 0);
  EXPECT_NE(endless.find("k"), nullptr);
}

TEST_P(Tables, DescribeAKeyAsJson) {
  job_.start(shape());
  auto& state = job_.task();
  const auto text = state.value<std::string>("text");
  const auto list = state.list<std::string>("list");
  text["k"] = "hello";
  list.add("k", "x");
  list.add("k", "y");
  state.map<int, bool>("map").put("k", 7, true);
  EXPECT_THAT(state.describe(Key{"k"}),
              ElementsAre(Pair("list", R"(["x","y"])"), Pair("map", R"({"7":true})"), Pair("text", R"("hello")")));
  EXPECT_TRUE(state.describe(Key{"nobody"}).empty());

  text["k"] = std::string(2'000'000, 'x');
  list.add("k", text["k"]);
  auto described = state.describe(Key{"k"});
  EXPECT_EQ(described["text"], R"({"truncated":true,"bytes":2000005})");
  EXPECT_EQ(described["list"], R"({"truncated":true,"first":["x","y"]})");
}

TEST(ValueOrder, DependsOnlyOnTheKeys) {
  const auto orderOf = [](const std::string& store, int step) {
    Job job;
    job.start({.store = store, .inputs = [](BoltDeclarer& bolt) { bolt.fieldsGrouping("in", {"a"}); }});
    const auto values = job.task().value<int>("values");
    for (int i = 0; i < 600; ++i) {
      const int n = i * step % 600;
      values[{n % 5, std::string(static_cast<std::size_t>(n % 50) * 100, '\xe9') + std::to_string(n)}] = n;
    }
    std::vector<int> order;
    values.forEach([&](const Key& /*key*/, int n) { order.push_back(n); });
    return order;
  };
  const std::vector<int> order = orderOf("memory", 1);
  EXPECT_EQ(order.size(), 600U);
  EXPECT_EQ(orderOf("memory", 7), order);
  EXPECT_EQ(orderOf("rocksdb", 11), order);
}

TEST(ValueCache, KeepsToItsLimitAlsoWhileAllKeysAreVisited) {
  Job job;
  job.start({.store = "rocksdb", .config = cacheOf(200'000)});
  const auto values = job.task().value<Counted>("values");
  const auto others = job.task().value<Counted>("others");
  int most = 0;
  for (int i = 0; i < 3'000; ++i) {
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(&values[i]) % alignof(Counted), 0U);
    values[i].text = others[i].text = std::string(1'000, 'x');
    job.maintain();
    most = std::max(most, Counted::alive);
  }
  int visits = 0;
  values.forEach([&](const Key& key, const Counted& value) {
    visits += others[key].text == value.text ? 1 : 0;
    most = std::max(most, Counted::alive);
  });
  EXPECT_EQ(visits, 3'000);
  EXPECT_GT(most, 50);
  EXPECT_LE(most, 200);
  job.stop();
  EXPECT_EQ(Counted::alive, 0);
}

TEST(ValueCache, SparesKeysThatAreInUse) {
  Job job;
  job.start({.store = "rocksdb", .config = cacheOf(50'000)});
  const auto values = job.task().value<std::set<int>>("values");
  const auto useHotKeys = [&] {
    std::vector<const void*> places;
    places.reserve(20);
    for (int key = 0; key < 20; ++key) places.push_back(&values[key]);
    return places;
  };
  std::vector<const void*> settled;
  for (int i = 0; i < 6'000; ++i) {
    values[100 + i].insert(i);
    if (i == 2'000) settled = useHotKeys();
    useHotKeys();
    job.maintain();
  }
  const std::vector<const void*> places = useHotKeys();
  EXPECT_GT(std::inner_product(places.begin(), places.end(), settled.begin(), 0, std::plus{}, std::equal_to{}), 15);
}

TEST(Sweeping, FreesExpiredValuesThatNobodyTouches) {
  Job job;
  job.start({});
  const auto values = job.task().value<Counted>("values", {1s});
  int most = 0;
  for (int i = 0; i < 50'000; ++i) {
    values[i].text = "x";
    job.now += 1ms;
    job.maintain();
    most = std::max(most, Counted::alive);
  }
  EXPECT_LT(most, 2'000);
  job.now += 1s;
  job.maintain();
  EXPECT_EQ(Counted::alive, 0);
}

}  // namespace
}  // namespace bora::test
