#include "coordination/validation.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include <bora/board.hpp>

#include "topology-api/config_keys.hpp"
#include "topology-api/secret_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::int64_t kYearInMilliseconds = std::int64_t{365} * 24 * 3'600'000;

template <class Number>
void checkRange(std::string_view what, Number number, std::int64_t min, std::int64_t max) {
  if (std::cmp_less(number, min) || std::cmp_greater(number, max)) {
    throw Error{fmt::format("{} is {}, and must be from {} to {}", what, number, min, max)};
  }
}

void checkPosition(std::string_view what, std::size_t position, std::size_t count) {
  if (position >= count) throw Error{fmt::format("{} is {}, and must be below {}", what, position, count)};
}

void checkHex(std::string_view what, std::string_view text, std::size_t digits) {
  if (text.size() != digits || text.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    throw Error{fmt::format("the {} {} is not {} hex digits", what, internal::quoted(text), digits)};
  }
}

void checkTopologyId(std::string_view id) {
  checkHex("topology id", id, 32);
}

void checkAddress(const Address& address) {
  if (!isHostName(address.host) || address.port == 0) {
    throw Error{fmt::format("{} is not a host and a port", internal::quoted(address.text()))};
  }
}

void checkSlot(const Slot& slot) {
  checkHex("supervisor id", slot.supervisor, 32);
  checkAddress(slot.address);
}

void checkWait(std::chrono::milliseconds wait) {
  checkRange("the longest wait in milliseconds", wait.count(), 0, kYearInMilliseconds);
}

void checkScale(const Scale& scale) {
  if (scale.workers) checkRange("the number of workers", *scale.workers, 1, kMaxWorkers);
  for (const auto& [component, executors] : scale.executors) {
    checkRange(fmt::format("the number of executors of {}", internal::quoted(component)), executors, 1, kMaxTasks);
  }
}

void checkProgram(const Program& program) {
  checkHex("code hash", program.code, 64);
  validate(program.graph);
  validate(program.notes);
}

void refuseSecrets(const Config::Entries& overrides) {
  for (const auto& [key, value] : overrides) {
    if (!isSecretKey(key) || usesEnvironment(value)) continue;
    throw Error{
        fmt::format("the value of {} may be a secret, and would be stored in ZooKeeper; write '${{env:NAME}}' "
                    "in its place, and set NAME in the environment of each supervisor",
                    internal::quoted(key))};
  }
}

void checkFolderName(std::string_view what, std::string_view name) {
  if (isHostName(name)) return;  // the same characters suit
  throw Error{fmt::format("{} cannot name the folder of a {}", internal::quoted(name), what)};
}

void checkFrom(const std::optional<From>& from) {
  if (!from) return;
  checkHex("origin", from->origin, 32);
  if (!from->path.starts_with('/') || from->path.size() > 4'096 || from->path.find('\0') != std::string::npos) {
    throw Error{fmt::format("{} is not an absolute path", internal::quoted(from->path))};
  }
}

/// Returns the number of executors.
std::size_t checkScaledProgram(const Program& program, const Scale& scale) {
  checkProgram(program);
  checkScale(scale);
  const Graph graph = scaled(program.graph, scale);
  validate(graph);
  return graph.executorCount();
}

void checkWorkers(const TopologyRecord& record, std::size_t executorCount) {
  if (record.phase != Phase::Running) throw Error{"a topology that has ended has workers"};
  std::set<Slot> slots;
  std::vector<bool> placed(executorCount);
  for (const WorkerAssignment& worker : record.workers) {
    checkSlot(worker.slot);
    if (!slots.insert(worker.slot).second) {
      throw Error{fmt::format("two workers have the slot {}", worker.slot.address.text())};
    }
    if (worker.epoch > record.epoch) throw Error{"a worker's epoch is above the topology's"};
    if (worker.executors.empty()) throw Error{"a worker has no executors"};
    for (const ExecutorId executor : worker.executors) {
      checkPosition("a worker's executor", executor, executorCount);
      if (placed[executor]) throw Error{fmt::format("executor {} is assigned twice", executor)};
      placed[executor] = true;
    }
  }
  if (const auto missing = std::find(placed.begin(), placed.end(), false); missing != placed.end()) {
    throw Error{fmt::format("executor {} has no worker", missing - placed.begin())};
  }
}

}  // namespace

bool isHostName(std::string_view text) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  return !text.empty() && text.size() <= 253 && text.front() != '-' && text.front() != '.' &&
         text.find_first_not_of(kAllowed) == std::string_view::npos;
}

