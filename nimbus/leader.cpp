#include "nimbus/leader.hpp"

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "monitor/live_json.hpp"
#include "nimbus/requests.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// A Nimbus that has not looked for this long cannot tell others' silence from its own deafness.
constexpr std::chrono::seconds kLongestLapse{1};
/// Writes stop after this long, so that heartbeats are read between them.
constexpr std::chrono::milliseconds kLongestTending{200};
constexpr std::chrono::milliseconds kOverviewInterval{450};

std::string summary(const TopologyRecord& record) {
  std::string text = fmt::format("'{}' is {}", record.name, record.status());
  if (!record.failure.empty()) text += ": " + record.failure;
  if (!record.refusal.empty()) text += ", as before its last change";
  if (!record.workers.empty()) text += fmt::format(", epoch {}, on", record.epoch);
  for (const WorkerAssignment& worker : record.workers) text += ' ' + worker.slot.address.text();
  return text;
}

/// Finds the handler of one request.
class Dispatch {
 public:
  Dispatch(std::string_view method, std::string_view body) : method_(method), body_(body) {}

  template <class Request, class Reply, class Handler>
  Dispatch& on(Method<Request, Reply> method, const Handler& handler) {
    if (method.name == method_) reply_ = toJson<Reply>(handler(fromJson<Request>(body_)));
    return *this;
  }

  std::string reply() {
    if (!reply_) throw Error{fmt::format("Nimbus has no method {}", quoted(method_))};
    return std::move(*reply_);
  }

 private:
  std::string_view method_;
  std::string_view body_;
  std::optional<std::string> reply_;
};

}  // namespace

bool Leader::look() {
  view_ = store_.view();
  const TimePoint now = Clock::now();
  const bool lapsed = now - std::exchange(lookedAt_, now) > kLongestLapse;
  if (std::exchange(term_, view_->term) != view_->term) {
    log_.info(term_ != 0 ? "this Nimbus leads" : "this Nimbus no longer leads");
    for (auto& [name, kept] : kept_) kept.keeper.resumeLead(now);
  } else if (lapsed) {
    for (auto& [name, kept] : kept_) kept.keeper.forgive(now);
  }
  return term_ != 0;
}

TopologyKeeper& Leader::keeperOf(const std::shared_ptr<const TopologyRecord>& record) {
  auto kept = kept_.find(record->name);
  if (kept == kept_.end() || kept->second.lastReadable->id != record->id) {
    kept = kept_.insert_or_assign(record->name, Kept{TopologyKeeper{config_}, record}).first;
  }
  kept->second.lastReadable = record;
  return kept->second.keeper;
}

SlotMarket Leader::market() const {
  SlotMarket market;
  for (const auto& [id, supervisor] : view_->supervisors) market.supervisors.push_back(supervisor);
  for (const auto& [name, stored] : view_->topologies) {
    const auto kept = kept_.find(name);
    if (!stored.record && kept == kept_.end()) continue;
    const TopologyRecord& record = stored.record ? *stored.record : *kept->second.lastReadable;
    for (const WorkerAssignment& worker : record.workers) market.taken.push_back(worker.slot);
  }
  return market;
}

void Leader::publish() {
  if (view_ == publishedView_ && lookedAt_ - publishedAt_ < kOverviewInterval) return;
  publishedView_ = view_;
  publishedAt_ = lookedAt_;
  Overview overview{.leads = term_ != 0, .cluster = cluster(), .candidates = view_->candidates};
  if (overview.leads) {
    for (const auto& [name, stored] : view_->topologies) {
      overview.topologies.push_back(describe(name));
      if (stored.record) overview.codeCopies[stored.record->id] = replicator_.copiesOf(stored.record->program.code);
    }
  }
  observer_.follow(std::move(overview));
}

void Leader::tend() {
  if (look()) tendTopologies();
  for (const ScalingOrder& order : observer_.takeOrders()) obey(order);
  publish();
}

