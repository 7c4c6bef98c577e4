#include <malloc.h>

#include <csignal>
#include <future>

#include "coordination/cluster_store.hpp"
#include "coordination/layout.hpp"
#include "coordination/zookeeper_server.hpp"
#include "tests/coordination/relay.hpp"
#include "tests/coordination/samples.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"
#include "worker/cluster/pointer_keeper.hpp"
#include "worker/cluster/progress_keeper.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using zk::Status;
using Read = zk::Request::Kind;
using Write = zk::Operation::Kind;

const std::string kPassword = "right";
const Address kFirst{"first", 1};
const Address kSecond{"second", 2};

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error{what};
}

bool comesToSee(const ClusterStore& store, const std::function<bool(const ClusterView&)>& condition) {
  return eventually([&] {
    const auto view = store.view();
    return view->connected && condition(*view);
  });
}

bool comesToLead(const ClusterStore& store) {
  return comesToSee(store, [](const ClusterView& view) { return view.term != 0; });
}

bool comesToSay(const ClusterStore& store, std::string_view problem) {
  return eventually([&] { return says(store.view()->problem, problem); }) && !store.view()->connected;
}

bool comesToHold(const ClusterStore& store, const TopologyRecord& record) {
  return comesToSee(store, [&](const ClusterView& view) {
    const auto found = view.topologies.find(record.name);
    return found != view.topologies.end() && found->second.record && *found->second.record == record;
  });
}

bool comesToHold(const ClusterStore& store, const SupervisorRecord& record) {
  return comesToSee(store, [&](const ClusterView& view) {
    return view.supervisors.contains(record.id) && view.supervisors.at(record.id) == record;
  });
}

class Store : public testing::Test {
 protected:
  void SetUp() override {
    config.zooKeepers = {address};
    config.sessionTimeout = 60s;  // so that only the tests that want it see a session expire
    startServer();
  }

  void startServer(const std::string& folder = "zoo keeper\\é") {
    server.emplace(prepareZooKeeperServer(scratch.path() / folder, address.port),
                   test::ProcessOptions{.environment = {"LC_ALL=C"}});
    require(eventually([&] { return zooKeeperAnswers(address); }), "ZooKeeper did not start");
  }

  std::unique_ptr<ClusterStore> connect(ClusterStore::Options options = {}) {
    auto store = std::make_unique<ClusterStore>(config, kPassword, std::move(options));
    require(eventually([&] { return store->view()->connected; }), "the store did not connect");
    return store;
  }

  /// Connects through `relay`, with a session that expires soon once that is cut.
  std::unique_ptr<ClusterStore> connectThrough(const Relay& relay, ClusterStore::Options options = {}) {
    const ClusterConfig direct = config;
    config.zooKeepers = {{address.host, relay.port()}};
    config.sessionTimeout = 2s;
    auto store = connect(std::move(options));
    config = direct;
    return store;
  }

  std::unique_ptr<zk::Session> openSession(const std::string& password = kPassword) {
    auto session = std::make_unique<zk::Session>(std::vector{address}, 60s, password, [](std::string_view) {});
    require(eventually([&] { return session->connection() != 0; }), "the session did not connect");
    return session;
  }

  test::TempDir scratch;
  const Address address{"127.0.0.1", freePort()};
  std::optional<test::Process> server;
  ClusterConfig config;
  TopologyRecord record = sampleRecord();
};

TEST_F(Store, RemembersTheLastThousandThatWereKilled) {
  const auto leader = connect({.candidate = kFirst});
  leader->create(record);
  leader->remove(record.name, 0);
  EXPECT_TRUE(leader->loadKilled().empty()) << "it was not killed";

  std::vector<std::string> ids;
  record.phase = Phase::Killed;
  record.workers.clear();
  while (ids.size() < 1'002) {
    record.id = ids.emplace_back(newId());
    leader->create(record);
    leader->remove(record.name, 0);
  }
  EXPECT_EQ(connect({})->loadKilled(), std::vector(ids.begin() + 2, ids.end()));
}

