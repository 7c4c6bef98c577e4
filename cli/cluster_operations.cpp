#include "cli/cluster_operations.hpp"

#include <mutex>

#include <fmt/format.h>

#include "cli/cluster_log_levels.hpp"
#include "cli/cluster_peek.hpp"
#include "cli/supervisor_clients.hpp"
#include "coordination/log_tail.hpp"

namespace bora::cli {
namespace {

using internal::ClusterConfig;
using internal::LogPiece;
using internal::Page;
using internal::TopologyReport;
using internal::Unavailable;
namespace rpc = internal::nimbus_rpc;

constexpr const char* kNoSupervisorAnswered = "no supervisor answered";

std::string listed(const auto& items) {
  return fmt::to_string(fmt::join(items, ","));
}

std::string listed(const std::vector<internal::Address>& addresses) {
  std::vector<std::string> texts;
  std::ranges::transform(addresses, std::back_inserter(texts), &internal::Address::text);
  return listed(texts);
}

std::string seconds(std::chrono::duration<double> time) {
  return fmt::format("{:g}", time.count());
}

/// A key is shown only if it is named here, so that a new one cannot give a secret away. Not even the paths of the
/// secret and the TLS key are among them.
Config::Entries settingsOf(const ClusterConfig& config) {
  return {{"storm.zookeeper.servers", listed(config.zooKeepers)},
          {"storm.zookeeper.root", config.zooKeeperRoot},
          {"storm.zookeeper.session.timeout", std::to_string(config.sessionTimeout.count())},
          {"storm.local.hostname", config.host},
          {"storm.local.dir", config.localDir},
          {"state.dir", config.stateDir},
          {"nimbus.seeds", listed(config.nimbusSeeds)},
          {"nimbus.thrift.port", std::to_string(config.nimbusPort)},
          {"nimbus.supervisor.timeout.secs", seconds(config.orphanTimeout)},
          {"nimbus.task.timeout.secs", seconds(config.workerSilenceTimeout)},
          {"nimbus.max.code.bytes", std::to_string(config.maxCodeBytes)},
          {"ui.host", config.ui.host},
          {"ui.port", std::to_string(config.ui.port)},
          {"ui.allowed.hosts", listed(config.uiAllowedHosts)},
          {"ui.https.certificate", config.uiCertificate},
          {"supervisor.thrift.port", std::to_string(config.supervisorPort)},
          {"supervisor.slots.ports", listed(config.slotPorts)},
          {"supervisor.worker.timeout.secs", seconds(config.workerTimeout)},
          {"supervisor.worker.start.timeout.secs", seconds(config.workerStartTimeout)},
          {"supervisor.worker.shutdown.sleep.secs", seconds(config.workerShutdownGrace)},
          {"supervisor.log.max.bytes", std::to_string(config.maxLogBytes)}};
}

/// Equal shares, so that a talkative worker hides no other.
void fitOnePage(std::vector<LogPiece>& pieces) {
  std::size_t bytes = 0;
  for (const LogPiece& piece : pieces) bytes += piece.text.size();
  if (bytes <= internal::kMaxTailBytes) return;
  const std::size_t share = internal::kMaxTailBytes / pieces.size();
  for (LogPiece& piece : pieces) {
    if (piece.text.size() > share) piece.text = internal::endOfLog(piece.text, share);
  }
}

/// Each call has clients of its own, so none waits for another, and nothing here changes.
class ClusterOperations final : public internal::Operations {
 public:
  explicit ClusterOperations(ClusterConfig config)
      : config_(std::move(config)), secret_(internal::Secret::load(config_.secretFile)) {}

  [[nodiscard]] bool isCluster() const override { return true; }
  Config::Entries configuration() override { return settingsOf(config_); }

  void setActive(const TopologyReport& topology, bool active) override {
    connect().call(active ? rpc::kActivate : rpc::kDeactivate, {topology.name}, kWriteTimeout);
  }

  void rebalance(const TopologyReport& topology, const internal::Scale& scale, Wait wait) override {
    connect().call(rpc::kRebalance, {topology.name, scale, wait}, kWriteTimeout);
  }

  void kill(const TopologyReport& topology, Wait wait) override {
    connect().call(rpc::kKill, {.name = topology.name, .longestWait = wait}, kWriteTimeout);
  }

  std::vector<internal::ErrorReport> errors(const TopologyReport& topology) override {
    if (topology.id.empty()) return {};
    NimbusClient nimbus = connect();
    SupervisorClients supervisors{nimbus, SupervisorClients::Silence::Unsaid};
    supervisors.refresh(topology);
    if (auto found = supervisors.errorsOf(topology.id)) return std::move(*found);
    throw Unavailable{kNoSupervisorAnswered};
  }

  Page<LogPiece> logs(const TopologyReport& topology, const std::string& cursor) override {
    if (topology.id.empty()) return {};
    NimbusClient nimbus = connect();
    SupervisorClients supervisors{nimbus, SupervisorClients::Silence::Unsaid};
    supervisors.refresh(topology);

    std::mutex mutex;
    ClusterCursor positions = cursorFromText(cursor);
    std::vector<LogPiece> pieces;
    const bool answered = supervisors.askAllAtOnce([&](const std::string& id, internal::RpcClient& supervisor) {
      std::unique_lock lock{mutex};
      internal::LogCursor& own = positions[id];
      lock.unlock();
      auto reply = internal::call(supervisor, internal::supervisor_rpc::kLogTail, {topology.id, own}, kReadTimeout);
      own = std::move(reply.cursor);
      lock.lock();
      std::ranges::move(reply.pieces, std::back_inserter(pieces));
    });
    if (!answered) throw Unavailable{kNoSupervisorAnswered};
    std::ranges::sort(pieces, {}, &LogPiece::worker);
    fitOnePage(pieces);
    return {std::move(pieces), cursorText(positions)};
  }

  Page<internal::PeekedTuple> peek(const TopologyReport& topology, const std::string& component,
                                   const std::string& stream, const std::string& cursor) override {
    NimbusClient nimbus = connect();
    ClusterCursor positions = cursorFromText(cursor);
    // A report from a listing does not say which worker runs what.
    ClusterPeek found = peekAtWorkers(nimbus, nimbus.describe(topology.name), component, stream, positions);
    if (!found.answered && !found.silences.empty()) throw Unavailable{found.silences.front()};
    return {std::move(found.tuples), cursorText(positions)};
  }

  internal::LogLevels logLevels(const TopologyReport& topology) override {
    NimbusClient nimbus = connect();
    return postedLogLevels(nimbus, topology.name);
  }

  void setLogLevels(const TopologyReport& topology, const internal::LogLevels& levels) override {
    NimbusClient nimbus = connect();
    postLogLevels(nimbus, topology.name, levels);
  }

 private:
  [[nodiscard]] NimbusClient connect() const { return {config_, secret_}; }

  const ClusterConfig config_;
  const internal::Secret secret_;
};

}  // namespace

std::unique_ptr<internal::Operations> clusterOperations(const ClusterConfig& config) {
  return std::make_unique<ClusterOperations>(config);
}

}  // namespace bora::cli