void validate(const Graph& graph) {
  const std::size_t count = graph.components.size();
  checkRange("the number of components", count, 1, kMaxTasks);
  checkRange("the number of workers", graph.workers, 1, kMaxWorkers);
  checkRange("the message timeout in milliseconds", graph.messageTimeout.count(), 1, kYearInMilliseconds);
  std::string_view previous;
  for (const GraphComponent& component : graph.components) {
    checkName("component id", component.id);
    if (component.id <= previous) throw Error{"the components are not sorted by id, or two share one"};
    previous = component.id;
    checkRange("a component's most tasks", component.maxTasks, 1, kMaxTasks);
    checkRange("a component's number of executors", component.executors, 1, component.maxTasks);
    checkPosition("a component's rank", component.rank, count);
    for (const std::size_t source : component.sources) checkPosition("a component's source", source, count);
    if (const std::optional<ScaleBounds>& bounds = component.autoscale) {
      checkRange("the most executors that a component scales to", bounds->most, 1, component.maxTasks);
      checkRange("the fewest executors that a component scales to", bounds->least, 1, bounds->most);
      checkRange("the settling time in milliseconds", bounds->settling.count(), 1'000, 86'400'000);
    }
  }
  checkRange("the number of tasks", graph.taskCount(), 1, kMaxTasks);
}

void validate(const OperatorNotes& notes) {
  checkRange("the number of topics that the operator has posted on", notes.size(), 0, Board::kMaxTopics);
  for (const auto& [topic, note] : notes) {
    checkRange("the size of a topic", topic.size(), 0, Board::kMaxTopicBytes);
    checkRange("the size of an operator's note", note.bytes.size(), 0, OperatorNote::kMaxBytes);
  }
}

void validate(const TopologyRecord& record) {
  checkTopologyName(record.name);
  checkTopologyId(record.id);
  const std::size_t executorCount = checkScaledProgram(record.program, record.scale);
  if (const auto& change = record.change) {
    checkScaledProgram(change->program ? *change->program : record.program, change->scale);
    checkWait(change->longestWait);
    checkFrom(change->from);
  }
  if (const auto& fallback = record.fallback) {
    checkScaledProgram(fallback->program ? *fallback->program : record.program, fallback->scale);
    checkFrom(fallback->from);
  }
  checkFrom(record.from);
  checkRange("the number of savepoints", record.savepoints.size(), 0, kMaxSavepoints);
  for (const Savepoint& savepoint : record.savepoints) checkFolderName("savepoint", savepoint.name);
  checkRange("the epoch", record.epoch, 0, INT64_MAX);  // so that it can always rise
  if (record.generation > record.epoch) throw Error{"the generation is above the epoch"};
  if (!record.workers.empty()) checkWorkers(record, executorCount);
}

void validate(const SupervisorRecord& record) {
  checkHex("supervisor id", record.id, 32);
  checkAddress(record.address);
  checkRange("the number of slots", record.slotPorts.size(), 0, kMaxSlotsPerSupervisor);
  std::set<std::uint16_t> ports;
  for (const std::uint16_t port : record.slotPorts) {
    checkRange("a slot's port", port, 1, UINT16_MAX);
    if (!ports.insert(port).second) throw Error{fmt::format("two slots have the port {}", port)};
  }
  for (const std::string& id : record.topologies) checkTopologyId(id);
}

void validate(const CandidateRecord& record) {
  checkAddress(record.address);
}

void validate(const ProgressRecord& record) {
  const auto checkSize = [&](std::string_view what, std::string_view text, std::size_t limit) {
    if (text.size() <= limit) return;
    throw Error{fmt::format("the {} of split {} of {} has {} bytes, and the limit is {}", what,
                            internal::quoted(record.split), internal::quoted(record.component), text.size(), limit)};
  };
  checkSize("component id", record.component, kMaxNameBytes);
  checkSize("name", record.split, kMaxSplitNameBytes);
  checkSize("progress", record.value, kMaxProgressBytes);
}

void validate(const PointerRecord& record) {
  if (record.id != 0) checkFolderName("checkpoint", record.folder);
}

void validate(const Launch& launch) {
  validate(launch.topology);
  checkPosition("the worker's index", launch.index, launch.topology.workers.size());
}

void validate(const Submission& submission) {
  checkTopologyName(submission.name);
  checkTopologyId(submission.id);
  checkProgram(submission.program);
  refuseSecrets(submission.program.overrides);
  checkFrom(submission.from);
}

// The name is only looked up, and a broken record may have any.
void validate(const ChangeRequest& request) {
  checkScale(request.scale);
  if (request.longestWait) checkWait(*request.longestWait);
}

void validate(const SavepointRequest& request) {
  checkFolderName("savepoint", request.savepoint);
  if (request.longestWait) checkWait(*request.longestWait);
}

void validate(const Heartbeat& heartbeat) {
  checkTopologyName(heartbeat.name);
  checkTopologyId(heartbeat.id);
  checkPosition("the worker's index", heartbeat.index, kMaxTasks);
  checkRange("the process id", heartbeat.pid, 0, INT32_MAX);
}

// That of a broken record has no id and no graph.
void validate(const TopologyReport& report) {
  if (!report.id.empty()) checkTopologyId(report.id);
  if (!report.graph.components.empty()) validate(report.graph);
  const std::size_t executorCount = report.graph.executorCount();
  for (const WorkerReport& worker : report.workers) {
    checkSlot(worker.assignment.slot);
    for (const ExecutorId executor : worker.assignment.executors) {
      checkPosition("a worker's executor", executor, executorCount);
    }
  }
}

void validate(const ClusterReport& report) {
  for (const Address& nimbus : report.nimbuses) checkAddress(nimbus);
  for (const SupervisorRecord& supervisor : report.supervisors) validate(supervisor);
}

void validate(const TopologyId& request) {
  checkTopologyId(request.id);
}

void validate(const LogRequest& request) {
  checkTopologyId(request.id);
}

void validate(const WorkerQuery& query) {
  checkHex("query id", query.id, 32);
  checkTopologyId(query.topologyId);
  checkRange("the size of a query", query.method.size() + query.body.size(), 1, kMaxQueryBytes);
}

}  // namespace bora::internal
