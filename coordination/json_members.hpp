// The JSON names of each type's members, for json.cpp. They are part of the stored formats: never rename one.
// A member that is added later must be a `std::optional` or be marked `kMayBeAbsent`.
#pragma once

#include <array>

#include "coordination/json_traits.hpp"
#include "coordination/protocol.hpp"

namespace bora::internal {

/// The types that carry `kFormatVersion`.
template <class T>
concept Versioned = OneOf<T, TopologyRecord, SupervisorRecord, CandidateRecord, ProgressRecord, PointerRecord, Launch>;

/// Such a member keeps its default if the JSON lacks it.
inline constexpr bool kMayBeAbsent = true;

// In the order of the enumerators.
constexpr auto namesOf(Phase /*any*/) {
  return std::to_array<std::string_view>({"running", "finished", "failed", "killed"});
}

constexpr auto namesOf(WorkerState /*any*/) {
  return kWorkerStateNames;
}

constexpr auto namesOf(Probe /*any*/) {
  return std::to_array<std::string_view>({"none", "written", "seesAll"});
}

// Each calls `visit(name, member)` for all members. One list serves both writing (const) and reading.

void members(OneOf<Nothing> auto& /*value*/, const auto& /*visit*/) {}

void members(OneOf<Address> auto& value, const auto& visit) {
  visit("host", value.host);
  visit("port", value.port);
}

void members(OneOf<Counts> auto& value, const auto& visit) {
  visit("emitted", value.emitted);
  visit("executed", value.executed);
  visit("acked", value.acked);
  visit("failed", value.failed);
  visit("timedOut", value.timedOut);
  visit("late", value.late);
  visit("errors", value.errors);
}

void members(OneOf<ScaleBounds> auto& value, const auto& visit) {
  visit("least", value.least);
  visit("most", value.most);
  visit("settlingMs", value.settling);
}

void members(OneOf<GraphComponent> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("isSpout", value.isSpout);
  visit("executors", value.executors);
  visit("fixedTasks", value.fixedTasks);
  visit("maxTasks", value.maxTasks);
  visit("sources", value.sources);
  visit("rank", value.rank);
  visit("autoscale", value.autoscale);
}

void members(OneOf<Graph> auto& value, const auto& visit) {
  visit("components", value.components);
  visit("fingerprint", value.fingerprint);
  visit("workers", value.workers);
  visit("messageTimeoutMs", value.messageTimeout);
  visit("seed", value.seed);
}

void members(OneOf<OperatorNote> auto& value, const auto& visit) {
  visit("bytes", value.bytes);
  visit("postedAtMs", value.postedAt);
}

void members(OneOf<Program> auto& value, const auto& visit) {
  visit("code", value.code);
  visit("args", value.args);
  visit("overrides", value.overrides);
  visit("graph", value.graph);
  visit("notes", value.notes, kMayBeAbsent);
}

void members(OneOf<Scale> auto& value, const auto& visit) {
  visit("workers", value.workers);
  visit("executors", value.executors);
}

void members(OneOf<Slot> auto& value, const auto& visit) {
  visit("supervisor", value.supervisor);
  visit("address", value.address);
}

void members(OneOf<WorkerAssignment> auto& value, const auto& visit) {
  visit("slot", value.slot);
  visit("epoch", value.epoch);
  visit("executors", value.executors);
}

void members(OneOf<From> auto& value, const auto& visit) {
  visit("path", value.path);
  visit("origin", value.origin);
}

void members(OneOf<Fallback> auto& value, const auto& visit) {
  visit("program", value.program);
  visit("scale", value.scale);
  visit("from", value.from);
  visit("wasRunning", value.wasRunning);
}

void members(OneOf<Savepoint> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("stops", value.stops);
  visit("done", value.done);
  visit("error", value.error);
}

void members(OneOf<Change> auto& value, const auto& visit) {
  visit("kill", value.kill);
  visit("scale", value.scale);
  visit("program", value.program);
  visit("longestWaitMs", value.longestWait);
  visit("from", value.from);
  visit("stop", value.stop, kMayBeAbsent);
}

void members(OneOf<TopologyRecord> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("id", value.id);
  visit("submittedAt", value.submittedAt);
  visit("program", value.program);
  visit("scale", value.scale);
  visit("phase", value.phase);
  visit("active", value.active);
  visit("change", value.change);
  visit("failure", value.failure);
  visit("hasStarted", value.hasStarted);
  visit("epoch", value.epoch);
  visit("generation", value.generation);
  visit("workers", value.workers);
  visit("takesCheckpoints", value.takesCheckpoints, kMayBeAbsent);
  visit("probing", value.probing, kMayBeAbsent);
  visit("from", value.from);
  visit("fallback", value.fallback);
  visit("refusal", value.refusal, kMayBeAbsent);
  visit("rollbacks", value.rollbacks, kMayBeAbsent);
  visit("replays", value.replays, kMayBeAbsent);
  visit("savepoints", value.savepoints, kMayBeAbsent);
}

void members(OneOf<DaemonFacts> auto& value, const auto& visit) {
  visit("version", value.version);
  visit("startedAt", value.startedAt);
}

void members(OneOf<MachineFacts> auto& value, const auto& visit) {
  visit("memoryBytes", value.memoryBytes);
  visit("cores", value.cores);
}

void members(OneOf<SupervisorRecord> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("address", value.address);
  visit("slotPorts", value.slotPorts);
  visit("topologies", value.topologies);
  visit("daemon", value.daemon, kMayBeAbsent);
  visit("machine", value.machine, kMayBeAbsent);
}

void members(OneOf<CandidateRecord> auto& value, const auto& visit) {
  visit("address", value.address);
  visit("daemon", value.daemon, kMayBeAbsent);
}

void members(OneOf<ProgressRecord> auto& value, const auto& visit) {
  visit("component", value.component);
  visit("split", value.split);
  visit("value", value.value);
}

void members(OneOf<PointerRecord> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("folder", value.folder);
  visit("origin", value.origin);
}

void members(OneOf<Submission> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("id", value.id);
  visit("program", value.program);
  visit("replace", value.replace);
  visit("from", value.from);
}

void members(OneOf<ChangeRequest> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("scale", value.scale);
  visit("longestWaitMs", value.longestWait);
}

void members(OneOf<SavepointRequest> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("savepoint", value.savepoint);
  visit("stop", value.stop);
  visit("longestWaitMs", value.longestWait);
}

void members(OneOf<NoteRequest> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("topic", value.topic);
  visit("bytes", value.bytes);
}

void members(OneOf<Accepted> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("generation", value.generation);
}

void members(OneOf<TopologyName> auto& value, const auto& visit) {
  visit("name", value.name);
}

void members(OneOf<CheckpointCounts> auto& value, const auto& visit) {
  visit("committed", value.committed);
  visit("failed", value.failed);
  visit("lastId", value.lastId);
  visit("lastBytes", value.lastBytes);
  visit("lastTimeMs", value.lastTime);
}

void members(OneOf<Heartbeat> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("id", value.id);
  visit("index", value.index);
  visit("epoch", value.epoch);
  visit("pid", value.pid);
  visit("state", value.state);
  visit("error", value.error);
  visit("counts", value.counts);
  visit("malformedFrames", value.malformedFrames);
  visit("needsCheckpoints", value.needsCheckpoints, kMayBeAbsent);
  visit("progressed", value.progressed, kMayBeAbsent);
  visit("forbidsRollback", value.forbidsRollback, kMayBeAbsent);
  visit("probe", value.probe, kMayBeAbsent);
  visit("maxReplays", value.maxReplays);
  visit("stateDir", value.stateDir, kMayBeAbsent);
  visit("checkpoints", value.checkpoints, kMayBeAbsent);
  visit("savepoint", value.savepoint);
}

void members(OneOf<WorkerReport> auto& value, const auto& visit) {
  visit("assignment", value.assignment);
  visit("state", value.state);
  visit("pid", value.pid);
  visit("malformedFrames", value.malformedFrames);
}

void members(OneOf<TopologyReport> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("id", value.id);
  visit("status", value.status);
  visit("problem", value.problem);
  visit("submittedAt", value.submittedAt);
  visit("generation", value.generation);
  visit("settled", value.settled);
  visit("hasStarted", value.hasStarted);
  visit("graph", value.graph);
  visit("workers", value.workers);
  visit("restarts", value.restarts);
  visit("counts", value.counts);
  visit("takesCheckpoints", value.takesCheckpoints, kMayBeAbsent);
  visit("checkpoints", value.checkpoints, kMayBeAbsent);
  visit("stateDir", value.stateDir, kMayBeAbsent);
  visit("rollbacks", value.rollbacks, kMayBeAbsent);
  visit("refusal", value.refusal, kMayBeAbsent);
  visit("savepoints", value.savepoints, kMayBeAbsent);
}

void members(OneOf<ClusterReport> auto& value, const auto& visit) {
  visit("nimbuses", value.nimbuses);
  visit("supervisors", value.supervisors);
  visit("freeSlots", value.freeSlots);
  visit("maxCodeBytes", value.maxCodeBytes);
}

void members(OneOf<ErrorReport> auto& value, const auto& visit) {
  visit("timeMs", value.time);
  visit("worker", value.worker);
  visit("component", value.component);
  visit("message", value.message);
  visit("signal", value.signal);
  visit("stack", value.stack);
}

void members(OneOf<TopologyId> auto& value, const auto& visit) {
  visit("id", value.id);
}

void members(OneOf<LogRequest> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("cursor", value.cursor);
}

void members(OneOf<LogPiece> auto& value, const auto& visit) {
  visit("worker", value.worker);
  visit("text", value.text);
}

void members(OneOf<LogReply> auto& value, const auto& visit) {
  visit("pieces", value.pieces);
  visit("cursor", value.cursor);
}

void members(OneOf<WorkerQuery> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("topologyId", value.topologyId);
  visit("port", value.port);
  visit("method", value.method);
  visit("body", value.body);
}

void members(OneOf<QueryProgress> auto& value, const auto& visit) {
  visit("bytes", value.bytes);
  visit("complete", value.complete);
}

void members(OneOf<QueryAnswer> auto& value, const auto& visit) {
  visit("body", value.body);
  visit("error", value.error);
}

void members(OneOf<StateQuery> auto& value, const auto& visit) {
  visit("component", value.component);
  visit("key", value.key);
}

void members(OneOf<PeekQuery> auto& value, const auto& visit) {
  visit("component", value.component);
  visit("stream", value.stream);
  visit("after", value.after);
}

void members(OneOf<PeekedTuple> auto& value, const auto& visit) {
  visit("timeMs", value.time);
  visit("task", value.task);
  visit("stream", value.stream);
  visit("json", value.json);
  visit("isCut", value.isCut);
}

void members(OneOf<Peek> auto& value, const auto& visit) {
  visit("tuples", value.tuples);
  visit("cursor", value.cursor);
}

void members(OneOf<UiReport> auto& value, const auto& visit) {
  visit("url", value.url);
  visit("problem", value.problem);
}

void members(OneOf<StateValues> auto& value, const auto& visit) {
  visit("values", value.values);
}

void members(OneOf<ExplainedInput> auto& value, const auto& visit) {
  visit("source", value.source);
  visit("stream", value.stream);
  visit("grouping", value.grouping);
  visit("fields", value.fields);
}

void members(OneOf<ExplainedComponent> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("isSpout", value.isSpout);
  visit("executors", value.executors);
  visit("tasks", value.tasks);
  visit("inputs", value.inputs);
  visit("fields", value.fields);
}

void members(OneOf<Decision> auto& value, const auto& visit) {
  visit("component", value.component);
  visit("subject", value.subject);
  visit("choice", value.choice);
  visit("reason", value.reason);
}

void members(OneOf<Explanation> auto& value, const auto& visit) {
  visit("components", value.components);
  visit("decisions", value.decisions);
}

void members(OneOf<Launch> auto& value, const auto& visit) {
  visit("topology", value.topology);
  visit("index", value.index);
  visit("configFile", value.configFile);
  visit("codeFolder", value.codeFolder);
  visit("logFolder", value.logFolder);
}

}  // namespace bora::internal
