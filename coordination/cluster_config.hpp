// bora.yaml: what daemons, workers and the command line know of their cluster. docs/configuration.md has the keys.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

#include "os/address.hpp"

namespace bora::internal {

/// `BORA_HOME`, or else ~/.bora. Absolute.
std::filesystem::path boraHome();

struct ClusterConfig {
  /// Reads `file`, or else bora.yaml in `boraHome()`; the defaults hold if that one does not exist.
  /// Relative paths start at the file's folder. Throws `Error` with the line of a mistake.
  static ClusterConfig load(const std::optional<std::filesystem::path>& file = std::nullopt);

  /// storm.zookeeper.servers (each `host` or `host:port`) and storm.zookeeper.port
  std::vector<Address> zooKeepers{{"127.0.0.1", 2181}};
  /// storm.zookeeper.root
  std::string zooKeeperRoot = "/bora";
  /// storm.zookeeper.session.timeout
  std::chrono::milliseconds sessionTimeout{4'000};

  /// storm.local.hostname: the address that this machine's listeners bind and advertise.
  std::string host = "127.0.0.1";
  /// storm.local.dir; by default data in `boraHome()`.
  std::filesystem::path localDir;
  /// bora.secret.file; by default secret in `boraHome()`.
  std::filesystem::path secretFile;
  /// state.dir, for topologies that name none. Empty if it is not set.
  std::filesystem::path stateDir{};

  /// nimbus.seeds (each `host` or `host:port`): where the command line looks.
  std::vector<Address> nimbusSeeds{{"127.0.0.1", 6627}};
  /// nimbus.thrift.port
  std::uint16_t nimbusPort = 6627;
  /// nimbus.supervisor.timeout.secs: how long a worker may be silent once its supervisor is gone.
  std::chrono::milliseconds orphanTimeout{5'000};
  /// nimbus.task.timeout.secs: how long a worker may be silent while its supervisor lives.
  std::chrono::milliseconds workerSilenceTimeout{30'000};
  /// nimbus.max.code.bytes: of a shared object with its resources.
  std::uint64_t maxCodeBytes = std::uint64_t{512} << 20U;

  /// ui.host and ui.port, where Nimbus serves HTTP. Port 0 takes a free one.
  Address ui{"127.0.0.1", 8080};
  /// ui.allowed.hosts: further names that requests may have as their `Host` and `Origin`.
  std::vector<std::string> uiAllowedHosts{};
  /// ui.https.certificate and ui.https.key: PEM files. Both are set, or neither.
  std::filesystem::path uiCertificate{};
  std::filesystem::path uiKey{};

  /// supervisor.thrift.port
  std::uint16_t supervisorPort = 6628;
  /// supervisor.slots.ports
  std::vector<std::uint16_t> slotPorts{6700, 6701, 6702, 6703};
  /// supervisor.worker.timeout.secs: how long a worker may show no sign of life before it is restarted.
  std::chrono::milliseconds workerTimeout{8'000};
  /// supervisor.worker.start.timeout.secs: the same, before its first.
  std::chrono::milliseconds workerStartTimeout{120'000};
  /// supervisor.worker.shutdown.sleep.secs: from SIGTERM to SIGKILL.
  std::chrono::milliseconds workerShutdownGrace{3'000};
  /// supervisor.log.max.bytes: of each of a worker's log files.
  std::uint64_t maxLogBytes = std::uint64_t{16} << 20U;
};

}  // namespace bora::internal
