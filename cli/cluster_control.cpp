#include "cli/cluster_control.hpp"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "cli/signals.hpp"
#include "coordination/json.hpp"
#include "coordination/zookeeper_server.hpp"
#include "supervisor/ports.hpp"
#include "supervisor/worker_slot.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using internal::DetachedProcess;

constexpr int kDefaultSupervisors = 2;
/// For each stage of the start. It only has to tell a hang from a busy machine.
constexpr std::chrono::seconds kDaemonPatience = 30s;
constexpr auto kPollInterval = 20ms;
constexpr auto kCallTimeout = 1s;
constexpr auto kStopGrace = 3s;
/// A log that has grown past this is set aside when its daemon starts.
constexpr std::uintmax_t kMaxLogBytes = std::uintmax_t{16} << 20U;

internal::Descriptor lockHome(const ClusterHome& home) {
  return internal::lockDirectory(home.folder(), "'bora cluster' command");
}

/// The last line, without the command's prefix.
std::string lastWordsIn(const fs::path& log, std::uintmax_t from) {
  constexpr std::uintmax_t kTail = 2'048;
  const std::uintmax_t size = fs::file_size(log);
  std::string text =
      internal::readAt(internal::openFile(log, O_RDONLY), std::max(from, size - std::min(size, kTail)), kTail, log);
  text.erase(text.find_last_not_of('\n') + 1);
  text.erase(0, text.rfind('\n') + 1);
  return text.starts_with("bora: ") ? text.substr(6) : text;
}

/// Nimbus goes with the supervisors, so that it moves nothing. ZooKeeper goes last, so that the
/// others can close their sessions and the workers can save their progress.
std::size_t stopAll(const std::vector<Daemon>& daemons, bool withWorkers) {
  std::vector<DetachedProcess> zooKeeper;
  std::vector<DetachedProcess> others;
  for (const Daemon& daemon : daemons) {
    if (auto process = daemon.process())
      (daemon.role == "zookeeper" ? zooKeeper : others).push_back(std::move(*process));
  }
  internal::stopProcesses(others, kStopGrace);

  std::vector<internal::LocalFolder> folders;
  for (const Daemon& daemon : daemons) {
    if (withWorkers && daemon.role == "supervisor" && fs::is_directory(daemon.localDir / "supervisor")) {
      folders.emplace_back(daemon.localDir);
    }
  }
  const std::size_t workers = internal::stopWorkers(folders, kStopGrace);
  internal::stopProcesses(zooKeeper, kStopGrace);
  return others.size() + workers + zooKeeper.size();
}

class Starter {
 public:
  Starter(const ClusterHome& home, const internal::Descriptor& lock)
      : home_(home),
        lock_(lock),
        secret_(internal::Secret::loadOrCreate(internal::ClusterConfig::load(home.configFile()).secretFile)) {}

  /// `daemons` is in the order of `ClusterHome::daemons`.
  void startAll(std::span<const Daemon> daemons) {
    const Daemon& zooKeeper = daemons[0];
    const Daemon& nimbus = daemons[1];
    startIfMissing(zooKeeper);
    await(zooKeeper, "answer", [&] { return internal::zooKeeperAnswers(zooKeeper.address); });

    for (const Daemon& daemon : daemons.subspan(1)) startIfMissing(daemon);
    await(nimbus, "find a leader", [&] {
      const std::vector<internal::Address> candidates =
          ask(nimbus.address, internal::nimbus_rpc::kCluster, {}).nimbuses;
      if (!candidates.empty()) ask(candidates.front(), internal::nimbus_rpc::kList, {});  // only a leader answers it
      return !candidates.empty();
    });
    for (const Daemon& supervisor : daemons.subspan(2)) {
      await(supervisor, "register", [&] {
        // The record may be that of a killed predecessor, so the process must answer too.
        ask(supervisor.address, internal::supervisor_rpc::kErrors, {internal::newId()});
        const auto registered = ask(nimbus.address, internal::nimbus_rpc::kCluster, {}).supervisors;
        return std::ranges::count(registered, supervisor.address, &internal::SupervisorRecord::address) > 0;
      });
    }
  }

  [[nodiscard]] std::vector<Daemon> started() const {
    std::vector<Daemon> daemons;
    daemons.reserve(started_.size());
    for (const Started& each : started_) daemons.push_back(each.daemon);
    return daemons;
  }

  /// The cluster is up, whatever comes of this.
  [[nodiscard]] internal::UiReport uiOf(const Daemon& nimbus) const {
    try {
      return ask(nimbus.address, internal::nimbus_rpc::kUi, {});
    } catch (const Error& error) {
      return {.problem = fmt::format("Nimbus did not say where its web UI is: {}", error.what())};
    }
  }

