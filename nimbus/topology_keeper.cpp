#include "nimbus/topology_keeper.hpp"

#include <fmt/core.h>

namespace bora::internal {
namespace {

using enum WorkerState;

/// A worker that has been silent for this long is shown as such.
constexpr std::chrono::seconds kFreshness{3};
/// For a file to be seen on all machines that share its folder.
constexpr std::chrono::seconds kProbePatience{4};
/// For the client of a `savepoint --stop` to find the leader and ask.
constexpr std::chrono::seconds kLingerTime{60};

void add(CheckpointCounts& sum, const CheckpointCounts& more) {
  sum.committed += more.committed;
  sum.failed += more.failed;
  if (more.committed == 0 && more.lastId <= sum.lastId) return;
  sum.lastId = more.lastId;
  sum.lastBytes = more.lastBytes;
  sum.lastTime = more.lastTime;
}

}  // namespace

void TopologyKeeper::retire(Watch& watch) {
  if (!watch.last) return;
  for (const auto& [component, counts] : watch.last->counts) retiredCounts_[component] += counts;
  add(retiredCheckpoints_, watch.last->checkpoints);
  watch.last.reset();
}

void TopologyKeeper::follow(const TopologyRecord& record, TimePoint now) {
  for (std::size_t i = record.workers.size(); i < watches_.size(); ++i) retire(watches_[i]);
  watches_.resize(record.workers.size());
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    if (watches_[i].epoch == record.workers[i].epoch) continue;
    if (watches_[i].last && record.workers[i].epoch != record.generation) ++restarts_;
    retire(watches_[i]);
    watches_[i] = {record.workers[i].epoch, now};
  }
  if (!record.change || std::exchange(changeGeneration_, record.generation) != record.generation)
    changeSeenAt_ = kNever;
  if (record.change) changeSeenAt_ = std::min(changeSeenAt_, now);
  const auto hasProbed = [](const Watch& watch) { return watch.last && watch.last->probe != Probe::None; };
  probedAt_ = record.probing && std::ranges::all_of(watches_, hasProbed) ? std::min(probedAt_, now) : kNever;
  rollback_.follow(record, now);
}

void TopologyKeeper::hear(const TopologyRecord& record, Heartbeat heartbeat, TimePoint now) {
  follow(record, now);
  if (heartbeat.index >= watches_.size() || heartbeat.epoch != watches_[heartbeat.index].epoch) return;
  Watch& watch = watches_[heartbeat.index];
  if (!watch.last || watch.last->pid != heartbeat.pid) {
    if (watch.last) ++restarts_;
    if (watch.last && record.takesCheckpoints && watches_.size() == 1) ++ownRollbacks_;
    retire(watch);
    ++watch.starts;
    watch.unwellSince = std::min(watch.unwellSince, now);
  }
  if (heartbeat.state == Crashed) {
    watch.lastError = heartbeat.error;
  } else if (heartbeat.state != Starting) {
    watch.starts = 0;
    watch.unwellSince = kNever;
  }
  rollback_.hear(record, heartbeat, now);
  if (!heartbeat.stateDir.empty()) stateDir_ = heartbeat.stateDir;
  watch.last = std::move(heartbeat);
  watch.silentSince = now;
}

void TopologyKeeper::forgive(TimePoint now) {
  probedAt_ = killSeenAt_ = kNever;
  for (Watch& watch : watches_) {
    watch.silentSince = now;
    if (watch.unwellSince != kNever) watch.unwellSince = now;
  }
}

void TopologyKeeper::resumeLead(TimePoint now) {
  forgive(now);
  changeSeenAt_ = kNever;
}

bool TopologyKeeper::allAre(std::initializer_list<WorkerState> states) const {
  return std::ranges::all_of(watches_,
                             [&](const Watch& watch) { return std::ranges::count(states, watch.state()) > 0; });
}

std::optional<std::string> TopologyKeeper::failure(const TopologyRecord& record) const {
  for (const Watch& watch : watches_) {
    // Code that has never run is not worth restarting for ever.
    if (watch.last && (watch.state() == Failed || (watch.state() == Crashed && record.isOnTrial())))
      return watch.last->error;
    if (!record.hasStarted && watch.cannotStart()) {
      return fmt::format("a worker died {} times while starting; see 'bora errors {}'", kStartAttempts, record.name);
    }
  }
  if (const auto& need = rollback_.need(); need && need->cause == RollbackPlanner::Cause::FailedTuple) {
    if (rollback_.wouldLoseInput()) return need->error + ", and a spout cannot emit again what a rollback would undo";
    if (replaysWithThisOne(record) > need->maxReplays) {
      return fmt::format("{}, after {} rollbacks without progress (topology.max.replays)", need->error,
                         need->maxReplays);
    }
  }
  return unsharedFolder(record);
}