void Leader::obey(const ScalingOrder& order) {
  const auto stored = view_->topologies.find(order.name);
  if (term_ == 0 || stored == view_->topologies.end() || !stored->second.record) return;
  try {
    const std::optional<TopologyRecord> next = autoscaled(*stored->second.record, order, market());
    if (!next) return;
    write(*next);
    for (const ScalingStep& step : order.steps) observer_.record(order.name, order.id, step);
  } catch (const std::exception& error) {
    log_.warn(fmt::format("cannot autoscale '{}': {}", order.name, error.what()));
  }
  look();
}

void Leader::tendTopologies() {
  std::erase_if(kept_, [this](const auto& entry) { return !view_->topologies.contains(entry.first); });
  const std::shared_ptr<const ClusterView> first = view_;
  SlotMarket slots = market();
  const TimePoint deadline = lookedAt_ + kLongestTending;
  for (auto next = first->topologies.lower_bound(std::exchange(resumeAt_, {})); next != first->topologies.end();
       ++next) {
    const auto& [name, stored] = *next;
    if (lookedAt_ > deadline) {
      resumeAt_ = name;
      return;
    }
    const std::shared_ptr<const ClusterView> before = view_;
    try {
      if (stored.record) tend(name, stored, slots);
    } catch (const StoreUnavailable&) {
      return;
    } catch (const std::exception& error) {
      if (stuckTopologies_.isDue(name)) log_.warn(fmt::format("cannot advance '{}': {}", name, error.what()));
    }
    if (term_ == 0) return;
    if (view_ != before) slots = market();
  }
}

void Leader::tend(const std::string& name, const StoredTopology& stored, const SlotMarket& market) {
  const TopologyRecord& record = *stored.record;
  const auto hasItsProcesses = [&](const SupervisorRecord& supervisor) {
    return std::ranges::count(supervisor.topologies, record.id) > 0;
  };
  if (record.phase == Phase::Killed && !keeperOf(stored.record).lingers(record, lookedAt_) &&
      std::ranges::none_of(market.supervisors, hasItsProcesses)) {
    store_.remove(name, stored.version);
    log_.info(fmt::format("'{}' is gone", name));
  } else if (const std::optional<TopologyRecord> next = keeperOf(stored.record).decide(record, market, lookedAt_)) {
    store_.update(*next, stored.version);
    log_.info(summary(*next));
  } else {
    return;
  }
  look();
}

const StoredTopology& Leader::find(const std::string& name) const {
  if (const auto stored = view_->topologies.find(name); stored != view_->topologies.end()) return stored->second;
  std::vector<std::string> known;
  for (const auto& [other, stored] : view_->topologies) known.push_back(other);
  throw RpcError{RpcError::Code::NotFound,
                 fmt::format("there is no topology {}{}", internal::quoted(name), suggestion(name, known))};
}

const TopologyRecord& Leader::readable(const std::string& name) const {
  const StoredTopology& stored = find(name);
  if (stored.record) return *stored.record;
  throw Error{fmt::format("the record of topology {} cannot be read ({}); it can only be killed",
                          internal::quoted(name), stored.problem)};
}

Accepted Leader::write(const TopologyRecord& next) {
  const StoredTopology& stored = find(next.name);
  if (next != *stored.record) {
    store_.update(next, stored.version);
    log_.info(summary(next));
  }
  return {next.id, next.generation};
}