TEST_F(Store, WritesShowAtOnceAndReachOthers) {
  config.zooKeeperRoot = "/apps/one/bora";
  std::atomic<int> changes = 0;
  const auto leader = connect({.candidate = kFirst});
  const auto follower = connect({.changed = [&] { ++changes; }});
  const auto worker = connect({.onlyTopology = record.name});
  EXPECT_TRUE(worker->view()->topologies.empty());
  EXPECT_EQ(worker->view()->nimbuses, std::vector{kFirst});

  const TopologyRecord other = sampleRecord("other", newId());
  leader->create(other);
  ASSERT_TRUE(comesToHold(*follower, other));
  const auto untouched = follower->view()->topologies.at("other").record;
  leader->create(record);
  for (std::int32_t version = 0; version < 50; ++version) {
    const StoredTopology stored = leader->view()->topologies.at(record.name);
    ASSERT_EQ(*stored.record, record);
    ASSERT_EQ(stored.version, version);
    ++record.epoch;
    leader->update(record, version);
  }
  EXPECT_TRUE(comesToHold(*follower, record));
  EXPECT_TRUE(comesToHold(*worker, record));
  EXPECT_EQ(worker->view()->topologies.size(), 1);
  EXPECT_EQ(follower->view()->topologies.at("other").record, untouched) << "it was read again";

  EXPECT_TRUE(says(thrown<StoreConflict>([&] { leader->create(record); }), "exists already"));
  EXPECT_TRUE(says(thrown<StoreConflict>([&] { leader->update(record, 49); }), "has changed"));
  EXPECT_THROW(leader->remove(record.name, -1), StoreConflict);
  EXPECT_TRUE(says(thrown<StoreConflict>([&] { follower->update(record, 50); }), "does not lead"));

  const int changesBefore = changes;
  leader->remove(record.name, 50);
  EXPECT_FALSE(leader->view()->topologies.contains(record.name));
  EXPECT_TRUE(comesToSee(*worker, [](const ClusterView& view) { return view.topologies.empty(); }));
  EXPECT_TRUE(eventually([&] { return changes > changesBefore; }));
  leader->create(record);
  EXPECT_TRUE(comesToHold(*worker, record));
}

TEST_F(Store, TheNextCandidateTakesOverWithAllThatWasWritten) {
  auto first = connect({.candidate = kFirst});
  const auto second = connect({.candidate = kSecond});
  EXPECT_NE(first->view()->term, 0);
  EXPECT_EQ(second->view()->term, 0);
  EXPECT_EQ(second->view()->nimbuses, (std::vector{kFirst, kSecond}));

  first->create(record);
  first.reset();
  ASSERT_TRUE(comesToLead(*second));
  EXPECT_TRUE(second->view()->topologies.contains(record.name));
  EXPECT_EQ(second->view()->nimbuses, std::vector{kSecond});

  const std::uint64_t term = second->view()->term;
  first = connect({.candidate = kFirst});
  ASSERT_TRUE(comesToSee(*second, [](const ClusterView& view) { return view.nimbuses.size() == 2; }));
  EXPECT_EQ(second->view()->term, term);
}

TEST_F(Store, ARestartedDaemonDoesNotWaitForItsOldSession) {
  connect();
  const auto old = openSession();
  SupervisorRecord supervisor = sampleSupervisor();
  const std::string path = "/bora/supervisors/" + supervisor.id;
  ASSERT_EQ(old->commit({Write::CreateSequential, "/bora/nimbuses/old-", toJson(CandidateRecord{kFirst})}).status,
            Status::Ok);
  ASSERT_EQ(old->commit({Write::CreateEphemeral, path, toJson(supervisor)}).status, Status::Ok);

  const auto restarted = connect({.candidate = kFirst});
  EXPECT_NE(restarted->view()->term, 0);
  EXPECT_EQ(restarted->view()->nimbuses, std::vector{kFirst});
  supervisor.topologies.clear();
  restarted->advertise(supervisor);
  EXPECT_TRUE(comesToHold(*restarted, supervisor));
  EXPECT_FALSE(old->read({Read::Exists, path}).ownedBySession);

  ASSERT_EQ(old->commit({Write::Remove, path}).status, Status::Ok);
  EXPECT_TRUE(eventually([&] { return old->read({Read::Exists, path}).status == Status::Ok; }));
}

