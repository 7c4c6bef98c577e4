#include "nimbus/topology_keeper.hpp"

#include <fmt/core.h>

#include "nimbus/scheduler.hpp"

namespace bora::internal {
namespace {

using enum WorkerState;

/// A worker that has been silent for this long is shown as unknown.
constexpr std::chrono::seconds kFreshness{3};

std::vector<Slot> slotsOf(const TopologyRecord& record) {
  std::vector<Slot> slots;
  slots.reserve(record.workers.size());
  for (const WorkerAssignment& worker : record.workers) slots.push_back(worker.slot);
  return slots;
}

SlotPool poolWithout(const SlotMarket& market, std::vector<Slot> released) {
  std::ranges::sort(released);
  std::vector<Slot> taken = market.taken;
  std::erase_if(taken, [&](const Slot& slot) { return std::ranges::binary_search(released, slot); });
  return {market.supervisors, taken};
}

bool isOffered(const SlotMarket& market, const Slot& slot) {
  const auto supervisor = std::ranges::find(market.supervisors, slot.supervisor, &SupervisorRecord::id);
  return supervisor != market.supervisors.end() && supervisor->address.host == slot.address.host &&
         std::ranges::count(supervisor->slotPorts, slot.address.port) > 0;
}

TopologyRecord ended(TopologyRecord record, Phase phase, std::string failure = {}) {
  record.phase = phase;
  record.failure = std::move(failure);
  record.change.reset();
  record.workers.clear();
  ++record.epoch;
  return record;
}

}  // namespace

std::size_t SlotMarket::slotsFor(const TopologyRecord& record) const {
  return poolWithout(*this, slotsOf(record)).freeSlots();
}

std::size_t workersWanted(const Graph& graph) {
  return std::min(static_cast<std::size_t>(graph.workers), graph.executorCount());
}

bool deal(TopologyRecord& record, const SlotMarket& market) {
  const Graph graph = scaled(record.program.graph, record.scale);
  SlotPool pool = poolWithout(market, slotsOf(record));
  const std::size_t count = std::min(workersWanted(graph), pool.freeSlots());
  if (count == 0) return false;
  const std::vector<Slot> slots = pool.take(count, slotsOf(record));
  std::vector<std::vector<ExecutorId>> executors = dealExecutors(graph, count);
  record.generation = ++record.epoch;
  record.workers.clear();
  for (std::size_t i = 0; i < count; ++i) record.workers.push_back({slots[i], record.epoch, std::move(executors[i])});
  return true;
}

void TopologyKeeper::retire(Watch& watch) {
  if (!watch.last) return;
  for (const auto& [component, counts] : watch.last->counts) retiredCounts_[component] += counts;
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
}

void TopologyKeeper::hear(const TopologyRecord& record, Heartbeat heartbeat, TimePoint now) {
  follow(record, now);
  if (heartbeat.index >= watches_.size() || heartbeat.epoch != watches_[heartbeat.index].epoch) return;
  Watch& watch = watches_[heartbeat.index];
  if (!watch.last || watch.last->pid != heartbeat.pid) {
    if (watch.last) ++restarts_;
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
  watch.last = std::move(heartbeat);
  watch.silentSince = now;
}

void TopologyKeeper::forgive(TimePoint now) {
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
    if (watch.last && (watch.state() == Failed || (watch.state() == Crashed && !record.hasStarted)))
      return watch.last->error;
    if (!record.hasStarted && watch.cannotStart()) {
      return fmt::format("a worker died {} times while starting; see 'bora errors {}'", kStartAttempts, record.name);
    }
  }
  return std::nullopt;
}

std::optional<TopologyRecord> TopologyKeeper::decide(const TopologyRecord& record, const SlotMarket& market,
                                                     TimePoint now) {
  follow(record, now);
  lacksSlots_ = false;
  if (record.phase != Phase::Running) return std::nullopt;

  const std::optional<std::string> cause = failure(record);
  const bool finished = !watches_.empty() && allAre({Finished});
  const bool overrulesEnd = record.change && (record.change->kill || record.change->program);
  if (cause && !overrulesEnd) return ended(record, Phase::Failed, *cause);
  if (finished && !overrulesEnd) {
    TopologyRecord next = ended(record, Phase::Finished);
    next.hasStarted = true;
    return next;
  }

  const bool changeIsDue =
      record.change && (cause || allAre({Drained, Finished}) || now - changeSeenAt_ >= record.change->longestWait);
  const bool hasStartedNow = !record.hasStarted && !watches_.empty() && allAre({Active, Inactive, Finished});
  const std::vector<std::size_t> lost = lostWorkers(record, market, now);
  if (!changeIsDue && !hasStartedNow && lost.empty() && !record.workers.empty()) return std::nullopt;

  TopologyRecord next = record;
  if (changeIsDue) {
    lacksSlots_ = !applyChange(next, market);
  } else if (hasStartedNow) {
    next.hasStarted = true;
  } else {
    lacksSlots_ = !moveLostWorkers(next, market, lost);
  }
  if (lacksSlots_) return std::nullopt;
  return next;
}

bool TopologyKeeper::applyChange(TopologyRecord& record, const SlotMarket& market) {
  Change change = std::exchange(record.change, std::nullopt).value();
  if (change.kill) {
    record = ended(std::move(record), Phase::Killed);
    return true;
  }
  record.scale = std::move(change.scale);
  if (change.program) {
    record.program = std::move(*change.program);
    record.hasStarted = false;
  }
  return deal(record, market);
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
    if (silence >= (isOffered(market, record.workers[i].slot) ? patience : config_->orphanTimeout)) lost.push_back(i);
  }
  return lost;
}

bool TopologyKeeper::moveLostWorkers(TopologyRecord& record, const SlotMarket& market,
                                     const std::vector<std::size_t>& lost) {
  SlotPool pool{market.supervisors, market.taken};
  if (record.workers.empty()) return deal(record, market);
  if (pool.freeSlots() < lost.size()) {
    // The rest take over their executors. That is no gain while the lost ones would keep their slots.
    const auto isGone = [&](std::size_t i) { return !isOffered(market, record.workers[i].slot); };
    return std::ranges::any_of(lost, isGone) && deal(record, market);
  }
  // The lost ones count as siblings too, which steers their successors to other supervisors.
  const std::vector<Slot> slots = pool.take(lost.size(), {}, slotsOf(record));
  ++record.epoch;
  for (std::size_t i = 0; i < lost.size(); ++i) {
    record.workers[lost[i]].slot = slots[i];
    record.workers[lost[i]].epoch = record.epoch;
  }
  return true;
}

TopologyReport TopologyKeeper::report(const TopologyRecord& record, TimePoint now) {
  follow(record, now);
  TopologyReport report{.name = record.name,
                        .id = record.id,
                        .status = std::string{record.status()},
                        .problem = lacksSlots_ ? "it needs a slot for a worker, and none is free" : record.failure,
                        .submittedAt = record.submittedAt,
                        .generation = record.generation,
                        .settled = !record.change && allAre({record.active ? Active : Inactive, Finished}),
                        .hasStarted = record.hasStarted,
                        .graph = scaled(record.program.graph, record.scale),
                        .restarts = restarts_,
                        .counts = retiredCounts_};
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
  }
  return report;
}

}  // namespace bora::internal