 private:
  struct Started {
    Daemon daemon;
    DetachedProcess process;
    std::uintmax_t logStart;
  };

  template <class Request, class Reply>
  Reply ask(const internal::Address& server, internal::Method<Request, Reply> method, const Request& request) const {
    internal::RpcClient client{secret_, server};
    return internal::call(client, method, request, kCallTimeout);
  }

  void startIfMissing(const Daemon& daemon) {
    if (daemon.process()) return;
    // Otherwise whatever has the port might be taken for the daemon.
    if (const auto port = internal::PortReservation::available(daemon.address); !port) {
      throw Error{fmt::format("{} cannot listen on {}: {}; remove '{}' to have new ports chosen", daemon.name,
                              internal::printable(daemon.address.text()), port.problem(),
                              internal::printable(home_.configFile().native()))};
    }
    internal::makePrivateDirectory(daemon.localDir);
    const std::vector<std::string> command =
        daemon.role == "zookeeper"
            ? internal::prepareZooKeeperServer(daemon.localDir, daemon.address.port)
            : std::vector<std::string>{internal::ownProgram(), daemon.role, "--config", daemon.configFile};
    if (fs::exists(daemon.log) && fs::file_size(daemon.log) > kMaxLogBytes) {
      fs::rename(daemon.log, fs::path{daemon.log}.concat(".1"));
    }
    const std::uintmax_t logStart = fs::exists(daemon.log) ? fs::file_size(daemon.log) : 0;
    const internal::SpawnRequest request{
        .command = command, .directory = home_.path(), .log = daemon.log, .environment = {{"BORA_HOME", home_.path()}}};
    started_.push_back({daemon, DetachedProcess::spawn(request, daemon.processFile(), lock_), logStart});
  }

  void checkNoneHasExited() const {
    for (const Started& each : started_) {
      if (each.process.running()) continue;
      const std::string words = lastWordsIn(each.daemon.log, each.logStart);
      throw Error{fmt::format("{} has exited{}{} (its log is '{}')", each.daemon.name, words.empty() ? "" : ": ",
                              internal::printable(words), internal::printable(each.daemon.log.native()))};
    }
  }

  void await(const Daemon& daemon, std::string_view goal, const std::function<bool()>& reached) const {
    const auto deadline = std::chrono::steady_clock::now() + kDaemonPatience;
    for (std::string obstacle;; std::this_thread::sleep_for(kPollInterval)) {
      if (stopRequested()) throw Error{"interrupted"};
      checkNoneHasExited();
      try {
        if (reached()) return;
      } catch (const internal::RpcError& error) {
        if (error.code() == internal::RpcError::Code::WrongSecret) throw;
        obstacle = fmt::format(": {}", error.what());
      }
      if (std::chrono::steady_clock::now() > deadline) {
        throw Error{fmt::format("{} did not {} within {} s{} (its log is '{}')", daemon.name, goal,
                                kDaemonPatience.count(), obstacle, internal::printable(daemon.log.native()))};
      }
    }
  }

  const ClusterHome& home_;
  const internal::Descriptor& lock_;
  const internal::Secret secret_;
  std::vector<Started> started_;
};

}  // namespace

Startup bringUp(const ClusterHome& home, std::optional<int> supervisors) {
  internal::ownProgram();  // asked now, since a build that replaces the file changes the answer
  home.checkOwnership();
  internal::makePrivateDirectory(home.path());
  const internal::Descriptor lock = lockHome(home);
  const int count = supervisors.value_or(home.supervisorCount() > 0 ? home.supervisorCount() : kDefaultSupervisors);
  const std::vector<internal::PortReservation> newPorts = home.configure(count);
  const std::vector<Daemon> daemons = home.daemons();
  const bool wasDown = std::ranges::none_of(daemons, [](const Daemon& daemon) { return daemon.process().has_value(); });

  Starter starter{home, lock};
  try {
    starter.startAll(std::span{daemons}.first(2 + static_cast<std::size_t>(count)));
  } catch (...) {
    stopAll(starter.started(), wasDown);
    throw;
  }
  return {starter.started().size(), starter.uiOf(daemons[1])};
}

std::size_t bringDown(const ClusterHome& home) {
  if (!fs::is_directory(home.folder())) return 0;
  const internal::Descriptor lock = lockHome(home);
  std::vector<Daemon> daemons = home.daemons();
  // A bare `bora supervisor` joins this cluster, and shares Nimbus's folder.
  daemons.push_back(daemons[1]);
  daemons.back().role = "supervisor";
  return stopAll(daemons, true);
}

}  // namespace bora::cli
