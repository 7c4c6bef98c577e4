// Feeds queued batches to bolts while their output has credit, and finishes them when input ends.
#pragma once

#include <deque>

#include "worker/bolt_task.hpp"
#include "worker/cycle_ending.hpp"

namespace bora::internal {

class BoltExecutor final : public Executor {
 public:
  BoltExecutor(Host& host, ExecutorId id);

  void addStats(ComponentStats& total) const override;

 private:
  void openTasks() override;
  void handle(Message& message) override;
  void tickTasks() override;
  bool step() override;
  void closeTasks() noexcept override;
  TimePoint whileBlocked() override;

  void executeSlice();
  void popBatch();
  /// Resets the timeouts of all queued tuples, so that waiting in a queue fails none.
  void keepQueueAlive(TimePoint time);
  void throttleSpouts();
  /// With nothing queued. Returns false once the tasks have ended.
  bool settle();
  /// Whether the end of input has to wait for the tasks' own threads.
  bool awaitsAsyncWork();
  void flushTasks();
  void finishTasks();
  bool answerProbe();

  std::vector<std::unique_ptr<BoltTask>> tasks_;
  TaskId firstTask_;
  /// Batches and ends. The reader, if any, is in the first.
  std::deque<Message> queue_;
  std::optional<BatchReader> reader_;
  /// The senders outside the cycle that have not ended.
  std::set<ExecutorId> openInputs_;
  bool hasOutsideInputs_ = false;
  std::set<ExecutorId> drainingSpouts_;

  /// The shortest of the spouts above.
  Duration messageTimeout_;
  WindowSizer windowSizer_;
  TimePoint keepAliveAt_;

  bool executedSinceIdle_ = false;
  bool flushOwed_ = true;
  bool finished_ = false;
  std::uint64_t asyncProgress_ = 0;
  TimePoint asyncDeadline_ = kNever;
  bool gaveUpOnAsyncWork_ = false;

  std::optional<Cycle> cycle_;
  std::optional<CycleCoordinator> coordinator_;
  bool probing_ = false;
  std::optional<Probe> probe_;
  bool workedSinceReport_ = true;
  std::vector<ExecutorId> spoutsAbove_;
  bool throttling_ = false;
};

}  // namespace bora::internal
