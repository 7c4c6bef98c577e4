// What is kept in ZooKeeper. Each record is JSON with a format version; docs/formats.md has the layout.
#pragma once

#include <optional>
#include <set>

#include "coordination/graph.hpp"
#include "os/address.hpp"
#include "os/random_id.hpp"

namespace bora::internal {

/// Of one encoded record. ZooKeeper takes 1 MiB, and a request holds more than the record.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{768} << 10U;

/// Throws `Error` unless it is 1 to 64 letters, digits, '_' and '-', and does not start with '-'.
void checkTopologyName(std::string_view name);

/// What the operator has posted on a topology's `Board`.
struct OperatorNote {
  static constexpr std::size_t kMaxBytes = 4'096;

  std::string bytes;
  std::chrono::sys_time<std::chrono::milliseconds> postedAt;

  friend bool operator==(const OperatorNote&, const OperatorNote&) = default;
};

/// By topic.
using OperatorNotes = std::map<std::string, OperatorNote>;

/// Some code and how to call it.
struct Program {
  /// The hash of its bundle.
  std::string code;
  /// Any bytes.
  std::vector<std::string> args;
  /// What `-c` gave, with `${env:NAME}` as it was typed.
  Config::Entries overrides;
  /// With the executors and workers that the code and `-c` ask for.
  Graph graph;
  /// They are addressed to this code, so they go when it is replaced, and come back if that is undone.
  OperatorNotes notes{};

  friend bool operator==(const Program&, const Program&) = default;
};

/// What rebalances have asked for, which beats the program.
struct Scale {
  std::optional<int> workers;
  std::map<std::string, int> executors;

  friend bool operator==(const Scale&, const Scale&) = default;
};

/// The program's graph with `scale` applied. Components that it does not have are passed over, and
/// none gets more executors than `maxTasks`.
Graph scaled(Graph graph, const Scale& scale);

struct Slot {
  std::string supervisor;
  Address address;

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

struct WorkerAssignment {
  Slot slot;
  /// The record's `epoch` when it was put in this slot.
  std::uint64_t epoch = 0;
  std::vector<ExecutorId> executors;

  friend bool operator==(const WorkerAssignment&, const WorkerAssignment&) = default;
};

/// A `--from`. It holds until the topology has a checkpoint of the same origin.
struct From {
  /// Absolute.
  std::string path;
  /// 32 random hex digits, chosen by the client.
  std::string origin;

  friend bool operator==(const From&, const From&) = default;
};

/// What a topology with checkpoints was before a change, until the workers that follow from it have all been ready.
struct Fallback {
  /// Nothing if it has not changed.
  std::optional<Program> program{};
  Scale scale{};
  std::optional<From> from{};
  /// Otherwise there is nothing to go back to, but for `from`.
  bool wasRunning = false;

  friend bool operator==(const Fallback&, const Fallback&) = default;
};

struct Savepoint {
  /// Of its folder. Chosen by the client, so that a repeated request is known as such.
  std::string name;
  /// The topology ends with it.
  bool stops = false;
  bool done = false;
  /// Empty if it was written.
  std::string error{};

  friend bool operator==(const Savepoint&, const Savepoint&) = default;
};

/// In one record, done or not.
inline constexpr std::size_t kMaxSavepoints = 8;

/// Something that waits for the workers to drain. Any leader can complete it.
struct Change {
  /// Otherwise the topology restarts with `scale`, and with `program` if there is one.
  bool kill = false;
  Scale scale{};
  std::optional<Program> program{};
  std::chrono::milliseconds longestWait{};
  std::optional<From> from{};
  /// It ends with a savepoint, and restarts only if that fails.
  bool stop = false;

  friend bool operator==(const Change&, const Change&) = default;
};

enum class Phase : std::uint8_t {
  Running,
  // The rest have no workers.
  Finished,
  Failed,
  /// The record goes once its workers have exited.
  Killed,
};

/// All about one topology is in one node, so that each step is one atomic write.
struct TopologyRecord {
  std::string name;
  /// 32 random hex digits, chosen by the client. Paths use it, and never the name.
  std::string id;
  std::chrono::sys_seconds submittedAt;
  Program program;
  Scale scale;