TEST_F(Store, ALeaderThatDoesNotKnowItIsDeposedCannotWrite) {
  test::Gate gate;
  std::atomic<bool> stalled = false;
  std::atomic<bool> stall = false;
  const auto deposed = connect({.candidate = kFirst, .changed = [&] {
                                  if (!stall) return;
                                  stalled = true;
                                  gate.pass();
                                }});
  const auto session = openSession();
  const std::string node = zk::list(*session, "/bora/nimbuses").at(0);
  stall = true;
  const auto successor = connect({.candidate = kSecond});
  EXPECT_TRUE(eventually([&] { return stalled.load(); }));
  session->commit({Write::Remove, "/bora/nimbuses/" + node});
  EXPECT_TRUE(comesToLead(*successor));

  EXPECT_NE(deposed->view()->term, 0);
  EXPECT_TRUE(says(thrown<StoreConflict>([&] { deposed->create(record); }), "no longer leads"));
  gate.open();
  EXPECT_TRUE(zk::list(*session, "/bora/topologies").empty());
  EXPECT_EQ(deposed->view()->term, 0);
  EXPECT_EQ(deposed->view()->nimbuses, (std::vector{kSecond, kFirst}));
}

TEST_F(Store, ACutOffStoreStepsDownExpiresAndRegistersAgain) {
  Relay relay{address.port};
  const auto cutOff = connectThrough(relay, {.candidate = kFirst});
  const std::uint64_t firstTerm = cutOff->view()->term;
  auto other = connect({.candidate = kSecond});
  cutOff->advertise(sampleSupervisor());
  ASSERT_TRUE(comesToHold(*other, sampleSupervisor()));

  relay.setCut(true);
  ASSERT_TRUE(comesToLead(*other));
  EXPECT_TRUE(comesToSay(*cutOff, "does not answer"));
  EXPECT_EQ(cutOff->view()->term, 0);
  EXPECT_TRUE(comesToSee(*other, [](const ClusterView& view) { return view.supervisors.empty(); }));
  other->create(record);

  relay.setCut(false);
  EXPECT_TRUE(comesToHold(*other, sampleSupervisor()));
  EXPECT_TRUE(comesToHold(*cutOff, record));
  EXPECT_EQ(cutOff->view()->nimbuses, (std::vector{kSecond, kFirst}));
  other.reset();
  ASSERT_TRUE(comesToLead(*cutOff));
  EXPECT_GT(cutOff->view()->term, firstTerm);
}

TEST_F(Store, TheViewOutlastsAnOutage) {
  const auto store = connect({.candidate = kFirst});
  const auto worker = connect({.onlyTopology = record.name});
  store->create(record);
  const std::uint64_t firstTerm = store->view()->term;

  server.reset();
  EXPECT_FALSE(zooKeeperAnswers(address));
  ASSERT_TRUE(comesToSay(*store, "ZooKeeper does not answer at " + address.text()));
  EXPECT_EQ(store->view()->term, 0);
  EXPECT_EQ(*store->view()->topologies.at(record.name).record, record);
  EXPECT_THROW(store->update(record, 0), StoreUnavailable);
  EXPECT_THROW(std::ignore = store->loadProgress(record), StoreUnavailable);
  store->advertise(sampleSupervisor());
  const ClusterStore late{config, kPassword, {}};
  std::ignore = ClusterStore{config, kPassword, {}};  // which can also be closed

  startServer();
  ASSERT_TRUE(comesToLead(*store));
  EXPECT_GT(store->view()->term, firstTerm);
  ++record.epoch;
  store->update(record, 0);
  EXPECT_TRUE(comesToHold(*worker, record));
  EXPECT_TRUE(comesToHold(late, sampleSupervisor()));
}

