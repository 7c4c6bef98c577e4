// Runs a topology's executors, one thread each, and carries messages between them.
#pragma once

#include <memory>
#include <set>

#include <bora/board.hpp>
#include <bora/stats.hpp>

#include "metrics/readings.hpp"
#include "worker/checkpoint_director.hpp"
#include "worker/flusher.hpp"
#include "worker/snapshot_writer.hpp"
#include "worker/tap.hpp"

namespace bora::internal {

/// Hears each error that is logged, on any thread. `component` is empty if none is to blame.
using ErrorListener = std::function<void(const std::string& component, std::string_view text)>;

class Executor;

struct WorkerStatus {
  /// Every task has been opened or prepared.
  bool ready = false;
  /// The spouts have followed the last `activate` or `deactivate`.
  bool obeyed = false;
  bool ended = false;
  /// Some executor ended without finishing.
  bool suspended = false;
  std::optional<std::string> failure;
  Remedy remedy = Remedy::Restart;

  /// Once ready: a task has managed state, or the topology has a `state.dir` of its own or is exactly-once.
  bool needsCheckpoints = false;
  /// A checkpoint with new input has been committed since the worker started.
  bool progressed = false;
  /// A spout of this worker could not emit again what a rollback would undo.
  bool forbidsRollback = false;
  /// Of the last `savepoint`, once it is done.
  std::optional<SavepointResult> savepoint{};
};

/// Thread-safe. See `LocalCluster` for the meaning of the calls that it shares.
class Worker final : private Host {
 public:
  /// Starts the threads. Throws `Error`. With `cluster`, which must outlive it, it runs only the
  /// executors that are placed here, and starts inactive. With no `board`, it makes its own.
  Worker(std::shared_ptr<const Topology> topology, Recovery recovery, Surroundings* cluster = nullptr,
         std::shared_ptr<WorkerBoard> board = nullptr, ErrorListener onError = {});
  /// Kills the executors, and waits for their threads.
  ~Worker() override;

  /// For a worker of a cluster that has a state folder: whether the topology takes checkpoints, which all workers
  /// must be told alike. Until the first call, tasks are prepared and no more. `suspend` implies false.
  void start(bool takesCheckpoints);
  void activate();
  void deactivate();
  void drain();
  /// Like `drain`, for a restart: bolts flush and do not finish.
  void suspend();
  void kill();
  void failPendingTrees();

  /// For the worker that has executor 0, in a topology that takes checkpoints: takes one now, or uses the last if the
  /// run has ended, and copies it to `path`. The result shows in `status`.
  void savepoint(std::filesystem::path path);
  /// What the component's tasks in this worker hold for `key`: see `ManagedState::describe`. Throws `Error` if
  /// there is no such component, or a task does not answer within `limit`.
  std::map<std::string, std::string> readState(std::string_view component, const Key& key, Duration limit);

  /// To an executor here or elsewhere.
  void send(Message message, Urgency urgency) override;
  void giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) override;
  /// Whether an executor of this worker has come to the end of its input. One that was killed has not.
  [[nodiscard]] bool hasEnded(ExecutorId executor) const;

  /// Whether every executor ended within `limit`. After a failure, one that is stuck in user code may never.
  bool waitFor(std::chrono::nanoseconds limit);
  /// Kills the executors, and waits for all threads. For one thread at a time.
  void join();
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] WorkerStatus status() const;
  [[nodiscard]] TopologyStats stats() const;
  /// With no `topologyId` or `index`, which it does not know.
  [[nodiscard]] WorkerReading reading() const override;
  /// Throws `TopologyError` if there is no such component or stream.
  Peek peek(const PeekQuery& query);

 private:
  [[nodiscard]] const Topology& topology() const override { return *topology_; }
  [[nodiscard]] const Config& configOf(const ComponentSpec& component) const override;
  [[nodiscard]] bool runs(ExecutorId executor) const override {
    return cluster_ == nullptr || cluster_->runsHere(executor);
  }
  void watchOutboxes() override { flusher_.arm(); }
  WorkerBoard& board() override { return *board_; }
  Tap& tapOf(const ComponentSpec& component) override { return taps_[positionOf(component)]; }
  void executorReady() override;
  bool awaitStart() override;
  void executorFinishing(ExecutorId bolt) override;
  void commandObeyed(ExecutorId spout) override;
  [[nodiscard]] bool keepsProgress() const override { return cluster_ != nullptr; }
  void saveProgress(const ComponentSpec& component, SplitProgress changes) override;
  const SplitProgress& savedProgress(const ComponentSpec& component) override;
  [[nodiscard]] const Recovery& recovery() const override { return recovery_; }
  void stateUsed() override;
  void forbidRollback() override;
  void save(ExecutorSnapshot snapshot) override { snapshotWriter_.write(std::move(snapshot)); }
  void reportCheckpointError(std::string_view text, bool isFatal) override;
  void reportError(const ComponentSpec& component, std::string_view text) override;
  void escalate(const ComponentSpec& component, std::string_view text) override;
  void crash(const ComponentSpec& component, std::string_view text) override;
  void rollBack(const ComponentSpec& component, std::string_view text) override;
  void fail(const ComponentSpec& component, std::string_view text) override;

  [[nodiscard]] std::size_t positionOf(const ComponentSpec& component) const;
  void checkRecovery() const;
  [[nodiscard]] std::vector<Load> loads() const;
  void startThreads();
  void runExecutor(Executor& executor);
  /// Needs `mutex_`. Lets the executors go, once they are all ready and it is known whether they take checkpoints.
  void startIfDue();
  /// Needs `mutex_`. Spouts hear nothing until every executor is ready.
  void commandSpouts();
  void logError(const std::string& source, std::string_view text);
  /// `component` is null if none is to blame.
  void stopWith(const ComponentSpec* component, std::string_view text, Remedy remedy);
  void announceChange();

  std::shared_ptr<const Topology> topology_;
  Recovery recovery_;
  Surroundings* cluster_;
  std::shared_ptr<WorkerBoard> board_;
  ErrorListener onError_;
  Config config_;
  std::vector<Config> configs_;  // by component
  std::deque<Tap> taps_;         // the same
  std::vector<std::unique_ptr<Executor>> executors_;
  std::vector<Executor*> byId_;  // null for those of other workers
  std::vector<std::thread> threads_;
  Flusher flusher_;
  SnapshotWriter snapshotWriter_{*this};
  std::optional<CheckpointDirector> director_;
  std::atomic<bool> needsCheckpoints_;
  std::atomic<bool> canRollBack_{true};
  std::atomic<bool> progressed_{false};
  TimePoint startedAt_ = Clock::now();
  std::string life_;
  Duration cpuAtStart_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<bool> takesCheckpoints_;
  bool started_ = false;
  bool killed_ = false;
  std::size_t unready_ = 0;
  std::size_t running_ = 0;
  /// For each spout executor that runs, the commands that it has yet to follow.
  std::map<ExecutorId, int> unobeyed_;
  std::set<ExecutorId> finishing_;
  TimePoint endedAt_ = kNever;
  bool active_;
  std::optional<MessageKind> ending_;
  bool suspended_ = false;
  std::optional<std::string> failure_;
  Remedy remedy_ = Remedy::Restart;
  std::string lastBoltError_;
  TimePoint logWindowEnd_;
  int errorsLogged_ = 0;
};

}  // namespace bora::internal
