// The RPC methods of Nimbus and of supervisors, with their bodies. json.hpp encodes them.
#pragma once

#include <array>

#include <bora/stats.hpp>

#include "coordination/explanation.hpp"
#include "coordination/records.hpp"
#include "topology-api/peek.hpp"

namespace bora::internal {

struct Nothing {};

/// A method's name, with the types of its request and reply.
template <class RequestType, class ReplyType>
struct Method {
  using Request = RequestType;
  using Reply = ReplyType;
  std::string_view name;
};

struct Submission {
  std::string name;
  /// New for each attempt, so that a repeated request is known as such.
  std::string id;
  Program program;
  /// With no topology of that name, it is an ordinary submission.
  bool replace = false;
  std::optional<From> from{};
};

struct ChangeRequest {
  std::string name;
  /// For a rebalance. What it leaves out stays as it is.
  Scale scale{};
  /// By default the message timeout.
  std::optional<std::chrono::milliseconds> longestWait{};
};

struct SavepointRequest {
  std::string name;
  /// See `Savepoint`.
  std::string savepoint;
  bool stop = false;
  /// For the drain before a stop. By default twice the message timeout.
  std::optional<std::chrono::milliseconds> longestWait{};
};

struct NoteRequest {
  std::string name;
  std::string topic;
  std::string bytes;
};

/// The change has happened once the topology's generation is above this one.
struct Accepted {
  std::string id;
  std::uint64_t generation = 0;
};

struct TopologyName {
  std::string name;
};

struct TopologyId {
  std::string id;
};

enum class WorkerState : std::uint8_t {
  /// Not heard from lately.
  Unknown,
  Starting,
  Active,
  Inactive,
  Draining,
  Drained,
  Finished,
  /// It met an error, and is about to exit and be restarted, or waits for a rollback.
  Crashed,
  /// It met an error that fails the topology.
  Failed,
  /// It has the place of a worker that died, whose peers it must not join. It waits for a rollback.
  Restarted,
};

/// In the order of the enumerators. Users' scripts read them: never rename one.
inline constexpr auto kWorkerStateNames = std::to_array<std::string_view>(
    {"silent", "starting", "active", "inactive", "draining", "drained", "finished", "crashed", "failed", "restarted"});

inline std::string_view stateName(WorkerState state) {
  return kWorkerStateNames.at(static_cast<std::size_t>(state));
}

/// How far a worker has got with `TopologyRecord::probing`.
enum class Probe : std::uint8_t { None, Written, SeesAll };

struct CheckpointCounts {
  std::uint64_t committed = 0;
  std::uint64_t failed = 0;
  /// Of the last that was committed, or else restored. 0 if there is none.
  std::uint64_t lastId = 0;
  std::uint64_t lastBytes = 0;
  std::chrono::milliseconds lastTime{};
};

struct Heartbeat {
  std::string name;
  std::string id;
  std::size_t index = 0;
  std::uint64_t epoch = 0;
  int pid = 0;
  WorkerState state = WorkerState::Unknown;
  /// For `Crashed` and `Failed`.
  std::string error{};
  /// Since this process started.
  std::map<std::string, Counts> counts{};
  std::uint64_t malformedFrames = 0;

  /// See `WorkerStatus`.
  bool needsCheckpoints = false;
  bool progressed = false;
  bool forbidsRollback = false;
  Probe probe = Probe::None;
  /// If it is `Crashed` for a failed tuple: `topology.max.replays`.
  std::optional<std::uint64_t> maxReplays{};
  /// `state.dir`, as this worker sees it.
  std::string stateDir{};
  /// The rest is from the worker that has executor 0.
  CheckpointCounts checkpoints{};
  /// The last that it has done.
  std::optional<Savepoint> savepoint{};
};

struct WorkerReport {
  WorkerAssignment assignment;
  WorkerState state = WorkerState::Unknown;
  /// 0 until it has been heard from.
  int pid = 0;
  std::uint64_t malformedFrames = 0;
};

struct TopologyReport {
  std::string name;
  std::string id;
  /// `TopologyRecord::status()`, or BROKEN if its record cannot be read.
  std::string status;
  /// Why it is FAILED or BROKEN, or waits for slots.
  std::string problem{};
  std::chrono::sys_seconds submittedAt{};
  std::uint64_t generation = 0;
  /// Whether every worker has been heard to do what the status says.
  bool settled = false;
  /// Whether the current program has ever had all its workers running.
  bool hasStarted = false;
  /// As it runs, with the scale applied.
  Graph graph{};
  std::vector<WorkerReport> workers{};
  /// How many workers this Nimbus has seen die or be lost.
  std::uint64_t restarts = 0;
  /// By component, summed over the workers' last heartbeats.
  std::map<std::string, Counts> counts{};

  bool takesCheckpoints = false;
  /// As far as this Nimbus has heard.
  CheckpointCounts checkpoints{};
  std::string stateDir{};
  std::uint64_t rollbacks = 0;
  /// These two are the record's.
  std::string refusal{};
  std::vector<Savepoint> savepoints{};
};

struct ClusterReport {
  /// The leader first.
  std::vector<Address> nimbuses;
  std::vector<SupervisorRecord> supervisors;
  std::size_t freeSlots = 0;
  std::uint64_t maxCodeBytes = 0;

