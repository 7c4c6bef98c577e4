#include "nimbus/requests.hpp"

#include <fmt/core.h>

#include "coordination/validation.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

void requireRunning(const TopologyRecord& record) {
  if (record.phase == Phase::Running && !(record.change && record.change->kill)) return;
  throw Error{fmt::format("topology '{}' is {}, and no longer runs", record.name, record.status())};
}

void requireSlots(const TopologyRecord& record, const Graph& graph, const SlotMarket& market) {
  const std::size_t wanted = workersWanted(graph);
  const std::size_t available = market.slotsFor(record);
  if (wanted <= available) return;
  throw Error{fmt::format("too few slots: topology '{}' needs {} worker{}, and {} {} free for it", record.name, wanted,
                          wanted == 1 ? "" : "s", available, available == 1 ? "slot is" : "slots are")};
}

/// A repeated request is no conflict: its first answer may have been lost.
void begin(TopologyRecord& record, Change change) {
  if (record.change && record.change != change) {
    throw Error{fmt::format("topology '{}' is still being {}; try again when that is done", record.name,
                            record.change->stop ? "stopped" : "rebalanced or replaced")};
  }
  record.refusal.clear();
  record.change = std::move(change);
}

void checkExecutors(const Graph& graph, const std::string& id, int executors) {
  const auto component = std::ranges::find(graph.components, id, &GraphComponent::id);
  if (component == graph.components.end()) {
    std::vector<std::string> known;
    known.reserve(graph.components.size());
    for (const GraphComponent& other : graph.components) known.push_back(other.id);
    throw Error{fmt::format("there is no component {}{}", internal::quoted(id), suggestion(id, known))};
  }
  if (executors >= 1 && executors <= component->maxTasks) return;
  throw Error{fmt::format("{} can have 1 to {} executors, not {}{}", internal::quoted(id), component->maxTasks,
                          executors, component->fixedTasks ? ", because setNumTasks fixed its tasks" : "")};
}

void checkSize(const Graph& graph) {
  const std::int64_t tasks = graph.taskCount();
  if (tasks > kMaxTasks) throw Error{fmt::format("that makes {} tasks, and a topology can have {}", tasks, kMaxTasks)};
}

}  // namespace

TopologyRecord submitted(const Submission& submission, const SlotMarket& market, std::chrono::sys_seconds now) {
  checkTopologyName(submission.name);
  TopologyRecord record;
  record.name = submission.name;
  record.id = submission.id;
  record.submittedAt = now;
  record.program = submission.program;
  record.from = submission.from;
  requireSlots(record, record.program.graph, market);
  deal(record, market);
  return record;
}

TopologyRecord replaced(TopologyRecord record, const Program& program, const SlotMarket& market,
                        const std::optional<From>& from) {
  if (record.phase != Phase::Finished && record.phase != Phase::Failed) requireRunning(record);
  const Graph graph = scaled(program.graph, record.scale);
  checkSize(graph);
  requireSlots(record, graph, market);
  begin(record,
        {.scale = record.scale, .program = program, .longestWait = record.program.graph.messageTimeout, .from = from});
  record.phase = Phase::Running;
  record.failure.clear();
  return record;
}

TopologyRecord rebalanced(TopologyRecord record, const ChangeRequest& request, const SlotMarket& market) {
  requireRunning(record);
  Scale scale = record.scale;
  for (const auto& [id, executors] : request.scale.executors) {
    checkExecutors(record.program.graph, id, executors);
    scale.executors[id] = executors;
  }
  if (request.scale.workers) scale.workers = request.scale.workers;
  const Graph graph = scaled(record.program.graph, scale);
  checkSize(graph);
  if (const std::optional<int> workers = request.scale.workers) {
    if (*workers < 1 || std::cmp_greater(*workers, graph.executorCount())) {
      throw Error{fmt::format("topology '{}' has {} executors, so it can have 1 to {} workers, not {}", record.name,
                              graph.executorCount(), graph.executorCount(), *workers)};
    }
    requireSlots(record, graph, market);
  }
  begin(record, {.scale = std::move(scale), .longestWait = request.longestWait.value_or(graph.messageTimeout)});
  return record;
}

std::optional<TopologyRecord> autoscaled(const TopologyRecord& record, const ScalingOrder& order,
                                         const SlotMarket& market) {
  // A drain ends as soon as it can, so a longer limit costs nothing, and a short message timeout cuts none off.
  constexpr std::chrono::milliseconds kLeastWait = std::chrono::seconds{30};
  if (record.id != order.id || record.generation != order.generation || record.status() != "ACTIVE" ||
      record.nextSavepoint() != nullptr) {
    return std::nullopt;
  }
  ChangeRequest request{.name = record.name, .longestWait = std::max(record.program.graph.messageTimeout, kLeastWait)};
  for (const ScalingStep& step : order.steps) request.scale.executors[step.component] = step.to;
  return rebalanced(record, request, market);
}

TopologyRecord activated(TopologyRecord record, bool active) {
  requireRunning(record);
  record.active = active;
  return record;
}

TopologyRecord withNote(TopologyRecord record, const NoteRequest& request, std::chrono::system_clock::time_point now) {
  requireRunning(record);
  if (record.change && record.change->program) {
    throw Error{fmt::format("topology '{}' is being replaced; try again when that is done", record.name)};
  }
  record.program.notes[request.topic] = {request.bytes, std::chrono::floor<std::chrono::milliseconds>(now)};
  validate(record.program.notes);
  return record;
}

TopologyRecord withSavepoint(TopologyRecord record, const SavepointRequest& request) {
  if (std::ranges::count(record.savepoints, request.savepoint, &Savepoint::name) > 0) return record;
  requireRunning(record);
  if (!record.takesCheckpoints) {
    throw Error{
        record.hasStarted
            ? fmt::format("topology '{}' takes no checkpoints: it has no managed state and no state.dir of its own",
                          record.name)
            : fmt::format("topology '{}' has not started yet", record.name)};
  }
  if (record.change && record.change->stop) throw Error{fmt::format("topology '{}' is being stopped", record.name)};
  if (record.savepoints.size() == kMaxSavepoints) {
    if (!record.savepoints.front().done) {
      throw Error{fmt::format("topology '{}' has {} savepoints to take already", record.name, kMaxSavepoints)};
    }
    record.savepoints.erase(record.savepoints.begin());
  }
  if (request.stop) {
    begin(record, {.scale = record.scale,
                   .longestWait = request.longestWait.value_or(2 * record.program.graph.messageTimeout),
                   .stop = true});
  }
  record.savepoints.push_back({.name = request.savepoint, .stops = request.stop});
  return record;
}

TopologyRecord killed(TopologyRecord record, const ChangeRequest& request) {
  if (record.phase == Phase::Running) {
    record.change =
        Change{.kill = true, .longestWait = request.longestWait.value_or(record.program.graph.messageTimeout)};
  } else {
    record.phase = Phase::Killed;
    record.savepoints.clear();
  }
  return record;
}

}  // namespace bora::internal
