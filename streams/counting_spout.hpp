// The spout behind `StreamBuilder::generate`.
#pragma once

#include <set>

#include <bora/component.hpp>
#include <bora/replays.hpp>

namespace bora::internal {

/// Emits the indexes below a count as runs of `begin, end`, and replays those that fail. Runs are dealt in turn to a
/// fixed number of lanes, and lanes to tasks, so progress by lane survives a change in the number of tasks.
class CountingSpout final : public Spout {
 public:
  static constexpr std::uint64_t kRunLength = 256;
  /// Most small numbers of tasks divide it.
  static constexpr std::uint64_t kLanes = 120;

  explicit CountingSpout(std::uint64_t count) : count_(count) {}

  void declareOutputFields(OutputDeclarer& out) override;
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId run) override;
  void fail(MessageId run) override { replays_.failed(run); }
  void saveProgress(SplitProgress& changes) override;
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }

 private:
  [[nodiscard]] bool owns(std::uint64_t run) const { return run % kLanes % tasks_ == task_; }
  /// The first index of a run, or the count.
  [[nodiscard]] std::uint64_t startOf(std::uint64_t run) const;
  void emit(std::uint64_t run, SpoutCollector& out) const;
  void skipToOwnRun();

  std::uint64_t count_;
  TaskContext* context_ = nullptr;
  std::uint64_t task_ = 0;
  std::uint64_t tasks_ = 1;
  /// For each lane, the index before which all of its are done.
  std::array<std::uint64_t, kLanes> done_{};
  std::uint64_t next_ = 0;
  std::set<std::uint64_t> pending_;
  Replays replays_;
};

}  // namespace bora::internal
