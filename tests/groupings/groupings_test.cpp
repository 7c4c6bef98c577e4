#include <set>

#include "groupings/router.hpp"
#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

using Received = std::vector<std::multiset<int>>;  // by task index

/// Runs `spout` into four tasks on two executors, and returns the first field of what each got.
template <class Source>
Received receivedBy(Source spout, const Callback<BoltDeclarer>& wire) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("spout", std::move(spout));
  const ScriptedBasicBolt bolt{{.execute = [](const Tuple& in, BasicCollector& out) { out.emit(in.get<int>(0)); }}};
  wire(builder.setBolt("bolt", bolt, 2).setNumTasks(4));
  builder.setBolt("capture", capture).globalGrouping("bolt");
  run(builder);
  Received received(4);
  for (const Tuple& tuple : capture.tuples()) {
    received.at(static_cast<std::size_t>(tuple.sourceTask() - 1)).insert(tuple.get<int>(0));
  }
  return received;
}

ListSpout keyed(int count, const std::function<int(int)>& keyOf) {
  std::vector<Values> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) rows.push_back({keyOf(i), i, "constant"});
  return {{"key", "serial", "tag"}, rows};
}

std::size_t holdersOf(const Received& received, int key) {
  return static_cast<std::size_t>(
      std::ranges::count_if(received, [key](const auto& keys) { return keys.contains(key); }));
}

TEST(Groupings, ShufflesTakeTurnsOnAShortStream) {
  EXPECT_THAT(receivedBy(numbers(8), [](auto bolt) { bolt.shuffleGrouping("spout"); }), Each(SizeIs(2)));
  EXPECT_THAT(receivedBy(numbers(8), [](auto bolt) { bolt.noneGrouping("spout"); }), Each(SizeIs(2)));
  EXPECT_THAT(receivedBy(numbers(8), [](auto bolt) { bolt.localOrShuffleGrouping("spout"); }), Each(SizeIs(2)));
}

TEST(Groupings, AllAndGlobal) {
  EXPECT_THAT(receivedBy(numbers(50), [](auto bolt) { bolt.allGrouping("spout"); }), Each(SizeIs(50)));
  EXPECT_THAT(receivedBy(numbers(50), [](auto bolt) { bolt.globalGrouping("spout"); }),
              ElementsAre(SizeIs(50), SizeIs(0), SizeIs(0), SizeIs(0)));
}

TEST(Groupings, FieldsKeepsAKeyOnOneTask) {
  for (const Fields& fields : {Fields{"key"}, Fields{"tag", "key"}}) {
    const Received received = receivedBy(keyed(2'000, [](int i) { return i % 200; }),
                                         [&](auto bolt) { bolt.fieldsGrouping("spout", fields); });
    for (int key = 0; key < 200; ++key) EXPECT_EQ(holdersOf(received, key), 1U);
    EXPECT_THAT(received, Each(SizeIs(testing::Gt(300))));
  }
}

TEST(Groupings, PartialKeySplitsAHotKeyOverTwoTasks) {
  const Received received = receivedBy(keyed(2'000, [](int i) { return i % 2 == 0 ? 0 : i % 100; }),
                                       [](auto bolt) { bolt.partialKeyGrouping("spout", {"key"}); });
  EXPECT_EQ(holdersOf(received, 0), 2U);
  for (int key = 1; key < 100; ++key) EXPECT_LE(holdersOf(received, key), 2U);
  EXPECT_THAT(received, Each(SizeIs(testing::Lt(700))));
}

ScriptedSpout directSpout(std::vector<TaskId> receivers) {
  return ScriptedSpout{{.declare = [](OutputDeclarer& out) { out.declareDirectStream("named", {"n"}); },
                        .next =
                            [receivers = std::move(receivers)](SpoutCollector& out) {
                              for (const TaskId task : receivers)
                                out.stream("named").direct(task).emitReliable(0, task);
                              out.finish();
                            }}};
}

TEST(Groupings, DirectGoesToTheNamedSubscriberOnly) {
  const auto wire = [](auto bolt) { bolt.directGrouping("spout", "named"); };
  EXPECT_EQ(receivedBy(directSpout({4, 2, 4}), wire), (Received{{}, {2}, {}, {4, 4}}));
  EXPECT_EQ(errorOf([&] { receivedBy(directSpout({5}), wire); }),
            "spout 'spout': emitted directly to task 5, which does not subscribe to stream 'named'");
}

TEST(Groupings, CustomAsClassOrFunction) {
  struct Ends : CustomGrouping {
    void chooseTasks(const Tuple& tuple, const std::vector<TaskId>& targets, std::vector<TaskId>& chosen) override {
      if (tuple.get<int>("n") > 0) chosen = {targets.front(), targets.back()};
    }
  };
  const auto byValue = [](const Tuple& tuple, const std::vector<TaskId>& targets) {
    return targets[tuple.get<std::size_t>(0)];
  };
  const auto stray = [](const Tuple&, const std::vector<TaskId>&) { return 9; };
  EXPECT_EQ(receivedBy(numbers(2), [](auto bolt) { bolt.customGrouping("spout", Ends{}); }),
            (Received{{1}, {}, {}, {1}}));
  EXPECT_EQ(receivedBy(numbers(3), [&](auto bolt) { bolt.customGrouping("spout", byValue); }),
            (Received{{0}, {1}, {2}, {}}));
  EXPECT_THAT(errorOf([&] { receivedBy(numbers(1), [&](auto bolt) { bolt.customGrouping("spout", stray); }); }),
              HasSubstr("chose task 9, but its targets are tasks 1 to 4"));
}

// Stored state is filed by these numbers.
TEST(KeyHash, NeverChanges) {
  const internal::KeyHasher whole{{0}, 1};
  EXPECT_EQ(whole(Value{"whale"}.encoded().bytes), 0xfbcab65625b6c2c1U);
  EXPECT_EQ(whole(Value{1851}.encoded().bytes), 0x272fac0afe2fe98eU);
  EXPECT_EQ(internal::KeyHasher({1}, 2)("\x01\xa5whale"), whole("\xa5whale"));
  EXPECT_EQ(internal::KeyHasher({1, 2}, 4)("\x01\x02\x03\x04"), whole("\x02\x03"));
  EXPECT_EQ(internal::KeyHasher({1, 0}, 2)("\x01\x02"), whole("\x02\x01"));
}

TEST(Router, AShuffleStaysNearbyAndPassesOverTargetsThatAreBehind) {
  struct Load : internal::TargetLoad {
    [[nodiscard]] std::uint32_t runLength(std::size_t target) const override { return target == 1 ? 0 : 2; }
  };
  internal::Edge edge;
  edge.grouping = Grouping::LocalOrShuffle;
  internal::Router router{edge, {}, {1, 2, 3, 4}, {0, 1, 3}, 0};
  std::vector<std::size_t> chosen;
  const Tuple unused;
  for (int i = 0; i < 6; ++i) {
    router.route(
        {}, Load{}, [&]() -> const Tuple& { return unused; }, [&](std::size_t target) { chosen.push_back(target); });
  }
  EXPECT_THAT(chosen, ElementsAre(0, 0, 3, 3, 0, 0));
}

}  // namespace
}  // namespace bora::test
