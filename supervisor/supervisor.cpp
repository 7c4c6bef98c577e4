#include "supervisor/supervisor.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "coordination/cluster_store.hpp"
#include "coordination/json.hpp"
#include "coordination/log_tail.hpp"
#include "coordination/this_daemon.hpp"
#include "os/occasionally.hpp"
#include "supervisor/ports.hpp"
#include "supervisor/query_relay.hpp"
#include "supervisor/state_sweeper.hpp"
#include "supervisor/worker_slot.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Assignments, exits and fetched code wake the loop at once. This is for timeouts and backoff.
constexpr std::chrono::milliseconds kStepInterval = 100ms;
static_assert(kStepInterval < SlotMachine::kLongestStep);
/// While a dead worker's descendants are on their way out.
constexpr std::chrono::milliseconds kClearingInterval = 10ms;
/// Not being connected is no news for this long after the start.
constexpr auto kConnectTime = 2s;
constexpr auto kTidyInterval = 1s;
constexpr auto kPruneInterval = 60s;

/// One thread does everything but fetch code and remove folders.
class Supervisor {
 public:
  Supervisor(const ClusterConfig& config, fs::path configFile)
      : config_(config),
        configFile_(std::move(configFile)),
        secret_(Secret::load(config.secretFile)),
        local_(config.localDir),
        server_(secret_, {config.host, config.supervisorPort},
                [this](std::string_view method, std::string_view body) { return answer(method, body); }),
        archive_(local_, config.host),
        code_(local_, secret_, config.maxCodeBytes, doorbell_),
        slots_(openSlots()),
        reservedPorts_(reserveSlots()),
        store_(config, secret_.zooKeeperPassword(), {.changed = [this] { doorbell_.ring(); }}) {
    log_.info(fmt::format("{} listens on {}, with slots {}", id_, server_.address().text(),
                          fmt::join(config.slotPorts, ", ")));
  }

  void run(const std::function<bool()>& stopRequested) {
    while (!stopRequested()) {
      doorbell_.reset();
      follow(store_.view());
      for (WorkerSlot& slot : slots_) {
        survive([&] { slot.step(slot.assigned() ? obtainCode(slot.assigned()->topology) : CodeCache::Status{}); });
      }
      advertise();
      tidy();
      wait();
    }
    log_.info("stopping; the workers keep running");
  }

 private:
  [[nodiscard]] bool offers(std::uint16_t port) const { return std::ranges::count(config_.slotPorts, port) > 0; }

  /// Those that the config has dropped are opened too, as they may still have workers to stop.
  [[nodiscard]] std::vector<WorkerSlot> openSlots() const {
    std::set<std::uint16_t> ports{config_.slotPorts.begin(), config_.slotPorts.end()};
    for (const std::uint16_t port : portsIn(local_.slots())) ports.insert(port);
    std::vector<WorkerSlot> slots;
    slots.reserve(ports.size());
    for (const std::uint16_t port : ports) slots.emplace_back(config_, local_, port);
    return slots;
  }

  /// So that nothing takes the port of an empty slot by chance.
  [[nodiscard]] std::vector<PortReservation> reserveSlots() const {
    std::vector<PortReservation> reservations;
    for (const WorkerSlot& slot : slots_) {
      if (slot.occupied() || !offers(slot.address().port)) continue;
      const PortReservation& port = reservations.emplace_back(PortReservation::available(slot.address()));
      if (!port) {
        throw Error{fmt::format("cannot offer the slot {}: {}", printable(slot.address().text()), port.problem())};
      }
    }
    return reservations;
  }

