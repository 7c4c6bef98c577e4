// One spout instance, and the ledger of the trees that it has started.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "worker/task.hpp"

namespace bora::internal {

class Bundler;

/// Used on its executor's thread.
class SpoutTask final : private detail::SpoutOutput, public Task {
 public:
  SpoutTask(Executor& executor, TaskId id);
  ~SpoutTask() override;

  /// For a spout that has a stage fused into it.
  Bundler& bundler();

  void open();
  void setActive(bool active);
  void tick() { spout_->tick(); }
  /// Does nothing if `open` did not succeed.
  void close();

  /// Whether `nextTuple` should be called, if nothing holds the executor.
  [[nodiscard]] bool wantsCall(TimePoint now) const {
    return (!finished_ || callsOwed_ > 0 || now >= wakeAt_) && !atPendingLimit();
  }
  /// Returns whether it is worth calling again at once.
  bool nextTuple(TimePoint now);
  /// Call it after any other callback too: a spout may keep its collector, and emit from them.
  void ackCompleteAtBirth();
  /// Hands what the spout has to save to the checkpoint, or without checkpoints to the host.
  void saveProgress();

  [[nodiscard]] Component& instance() override { return *spout_; }
  void begin() override;
  void beforeSnapshot() override;
  [[nodiscard]] bool awaitsCommit() const override { return !unconfirmed_.empty(); }
  [[nodiscard]] bool hasProgressed() const override;
  void afterCommit() override;

  [[gnu::always_inline]] void prefetch(RootId root) const { ledger_.prefetch(root); }
  void apply(AckUpdate update, RootId root, std::uint64_t edges) {
    if (update != AckUpdate::Xor) [[unlikely]]
      return applyRare(update, root);
    if (const auto tree = ledger_.update(root, edges)) completeTree(*tree);
  }
  /// Call it `Ledger::kSweepsPerTimeout` times in a message timeout.
  void sweep();
  void failAll();

  /// Its own, held behind the trees that are pending or may be replayed.
  Watermark heldWatermark(TimePoint now, bool heldBack);
  /// When that may change with nothing else happening.
  [[nodiscard]] TimePoint watermarkChangesAt() const { return std::min(idleAt(), replays_.nextGiveUp()); }
  [[nodiscard]] bool usesIngestionTime() const { return watermarks_.usesIngestionTime(); }
  void setIngestionTime(Time time);

  [[nodiscard]] std::size_t pending() const { return ledger_.pending() + pendingInBundles_; }
  [[nodiscard]] bool atPendingLimit() const {
    return pending() >= maxPending_ || unconfirmed_.size() >= kMaxUnconfirmed;
  }
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] bool ended() const { return finished_ && pending() == 0 && callsOwed_ == 0 && wakeAt_ == kNever; }
  [[nodiscard]] TimePoint wakeAt() const { return wakeAt_; }

 private:
  friend class Bundler;
  static constexpr std::size_t kMaxUnconfirmed = std::size_t{1} << 22U;

  [[nodiscard]] std::size_t findStream(std::string_view name) const override;
  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override;
  void emitReliable(MessageId id, const EmitOptions& options, std::string_view payload, std::size_t count) override;
  void finish() override;
  void wakeAfter(std::chrono::nanoseconds delay) override;
  void watermark(Time time) override;
  void markIdle() override;
  using Task::watermark;

  /// Whether `id` has failed before. It then holds the watermark back no longer.
  bool takeReplay(MessageId id) {
    const bool replayed = tooManyFailedIds_ || (!failedIds_.empty() && failedIds_.erase(id) > 0);
    if (replayed) replays_.remove(id);
    return replayed;
  }
  RootId openTree(MessageId id, std::size_t stream, Time time);
  /// Under the outbox's lock.
  void sendTracked(MessageId id, const EmitOptions& options, const Heritage& heritage, std::string_view payload);
  /// At once when a tree is complete, since its slot may be used again.
  void stopTiming(const ClosedTree& tree);
  void complete(const ClosedTree& tree) { acksAwaitCheckpoint_ ? unconfirmed_.push_back(tree) : ackMessage(tree); }
  void completeTree(const ClosedTree& tree);
  void applyRare(AckUpdate update, RootId root);
  void ackMessage(ClosedTree tree);
  void failTree(const ClosedTree& tree);
  void failMessage(const ClosedTree& tree);

  std::unique_ptr<Spout> spout_;
  SpoutCollector collector_{this};
  Ledger ledger_;
  /// Of the pending trees that are timed, by slot.
  std::unordered_map<std::uint32_t, Timing> timings_;
  std::size_t maxPending_;
  /// Trees that were complete when emitted. Their acks wait until `nextTuple` has returned.
  std::vector<ClosedTree> completeAtBirth_;
  bool acksAwaitCheckpoint_ = false;
  /// Complete trees whose acks wait for a checkpoint. The first `inLastSnapshot_` were complete when the last began.
  std::deque<ClosedTree> unconfirmed_;
  std::size_t inLastSnapshot_ = 0;
  /// To know a replay when it comes. Once too many to keep, every tuple counts as one.
  std::unordered_set<MessageId> failedIds_;
  bool tooManyFailedIds_ = false;
  AwaitedReplays replays_;
  /// A failed tuple that is not emitted again within this time is taken as given up on.
  Duration replayPatience_;

  std::unique_ptr<Bundler> bundler_;
  /// The messages that it has taken, and those of them that are pending in the tree of another.
  std::uint64_t admitted_ = 0;
  std::size_t pendingInBundles_ = 0;

  bool active_ = false;
  bool finished_ = false;
  bool finishedInThisCall_ = false;
  /// Calls of `nextTuple` that a finished spout gets, so that it can replay.
  std::size_t callsOwed_ = 0;
  TimePoint wakeAt_ = kNever;
};

}  // namespace bora::internal
