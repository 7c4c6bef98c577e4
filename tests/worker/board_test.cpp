// Notes and loads within one worker.
#include "tests/support/scripted.hpp"
#include "worker/task_board.hpp"
#include "worker/worker_board.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr TimePoint kStart{1h};

TEST(NoteStore, KeepsEachAuthorsLatestWithItsAge) {
  NoteStore store;
  store.post(7, "rate", "old", kStart);
  store.post(7, "rate", "new", kStart + 1s);
  store.copy(2, "rate", "far", kStart);
  store.post(7, "other", "", kStart);
  EXPECT_THAT(store.read("rate", kStart + 3s), ElementsAre(FieldsAre(2, "far", 3s), FieldsAre(7, "new", 2s)));
  EXPECT_THAT(store.read("none", kStart), IsEmpty());

  store.forget([](TaskId author) { return author == 7; });
  EXPECT_THAT(store.read("rate", kStart - 1s), ElementsAre(FieldsAre(2, "far", 0s)));
}

TEST(NoteStore, RefusesWhatIsPastALimitAndChangesNothing) {
  NoteStore store;
  const auto refusal = [&](TaskId author, const std::string& topic, std::size_t bytes) {
    return errorOf([&] { store.post(author, topic, std::string(bytes, 'x'), kStart); });
  };
  store.post(1, std::string(Board::kMaxTopicBytes, 't'), std::string(Board::kMaxNoteBytes, 'x'), kStart);
  EXPECT_THAT(refusal(1, std::string(Board::kMaxTopicBytes + 1, 't'), 0), HasSubstr("a topic may have 256 bytes"));
  EXPECT_THAT(refusal(1, "big", Board::kMaxNoteBytes + 1), HasSubstr("that on 'big' has 262145"));
  for (std::size_t i = 1; i < Board::kMaxTopics; ++i) store.post(1, std::to_string(i), "", kStart);
  EXPECT_THAT(refusal(1, "more", 0), HasSubstr("'more' is one more"));
  EXPECT_THAT(store.read("more", kStart), IsEmpty());
  EXPECT_NO_THROW(store.post(1, "1", "again", kStart));
  EXPECT_NO_THROW(store.post(2, "more", "", kStart));
}

TEST(NoteStore, ChangesAreItsOwnPostsPastTheCursorsOldestFirst) {
  NoteStore store;
  store.post(3, "a", std::string(100, '3'), kStart);
  store.post(1, "unread", "", kStart);
  store.copy(9, "a", "", kStart);
  store.post(2, "b", "2", kStart);
  const NoteChanges first = store.changes({{"a", 0}, {"b", 0}}, 100, kStart);
  ASSERT_THAT(first.posts, ElementsAre(FieldsAre("a", testing::_, testing::Field(&Note::author, 3))));
  EXPECT_FALSE(first.isComplete);
  const NoteChanges rest = store.changes({{"a", first.posts[0].serial}, {"b", 0}}, 100, kStart);
  EXPECT_THAT(rest.posts, ElementsAre(FieldsAre("b", testing::_, FieldsAre(2, "2", 0s))));
  EXPECT_TRUE(rest.isComplete);
}

TEST(TaskBoard, ReadsOnlySoManyTopics) {
  WorkerBoard shared;
  const TaskBoard board{shared, 1};
  for (std::size_t i = 0; i < BoardDemand::kMaxTopics; ++i) std::ignore = board.read(std::to_string(i));
  EXPECT_THAT(errorOf([&] { std::ignore = board.read("more"); }), HasSubstr("may read 1024 topics"));
  EXPECT_THAT(board.read("0"), IsEmpty());
}

Load loadOf(LocalCluster& cluster, const std::string& component) {
  for (const Load& load : cluster.board().loads()) {
    if (load.component == component) return load;
  }
  throw Error{"there is no load of " + component};
}

Duration workOf(const Load& load) {
  return load.elapsed - load.idle - load.blocked;
}

TEST(Loads, ShowWhoWorksWhoIsHeldAndWhoWaitsWhileABoltIsStuck) {
  Gate gate;
  TopologyBuilder builder;
  builder.setSpout("source", numbers(kEndless));
  builder.setBolt("relay", relay()).shuffleGrouping("source");
  builder.setBolt("stuck", basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })).shuffleGrouping("relay");
  builder.setBolt("starved", basicBolt()).shuffleGrouping("stuck");
  LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] {
    const Load stuck = loadOf(cluster, "stuck");
    return workOf(stuck) > 100ms && stuck.queueDelay > 100ms && loadOf(cluster, "source").blocked > 100ms &&
           loadOf(cluster, "relay").blocked > 100ms;
  }));
  const Load before = loadOf(cluster, "stuck");
  const Load starved = loadOf(cluster, "starved");
  const Load after = loadOf(cluster, "stuck");
  EXPECT_GT(after.elapsed, before.elapsed);
  EXPECT_EQ(workOf(after) - workOf(before), after.elapsed - before.elapsed);
  EXPECT_EQ(after.queueDelay - before.queueDelay, after.elapsed - before.elapsed);
  EXPECT_LT(after.cpu, workOf(after) / 2);
  EXPECT_EQ(after.tuples, 1);
  EXPECT_TRUE(eventually([&] { return loadOf(cluster, "starved").idle > starved.idle + 10ms; }));
  EXPECT_EQ(starved.blocked, 0s);
  EXPECT_EQ(starved.queueDelay, 0s);
  gate.open();
}

TEST(Loads, TheTupleInHandDoesNotWait) {
  Gate gate;
  TopologyBuilder builder;
  builder.setSpout("source", numbers(1));
  builder.setBolt("stuck", basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })).shuffleGrouping("source");
  LocalCluster cluster{builder};
  EXPECT_TRUE(eventually([&] { return loadOf(cluster, "stuck").tuples == 1; }));
  EXPECT_EQ(loadOf(cluster, "stuck").queueDelay, 0s);
  gate.open();
}

TEST(Loads, ReachTasksAndOutlastTheRun) {
  std::vector<TaskId> seen;
  const auto look = [&](TaskContext& context) {
    if (context.taskIndex() != 0) return;
    for (const Load& load : context.board().loads()) seen.push_back(load.task);
  };
  TopologyBuilder builder;
  builder.setSpout("source", numbers(1'000));
  builder.setBolt("bolt", ScriptedBasicBolt{{.prepare = look}}, 2).setNumTasks(4).shuffleGrouping("source");
  LocalCluster cluster{builder};
  cluster.wait();
  EXPECT_THAT(seen, ElementsAre(1, 3, 5));
  const std::vector<Load> loads = cluster.board().loads();
  ASSERT_EQ(loads.size(), 3);
  EXPECT_EQ(loads[0].tuples + loads[1].tuples, 1'000);
  EXPECT_EQ(loads[2].tuples, 1'000);
  EXPECT_GT(loads[2].cpu, 0s);
  EXPECT_GT(loads[2].age, 0s);
}

}  // namespace
}  // namespace bora::test
