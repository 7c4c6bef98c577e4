#include <cstdlib>

#include "coordination/cluster_config.hpp"
#include "tests/coordination/samples.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

class ConfigFile : public testing::Test {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread
  void SetUp() override { ::setenv("BORA_HOME", home.path().c_str(), 1); }
  void TearDown() override { ::unsetenv("BORA_HOME"); }
  // NOLINTEND(concurrency-mt-unsafe)

  ClusterConfig load(std::string_view text) { return ClusterConfig::load(home.write("etc/bora.yaml", text)); }

  test::TempDir home;
};

TEST_F(ConfigFile, DefaultsHoldWithoutOne) {
  for (const ClusterConfig& config : {ClusterConfig::load(), load(""), load("---\n# nothing yet\n")}) {
    EXPECT_EQ(config.host, "127.0.0.1");
    EXPECT_EQ(config.nimbusSeeds, ClusterConfig{}.nimbusSeeds);
    EXPECT_EQ(config.localDir, home.path() / "data");
    EXPECT_EQ(config.secretFile, home.path() / "secret");
  }
  home.write("bora.yaml", "nimbus.thrift.port: 7000\nstorm.local.hostname: me");
  EXPECT_EQ(ClusterConfig::load().nimbusSeeds, (std::vector<Address>{{"me", 7000}}));
}

TEST_F(ConfigFile, EveryKeyIsRead) {
  const ClusterConfig config = load(R"(
storm.zookeeper.servers: [zk1, "zk2:2"]
storm.zookeeper.port: 1
storm.zookeeper.root: /apps/bora
storm.zookeeper.session.timeout: 9000
storm.local.hostname: 10.0.0.1
storm.local.dir: my data
bora.secret.file: /run/secret
nimbus.seeds:
  - n1:3
nimbus.thrift.port: 0
nimbus.supervisor.timeout.secs: 1.5
nimbus.task.timeout.secs: 2
nimbus.max.code.bytes: 4096
supervisor.thrift.port: 0
supervisor.slots.ports: [5, 4]
supervisor.worker.timeout.secs: 3
supervisor.worker.start.timeout.secs: 4
supervisor.worker.shutdown.sleep.secs: 0
supervisor.log.max.bytes: 8192
)");
  EXPECT_EQ(config.zooKeepers, (std::vector<Address>{{"zk1", 1}, {"zk2", 2}}));
  EXPECT_EQ(std::tie(config.zooKeeperRoot, config.sessionTimeout, config.host),
            std::tuple("/apps/bora", 9s, "10.0.0.1"));
  EXPECT_EQ(config.localDir, home.path() / "etc/my data");
  EXPECT_EQ(config.secretFile, "/run/secret");
  EXPECT_EQ(config.nimbusSeeds, (std::vector<Address>{{"n1", 3}}));
  EXPECT_EQ(std::tie(config.nimbusPort, config.orphanTimeout, config.workerSilenceTimeout, config.maxCodeBytes),
            std::tuple(0, 1500ms, 2s, 4096));
  EXPECT_EQ(config.slotPorts, (std::vector<std::uint16_t>{5, 4}));
  EXPECT_EQ(std::tie(config.supervisorPort, config.workerTimeout, config.workerStartTimeout), std::tuple(0, 3s, 4s));
  EXPECT_EQ(std::tie(config.workerShutdownGrace, config.maxLogBytes), std::tuple(0s, 8192));
}

TEST_F(ConfigFile, SetsUpTheWebUi) {
  EXPECT_EQ(load("storm.local.hostname: me").ui, (Address{"127.0.0.1", 8080}));
  const ClusterConfig config = load(R"(
ui.host: 0.0.0.0
ui.port: 0
ui.allowed.hosts: [a, b.example]
ui.https.certificate: tls/chain.pem
ui.https.key: /run/key.pem
)");
  EXPECT_EQ(config.ui, (Address{"0.0.0.0", 0}));
  EXPECT_EQ(config.uiAllowedHosts, (std::vector<std::string>{"a", "b.example"}));
  EXPECT_EQ(config.uiCertificate, home.path() / "etc/tls/chain.pem");
  EXPECT_EQ(config.uiKey, "/run/key.pem");
}

TEST_F(ConfigFile, MayHaveAnyLineEnds) {
  const ClusterConfig config = load("\xef\xbb\xbfstorm.local.hostname: me \r\n\r\nnimbus.seeds:\r\n- a\r\n...\r\n");
  EXPECT_EQ(config.host, "me");
  EXPECT_EQ(config.nimbusSeeds, (std::vector<Address>{{"a", 6627}}));
  EXPECT_EQ(load("# comment\rstorm.local.hostname: me\r").host, "me");
}

TEST_F(ConfigFile, MistakesAreNamedWithTheirLine) {
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"\nnimbus.seed: [a]", "bora.yaml:2: there is no key 'nimbus.seed'; did you mean 'nimbus.seeds'?"},
      {"nimbus:\n  seeds: [a]", ":1: there is no key 'nimbus'; keys are not nested"},
      {"nimbus.seeds: [a]\nnimbus.seeds: [b]", ":2: 'nimbus.seeds' is set twice"},
      {"nimbus.seeds: a", "takes a list of 1 to 64 hosts, not 'a'"},
      {"nimbus.seeds: []", "not a list of 0"},
      {"nimbus.seeds:\n- a\n- b:x", ":3: nimbus.seeds takes host or host:port, not 'b:x'"},
      {"nimbus.seeds: [a]\nnimbus.thrift.port: 0", "host:port while the default port is 0"},
      {"nimbus.thrift.port: 65536", "a port from 0 to 65535"},
      {"nimbus.thrift.port:", "not nothing"},
      {"nimbus.task.timeout.secs: nan", "seconds from 0.1 to 86400"},
      {"nimbus.max.code.bytes: 5MB", "a number of bytes"},
      {"storm.zookeeper.session.timeout: 4", "milliseconds from 500"},
      {"storm.zookeeper.root: /a/../b", "a path such as /bora"},
      {"storm.zookeeper.root: /", "a path such as /bora"},
      {"storm.local.hostname: 0.0.0.0", "at which others reach"},
      {"ui.host: '*'", "or 0.0.0.0 for all"},
      {"ui.allowed.hosts: ['https://a']", "no scheme, port or wildcard"},
      {"\nui.https.key: key.pem", ":2: set both ui.https.certificate and ui.https.key"},
      {"ui.https.certificate: chain.pem", ":1: set both"},
      {"storm.local.dir: ~/data", "'~'"},
      {"supervisor.slots.ports: [1, 1]", "ports that differ"},
      {"supervisor.slots.ports: [6628]", "ports that differ"},
      {"supervisor.slots.ports: [0]", "a port from 1"},
      {"nimbus.seeds: [a", "not valid YAML"},
      {"nimbus.thrift.port=1", "'key: value' lines"},
      {",", "'key: value' lines"},
      {"nimbus.seeds: [a]\n---\nnimbus.seeds: [b]", ":2: the file must be one YAML document"},
      {"a: " + std::string(5'000, '['), "nested too deeply"},
      {std::string(300'000, '#'), "more than 262144 bytes"},
  };
  for (const auto& mistake : cases) EXPECT_TRUE(says(thrown([&] { load(mistake.first); }), mistake.second));
  EXPECT_TRUE(says(thrown([&] { ClusterConfig::load(home.path() / "none.yaml"); }), "No such file"));
  EXPECT_TRUE(says(thrown([&] { ClusterConfig::load(home.path()); }), "not a regular file"));
}

}  // namespace
}  // namespace bora::internal