  [[nodiscard]] std::size_t slotCount() const {
    std::size_t slots = 0;
    for (const SupervisorRecord& supervisor : supervisors) slots += supervisor.slotPorts.size();
    return slots;
  }
};

/// Where one Nimbus serves its web UI.
struct UiReport {
  /// With no slash at the end. Empty if it serves none.
  std::string url{};
  /// Why it serves none.
  std::string problem{};
};

/// Only the leader answers these, but for `kCluster`, `kUi` and the methods of its `CodeStore`. The others
/// throw `NotLeader`, and say so if the cause is that they have lost ZooKeeper.
namespace nimbus_rpc {
inline constexpr Method<Nothing, ClusterReport> kCluster{"cluster"};
/// The code must have been uploaded.
inline constexpr Method<Submission, Accepted> kSubmit{"submit"};
/// Without `workers`' executors, to keep it small.
inline constexpr Method<Nothing, std::vector<TopologyReport>> kList{"list"};
inline constexpr Method<TopologyName, TopologyReport> kDescribe{"describe"};
inline constexpr Method<TopologyName, Accepted> kActivate{"activate"};
inline constexpr Method<TopologyName, Accepted> kDeactivate{"deactivate"};
inline constexpr Method<ChangeRequest, Accepted> kRebalance{"rebalance"};
inline constexpr Method<NoteRequest, Accepted> kPost{"post"};
inline constexpr Method<TopologyName, OperatorNotes> kNotes{"notes"};
inline constexpr Method<ChangeRequest, Accepted> kKill{"kill"};
/// A topology that has stopped with it stays KILLED for a while, so that the client can see that.
inline constexpr Method<SavepointRequest, Accepted> kSavepoint{"savepoint"};
/// The client has seen it.
inline constexpr Method<TopologyId, Nothing> kForget{"forget"};
inline constexpr Method<Heartbeat, Nothing> kHeartbeat{"heartbeat"};
inline constexpr Method<Nothing, UiReport> kUi{"ui"};
/// The request is a `WorkerReading`, as metrics/reading_wire.hpp encodes it. The reply is empty.
inline constexpr std::string_view kReading = "reading";
/// The request is a topology's name, and the reply its `LiveView`, as monitor/live_json.hpp writes it.
inline constexpr std::string_view kLive = "live";
}  // namespace nimbus_rpc

struct ErrorReport {
  std::chrono::sys_time<std::chrono::milliseconds> time;
  /// Of the worker's slot.
  Address worker{};
  /// Empty if no component is to blame.
  std::string component{};
  std::string message{};
  /// For a crash: "SIGSEGV", say, and the frames of the thread that had it.
  std::string signal{};
  std::vector<std::string> stack{};
};

/// Where a reader has got to in each log of one supervisor. Only the supervisor interprets it.
using LogCursor = std::map<std::string, std::string>;

struct LogRequest {
  std::string id;
  /// Empty at first.
  LogCursor cursor{};
};

struct LogPiece {
  Address worker;
  /// Whole lines of the worker's standard output and error. Any bytes.
  std::string text;
};

struct LogReply {
  /// At most 1 MiB together. Empty if the reader has caught up.
  std::vector<LogPiece> pieces;
  LogCursor cursor;
};

/// A request of `worker_rpc`, for a supervisor to pass on. It is repeated until the reply is complete.
struct WorkerQuery {
  /// New for each query.
  std::string id;
  std::string topologyId;
  /// Of the worker's slot.
  std::uint16_t port = 0;
  std::string method;
  std::string body;
};

/// Of a query's method and body together.
inline constexpr std::size_t kMaxQueryBytes = std::size_t{64} << 10U;

struct QueryProgress {
  /// The next part of a `QueryAnswer`'s JSON.
  std::string bytes{};
  bool complete = false;
};

struct QueryAnswer {
  std::string body{};
  /// Empty unless the worker refused.
  std::string error{};
};

struct StateQuery {
  std::string component;
  /// The key's values, as MessagePack, one after the other.
  std::string key;
};

struct StateValues {
  /// As JSON, by the name of the state.
  std::map<std::string, std::string> values;
};

namespace worker_rpc {
inline constexpr Method<StateQuery, StateValues> kState{"state"};
inline constexpr Method<Nothing, Explanation> kExplain{"explain"};
inline constexpr Method<PeekQuery, Peek> kPeek{"peek"};
/// Its bodies are not JSON, but those of worker/cluster/board_wire.hpp.
inline constexpr std::string_view kBoard = "board";
}  // namespace worker_rpc

namespace supervisor_rpc {
/// The latest few hundred, oldest first.
inline constexpr Method<TopologyId, std::vector<ErrorReport>> kErrors{"errors"};
inline constexpr Method<LogRequest, LogReply> kLogs{"logs"};
inline constexpr Method<WorkerQuery, QueryProgress> kQuery{"query"};
}  // namespace supervisor_rpc

/// What a supervisor writes for a worker before it runs `bora worker FILE`. A worker can start
/// from it while ZooKeeper is away.
struct Launch {
  TopologyRecord topology;
  std::size_t index = 0;
  /// The supervisor's own bora.yaml, absolute; empty if it runs on the defaults.
  std::string configFile{};
  /// The unpacked bundle.
  std::string codeFolder{};
  /// For `WorkerFiles`.
  std::string logFolder{};
};

}  // namespace bora::internal
