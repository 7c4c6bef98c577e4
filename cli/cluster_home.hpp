// What `bora cluster` keeps in BORA_HOME:
//
//   bora.yaml, secret, data/    the settings of the other verbs and of Nimbus, and its data
//   cluster/NAME.log            each daemon's output
//   cluster/zookeeper/          zoo.cfg and data
//   cluster/supervisor-N/       bora.yaml and data
#pragma once

#include "cli/daemon.hpp"
#include "coordination/cluster_config.hpp"
#include "supervisor/ports.hpp"

namespace bora::cli {

class ClusterHome {
 public:
  static constexpr int kMaxSupervisors = 64;

  explicit ClusterHome(std::filesystem::path home) : home_(std::move(home)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return home_; }
  [[nodiscard]] std::filesystem::path configFile() const { return home_ / "bora.yaml"; }
  [[nodiscard]] std::filesystem::path folder() const { return home_ / "cluster"; }

  /// Throws `Error` if there is a bora.yaml that `configure` did not write.
  void checkOwnership() const;
  /// Writes the config files that are missing, with free ports. Those that exist stay, edits and all.
  /// Keep the reservations until the daemons listen.
  [[nodiscard]] std::vector<internal::PortReservation> configure(int supervisors) const;
  [[nodiscard]] int supervisorCount() const;

  /// ZooKeeper, Nimbus, then the supervisors; none if `configure` has never run. A config file that is
  /// missing or has a mistake is no error here, so that the daemons can still be stopped.
  [[nodiscard]] std::vector<Daemon> daemons() const;

 private:
  [[nodiscard]] std::filesystem::path supervisorFolder(int number) const;

  std::filesystem::path home_;
};

}  // namespace bora::cli
