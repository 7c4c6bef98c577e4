#include "cli/cluster_home.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>

#include <fmt/format.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;
using internal::ClusterConfig;

constexpr std::string_view kSignature = "# Written by 'bora cluster up'";
constexpr int kSlotsPerSupervisor = 4;

/// Picks and reserves free loopback ports. They are random, and none that the kernel gives to outgoing connections, so
/// they are likely to be free again after the cluster has been down.
class PortPicker {
 public:
  PortPicker() {
    int firstEphemeral = 32'768;
    int lastEphemeral = 60'999;
    std::ifstream{"/proc/sys/net/ipv4/ip_local_port_range"} >> firstEphemeral >> lastEphemeral;
    constexpr int kFirst = 10'000;
    constexpr int kLast = 65'535;
    constexpr int kEnough = 2'000;
    const bool roomBelow = firstEphemeral - kFirst >= kEnough;
    const bool roomAbove = kLast - lastEphemeral >= kEnough;
    range_ = Range{!roomBelow && roomAbove ? lastEphemeral + 1 : kFirst, roomBelow ? firstEphemeral - 1 : kLast};
  }

  void avoid(const ClusterConfig& config) {
    taken_.insert({config.zooKeepers.front().port, config.nimbusPort, config.ui.port, config.supervisorPort});
    taken_.insert(config.slotPorts.begin(), config.slotPorts.end());
  }

  std::uint16_t pick() {
    constexpr int kAttempts = 1'000;
    std::string problem;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const auto port = static_cast<std::uint16_t>(range_(random_));
      if (!taken_.insert(port).second) continue;
      auto reservation = internal::PortReservation::unused({"127.0.0.1", port});
      if (reservation) {
        reservations_.push_back(std::move(reservation));
        return port;
      }
      problem = reservation.problem();
    }
    throw Error{"cannot find a free port on 127.0.0.1: " + problem};
  }

  std::vector<internal::PortReservation> takeReservations() { return std::exchange(reservations_, {}); }

 private:
  using Range = std::uniform_int_distribution<int>;

  std::random_device random_;
  Range range_;
  std::set<std::uint16_t> taken_;
  std::vector<internal::PortReservation> reservations_;
};

/// Paths in it are relative, so nothing needs quoting. `wayHome` leads from its folder to BORA_HOME, and is
/// empty for Nimbus's.
void writeConfig(const fs::path& file, std::string_view wayHome, std::uint16_t zooKeeperPort, std::uint16_t nimbusPort,
                 PortPicker& ports) {
  std::vector<std::uint16_t> slots(kSlotsPerSupervisor);
  std::ranges::generate(slots, [&] { return ports.pick(); });
  std::ranges::sort(slots);
  const std::string ui = wayHome.empty() ? fmt::format("ui.port: {}\n", ports.pick()) : "";
  internal::makePrivateDirectory(file.parent_path());
  internal::replaceFile(file, fmt::format(R"({}, which keeps your edits as long as this line stays.
storm.zookeeper.servers: ["127.0.0.1:{}"]
storm.local.hostname: "127.0.0.1"
storm.local.dir: data
bora.secret.file: {}secret
state.dir: {}state
nimbus.seeds: ["127.0.0.1:{}"]
nimbus.thrift.port: {}
supervisor.thrift.port: {}
supervisor.slots.ports: [{}]
{})",
                                          kSignature, zooKeeperPort, wayHome, wayHome, nimbusPort, nimbusPort,
                                          ports.pick(), fmt::join(slots, ", "), ui));
}

/// If the file is unusable, only the place of the data is right.
ClusterConfig loadOrGuess(const fs::path& file) {
  try {
    return ClusterConfig::load(file);
  } catch (const Error&) {
    return {.zooKeepers = {{"127.0.0.1", 0}},
            .localDir = file.parent_path() / "data",
            .secretFile = {},
            .nimbusPort = 0,
            .supervisorPort = 0};
  }
}

bool isSigned(const fs::path& file) {
  return fs::exists(file) &&
         internal::readAt(internal::openFile(file, O_RDONLY), 0, kSignature.size(), file) == kSignature;
}

}  // namespace

fs::path ClusterHome::supervisorFolder(int number) const {
  return folder() / fmt::format("supervisor-{}", number);
}

void ClusterHome::checkOwnership() const {
  if (!fs::exists(fs::symlink_status(configFile())) || isSigned(configFile())) return;
  throw Error{fmt::format("'{}' was not written by 'bora cluster up'; set BORA_HOME to another folder, or remove it",
                          internal::printable(configFile().native()))};
}

int ClusterHome::supervisorCount() const {
  int count = 0;
  while (fs::is_directory(supervisorFolder(count + 1))) ++count;
  return count;
}

std::vector<internal::PortReservation> ClusterHome::configure(int supervisors) const {
  PortPicker ports;
  if (!fs::exists(configFile())) {
    if (std::ranges::any_of(daemons(), [](const Daemon& daemon) { return daemon.process().has_value(); })) {
      throw Error{"the running cluster has lost its bora.yaml; run 'bora cluster down' first"};
    }
    // They name the old ports.
    for (int number = 1; number <= supervisorCount(); ++number) fs::remove(supervisorFolder(number) / "bora.yaml");
    const std::uint16_t zooKeeperPort = ports.pick();
    writeConfig(configFile(), "", zooKeeperPort, ports.pick(), ports);
  }

  const ClusterConfig shared = ClusterConfig::load(configFile());
  ports.avoid(shared);
  std::vector<fs::path> missing;
  for (int number = 1; number <= std::max(supervisors, supervisorCount()); ++number) {
    const fs::path file = supervisorFolder(number) / "bora.yaml";
    fs::exists(file) ? ports.avoid(ClusterConfig::load(file)) : missing.push_back(file);
  }
  for (const fs::path& file : missing) {
    writeConfig(file, "../../", shared.zooKeepers.front().port, shared.nimbusPort, ports);
  }
  return ports.takeReservations();
}

std::vector<Daemon> ClusterHome::daemons() const {
  std::vector<Daemon> daemons;
  if (!fs::is_directory(folder())) return daemons;
  const auto add = [&](const char* role, const std::string& name, const internal::Address& address,
                       const fs::path& file, const fs::path& localDir) {
    daemons.push_back({role, name, address, file, localDir, folder() / (name + ".log")});
  };
  const ClusterConfig shared = loadOrGuess(configFile());
  add("zookeeper", "zookeeper", shared.zooKeepers.front(), folder() / "zookeeper/zoo.cfg", folder() / "zookeeper");
  add("nimbus", "nimbus", {shared.host, shared.nimbusPort}, configFile(), shared.localDir);
  for (int number = 1; number <= supervisorCount(); ++number) {
    const fs::path file = supervisorFolder(number) / "bora.yaml";
    const ClusterConfig own = loadOrGuess(file);
    add("supervisor", supervisorFolder(number).filename(), {own.host, own.supervisorPort}, file, own.localDir);
  }
  return daemons;
}

}  // namespace bora::cli