std::optional<std::string> TopologyKeeper::unsharedFolder(const TopologyRecord& record) const {
  for (std::size_t i = 0; i < watches_.size() && probedAt_ != kNever; ++i) {
    const std::optional<Heartbeat>& last = watches_[i].last;
    if (!last || last->probe != Probe::Written || watches_[i].silentSince - probedAt_ < kProbePatience) continue;
    return fmt::format(
        "the workers do not share state.dir: the one at {} does not see the files that the others have written "
        "there; it must be one file system on all machines",
        record.workers[i].slot.address.text());
  }
  return std::nullopt;
}

std::uint64_t TopologyKeeper::replaysWithThisOne(const TopologyRecord& record) const {
  const auto& need = rollback_.need();
  const bool isReplay = need && need->cause == RollbackPlanner::Cause::FailedTuple;
  return (rollback_.hasProgressed() ? 0 : record.replays) + (isReplay ? 1 : 0);
}

const Savepoint* TopologyKeeper::savepointResult(const TopologyRecord& record) const {
  const Savepoint* const wanted = record.nextSavepoint();
  for (const Watch& watch : watches_) {
    if (wanted == nullptr || !watch.last || !watch.last->savepoint) continue;
    if (watch.last->savepoint->name == wanted->name) return &*watch.last->savepoint;
  }
  return nullptr;
}

std::optional<TopologyRecord> TopologyKeeper::decide(const TopologyRecord& record, const SlotMarket& market,
                                                     TimePoint now) {
  follow(record, now);
  lacksSlots_ = false;
  if (record.phase != Phase::Running) return std::nullopt;
  TopologyRecord next = record;
  lacksSlots_ = !advance(next, market, now);
  if (lacksSlots_ || next == record) return std::nullopt;
  return next;
}

bool TopologyKeeper::advance(TopologyRecord& record, const SlotMarket& market, TimePoint now) const {
  if (const Savepoint* result = savepointResult(record); result != nullptr && !record.nextSavepoint()->stops) {
    finishSavepoint(record, result->error);
    return true;
  }
  const std::optional<std::string> cause = failure(record);
  const bool overrulesEnd = record.change && (record.change->kill || record.change->program);
  if (cause && !overrulesEnd) return fallBackOrFail(record, market, *cause);
  if (!overrulesEnd && !watches_.empty() && allAre({Finished}) && record.nextSavepoint() == nullptr) {
    endAs(record, Phase::Finished);
    record.hasStarted = true;
    return true;
  }
  if (!record.change) return keepRunning(record, market, now);
  if (record.change->stop) return stop(record, market, now);

  // A drain that has lost a worker cannot end, and the change restores the last checkpoint as a rollback would.
  const bool isBroken = rollback_.need() || (record.takesCheckpoints && !lostWorkers(record, market, now).empty());
  if (cause || isBroken || allAre({Drained, Finished}) || now - changeSeenAt_ >= record.change->longestWait) {
    if (isBroken) ++record.rollbacks;
    return applyChange(record, market, !cause && record.hasStarted && !record.workers.empty());
  }
  return keepRunning(record, market, now);
}

bool TopologyKeeper::stop(TopologyRecord& record, const SlotMarket& market, TimePoint now) const {
  const bool drained = allAre({Drained, Finished});
  const Savepoint* const result = savepointResult(record);
  std::string error;
  if (result != nullptr && drained) {
    error = result->error;
  } else if (!drained && record.change && now - changeSeenAt_ >= record.change->longestWait) {
    error = fmt::format("the last checkpoint was not done in time; see 'bora errors {}'", record.name);
  } else if (rollback_.keepsCrashing()) {
    error = "a worker keeps crashing: " + rollback_.lastError();
  } else {
    return keepRunning(record, market, now);
  }
  while (record.nextSavepoint() != nullptr) finishSavepoint(record, error);
  record.change.reset();
  if (!error.empty()) return deal(record, market);
  endAs(record, Phase::Killed);
  return true;
}

