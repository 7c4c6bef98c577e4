// Records, leadership and sessions.
#include <csignal>

#include "tests/coordination/with_zookeeper.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using zk::Status;
using Read = zk::Request::Kind;
using Write = zk::Operation::Kind;
using Store = WithZooKeeper;

const Address kSecond{"second", 2};

bool comesToSee(const ClusterStore& store, const std::function<bool(const ClusterView&)>& condition) {
  return eventually([&] {
    const auto view = store.view();
    return view->connected && condition(*view);
  });
}

bool comesToLead(const ClusterStore& store) {
  return comesToSee(store, [](const ClusterView& view) { return view.term != 0; });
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

}  // namespace
}  // namespace bora::internal