  /// A full disk, say, must not end the care of the other slots.
  void survive(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (troubles_.isDue(error.what())) log_.error(error.what());
    }
  }

  void reportConnection(const ClusterView& view) {
    if (!view.connected && connection_.empty() && Clock::now() < startedAt_ + kConnectTime) return;
    const std::string state =
        view.connected ? "connected to ZooKeeper" : view.problem + "; the workers stay as they are";
    if (std::exchange(connection_, state) != state) view.connected ? log_.info(state) : log_.warn(state);
  }

  void follow(std::shared_ptr<const ClusterView> view) {
    reportConnection(*view);
    if (view == view_) return;
    view_ = std::move(view);
    if (!view_->connected) return;
    for (WorkerSlot& slot : slots_) slot.assign(assignmentOf(slot));
  }

  [[nodiscard]] std::optional<Launch> assignmentOf(const WorkerSlot& slot) const {
    if (!offers(slot.address().port)) return std::nullopt;
    // The present topology is asked first, so that it stays if another claims its slot as well.
    if (slot.assigned()) {
      if (const auto present = view_->topologies.find(slot.assigned()->topology.name);
          present != view_->topologies.end()) {
        if (!present->second.record) return slot.assigned();
        if (auto launch = launchFor(*present->second.record, slot.address().port)) return launch;
      }
    }
    for (const auto& [name, stored] : view_->topologies) {
      if (!stored.record) continue;
      if (auto launch = launchFor(*stored.record, slot.address().port)) return launch;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Launch> launchFor(const TopologyRecord& record, std::uint16_t port) const {
    const auto worker = std::ranges::find_if(record.workers, [&](const WorkerAssignment& candidate) {
      return candidate.slot.address.port == port && candidate.slot.supervisor == id_;
    });
    if (record.phase != Phase::Running || worker == record.workers.end() || !isId(record.id)) return std::nullopt;
    return Launch{.topology = record,
                  .index = static_cast<std::size_t>(worker - record.workers.begin()),
                  .configFile = configFile_,
                  .codeFolder = code_.folderOf(record.program.code),
                  .logFolder = archive_.folderOf(record.id, port).path()};
  }

  CodeCache::Status obtainCode(const TopologyRecord& record) {
    // A replacement is fetched while the old code drains.
    if (record.change && record.change->program) code_.obtain(record.change->program->code, view_->nimbuses);
    return code_.obtain(record.program.code, view_->nimbuses);
  }

  /// Of all that has, or is about to have, a process here.
  [[nodiscard]] std::vector<const TopologyRecord*> recordsInUse() const {
    std::vector<const TopologyRecord*> records;
    for (const WorkerSlot& slot : slots_) {
      if (slot.assigned()) records.push_back(&slot.assigned()->topology);
      if (slot.launched()) records.push_back(&slot.launched()->topology);
    }
    return records;
  }

  void advertise() {
    std::set<std::string> ids;
    for (const TopologyRecord* record : recordsInUse()) ids.insert(record->id);
    // Nimbus keeps a killed topology's record for as long as it is named here.
    survive([&] { ids.merge(sweeper_.sweep(*view_, ids)); });
    if (ids == advertised_) return;
    store_.advertise(
        {id_, server_.address(), config_.slotPorts, {ids.begin(), ids.end()}, thisDaemon(), thisMachine()});
    advertised_ = std::move(ids);
  }

  /// Most of it needs no ZooKeeper, which a full disk may have stopped.
  void tidy() {
    queries_.tidy();
    const auto now = Clock::now();
    if (now < nextTidy_) return;
    nextTidy_ = now + kTidyInterval;

    if (view_->connected) survive([&] { discardUnusedCode(); });
    if (now >= nextPrune_) {
      nextPrune_ = now + kPruneInterval;
      survive([&] { pruneLogs(); });
    }
    survive([&] { local_.emptyTrash(); });
  }

  void pruneLogs() {
    std::set<std::string> inUse = *advertised_;
    // After a reboot, only ZooKeeper can tell whether a slot's topology has ended.
    if (!view_->connected) {
      for (const WorkerSlot& slot : slots_) {
        if (const std::optional<Launch> launch = slot.lastLaunch()) inUse.insert(launch->topology.id);
      }
    }
    archive_.prune(inUse, {});
  }

  void discardUnusedCode() {
    // Code stays while its topology runs anywhere, as a worker may come back here when no Nimbus has a copy.
    std::vector<const TopologyRecord*> records = recordsInUse();
    for (const auto& [name, stored] : view_->topologies) {
      if (stored.record && stored.record->phase == Phase::Running) records.push_back(stored.record.get());
    }
    std::set<std::string> wanted;
    for (const TopologyRecord* record : records) wanted.merge(record->codeInUse());
    code_.discardAllBut(wanted);
  }

  void wait() {
    std::vector<int> descriptors{doorbell_.descriptor()};
    auto timeout = kStepInterval;
    for (const WorkerSlot& slot : slots_) {
      if (slot.exitDescriptor() >= 0) {
        descriptors.push_back(slot.exitDescriptor());
      } else if (slot.occupied()) {
        timeout = kClearingInterval;
      }
    }
    server_.serve(timeout, descriptors);
  }

  [[nodiscard]] std::string answer(std::string_view method, std::string_view body) {
    if (method == supervisor_rpc::kErrors.name) return toJson(archive_.errors(fromJson<TopologyId>(body).id));
    if (method == supervisor_rpc::kLogs.name) return toJson(archive_.read(fromJson<LogRequest>(body)));
    if (method == supervisor_rpc::kLogTail.name) return toJson(archive_.tail(fromJson<LogRequest>(body)));
    if (method == supervisor_rpc::kQuery.name) return toJson(queries_.relay(fromJson<WorkerQuery>(body)));
    throw Error{fmt::format("a supervisor has no method {}", internal::quoted(method))};
  }

  const ClusterConfig& config_;
  const fs::path configFile_;
  const Logger log_{"supervisor"};
  const Secret secret_;
  const Doorbell doorbell_;
  LocalFolder local_;
  const std::string id_ = local_.loadOrCreateId();
  RpcServer server_;
  LogArchive archive_;
  CodeCache code_;
  QueryRelay queries_{local_};
  std::vector<WorkerSlot> slots_;
  std::vector<PortReservation> reservedPorts_;
  ClusterStore store_;
  StateSweeper sweeper_{local_, [this] { return store_.loadKilled(); }};

  std::shared_ptr<const ClusterView> view_;
  std::optional<std::set<std::string>> advertised_;
  Clock::time_point nextTidy_{};
  Clock::time_point nextPrune_{};
  const Clock::time_point startedAt_ = Clock::now();
  /// As it was last logged.
  std::string connection_;
  Occasionally troubles_;
};

}  // namespace

void runSupervisor(const ClusterConfig& config, const fs::path& configFile,
                   const std::function<bool()>& stopRequested) {
  ownProgram();  // asked now, since an upgrade that replaces the file changes the answer
  Supervisor{config, configFile.empty() ? configFile : fs::absolute(configFile)}.run(stopRequested);
}

}  // namespace bora::internal
