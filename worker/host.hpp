// What an executor needs from the worker that runs it.
#pragma once

#include "state/recovery.hpp"
#include "worker/markers.hpp"
#include "worker/message.hpp"

namespace bora::internal {

class Tap;
struct WorkerBoard;
struct WorkerReading;

/// What would mend a failure that has stopped a worker.
enum class Remedy : std::uint8_t {
  /// User code threw, or the machine let it down. With checkpoints, a restart is a rollback.
  Restart,
  /// A tuple that no tree tracks has failed. These count towards `topology.max.replays`.
  Rollback,
  /// The whole topology has failed.
  None,
};

struct TaskSnapshot {
  TaskId id;
  TaskPart part;
  std::unique_ptr<StateSnapshot> state;
};

struct ExecutorSnapshot {
  ExecutorId executor;
  /// The argument of its `Saved`.
  Marker report;
  std::vector<TaskSnapshot> tasks{};
  std::optional<std::string> failure{};
};

/// Thread-safe. Only `awaitStart` and `savedProgress` wait.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual const Topology& topology() const = 0;
  /// With `${env:NAME}` filled in.
  [[nodiscard]] virtual const Config& configOf(const ComponentSpec& component) const = 0;
  [[nodiscard]] virtual bool runs(ExecutorId executor) const = 0;

  virtual void send(Message message, Urgency urgency) = 0;
  virtual void giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) = 0;
  /// An outbox has begun to hold something back: see `Flusher`.
  virtual void watchOutboxes() = 0;
  virtual WorkerBoard& board() = 0;
  virtual Tap& tapOf(const ComponentSpec& component) = 0;
  [[nodiscard]] virtual WorkerReading reading() const = 0;

  /// The caller's tasks have been opened or prepared.
  virtual void executorReady() = 0;
  /// Returns whether the topology takes checkpoints, once that is known or the worker is killed.
  virtual bool awaitStart() = 0;
  /// The caller is about to call `finish`, and no checkpoint would bring back what its bolts hold.
  virtual void executorFinishing(ExecutorId bolt) = 0;
  /// The caller's spouts have followed an `Activate`.
  virtual void commandObeyed(ExecutorId spout) = 0;

  [[nodiscard]] virtual bool keepsProgress() const = 0;
  virtual void saveProgress(const ComponentSpec& component, SplitProgress changes) = 0;

  [[nodiscard]] virtual const Recovery& recovery() const = 0;
  /// A task has managed state. Throws `TopologyError` if this topology cannot have any.
  virtual void stateUsed() = 0;
  /// A spout could not emit again what a rollback would undo.
  virtual void forbidRollback() = 0;
  virtual void save(ExecutorSnapshot snapshot) = 0;
  virtual void reportCheckpointError(std::string_view text, bool isFatal) = 0;

  /// See `TaskContext`.
  virtual const SplitProgress& savedProgress(const ComponentSpec& component) = 0;
  virtual void reportError(const ComponentSpec& component, std::string_view text) = 0;
  virtual void escalate(const ComponentSpec& component, std::string_view text) = 0;
  /// These stop every executor, and only the first cause is kept. In order, they ask for each `Remedy`.
  virtual void crash(const ComponentSpec& component, std::string_view text) = 0;
  virtual void rollBack(const ComponentSpec& component, std::string_view text) = 0;
  virtual void fail(const ComponentSpec& component, std::string_view text) = 0;
};

}  // namespace bora::internal
