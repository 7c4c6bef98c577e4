#include "worker/cluster/checkpoint_agent.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCheckpointErrorBytes = 2'000;
constexpr const char* kNoFolder =
    "the topology takes checkpoints, and a worker has no state.dir; set one in the bora.yaml of every supervisor, or "
    "with -c state.dir=PATH";

/// Empty if it is not set.
fs::path folderSetting(const Config& config, std::string_view key) {
  fs::path path{config.get(key, "")};
  if (path.empty() || path.is_absolute()) return path;
  throw TopologyError{
      fmt::format("on a cluster {} must be an absolute path, not {}", key, internal::quoted(path.native()))};
}

}  // namespace

CheckpointAgent::CheckpointAgent(const Launch& launch, const SlotFolder& slot, ClusterStore& store,
                                 std::function<void()> changed)
    : launch_(launch),
      slot_(slot),
      changed_(std::move(changed)),
      coordinates_(std::ranges::count(launch.topology.workers.at(launch.index).executors, kCoordinator) > 0),
      pointer_(store, launch.topology, launch.index) {}

Recovery CheckpointAgent::plan(const Topology& topology, const ClusterConfig& config) {
  const TopologyRecord& record = launch_.topology;
  const Config settings = withEnvironment(topology.config());
  maxReplays_ = settings.get<std::uint64_t>("topology.max.replays");
  stateDir_ = folderSetting(settings, "state.dir");
  if (stateDir_.empty()) stateDir_ = config.stateDir;
  if (stateDir_.empty()) {
    if (record.takesCheckpoints || record.from) throw Error{kNoFolder};
    return {};
  }
  // Users are shown paths in it.
  if (std::ranges::count(stateDir_, "..") > 0) {
    std::error_code unknown;
    if (fs::path plain = fs::weakly_canonical(stateDir_, unknown); !unknown) stateDir_ = std::move(plain);
  }

  std::string attempt = std::to_string(record.generation);
  std::optional<CheckpointPointer> latest;
  if (record.takesCheckpoints) {
    slot_.noteRun(runFolder());
    const std::optional<StoredPointer> stored = coordinates_ ? pointer_.claim({}) : pointer_.read({});
    if (!stored) throw Error{"the worker has lost its place"};
    if (stored->record.id != 0) latest = {stored->record.id, stored->record.folder, stored->record.origin};
    // Only a worker with no peers has several attempts in one generation.
    if (record.workers.size() == 1) attempt += fmt::format(".{}", stored->version.value_or(0));
    if (std::error_code unknown; latest && !record.from && !fs::exists(runFolder(), unknown) && !unknown) {
      throw StateError{fmt::format(
          "the worker at {} does not see {}, which has the topology's checkpoints; all workers must share state.dir",
          record.workers[launch_.index].slot.address.text(), internal::quoted(runFolder().native()))};
    }
  }
  std::optional<StartingPoint> from;
  if (record.from) from = {record.from->path, record.from->origin};

  Recovery recovery = planRecovery(std::make_shared<StateFolder>(realFileSystem(), runFolder()), latest, from);
  recovery.attempt = std::move(attempt);
  recovery.environment.runId = record.id;
  recovery.environment.workFolder = slot_.makeWorkFolder(folderSetting(settings, "state.work.dir"));
  return recovery;
}

fs::path CheckpointAgent::pathOf(const Savepoint& savepoint) const {
  return stateDir_ / "savepoints" / savepoint.name;
}

bool CheckpointAgent::publish(const CheckpointPointer& checkpoint, const std::stop_token& stop) {
  const bool published = pointer_.publish({checkpoint.id, checkpoint.folder, checkpoint.origin}, stop);
  if (!published && !stop.stop_requested()) fenced_ = true;
  return published;
}

void CheckpointAgent::start(const TopologyRecord& record, Worker& worker) {
  if (stateDir_.empty() || !(record.hasStarted || record.takesCheckpoints)) return;
  if (!std::exchange(started_, true)) worker.start(record.takesCheckpoints);
}

void CheckpointAgent::direct(const TopologyRecord& record, Worker& worker, const WorkerStatus& status,
                             Heartbeat& heartbeat) {
  heartbeat.needsCheckpoints = status.needsCheckpoints;
  heartbeat.progressed = status.progressed;
  heartbeat.forbidsRollback = status.forbidsRollback;
  heartbeat.stateDir = stateDir_;
  if (status.failure && status.remedy == Remedy::Rollback) heartbeat.maxReplays = maxReplays_;
  if (!status.failure) probe(record, heartbeat);
  if (!coordinates_ || !record.takesCheckpoints) return;

  if (fenced_ && !status.failure) {
    heartbeat.state = WorkerState::Crashed;
    heartbeat.error = "ZooKeeper refused a checkpoint, since another process has taken this worker's place";
  }
  const CheckpointStats stats = worker.stats().checkpoints;
  heartbeat.checkpoints = {stats.committed, stats.failed, stats.lastId, stats.lastBytes,
                           std::chrono::ceil<std::chrono::milliseconds>(stats.lastTime)};
  // After a failure the next attempt takes it.
  if (!status.failure) takeSavepoints(record, worker, status);
  if (savepoint_ && savepoint_->done) heartbeat.savepoint = savepoint_;
}

void CheckpointAgent::probe(const TopologyRecord& record, Heartbeat& heartbeat) {
  if (!record.probing) {
    if (probe_) probe_->finish();
    return;
  }
  try {
    if (stateDir_.empty()) throw Error{kNoFolder};
    if (!probe_) {
      slot_.noteRun(runFolder());
      probe_.emplace(runFolder(), record, launch_.index, changed_);
    }
    const FolderProbe::Result result = probe_->result();
    if (!result.error.empty()) throw Error{result.error};
    heartbeat.probe = result.probe;
  } catch (const std::exception& error) {
    heartbeat.state = WorkerState::Failed;
    heartbeat.error = error.what();
  }
}

void CheckpointAgent::takeSavepoints(const TopologyRecord& record, Worker& worker, const WorkerStatus& status) {
  if (savepoint_ && !savepoint_->done) {
    if (!status.savepoint || status.savepoint->path != pathOf(*savepoint_)) return;
    savepoint_->done = true;
    savepoint_->error = abbreviated(status.savepoint->error, kMaxCheckpointErrorBytes);
  }
  const Savepoint* const next = record.nextSavepoint();
  if (next == nullptr || (savepoint_ && savepoint_->name == next->name)) return;
  if (!status.ready || record.isOnTrial()) return;
  if (next->stops && !(status.ended && record.change && record.change->stop)) return;
  savepoint_ = *next;
  // An earlier attempt may have written it, and its user may have been told. Only one that stops must be the latest.
  std::error_code unknown;
  if (next->stops) fs::remove_all(pathOf(*next), unknown);
  savepoint_->done = !next->stops && fs::exists(pathOf(*next), unknown);
  if (!savepoint_->done) worker.savepoint(pathOf(*next));
}

}  // namespace bora::internal
