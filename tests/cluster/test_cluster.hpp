// A real cluster for one test: ZooKeeper, Nimbus and supervisors, from `bora cluster up`.
#pragma once

#include <nlohmann/json.hpp>

#include "coordination/cluster_config.hpp"
#include "tests/cli/command.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {

using Json = nlohmann::json;

/// Lives in a scratch BORA_HOME, on free loopback ports, and is always shut down.
class TestCluster {
 public:
  /// `environment` has `NAME=value` entries for the daemons, and so for the workers, but not for commands.
  explicit TestCluster(int supervisors = 2, Words environment = {});
  TestCluster(const TestCluster&) = delete;
  TestCluster& operator=(const TestCluster&) = delete;
  ~TestCluster();

  [[nodiscard]] std::filesystem::path home() const { return folder_.path() / "home"; }
  /// For the test's own files. Commands run in it.
  [[nodiscard]] const TempDir& folder() const { return folder_; }
  [[nodiscard]] std::string file(const std::string& name) const { return folder_.path() / name; }
  /// For a `Process` that is to find this cluster.
  [[nodiscard]] ProcessOptions options() const;

  // These run `bora` with the arguments.

  ProcessResult run(const Words& arguments) const;
  /// Throws unless the status is 0.
  ProcessResult require(const Words& arguments) const;
  /// Adds `--json`, and parses standard output.
  [[nodiscard]] Json json(Words arguments) const;

  [[nodiscard]] Json describe(const std::string& name) const { return json({"describe", name}); }
  [[nodiscard]] std::string status(const std::string& name) const { return describe(name).at("status"); }
  /// Sorted, and without those that Nimbus does not know.
  [[nodiscard]] std::vector<int> workerPids(const std::string& name) const;
  /// Throws if the topology does not come to have this status.
  void awaitStatus(const std::string& name, const std::string& wanted) const;

  /// Of the running daemons with this role: zookeeper, nimbus or supervisor.
  [[nodiscard]] std::vector<int> daemonPids(const std::string& role) const;
  /// What commands read.
  [[nodiscard]] internal::ClusterConfig config() const { return internal::ClusterConfig::load(home() / "bora.yaml"); }
  /// Writes a config for a further daemon or client of this cluster, with a local folder of its own and these
  /// further lines. Returns its path.
  [[nodiscard]] std::string writeConfig(const std::string& name, const std::string& lines,
                                        const std::string& secretFile = "") const;

 private:
  TempDir folder_;
};

/// A zombie is not.
bool isRunning(int pid);

}  // namespace bora::test