TEST_F(Store, AFrozenServerHangsNeitherWritesNorTheDestructor) {
  auto idle = connect();
  config.sessionTimeout = 2s;
  const auto leader = connect({.candidate = kFirst});
  server->signal(SIGSTOP);
  EXPECT_TRUE(eventually([&] { return !zooKeeperAnswers(address); }));
  const auto start = std::chrono::steady_clock::now();
  EXPECT_THROW(leader->create(record), StoreUnavailable);
  idle.reset();
  EXPECT_LT(std::chrono::steady_clock::now() - start, 30s) << "it waited for the session timeout";
  server->signal(SIGCONT);
  EXPECT_TRUE(comesToLead(*leader));
}

TEST_F(Store, AServerThatLostItsDataIsUsedAgain) {
  config.sessionTimeout = 2s;
  const auto store = connect({.candidate = kFirst});
  store->create(record);
  server.reset();
  startServer("empty");
  EXPECT_TRUE(comesToSee(*store, [](const ClusterView& view) { return view.term != 0 && view.topologies.empty(); }));
}

TEST_F(Store, ANameThatDoesNotResolveIsNotFatal) {
  const Address nowhere{"no..such.name", 1};  // ill-formed, so no name server is asked
  config.zooKeepers = {nowhere};
  EXPECT_TRUE(comesToSay(ClusterStore{config, kPassword, {}}, "cannot find the address of ZooKeeper at no..such"));
  config.zooKeepers = {nowhere, {"localhost", address.port}};
  EXPECT_TRUE(comesToLead(*connect({.candidate = kFirst})));
}

TEST_F(Store, AWrongPasswordCanNeitherReadNorWrite) {
  const auto leader = connect({.candidate = kFirst});
  leader->create(record);
  leader->saveProgress(record, 0, {{"lines", {{"a", "1"}}}});
  leader->advertise(sampleSupervisor());
  ASSERT_TRUE(comesToHold(*leader, sampleSupervisor()));

  ClusterStore stranger{config, "wrong", {.onlyTopology = record.name, .candidate = kFirst}};
  EXPECT_TRUE(comesToSay(stranger, "belongs to another secret"));
  EXPECT_TRUE(says(thrown<StoreUnavailable>([&] { stranger.create(record); }), "another secret"));

  const auto owner = openSession();
  const auto other = openSession("wrong");
  std::vector<std::string> paths{"/bora"};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string path = paths[i];
    SCOPED_TRACE(path);
    for (const std::string& name : zk::list(*owner, path)) paths.push_back(zk::child(path, name));
    EXPECT_EQ(other->read({Read::Get, path}).status, Status::NoAuth);
    EXPECT_EQ(other->read({Read::Children, path}).status, Status::NoAuth);
    EXPECT_EQ(other->commit({Write::Set, path, "x"}).status, Status::NoAuth);
    EXPECT_EQ(other->commit({Write::Create, path + "/x"}).status, Status::NoAuth);
    EXPECT_EQ(other->commit({Write::Remove, path}).status, i == 0 ? Status::NotEmpty : Status::NoAuth);
  }
  EXPECT_EQ(paths.size(), 10);
  EXPECT_NE(leader->view()->term, 0);
}

TEST_F(Store, ARootThatIsOpenToAllIsRefused) {
  const auto other = openSession("wrong");
  other->commit({Write::CreateOpen, "/bora"});
  const ClusterStore store{config, kPassword, {}};
  EXPECT_TRUE(comesToSay(store, "/bora is open to others"));
  other->commit({Write::Remove, "/bora"});
  EXPECT_TRUE(eventually([&] { return store.view()->connected; }));
}

