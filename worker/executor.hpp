// One thread and the tasks that it owns. This base keeps time and sleeps; `SpoutExecutor` and
// `BoltExecutor` decide what to do.
#pragma once

#include <bora/board.hpp>
#include <bora/stats.hpp>

#include "topology-api/config_keys.hpp"
#include "worker/inbox.hpp"
#include "worker/load_meter.hpp"
#include "worker/outbox.hpp"
#include "worker/task_states.hpp"
#include "worker/task_stats.hpp"

namespace bora::internal {

class Executor {
 public:
  Executor(Host& host, ExecutorId id);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// For each of its tasks, in order, as that is made.
  void addTask(TaskId task, TaskStats& stats);
  /// The thread's whole life. Failures go to the host.
  void run();

  // For any thread.

  void stop();
  [[nodiscard]] bool ended() const { return ended_; }
  void repay(ExecutorId receiver, const Credit& credit);
  [[nodiscard]] Counts counts() const;
  void addTo(OwnMetrics& total) const;
  [[nodiscard]] Load load() const;
  [[nodiscard]] ExecutorReading reading() const;

  [[nodiscard]] ExecutorId id() const { return id_; }
  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] const ComponentSpec& component() const { return component_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Guarantee guarantee() const { return guarantee_; }
  [[nodiscard]] bool tracksTuples() const { return guarantee_ == Guarantee::AtLeastOnce; }
  [[nodiscard]] TaskStates& states() { return states_; }
  [[nodiscard]] Inbox& inbox() { return inbox_; }
  [[nodiscard]] Outbox& outbox() { return outbox_; }
  [[nodiscard]] bool isCurrentThread() const { return __builtin_thread_pointer() == thread_; }

  /// For the executor's thread, while it is kept inside a callback. Returns when to be called again.
  virtual TimePoint whileBlocked() { return kNever; }
  /// For the executor's thread: whether its tasks ended only to be started again, and so did not finish.
  [[nodiscard]] bool suspended() const { return suspended_; }

  /// For the executor's thread, once it has started.
  [[nodiscard]] bool takesCheckpoints() const { return takesCheckpoints_; }
  /// For the executor's thread: see `Marker::kQuiet`.
  [[nodiscard]] virtual bool isQuiet() const = 0;

  /// For the executor's thread: sends the watermark on, if it is news. An earlier time than before counts as the same.
  void publish(Watermark mark);
  [[nodiscard]] Watermark publishedWatermark() const { return published_; }
  /// For the executor's thread, before it emits a tuple that is behind its task's own watermark: gives that watermark
  /// at once, so that whether the tuple is late does not depend on timing.
  virtual void beforeLateTuple() = 0;
  /// For any thread: see `TaskContext`.
  [[nodiscard]] virtual Time watermark() const { return Time::min(); }

  /// For the executor's thread: how long it has waited inside `emit`, in all.
  [[nodiscard]] Duration timeHeldInCallbacks() const { return heldInCallbacks_; }
  /// After each emit, outside the lock.
  void waitIfOverdrawn() {
    if (outbox_.overdrawn()) [[unlikely]]
      waitForRoom();
  }

 protected:
  /// Makes the user's instances, and opens or prepares them.
  virtual void openTasks() = 0;
  virtual void handle(Message& message) = 0;
  virtual void tickTasks() = 0;
  /// Does a moment's work, or sleeps. Returns false once every task has ended.
  virtual bool step() = 0;
  /// The same for ended tasks, which still pass barriers. It must not sleep.
  virtual void stepAfterEnd() {}
  /// Closes and destroys whichever instances were opened. It must not throw.
  virtual void closeTasks() noexcept = 0;

  [[nodiscard]] TaskId firstTask() const { return firstTask_; }
  void showPending(std::size_t trees) { pending_.store(trees, std::memory_order_relaxed); }
  void markSuspended() { suspended_ = true; }
  [[nodiscard]] bool hasTicks() const { return ticks_.next() != kNever; }
  /// Sends the barrier on, and saves the tasks' state. The other arguments are for their `TaskPart`s.
  void passBarrier(Marker barrier, bool finished, Time watermark);
  /// Handles all that is in the inbox.
  void receive();
  /// As of the last look at the clock.
  [[nodiscard]] TimePoint now() const { return now_; }
  /// How many callbacks may pass before the next look at the clock.
  [[nodiscard]] std::uint32_t stride() const { return stride_; }
  /// Reads the clock after `callbacks` of them, and returns how long they took.
  Duration finishSlice(std::uint32_t callbacks);
  /// Flushes, and sleeps until something arrives, a tick is due, or `deadline`. Returns how long.
  Duration sleep(Activity reason, TimePoint deadline, bool forCredit, TimePoint napEnd = {});
  void sendTo(const std::vector<ExecutorId>& receivers, MessageKind kind, std::uint64_t argument);
  /// Runs a callback whose exception stops the worker.
  template <class Callback>
  void failOnException(const Callback& callback) noexcept {
    try {
      callback();
    } catch (...) {
      failWithCurrentException();
    }
  }

 private:
  [[nodiscard]] bool stopping() const { return stopping_.load(std::memory_order_relaxed); }
  /// Returns whether the tasks have ended, and were not stopped.
  bool workUntilEnd();
  void end();
  void flushOrLinger();
  void waitForRoom();
  void failWithCurrentException() noexcept;

  Host& host_;
  const Topology& topology_;
  const ComponentSpec& component_;
  const Config& config_;
  ExecutorId id_;
  Guarantee guarantee_;
  bool takesCheckpoints_ = false;
  std::atomic<bool> suspended_{false};
  const void* thread_ = nullptr;
  TimePoint now_;
  TimePoint wokeAt_;
  TimePoint flushedAt_;
  TimePoint flushAt_;
  std::uint32_t stride_ = 1;
  Periodic ticks_;
  Watermark published_;
  std::vector<Message> received_;
  LoadMeter meter_;
  Duration heldInCallbacks_{};
  TaskId firstTask_ = 0;
  std::vector<TaskStats*> taskStats_;
  TimePoint reviewPacesAt_;
  // For readings.
  std::atomic<Time> publishedTime_{Time::min()};
  std::atomic<std::size_t> pending_{0};
  Outbox outbox_;
  TaskStates states_{*this};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> ended_{false};
  alignas(64) Inbox inbox_;  // apart from the rest, because other threads write it
};

}  // namespace bora::internal