std::string Leader::answer(std::string_view method, std::string_view body) {
  namespace rpc = nimbus_rpc;
  if (!look() && method != rpc::kCluster.name) {
    throw RpcError{RpcError::Code::NotLeader,
                   view_->connected ? "this Nimbus does not lead" : "Nimbus has lost ZooKeeper: " + view_->problem};
  }
  if (method == rpc::kReading) return hearReading(body);
  if (method == rpc::kLive) return live(std::string{body});
  try {
    return Dispatch{method, body}
        .on(rpc::kHeartbeat, [this](const Heartbeat& heartbeat) { return hear(heartbeat); })
        .on(rpc::kCluster, [this](Nothing) { return cluster(); })
        .on(rpc::kSubmit, [this](const Submission& submission) { return submit(submission); })
        .on(rpc::kList, [this](Nothing) { return list(); })
        .on(rpc::kDescribe, [this](const TopologyName& it) { return describe(it.name); })
        .on(rpc::kActivate, [this](const TopologyName& it) { return write(activated(readable(it.name), true)); })
        .on(rpc::kDeactivate, [this](const TopologyName& it) { return write(activated(readable(it.name), false)); })
        .on(rpc::kRebalance,
            [this](const ChangeRequest& it) { return write(rebalanced(readable(it.name), it, market())); })
        .on(rpc::kPost,
            [this](const NoteRequest& it) {
              return write(withNote(readable(it.name), it, std::chrono::system_clock::now()));
            })
        .on(rpc::kNotes, [this](const TopologyName& it) { return readable(it.name).program.notes; })
        .on(rpc::kKill, [this](const ChangeRequest& request) { return kill(request); })
        .on(rpc::kSavepoint, [this](const SavepointRequest& it) { return write(withSavepoint(readable(it.name), it)); })
        .on(rpc::kForget, [this](const TopologyId& it) { return forget(it.id); })
        .reply();
  } catch (const StoreUnavailable& error) {
    // Every request may be repeated, so the client can simply ask whoever leads next.
    throw RpcError{RpcError::Code::NotLeader, fmt::format("Nimbus has lost ZooKeeper: {}", error.what())};
  } catch (const StoreConflict& error) {
    throw RpcError{RpcError::Code::NotLeader, error.what()};
  }
}

ClusterReport Leader::cluster() const {
  SlotMarket slots = market();
  const std::size_t freeSlots = slots.slotsFor({});
  return {view_->nimbuses, std::move(slots.supervisors), freeSlots, config_.maxCodeBytes};
}

Accepted Leader::submit(const Submission& submission) {
  if (!code_.contains(submission.program.code)) throw Error{"Nimbus does not have the code; submit it again"};
  const auto existing = view_->topologies.find(submission.name);
  if (existing == view_->topologies.end()) {
    const TopologyRecord record =
        submitted(submission, market(), std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
    store_.create(record);
    log_.info(summary(record));
    return {record.id, 0};
  }
  const TopologyRecord& record = readable(submission.name);
  if (record.id == submission.id) return {record.id, 0};
  if (submission.replace) return write(replaced(record, submission.program, market(), submission.from));
  throw Error{fmt::format("a topology named '{}' already exists, and is {}; use --replace, or kill it first",
                          record.name, record.status())};
}

Accepted Leader::kill(const ChangeRequest& request) {
  const StoredTopology& stored = find(request.name);
  if (stored.record) return write(killed(*stored.record, request));
  store_.remove(request.name, stored.version);
  return {};
}

Nothing Leader::forget(const std::string& id) {
  for (const auto& [name, stored] : view_->topologies) {
    if (stored.record && stored.record->id == id && stored.record->phase == Phase::Killed)
      write(killed(*stored.record, {name}));
  }
  return {};
}

TopologyReport Leader::describe(const std::string& name) {
  const StoredTopology& stored = find(name);
  if (!stored.record) return {.name = name, .id = {}, .status = "BROKEN", .problem = stored.problem};
  return keeperOf(stored.record).report(*stored.record, lookedAt_);
}

std::vector<TopologyReport> Leader::list() {
  std::vector<TopologyReport> reports;
  for (const auto& [name, stored] : view_->topologies) {
    for (WorkerReport& worker : reports.emplace_back(describe(name)).workers) worker.assignment.executors.clear();
  }
  return reports;
}

Nothing Leader::hear(const Heartbeat& heartbeat) {
  const auto stored = view_->topologies.find(heartbeat.name);
  if (stored == view_->topologies.end() || !stored->second.record || stored->second.record->id != heartbeat.id)
    return {};
  keeperOf(stored->second.record).hear(*stored->second.record, heartbeat, lookedAt_);
  return {};
}

std::string Leader::hearReading(std::string_view reading) {
  publish();  // its topology may be newer than the last overview
  observer_.hear(reading);
  return {};
}

std::string Leader::live(const std::string& name) {
  const std::optional<LiveView> view = metrics_.view(readable(name).id, Horizon::Now, momentNow());
  // It is on its way to the store, and a client repeats a request that gets this code.
  if (!view) throw RpcError{RpcError::Code::NotLeader, fmt::format("Nimbus has no figures of '{}' yet", name)};
  return liveJson(*view);
}

}  // namespace bora::internal
