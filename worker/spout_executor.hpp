// Asks spouts for tuples while there is room for them, and tells them how their trees ended.
#pragma once

#include <deque>
#include <set>

#include "worker/spout_task.hpp"

namespace bora::internal {

class SpoutExecutor final : public Executor {
 public:
  SpoutExecutor(Host& host, ExecutorId id);

  [[nodiscard]] bool isQuiet() const override;
  void beforeLateTuple() override;

 private:
  void openTasks() override;
  void handle(Message& message) override;
  void tickTasks() override;
  bool step() override;
  void closeTasks() noexcept override;

  /// Null if the tree is of none of them.
  SpoutTask* taskOf(RootId root);
  [[nodiscard]] std::size_t pendingTrees() const;
  void applyAcks(std::string_view updates);
  void setActive(bool active);
  void sweep();
  /// Where no checkpoint keeps it.
  void saveProgress();
  void keepEventTime(bool mayEmit);
  void giveWatermark(bool mayEmit);
  void announceDraining(bool draining);
  /// Returns false if every task that was asked had nothing to emit.
  bool pollTasks();
  void rest(bool mayEmit, bool held);
  template <class Predicate>
  [[nodiscard]] bool anyTask(const Predicate& predicate) const {
    return std::ranges::any_of(tasks_, predicate);
  }

  std::deque<SpoutTask> tasks_;
  /// The same, without a deque's arithmetic.
  std::vector<SpoutTask*> byPosition_;
  std::size_t nextTask_ = 0;
  std::vector<ExecutorId> boltsBelow_;
  std::set<ExecutorId> throttlers_;
  bool started_ = false;
  bool active_ = false;
  bool draining_ = false;
  bool suspending_ = false;
  bool announcedDraining_ = false;

  Duration sweepPeriod_{};  // zero if trees never time out
  TimePoint sweepAt_ = kNever;
  Periodic saves_;
  TimePoint watermarkDueAt_;
  /// When to wake for the watermark's sake.
  TimePoint watermarkWakeAt_ = kNever;
  TimePoint lastEmitAt_;
  Duration longestPause_;
  Turnover turnover_;
};

}  // namespace bora::internal
