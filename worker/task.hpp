// What the tasks of spouts and bolts have in common: their context, and the way out for tuples.
#pragma once

#include "worker/executor.hpp"
#include "worker/inheritance.hpp"
#include "worker/task_board.hpp"
#include "worker/task_routes.hpp"
#include "worker/task_stats.hpp"

namespace bora::internal {

class AsyncOutput;

inline std::span<const RootId> rootsOf(const Tuple& tuple) {
  return detail::TupleAccess::envelope(tuple).roots;
}

class Task : public TaskContext {
 public:
  Task(Executor& executor, TaskId id);
  ~Task() override;

  [[nodiscard]] const std::string& componentId() const override { return executor_.component().id; }
  [[nodiscard]] TaskId taskId() const override { return id_; }
  [[nodiscard]] int taskIndex() const override { return id_ - executor_.component().firstTask; }
  [[nodiscard]] int taskCount() const override { return executor_.component().taskCount; }
  [[nodiscard]] std::vector<TaskId> tasksOf(std::string_view component) const override;
  [[nodiscard]] const std::vector<Subscription>& inputs() const override { return executor_.component().subscriptions; }
  [[nodiscard]] Wiring wiring() const override;
  [[nodiscard]] bool hasSubscribers(std::string_view stream) const override;
  [[nodiscard]] bool isBelowSampler() const override { return executor_.component().belowSampler; }
  [[nodiscard]] const Config& config() const override { return executor_.config(); }
  [[nodiscard]] const Logger& log() const override { return log_; }
  Metrics& metrics() override { return stats_; }
  Board& board() override { return board_; }
  State& state() override { return *state_; }
  const SplitProgress& savedProgress() override;
  [[nodiscard]] Time watermark() const override { return executor_.watermark(); }
  void reportLate(const Tuple& input) override;
  AsyncCollector& asyncCollector() override;
  void reportError(std::string_view text) override;
  void escalate(std::string_view text) override;

  [[nodiscard]] Executor& executor() const { return executor_; }
  [[nodiscard]] const TaskStats& stats() const { return stats_; }

  // For the executor's thread, once the task has been opened or prepared.

  [[nodiscard]] virtual Component& instance() = 0;
  [[nodiscard]] ManagedState& managedState() const { return *state_; }
  /// It is now known whether the topology takes checkpoints.
  virtual void begin() {}
  virtual void beforeSnapshot() {}
  /// Whether the commit of the next snapshot will change the task, so that this cannot be its last.
  [[nodiscard]] virtual bool awaitsCommit() const { return false; }
  /// For a spout: whether a restore from the next snapshot would start it further on than this life did.
  [[nodiscard]] virtual bool hasProgressed() const { return false; }
  /// The checkpoint of the last snapshot is committed.
  virtual void afterCommit() {}

  [[nodiscard]] bool givesWatermarks() const { return watermarks_.isInUse(); }
  /// `heldBack` says that the task could not have emitted since the last call.
  Watermark ownWatermark(TimePoint now, bool heldBack);
  [[nodiscard]] TimePoint idleAt() const { return watermarks_.idleAt(); }
  /// Of the inputs that it holds and no tree tracks. A tree holds its spout's watermark back by itself.
  Time earliestHeldTime();
  void forgetHeldTimesBefore(Time time);

  // For any thread that may take the outbox's lock.

  /// Emits for a caller that is not executing an input. Follow it with `Executor::waitIfOverdrawn`.
  void emitAnchored(const EmitOptions& options, std::string_view payload, std::size_t count);
  void ackInput(const Tuple& input) {
    const BiasedLock::Guard guard{outbox_.lock()};
    StreamMeter& meter = settledInputs_.meterOf(input);
    if (const auto timing = heldTimings_.release(detail::TupleAccess::edge(input))) [[unlikely]]
      meter.process.record(*timing, Clock::now());
    writeAck(rootsOf(input), detail::TupleAccess::edge(input), meter);
  }
  /// `cause` is for the message that stops the worker, if no tree tracks the input.
  void failInput(const Tuple& input, std::string_view cause = {});
  void resetInputTimeout(const Tuple& input);
  /// For an input that is acked or failed, but not by its own `execute`.
  void releaseHeldTime(const Tuple& input);

