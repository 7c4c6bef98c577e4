// Feeds queued batches to bolts while their output has credit, passes barriers, and finishes them when input ends.
#pragma once

#include "worker/bolt_clocks.hpp"
#include "worker/cycle_ending.hpp"
#include "worker/input_queue.hpp"
#include "worker/state_prefetcher.hpp"

namespace bora::internal {

class BoltExecutor final : public Executor {
 public:
  BoltExecutor(Host& host, ExecutorId id);

  [[nodiscard]] bool isQuiet() const override { return quiet_; }
  void beforeLateTuple() override { clocks_.giveOwnWatermark(now()); }
  [[nodiscard]] Time watermark() const override { return clocks_.watermark(); }

 private:
  void openTasks() override;
  void handle(Message& message) override;
  void tickTasks() override;
  bool step() override;
  void stepAfterEnd() override;
  void closeTasks() noexcept override;
  TimePoint whileBlocked() override;

  /// Those at the front of the queue.
  void takeMarkers();
  void executeSlice();
  void popBatch();
  /// Resets the timeouts of all queued tuples, so that waiting in a queue fails none.
  void keepQueueAlive(TimePoint time);
  void throttleSpouts();
  /// With nothing queued. Returns false once the tasks have ended.
  bool settle(bool held);
  /// Whether a barrier, or else the end of input, has to wait for inputs that the bolts hold.
  bool awaitsHeldInputs(bool atEnd);
  void passAlignedBarrier();
  void flushTasks();
  void finishTasks();
  bool answerProbe();

  std::vector<std::unique_ptr<BoltTask>> tasks_;
  /// The reader, if any, is in its front.
  InputQueue queue_;
  std::optional<BatchReader> reader_;
  StatePrefetcher prefetcher_{*this, tasks_};
  /// The senders outside the cycle that have not ended.
  std::set<ExecutorId> openInputs_;
  bool hasOutsideInputs_ = false;
  std::set<ExecutorId> drainingSpouts_;

  /// The shortest of the spouts above.
  Duration messageTimeout_;
  WindowSizer windowSizer_;
  TimePoint keepAliveAt_;
  BoltClocks clocks_;

  bool executedSinceIdle_ = false;
  bool flushOwed_ = true;
  bool finished_ = false;
  bool quiet_;
  std::uint64_t signsOfLife_ = 0;
  TimePoint holdDeadline_ = kNever;
  bool gaveUpOnHeldInputs_ = false;

  std::optional<Cycle> cycle_;
  std::optional<CycleCoordinator> coordinator_;
  bool probing_ = false;
  std::optional<CycleProbe> probe_;
  bool workedSinceReport_ = true;
  std::vector<ExecutorId> spoutsAbove_;
  bool throttling_ = false;
};

}  // namespace bora::internal