bool TopologyKeeper::keepRunning(TopologyRecord& record, const SlotMarket& market, TimePoint now) const {
  std::vector<std::size_t> lost = lostWorkers(record, market, now);
  const auto& need = rollback_.need();
  // After an outage, a supervisor that has yet to register should not cost the topology workers for good.
  const bool isDue =
      need && now >= need->dueAt &&
      (market.slotsFor(record) >= record.workers.size() || now - need->heardAt >= config_->orphanTimeout);
  if (record.takesCheckpoints && (isDue || !lost.empty())) {
    // It may lack something that another machine has.
    if (lost.empty() && need && need->cause == RollbackPlanner::Cause::Error && rollback_.keepsCrashing()) {
      lost.push_back(need->worker);
    }
    record.replays = replaysWithThisOne(record);
    return rollBack(record, market, lost);
  }
  if (!lost.empty() || record.workers.empty()) return moveWorkers(record, market, lost);
  if (record.isOnTrial()) confirmStart(record);
  if (rollback_.hasProgressed()) record.replays = 0;
  return true;
}

void TopologyKeeper::confirmStart(TopologyRecord& record) const {
  // Workers that have seen a change have settled for no checkpoints.
  if (!allAre({Active, Inactive, Draining, Drained, Finished}) || (record.change && !record.takesCheckpoints)) return;
  const auto needs = [](const Watch& watch) { return watch.last && watch.last->needsCheckpoints; };
  const auto seesAll = [](const Watch& watch) { return watch.last && watch.last->probe == Probe::SeesAll; };
  if (!record.takesCheckpoints && (record.from || std::ranges::any_of(watches_, needs))) {
    record.probing = !record.probing || !std::ranges::all_of(watches_, seesAll);
    if (record.probing) return;
    record.takesCheckpoints = true;
  }
  record.hasStarted = true;
  record.fallback.reset();
}

bool TopologyKeeper::lingers(const TopologyRecord& record, TimePoint now) {
  killSeenAt_ = std::min(killSeenAt_, now);
  const auto hasStoppedIt = [](const Savepoint& savepoint) { return savepoint.stops && savepoint.error.empty(); };
  return now - killSeenAt_ < kLingerTime && std::ranges::any_of(record.savepoints, hasStoppedIt);
}

std::vector<std::size_t> TopologyKeeper::lostWorkers(const TopologyRecord& record, const SlotMarket& market,
                                                     TimePoint now) const {
  std::vector<std::size_t> lost;
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    // One that cannot start may lack something that another machine has.
    const Duration silence = now - (watches_[i].cannotStart() ? watches_[i].unwellSince : watches_[i].silentSince);
    if (silence < std::min(config_->orphanTimeout, config_->workerSilenceTimeout)) continue;
    // A living supervisor restarts its own workers, and may still be fetching the code of a new one.
    const auto patience = watches_[i].last ? config_->workerSilenceTimeout : config_->workerStartTimeout;
    if (silence >= (market.offers(record.workers[i].slot) ? patience : config_->orphanTimeout)) lost.push_back(i);
  }
  return lost;
}

TopologyReport TopologyKeeper::report(const TopologyRecord& record, TimePoint now) {
  follow(record, now);
  TopologyReport report{
      .name = record.name,
      .id = record.id,
      .status = std::string{record.status()},
      .problem = lacksSlots_ ? "it needs a slot for a worker, and none is free" : record.failure,
      .submittedAt = record.submittedAt,
      .generation = record.generation,
      .settled = !record.change && !record.fallback && allAre({record.active ? Active : Inactive, Finished}),
      .hasStarted = record.hasStarted,
      .graph = scaled(record.program.graph, record.scale),
      .restarts = restarts_,
      .counts = retiredCounts_,
      .takesCheckpoints = record.takesCheckpoints,
      .checkpoints = retiredCheckpoints_,
      .stateDir = record.takesCheckpoints ? stateDir_ : "",
      .rollbacks = record.rollbacks + ownRollbacks_,
      .refusal = record.refusal,
      .savepoints = record.savepoints};
  if (report.problem.empty() && !record.workers.empty() && rollback_.keepsCrashing()) {
    report.problem = "it keeps being rolled back: " + rollback_.lastError();
  }
  for (std::size_t i = 0; i < watches_.size(); ++i) {
    WorkerReport& worker = report.workers.emplace_back(WorkerReport{record.workers[i]});
    const std::optional<Heartbeat>& last = watches_[i].last;
    if (!last) continue;
    if (watches_[i].cannotStart()) {
      report.problem = fmt::format("the worker at {} cannot start: {}", worker.assignment.slot.address.text(),
                                   watches_[i].lastError.empty() ? "it keeps dying" : watches_[i].lastError);
    }
    const bool fresh = now - watches_[i].silentSince < kFreshness;
    report.settled = report.settled && fresh;
    worker.state = fresh ? last->state : Unknown;
    worker.pid = last->pid;
    worker.malformedFrames = last->malformedFrames;
    for (const auto& [component, counts] : last->counts) report.counts[component] += counts;
    add(report.checkpoints, last->checkpoints);
  }
  return report;
}

}  // namespace bora::internal