  /// Whether some input that no spout waits for is neither acked nor failed.
  [[nodiscard]] bool holdsUntrackedInputs() const { return untrackedSettled_.value() < untrackedReceived_.value(); }
  /// Rises while the task shows that it is at work on its inputs.
  [[nodiscard]] std::uint64_t signsOfLife() const;
  [[nodiscard]] bool hasAsyncCollector() const;
  /// Waits for calls of the async collector that are under way, and has it ignore later ones.
  void closeAsyncCollector();

 protected:
  /// Under the outbox's lock.
  [[gnu::always_inline]] void writeAck(std::span<const RootId> roots, std::uint64_t edge, StreamMeter& meter) {
    meter.acked.increment();
    if (roots.empty()) untrackedSettled_.increment();
    for (const RootId root : roots) outbox_.updateTree(root, edge);
  }
  /// Under the outbox's lock: sends a checked tuple as a child of `anchor`, if given, and of those in `options`.
  [[gnu::always_inline]] void sendAnchored(const EmitOptions& options, const Tuple* anchor, const Heritage& heritage,
                                           std::string_view payload) {
    noteEventTime(heritage);
    std::span<const RootId> roots;
    if (anchor != nullptr) roots = options.furtherAnchors.empty() ? rootsOf(*anchor) : rootsOfAll(options);
    const std::uint64_t edges = routes_.send(options, {roots, &heritage, payload});
    for (const RootId root : roots) outbox_.updateTree(root, edges);
  }

  /// Under the outbox's lock.
  void noteEventTime(const Heritage& heritage) {
    if ((heritage.flags & Heritage::kTimed) != 0) watermarks_.saw(heritage.time);
  }
  /// Under the outbox's lock: with the ingestion time, if that is in use and no other is given.
  const Heritage& stamped(const Heritage& overrides) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it saves a copy for each tuple, and is used at once
    return watermarks_.usesIngestionTime() && (overrides.flags & Heritage::kTimed) == 0 ? stamp(overrides) : overrides;
  }
  /// On the executor's thread, before each emit and outside the lock.
  void checkIfLate(const EmitOptions& options) {
    if (watermarks_.isInUse() && (options.overrides.flags & Heritage::kTimed) != 0) checkIfLate(options.overrides.time);
  }
  [[nodiscard]] bool holdsBackWatermark(const Tuple& input) const {
    return input.hasEventTime() && rootsOf(input).empty() && executor_.guarantee() != Guarantee::AtMostOnce;
  }
  void holdTime(const Tuple& input);
  [[nodiscard]] bool hasEmittedUntracked() const { return emittedUntracked_.load(std::memory_order_relaxed); }

  /// Whether the caller is the executor's thread. If not, the topology fails.
  [[nodiscard]] bool checkThread() const {
    if (executor_.isCurrentThread()) [[likely]]
      return true;
    rejectThread();
    return false;
  }

  Executor& executor_;
  Outbox& outbox_;
  TaskStats stats_;
  TaskRoutes routes_;
  Inheritance inheritance_;
  /// Those made outside `execute`, and so all of a spout's. It is quicker to read than the sum over its streams.
  OwnedCount unpromptedEmits_;
  /// Under the outbox's lock, by edge id.
  HeldTimings heldTimings_;
  OwnedCount untrackedReceived_;
  /// What it has seen, and its clock, are under the outbox's lock. The rest is the executor's thread's.
  WatermarkSource watermarks_;
  /// Whether it has read progress that is kept outside checkpoints.
  std::atomic<bool> readsOutsideProgress_{false};

 private:
  std::span<const RootId> rootsOfAll(const EmitOptions& options);
  void rejectThread() const;
  const Heritage& stamp(const Heritage& overrides);
  void checkIfLate(Time time);

  TaskId id_;
  Logger log_;
  TaskBoard board_;
  std::unique_ptr<ManagedState> state_;
  OwnedCount untrackedSettled_;
  OwnedCount timeoutResets_;
  std::atomic<bool> emittedUntracked_{false};
  // Under the outbox's lock.
  InputFinder settledInputs_{stats_};
  std::vector<RootId> mergedRoots_;
  Heritage stamped_;
  HeldTimes heldTimes_;

  mutable std::mutex asyncMutex_;
  std::shared_ptr<AsyncOutput> asyncOutput_;
  AsyncCollector asyncCollector_;
  bool asyncClosed_ = false;
};

}  // namespace bora::internal