  Phase phase = Phase::Running;
  bool active = true;
  std::optional<Change> change;
  /// Why it is `Failed`.
  std::string failure;
  /// Whether this program has ever had all its workers running.
  bool hasStarted = false;

  /// Rises with each change of `workers`.
  std::uint64_t epoch = 0;
  /// The epoch at which the executors were last dealt out. Workers of different generations never meet.
  std::uint64_t generation = 0;
  /// A worker's position here is its index.
  std::vector<WorkerAssignment> workers;

  /// Set together with `hasStarted`, and never cleared. Without it there is no `PointerRecord`.
  bool takesCheckpoints = false;
  /// It needs checkpoints, and the workers are to show first that they share the state folder.
  bool probing = false;
  std::optional<From> from{};
  std::optional<Fallback> fallback{};
  /// Why the last change was undone.
  std::string refusal{};
  std::uint64_t rollbacks = 0;
  /// The rollbacks for a failed tuple since the last checkpoint with new input.
  std::uint64_t replays = 0;
  /// Oldest first, and taken in that order.
  std::vector<Savepoint> savepoints{};

  /// ACTIVE, INACTIVE, REBALANCING, STOPPING, KILLED, FINISHED or FAILED.
  [[nodiscard]] std::string_view status() const;
  /// Its program or its scale has yet to start. No spout works meanwhile, and no checkpoint is committed.
  [[nodiscard]] bool isOnTrial() const { return !hasStarted || fallback; }
  /// The first that is not done, or null.
  [[nodiscard]] const Savepoint* nextSavepoint() const;
  /// The hashes of all the code that it runs or may come to run.
  [[nodiscard]] std::set<std::string> codeInUse() const;
  friend bool operator==(const TopologyRecord&, const TopologyRecord&) = default;
};

/// For operators alone: nothing is decided by it.
struct DaemonFacts {
  /// Of Bora. Empty if the daemon has not said.
  std::string version{};
  /// By its own clock.
  std::chrono::sys_seconds startedAt{};

  friend bool operator==(const DaemonFacts&, const DaemonFacts&) = default;
};

/// For operators alone: workers are placed by slots.
struct MachineFacts {
  std::uint64_t memoryBytes = 0;
  std::uint32_t cores = 0;

  friend bool operator==(const MachineFacts&, const MachineFacts&) = default;
};

/// Ephemeral: it goes with its supervisor's session.
struct SupervisorRecord {
  /// 32 random hex digits, kept in its local folder.
  std::string id;
  /// Of its RPC server. Its slots have the same host.
  Address address;
  std::vector<std::uint16_t> slotPorts;
  /// The ids of the topologies that have, or are about to have, a process here, or a state folder to remove.
  std::vector<std::string> topologies;
  DaemonFacts daemon{};
  MachineFacts machine{};

  friend bool operator==(const SupervisorRecord&, const SupervisorRecord&) = default;
};

/// Ephemeral: a Nimbus that stands for leadership.
struct CandidateRecord {
  Address address;
  DaemonFacts daemon{};
};

/// How far a spout has got in one split.
struct ProgressRecord {
  std::string component;
  std::string split;
  std::string value;
};

/// Names a topology's last committed checkpoint.
struct PointerRecord {
  /// 0 until there is one.
  std::uint64_t id = 0;
  std::string folder{};
  std::string origin{};

  friend bool operator==(const PointerRecord&, const PointerRecord&) = default;
};

/// Of a split's name, and of the spout's text for it.
inline constexpr std::size_t kMaxSplitNameBytes = 4'352;  // a path, and a range in it
inline constexpr std::size_t kMaxProgressBytes = 4'096;
/// With saved progress, in one topology.
inline constexpr std::size_t kMaxSplits = 100'000;

}  // namespace bora::internal
