// `bora cluster`, and how the daemons refuse to start.
#include "coordination/cluster_config.hpp"
#include "supervisor/ports.hpp"
#include "tests/cluster/test_cluster.hpp"
#include "transport/rpc.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ClusterVerb : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(run({"cluster", "down"}).status, 0); }

  ProcessResult run(const Words& arguments) const {
    return runProcess(bora(arguments), {.directory = folder.path(), .environment = {"BORA_HOME=" + name}});
  }

  /// Of the daemons that run, by name.
  [[nodiscard]] std::map<std::string, int> pids() const {
    const Json status = Json::parse(run({"cluster", "status", "--json"}).out);
    std::map<std::string, int> running;
    for (const Json& daemon : status.at("daemons")) {
      if (!daemon.at("pid").is_null()) running[daemon.at("name")] = daemon.at("pid");
    }
    return running;
  }

  TempDir folder;
  /// Relative, and awkward for shells, YAML, Java and the loader.
  std::string name = R"(my "own" $HOME's: #1 \n)";
  fs::path home = folder.path() / name;
  fs::path supervisorFile = home / "cluster/supervisor-1/bora.yaml";
};

TEST_F(ClusterVerb, RunsInAnAwkwardHomeAndStartsOnlyWhatIsMissing) {
  const ProcessResult up = run({"cluster", "up", "--json"});
  ASSERT_EQ(up.status, 0) << up.err;
  EXPECT_EQ(Json::parse(up.out).at("daemons").size(), 4);
  const ProcessResult submit =
      run({"submit", "word_count", "--name", "w", "--wait", "--", folder.write("in", "a a\n")});
  EXPECT_EQ(submit.status, 0) << submit.err;

  const std::map<std::string, int> before = pids();
  EXPECT_THAT(run({"cluster", "up"}).err, HasSubstr("already up"));
  EXPECT_THAT(run({"cluster", "up", "--supervisors", "3"}).err, HasSubstr("started 1 daemon"));
  std::map<std::string, int> after = pids();
  EXPECT_EQ(after.erase("supervisor-3"), 1);
  EXPECT_EQ(after, before);

  EXPECT_TRUE(refused(run({"supervisor", "--config", supervisorFile}), 1, "another supervisor"));
  EXPECT_EQ(pids().at("supervisor-1"), before.at("supervisor-1"));

  fs::remove(home / "bora.yaml");
  EXPECT_TRUE(refused(run({"cluster", "up"}), 1, "lost its bora.yaml"));
  EXPECT_EQ(run({"cluster", "down"}).status, 0);
  for (const auto& [daemon, pid] : before) EXPECT_FALSE(isRunning(pid)) << daemon;
  ASSERT_THAT(run({"cluster", "up"}).err, HasSubstr("is up"));
  EXPECT_EQ(pids().size(), 5);
}

TEST_F(ClusterVerb, APortInUseIsNamedAndLeavesNothingRunning) {
  ASSERT_THAT(run({"cluster", "up", "--supervisors", "1"}).err, HasSubstr("is up"));
  ASSERT_EQ(run({"cluster", "down"}).status, 0);
  const auto config = internal::ClusterConfig::load(supervisorFile);
  const auto secret = internal::Secret::load(config.secretFile);
  for (const std::uint16_t port : {config.zooKeepers[0].port, config.supervisorPort, config.slotPorts[2]}) {
    const internal::RpcServer squatter{secret, {config.host, port}, {}};
    const ProcessResult up = run({"cluster", "up"});
    EXPECT_TRUE(refused(up, 1, std::to_string(port)));
    EXPECT_THAT(up.err, HasSubstr("in use"));
    EXPECT_THAT(pids(), testing::IsEmpty());
    if (port == config.zooKeepers[0].port) continue;
    EXPECT_TRUE(refused(run({"supervisor", "--config", supervisorFile}), 1, std::to_string(port)));
  }
}

TEST_F(ClusterVerb, KeepsThePortsOfEmptySlotsFromOtherClusters) {
  ASSERT_THAT(run({"cluster", "up", "--supervisors", "1"}).err, HasSubstr("is up"));
  const auto config = internal::ClusterConfig::load(supervisorFile);
  ASSERT_EQ(config.slotPorts.size(), 4);
  for (const std::uint16_t port : config.slotPorts) {
    EXPECT_EQ(internal::PortReservation::unused({config.host, port}).problem(), "the port is in use");
    EXPECT_TRUE(internal::PortReservation::available({config.host, port}));
  }
}

TEST_F(ClusterVerb, LeavesAForeignConfigAlone) {
  const fs::path file = folder.write(fs::path{name} / "bora.yaml", "nimbus.seeds: [127.0.0.1]\n");
  EXPECT_TRUE(refused(run({"cluster", "up"}), 1, "was not written by"));
  EXPECT_EQ(readFile(file), "nimbus.seeds: [127.0.0.1]\n");
  EXPECT_EQ(std::distance(fs::directory_iterator{home}, {}), 1);
}

TEST_F(ClusterVerb, BadInputChangesNothing) {
  EXPECT_TRUE(refused(run({"cluster", "sideways"}), 2, "up, down or status"));
  for (const char* count : {"0", "65", "two", "2x", "99999999999"}) {
    EXPECT_TRUE(refused(run({"cluster", "up", "--supervisors", count}), 2, "from 1 to 64"));
  }
  EXPECT_TRUE(refused(run({"cluster", "down", "--supervisors", "1"}), 2, "no option"));
  EXPECT_TRUE(refused(run({"nimbus", "--config", "missing.yaml"}), 1, "missing.yaml"));
  EXPECT_TRUE(refused(run({"supervisor"}), 1, "secret"));
  EXPECT_EQ(run({"cluster", "down"}).status, 0);
  EXPECT_THAT(pids(), testing::IsEmpty());
  EXPECT_FALSE(fs::exists(home));
}

}  // namespace
}  // namespace bora::test
