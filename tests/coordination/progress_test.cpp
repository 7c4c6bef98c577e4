// What workers keep in ZooKeeper: their spouts' progress, and the pointer to the last checkpoint.
#include <malloc.h>

#include <future>

#include "tests/coordination/with_zookeeper.hpp"
#include "worker/cluster/pointer_keeper.hpp"
#include "worker/cluster/progress_keeper.hpp"

namespace bora::internal {
namespace {

using test::eventually;
using WorkerRecords = WithZooKeeper;

TEST_F(WorkerRecords, ProgressIsMergedAndFenced) {
  const auto leader = connect({.candidate = kFirst});
  const auto worker = connect({.onlyTopology = record.name});
  leader->create(record);
  EXPECT_TRUE(worker->loadProgress(record).empty());
  const std::string odd{"../\0\xff%", 6};
  worker->saveProgress(record, 0, {{"lines", {{"a", "1"}, {odd, odd}, {"gone", "1"}}}, {"line", {{"sa", "2"}}}});
  worker->saveProgress(record, 0, {{"lines", {{"a", "3"}, {"gone", ""}, {"never", ""}}}});
  const SavedProgress saved{{"lines", {{"a", "3"}, {odd, odd}}}, {"line", {{"sa", "2"}}}};
  EXPECT_EQ(leader->loadProgress(record), saved);

  const std::string tooLong(kMaxProgressBytes + 1, 'x');
  const SavedProgress oversized{{"lines", {{"a", "4"}, {"b", tooLong}}}};
  EXPECT_TRUE(says(thrown([&] { worker->saveProgress(record, 0, oversized); }), "the limit is 4096"));
  leader->update(record, 0);
  EXPECT_THROW(worker->saveProgress(record, 0, {{"lines", {{"a", "5"}}}}), StoreConflict);
  EXPECT_EQ(worker->loadProgress(record), saved);

  // The version of a new topology of the same name starts at 0 again.
  leader->remove(record.name, 1);
  EXPECT_THROW(worker->saveProgress(record, 1, saved), StoreConflict);
  const TopologyRecord successor = sampleRecord(record.name, newId());
  leader->create(successor);
  worker->saveProgress(record, 0, saved);
  EXPECT_TRUE(leader->loadProgress(successor).empty());
}

TEST_F(WorkerRecords, AWorkerKeepsNothingOfSplitsThatWereForgotten) {
  const auto leader = connect({.candidate = kFirst});
  leader->create(record);
  ProgressKeeper keeper{*leader, record, 0, [] {}};
  const std::size_t heapBefore = mallinfo2().uordblks;
  constexpr std::size_t kSplits = 1'000;
  const std::string path(4'000, 'p');
  for (const char* const value : {"1", ""}) {
    for (std::size_t split = 0; split < kSplits; ++split) keeper.save("lines", {{path + std::to_string(split), value}});
    ASSERT_TRUE(eventually([&] { return keeper.allSaved(); }));
  }
  EXPECT_TRUE(leader->loadProgress(record).empty());
  EXPECT_TRUE(eventually([&] { return mallinfo2().uordblks < heapBefore + kSplits * path.size() / 2; }));
}

TEST_F(WorkerRecords, ThePointerIsFencedAgainstEarlierGenerationsAndEarlierProcesses) {
  const auto leader = connect({.candidate = kFirst});
  record.takesCheckpoints = true;
  leader->create(record);
  const auto worker = connect({.onlyTopology = record.name});
  PointerKeeper first{*worker, record, 0};
  EXPECT_FALSE(first.read({}).value().version);
  ASSERT_TRUE(first.publish({1, "one"}, {}));
  record.active = false;
  leader->update(record, 0);
  ASSERT_TRUE(first.publish({2, "two", "origin"}, {}));
  EXPECT_TRUE(worker->loadProgress(record).empty());

  PointerKeeper successor{*worker, record, 0};
  EXPECT_EQ(successor.claim({}).value().record, (PointerRecord{2, "two", "origin"}));
  EXPECT_FALSE(first.publish({3, "late"}, {}));
  EXPECT_FALSE(PointerKeeper(*worker, record, 0).publish({1, "blind"}, {}));
  ASSERT_TRUE(successor.claim({}));
  ASSERT_TRUE(successor.publish({3, "three"}, {}));

  record.generation = record.workers[0].epoch = ++record.epoch;
  leader->update(record, 1);
  EXPECT_FALSE(successor.publish({4, "stale"}, {}));
  const StoredPointer last = leader->loadPointer(record);
  EXPECT_EQ(last.record.folder, "three");
  EXPECT_THROW(worker->savePointer(record, 1, last), StoreConflict);

  openSession()->commit({zk::Operation::Kind::Set, "/bora/progress/" + record.id + "/checkpoint", R"({"format":2})"});
  EXPECT_TRUE(says(thrown<StateError>([&] { std::ignore = leader->loadPointer(record); }), "has format 2"));
  leader->remove(record.name, 2);
  EXPECT_FALSE(leader->loadPointer(record).version);
}

TEST_F(WorkerRecords, ACommitWaitsThroughAnOutageAndFindsOutWhetherItLanded) {
  const auto leader = connect({.candidate = kFirst});
  record.takesCheckpoints = true;
  leader->create(record);
  Relay relay{address.port};
  const auto worker = connectThrough(relay, {.onlyTopology = record.name});
  PointerKeeper keeper{*worker, record, 0};
  const StoredPointer claimed = keeper.claim({}).value();

  relay.setCut(true);
  ASSERT_TRUE(comesToSay(*worker, "does not answer"));
  const PointerRecord checkpoint{1, "one"};
  auto published = std::async(std::launch::async, [&] { return keeper.publish(checkpoint, {}); });
  // As if its own write had landed, and the answer been lost.
  leader->savePointer(record, 0, {checkpoint, claimed.version});
  relay.setCut(false);
  EXPECT_TRUE(published.get());
  EXPECT_TRUE(keeper.publish({2, "two"}, {}));

  relay.setCut(true);
  ASSERT_TRUE(comesToSay(*worker, "does not answer"));
  std::jthread waiting{[&](const std::stop_token& stop) { EXPECT_FALSE(keeper.publish({3, "three"}, stop)); }};
}

TEST_F(WorkerRecords, ThousandsOfSplitsAreSavedByRacingWorkersAndRemoved) {
  const auto leader = connect({.candidate = kFirst});
  leader->create(record);
  std::array<SavedProgress, 2> halves;
  SavedProgress all;
  for (std::size_t i = 0; i < 10'000; ++i) {
    const std::string split = std::string(200, 'p') + std::to_string(i);
    all["lines"][split] = halves.at(i % 2)["lines"][split] = std::to_string(i);
  }
  {
    const std::jthread other{[&] { connect()->saveProgress(record, 0, halves[0]); }};
    connect()->saveProgress(record, 0, halves[1]);
  }
  EXPECT_TRUE(leader->loadProgress(record) == all);

  const TopologyRecord kept = sampleRecord("kept", newId());
  const TopologyRecord newer = sampleRecord("newer", newId());
  const SavedProgress little{{"lines", {{"a", "1"}}}};
  for (const TopologyRecord& topology : {kept, newer}) {
    leader->create(topology);
    leader->saveProgress(topology, 0, little);
  }
  const auto session = openSession();
  session->commit({zk::Operation::Kind::Set, "/bora/topologies/newer", R"({"format":2})"});
  session->commit({zk::Operation::Kind::Create, "/bora/progress/" + kept.id + "/junk", "junk"});
  leader->remove(record.name, 0);
  EXPECT_EQ(zk::list(*session, "/bora/progress").size(), 2);
  EXPECT_EQ(leader->loadProgress(kept), little);
  EXPECT_EQ(leader->loadProgress(newer), little);
}

}  // namespace
}  // namespace bora::internal