TEST_F(Store, BrokenNodesDisturbNothingElse) {
  const auto leader = connect({.candidate = kFirst});
  leader->create(record);
  const auto session = openSession();
  const std::map<std::string, std::pair<std::string, std::string>> broken{
      {"odd name", {"\xff\x1b", "not valid JSON"}},
      {"empty", {"", "not valid JSON"}},
      {"newer", {R"({"format":2})", "has format 2"}},
      {"copied", {toJson(record), "it is that of 'words'"}}};
  for (const auto& [name, node] : broken) session->commit({Write::Create, "/bora/topologies/" + name, node.first});
  session->commit({Write::Create, "/bora/supervisors/junk", "junk"});
  session->commit({Write::Create, "/bora/nimbuses/junk", "junk"});

  for (const auto& store : {connect(), connect({.candidate = kSecond})}) {
    const auto view = store->view();
    EXPECT_EQ(*view->topologies.at(record.name).record, record);
    EXPECT_TRUE(view->supervisors.empty());
    EXPECT_EQ(view->nimbuses.at(0), kFirst);
    for (const auto& [name, node] : broken) {
      EXPECT_EQ(view->topologies.at(name).record, nullptr);
      EXPECT_TRUE(says(view->topologies.at(name).problem, node.second));
    }
  }
  ASSERT_TRUE(comesToSee(*leader, [](const ClusterView& view) { return view.topologies.size() == 5; }));
  for (const auto& entry : broken) leader->remove(entry.first, 0);
  EXPECT_EQ(leader->view()->topologies.size(), 1);
  EXPECT_TRUE(says(thrown([&] { leader->remove("../nimbuses/junk", 0); }), "cannot name a topology"));
}

TEST_F(Store, OversizedAndInconsistentRecordsAreNotWritten) {
  const auto leader = connect({.candidate = kFirst});
  const std::uint64_t term = leader->view()->term;
  record.program.args = {""};
  record.program.args[0].resize(kMaxRecordBytes - toJson(record).size(), 'x');
  leader->create(record);
  EXPECT_TRUE(comesToHold(*connect(), record));

  record.program.args[0] += 'x';
  EXPECT_TRUE(says(thrown([&] { leader->update(record, 0); }), "the limit is 786432"));
  record = sampleRecord();
  record.workers.pop_back();
  EXPECT_TRUE(says(thrown([&] { leader->update(record, 0); }), "executor 1 has no worker"));
  EXPECT_EQ(leader->view()->topologies.at(record.name).version, 0);
  EXPECT_EQ(leader->view()->term, term);
}

TEST_F(Store, ProgressIsMergedAndFenced) {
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

TEST_F(Store, AWorkerKeepsNothingOfSplitsThatWereForgotten) {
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

TEST_F(Store, ThePointerIsFencedAgainstEarlierGenerationsAndEarlierProcesses) {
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

  openSession()->commit({Write::Set, "/bora/progress/" + record.id + "/checkpoint", R"({"format":2})"});
  EXPECT_TRUE(says(thrown<StateError>([&] { std::ignore = leader->loadPointer(record); }), "has format 2"));
  leader->remove(record.name, 2);
  EXPECT_FALSE(leader->loadPointer(record).version);
}

TEST_F(Store, ACommitWaitsThroughAnOutageAndFindsOutWhetherItLanded) {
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

TEST_F(Store, ThousandsOfSplitsAreSavedByRacingWorkersAndRemoved) {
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
  session->commit({Write::Set, "/bora/topologies/newer", R"({"format":2})"});
  session->commit({Write::Create, "/bora/progress/" + kept.id + "/junk", "junk"});
  leader->remove(record.name, 0);
  EXPECT_EQ(zk::list(*session, "/bora/progress").size(), 2);
  EXPECT_EQ(leader->loadProgress(kept), little);
  EXPECT_EQ(leader->loadProgress(newer), little);
}

}  // namespace
}  // namespace bora::internal
