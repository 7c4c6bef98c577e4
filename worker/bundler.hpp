// The way out of a spout task whose messages are not its tuples, because a stage stands between the two.
#pragma once

#include <map>

#include "worker/spout_task.hpp"

namespace bora::internal {

/// A **bundle** is the messages that were admitted since the last `seal`, and all that was emitted meanwhile. Its
/// tuples make one tree, with which each of its messages is acked or failed. With no tuples, it is complete at once.
/// Used on the executor's thread.
class Bundler final : public detail::Output {
 public:
  explicit Bundler(SpoutTask& task);

  /// Adds a reliable message, and gives the heritage that it would have had as a tuple.
  void admit(MessageId id, const Heritage& given, Heritage& into) {
    // A replay holds the watermark until it is complete, as its times may be unknown till then.
    isReplayed_ = task_.tooManyFailedIds_ || (!task_.failedIds_.empty() && task_.failedIds_.erase(id) > 0);
    if (isReplayed_ || !takeAsItIs(given, into)) inherit(id, given, into);
    ++task_.admitted_;
    isReliable_ = true;
    if (!tracksTuples_) return task_.completeAtBirth_.push_back({.id = id, .label = treeless_});
    ids_.push_back(id);
    if ((into.flags & Heritage::kTimed) != 0) earliest_ = std::min(earliest_, into.time);
  }
  /// Adds one that the spout does not follow. A bundle must not have both kinds.
  void admitUnreliable(const Heritage& given, Heritage& into) {
    if (!takeAsItIs(given, into)) inherit(std::nullopt, given, into);
    ++task_.admitted_;
    isReliable_ = isReplayed_ = false;
  }
  /// Whether a reliable message is complete at once, and its heritage is no more than its time.
  [[nodiscard]] bool needsNoIds() const { return !tracksTuples_ && addsNothing_ && !task_.acksAwaitCheckpoint_; }
  /// If so, this adds such messages and counts them as acked, without a word to the spout.
  void admitComplete(std::size_t count) {
    task_.admitted_ += count;
    task_.stats_.output(treeless_.stream).acked.increment(count);
    isReliable_ = true;
    isReplayed_ = false;
  }
  /// Keeps the watermark at `time` for as long as the open bundle is pending, or awaits a replay.
  void holdAt(Time time) {
    if (isTracked()) earliest_ = std::min(earliest_, time);
  }
  /// What is emitted from now on is a child of `input`.
  void descendFrom(const Tuple& input) {
    input_ = &input;
    children_ = 0;
  }
  /// With null, what is emitted is a child of nothing. The count of children goes on when the parent is put back.
  const Tuple* exchangeParent(const Tuple* parent) { return std::exchange(input_, parent); }
  /// In a `catch` block: fails the last message, as an exception fails the input of a bolt. `seal` must follow.
  void rejectLast(const Tuple& input);
  /// The same for all the messages of the open bundle.
  void rejectAll() { reject(ids_.size(), "a partial result"); }
  void seal() {
    if (isTracked()) sealTracked();
  }
  /// Whether the open bundle is to have a tree.
  [[nodiscard]] bool isTracked() const { return !ids_.empty(); }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return task_.findStream(name); }
  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override;

  /// Whether the caller is on the task's thread. If not, the topology fails.
  [[nodiscard]] bool checkThread() const { return task_.checkThread(); }
  [[nodiscard]] bool isReplay(MessageId id) const { return !task_.failedIds_.empty() && task_.failedIds_.contains(id); }
  /// Whether the executor should have its turn, or the bundle leave: at half the pending limit, so that the next is
  /// filled while it travels.
  [[nodiscard]] bool isFull() const {
    if (task_.outbox_.needsAttention()) return true;
    if (!tracksTuples_) return task_.acksAwaitCheckpoint_ && task_.atPendingLimit();
    return ids_.size() + std::max(ids_.size(), task_.pending()) >= task_.maxPending_;
  }
  /// Gives the spout the acks and fails that are known already. Not from inside its `emit`.
  void settleAtBirth() {
    if (!task_.completeAtBirth_.empty() || !rejected_.empty()) task_.ackCompleteAtBirth();
  }
  /// The latest time that was given to `at`.
  [[nodiscard]] Time latestEmitted() const { return latestEmitted_; }
  /// Sends the task's watermark ahead, if a tuple with these options would be late by it.
  void checkIfLate(const EmitOptions& options) { task_.checkIfLate(options); }

  // For the task.

  /// Each returns false if the tree stands for no message but its own.
  bool complete(const ClosedTree& tree);
  bool fail(const ClosedTree& tree);
  void failRejected();
  /// Of the messages and tuples of the pending trees that stand for several messages.
  [[nodiscard]] Time earliest() const;

 private:
  struct Messages {
    std::vector<MessageId> ids;
    Time earliest;
  };

  bool takeAsItIs(const Heritage& given, Heritage& into) const {
    if (!addsNothing_ || (given.flags & ~(Heritage::kTimed | Heritage::kHasUnit)) != 0) return false;
    if ((into.flags & ~Heritage::kTimed) != 0) into = {};
    into.flags = given.flags & Heritage::kTimed;
    into.time = given.time;
    return true;
  }
  void inherit(std::optional<MessageId> id, const Heritage& given, Heritage& into);
  void sendTracked(const EmitOptions& options, const Heritage& heritage, std::string_view payload);
  void reject(std::size_t count, std::string_view what);
  void sealTracked();
  std::optional<Messages> take(const ClosedTree& tree);
  void failAll(const Messages& messages, std::size_t stream);

  SpoutTask& task_;
  bool tracksTuples_;
  /// The task gives a message neither a time nor a unit.
  bool addsNothing_;
  /// Messages that have no tree are counted under the first stream, as there may be no default one.
  TreeLabel treeless_;
  const Tuple* input_ = nullptr;
  std::uint64_t children_ = 0;
  Time latestEmitted_ = Time::min();

  // The open bundle.
  bool isReliable_ = false;
  bool isReplayed_ = false;
  std::vector<MessageId> ids_;
  Time earliest_ = Time::max();
  std::optional<RootId> root_;
  /// How many of the last `ids_` have failed.
  std::size_t rejectedCount_ = 0;

  /// By slot and first message, since a slot may be used again before the news of its last tree is passed on.
  std::map<std::pair<std::uint32_t, MessageId>, Messages> pending_;
  /// Their `fail` waits, as it never comes inside `emit`.
  std::vector<Messages> rejected_;
};

}  // namespace bora::internal
