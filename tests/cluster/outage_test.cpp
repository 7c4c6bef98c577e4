// What commands and topologies do while a daemon or a record is out of order.
#include <csignal>

#include "coordination/json.hpp"
#include "coordination/session.hpp"
#include "tests/cluster/scenarios.hpp"
#include "transport/rpc.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

void crash(int pid) {
  ASSERT_GT(pid, 1);
  ASSERT_EQ(kill(pid, SIGKILL), 0);
  ASSERT_TRUE(eventually([&] { return !isRunning(pid); }));
}

TEST(ClusterOutage, ARestartedNimbusMovesNoWorker) {
  const TestCluster cluster;
  const Copy copy{cluster};
  Process follower{bora(copy.submit({"--wait"})), cluster.options()};
  follower.awaitErr("is ACTIVE");
  const std::vector<int> pids = cluster.workerPids("copy");

  crash(cluster.daemonPids("nimbus").at(0));
  EXPECT_TRUE(refused(cluster.run({"list"}), 1, "Nimbus is unreachable"));
  EXPECT_TRUE(copy.flows());

  cluster.require({"cluster", "up"});
  EXPECT_TRUE(eventually([&] { return cluster.workerPids("copy") == pids; }));
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
  EXPECT_EQ(follower.wait().status, 0);
}

TEST(ClusterOutage, CommandsFindTheLeaderThroughAStandbyAndRideOutAnElection) {
  const TestCluster cluster{1};
  Process standby{bora({"nimbus", "--config", cluster.writeConfig("standby", "nimbus.thrift.port: 0\n")}),
                  cluster.options()};
  internal::RpcClient leader{internal::Secret::load(cluster.home() / "secret"), cluster.config().nimbusSeeds.at(0)};
  const auto nimbuses = [&] { return internal::call(leader, internal::nimbus_rpc::kCluster, {}, kPatience).nimbuses; };
  ASSERT_TRUE(eventually([&] { return nimbuses().size() == 2; }));
  const std::string address = nimbuses().at(1).text();
  const std::string client = cluster.folder().write("client.yaml", "nimbus.seeds: ['" + address + "']\n");
  cluster.require(puppet(cluster, "steady", {"--config", client}));

  // The new worker needs nothing of the dead leader.
  crash(cluster.daemonPids("nimbus").at(0));
  cluster.require({"rebalance", "steady", "-n", "2", "--config", client});
  EXPECT_THAT(cluster.json({"describe", "steady", "--config", client}).at("workers"), SizeIs(2));
}

TEST(ClusterOutage, AStandbyThatCannotStoreCodeStopsNoSubmission) {
  const TestCluster cluster{1};
  const std::filesystem::path config = cluster.writeConfig("standby", "nimbus.thrift.port: 0\n");
  const Process standby{bora({"nimbus", "--config", config}), cluster.options()};
  internal::RpcClient leader{internal::Secret::load(cluster.home() / "secret"), cluster.config().nimbusSeeds.at(0)};
  const auto nimbuses = [&] { return internal::call(leader, internal::nimbus_rpc::kCluster, {}, kPatience).nimbuses; };
  ASSERT_TRUE(eventually([&] { return nimbuses().size() == 2; }));
  ASSERT_TRUE(std::filesystem::remove(config.parent_path() / "standby-data/nimbus/code"));

  const std::string client = cluster.folder().write("client.yaml", "nimbus.seeds: ['" + nimbuses().at(1).text() + "']");
  EXPECT_THAT(cluster.require(puppet(cluster, "steady", {"--config", client})).err, HasSubstr("has no copy"));
}

TEST(ClusterOutage, ALostSupervisorOrZooKeeperIsNamedAndTuplesFlowOn) {
  const TestCluster cluster;
  const Copy copy{cluster};
  cluster.require(copy.submit());

  crash(cluster.daemonPids("supervisor").at(0));
  const ProcessResult logs = cluster.require({"logs", "copy"});
  EXPECT_THAT(logs.out, HasSubstr("for 'copy' starts"));
  EXPECT_THAT(logs.err, testing::ContainsRegex("the supervisor .*127.0.0.1:[0-9]+.* is missing"));
  EXPECT_EQ(cluster.json({"errors", "copy"}), Json::array());

  crash(cluster.daemonPids("zookeeper").at(0));
  EXPECT_TRUE(refused(cluster.run({"deactivate", "copy"}), 1, "lost ZooKeeper"));
  EXPECT_TRUE(copy.flows());
}

TEST(ClusterOutage, WorkersAreStoppedOnlyOnceTheirSupervisorHasGone) {
  const TestCluster cluster{1};
  cluster.require(puppet(cluster, "steady"));
  const int worker = cluster.workerPids("steady").at(0);
  const Words stopWorkers{"supervisor", "--stop-workers", "--config",
                          cluster.json({"cluster", "status"}).at("daemons").back().at("config")};

  EXPECT_TRUE(refused(cluster.run(stopWorkers), 1, "another supervisor is using"));
  crash(cluster.daemonPids("supervisor").at(0));
  EXPECT_TRUE(isRunning(worker));
  EXPECT_THAT(cluster.require(stopWorkers).err, HasSubstr("stopped 1 worker\n"));
  EXPECT_FALSE(isRunning(worker));
}

TEST(ClusterOutage, OneBrokenRecordStopsNothingElse) {
  const TestCluster cluster{1};
  const Copy copy{cluster};
  cluster.require(copy.submit());
  cluster.require(puppet(cluster, "broken"));
  const int orphan = cluster.workerPids("broken").at(0);

  namespace zk = internal::zk;
  const internal::ClusterConfig config = cluster.config();
  zk::Session session{config.zooKeepers, config.sessionTimeout,
                      internal::Secret::load(cluster.home() / "secret").zooKeeperPassword(), [](std::string_view) {}};
  ASSERT_TRUE(eventually([&] { return session.connection() != 0; }));
  ASSERT_EQ(session.commit({zk::Operation::Kind::Set, config.zooKeeperRoot + "/topologies/broken", "{\xff"}).status,
            zk::Status::Ok);
  cluster.awaitStatus("broken", "BROKEN");
  EXPECT_THAT(cluster.json({"list"}), SizeIs(2));
  EXPECT_THAT(cluster.require({"list"}).out, HasSubstr("BROKEN"));
  EXPECT_TRUE(refused(cluster.run({"deactivate", "broken"}), 1, "can only be killed"));

  cluster.require({"submit", "exclamation", "--name", "other", "--wait"});
  cluster.require({"rebalance", "copy", "-n", "3"});
  cluster.require({"kill", "broken"});
  EXPECT_TRUE(eventually([&] { return !isRunning(orphan); }));
  EXPECT_EQ(cluster.run({"describe", "broken"}).status, 3);
  EXPECT_EQ(copy.finish(), Copy::eachOnce());
}

}  // namespace
}  // namespace bora::test
