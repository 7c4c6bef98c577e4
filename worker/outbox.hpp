// Everything that one executor has yet to send, and the credit that it sends on.
#pragma once

#include <condition_variable>
#include <map>

#include "worker/batch_format.hpp"
#include "worker/biased_lock.hpp"
#include "worker/flow_control.hpp"
#include "worker/host.hpp"
#include "worker/watermarks.hpp"

namespace bora::internal {

/// From one executor to one other.
struct Channel {
  Channel(ExecutorId to, QueueShare share, std::uint64_t edgeSeed) : writer(edgeSeed), receiver(to), credit(share) {}

  BatchWriter writer;
  std::uint32_t tupleLimit = 0;  // of the open batch
  /// Sent since the last flush, and what the next batch is expected to need.
  std::size_t unbrokenBytes = 0;
  std::size_t expectedBytes = 0;
  bool listed = false;  // among those to flush

  ExecutorId receiver;
  bool inCycle = false;
  bool backEdge = false;
  /// Only shuffles use it, and they can turn to others while it has no credit.
  bool avoidable = true;
  CreditAccount credit;
  /// The sender may be asleep for lack of its credit.
  mutable std::atomic<bool> awaited{false};
};

/// Members say who may call them: the executor's own thread, a holder of `lock()`, or any thread.
class Outbox {
 public:
  Outbox(Host& host, ExecutorId id);

  [[nodiscard]] BiasedLock& lock() { return lock_; }

  // Before the executor starts.

  [[nodiscard]] Channel& channelTo(ExecutorId receiver) { return channels_.at(receiver); }
  /// The executor is held when none of these has credit.
  void addAlternatives(std::vector<const Channel*> channels);

  // Under the lock.

  /// Returns the tuple's edge id.
  [[gnu::always_inline]] std::uint64_t write(Channel& channel, std::uint64_t address, const Outgoing& tuple) {
    if (channel.writer.buffer().room() < tuple.mostBytes()) [[unlikely]]
      makeRoom(channel, tuple.mostBytes());
    const std::uint64_t edge = channel.writer.append(address, tuple);
    if (channel.writer.tuples() >= channel.tupleLimit) [[unlikely]]
      sendBatch(channel, Urgency::Soon);
    return edge;
  }
  /// `write` and `updateTree` for a tuple that needs no new batch, envelope or merge, and does not fill its batch.
  /// For any other it returns false, and does nothing.
  [[gnu::always_inline]] bool tryWrite(Channel& channel, std::uint64_t address, const Outgoing& tuple) {
    BatchWriter& writer = channel.writer;
    if (writer.buffer().room() < tuple.mostBytes() || !writer.hasEnvelopeFor(address, tuple) ||
        writer.tuples() + 1 >= channel.tupleLimit || (!tuple.roots.empty() && tuple.roots[0] != mergedRoot_))
        [[unlikely]] {
      return false;
    }
    const std::uint64_t edge = writer.appendAlike(tuple);
    mergedEdges_ ^= edge;
    return true;
  }
  /// Successive updates of one tree travel as one.
  void updateTree(RootId root, std::uint64_t edges) {
    if (root != mergedRoot_) [[unlikely]]
      startMerging(root);
    mergedEdges_ ^= edges;
  }
  void writeAck(AckUpdate update, RootId root, std::uint64_t edges = 0) {
    if ((spoutTaskOf(root) == lastSpout_ && lastAcks_->room() >= kAckUpdateBytes) ||
        makeRoomForAck(spoutTaskOf(root))) {
      appendAck(*lastAcks_, update, root, edges);
    }
  }
  void flushLocked(Urgency urgency);
  /// See `TargetLoad`.
  [[nodiscard]] std::uint32_t runLength(const Channel& channel) const;

  // On the executor's thread.

  /// Has the `Flusher` ask for attention if the executor does not come back in time.
  void watch();
  /// Tells the `Flusher` that the executor has come back, and keeps what waits here by choice.
  void linger();
  /// Whether the executor should take no input. It clears `needsAttention`.
  [[nodiscard]] bool held(TimePoint now);
  /// When `held` may change with no credit arriving.
  [[nodiscard]] TimePoint heldUntil() const { return warmedUp_ ? kNever : warmUpEnd_; }
  [[nodiscard]] bool backEdgeOverflows() const;
  /// Whether all that was sent within the executor's cycle has been executed.
  [[nodiscard]] bool cycleSettled() const;
  /// Flushes, and sends an `End` or a `Barrier` to the receivers outside the cycle, with nothing in between.
  void sendMarker(MessageKind kind, Marker marker);
  /// The same, to all receivers but those of back edges.
  void sendWatermark(Watermark mark);

  // On any thread, without the lock.

  /// Whether the executor should look up from its tuples before it takes another.
  [[nodiscard]] bool needsAttention() const { return attention_.load(std::memory_order_relaxed); }
  /// For whoever may take the lock.
  void flush(Urgency urgency);
  /// Whether an emitter should call `waitForRoom`.
  [[nodiscard]] bool overdrawn() const { return overdrawn_.load(std::memory_order_relaxed); }
  /// Returns false if `deadline` came first. Flush before waiting.
  bool waitForRoom(TimePoint deadline);
  /// Returns whether to wake the executor, should it wait for credit.
  [[nodiscard]] bool repay(ExecutorId receiver, const Credit& credit);
  /// From now on nothing is sent, and nobody waits.
  void close();

  /// For the `Flusher`: a number that stays the same while something waits here, and is 0 otherwise.
  [[nodiscard]] std::uint64_t openMark() const { return openMark_.load(); }
  void flushForOwner();

 private:
  void makeRoom(Channel& channel, std::size_t bytes);
  void sendBatch(Channel& channel, Urgency urgency);
  void startMerging(RootId root);
  /// In `lastAcks_`. Returns false if there is no such task.
  bool makeRoomForAck(TaskId spoutTask);
  void sendAcks(ExecutorId spout, Buffer& acks, Urgency urgency);
  void markOpen();
  [[nodiscard]] bool lacksCredit(const Channel& channel) const;
  /// The same, and if so has `repay` ask for a wake-up.
  [[nodiscard]] bool awaitsCredit(const Channel& channel) const;
  [[nodiscard]] bool hasHalfItsCredit(const Channel& channel) const;
  [[nodiscard]] bool pastOverdraft(const Channel& channel) const;

  BiasedLock lock_;
  RootId mergedRoot_ = 0;
  std::uint64_t mergedEdges_ = 0;
  /// The task that was last acked to, and its entry in `acks_`.
  TaskId lastSpout_ = -1;
  Buffer* lastAcks_ = nullptr;
  std::atomic<bool> attention_{false};
  std::atomic<bool> overdrawn_{false};
  std::atomic<bool> mayBeHeld_{false};
  std::atomic<bool> hasSent_{false};
  std::atomic<bool> closed_{false};

  Host& host_;
  const Topology& topology_;
  const ComponentSpec& component_;
  ExecutorId id_;
  std::map<ExecutorId, Channel> channels_;  // fixed once built
  std::vector<std::vector<const Channel*>> alternatives_;
  std::vector<Channel*> unflushed_;
  std::map<ExecutorId, Buffer> acks_;
  std::uint64_t overdraftBytes_ = 0;
  std::uint64_t cycleOverflowBytes_;
  /// A spout with its own `topology.max.spout.pending` is held by that and by bytes, not by time.
  bool ignoresWindows_;

  /// For a moment after the first batch, shuffles take strict turns: receivers that are slow to
  /// start are not yet known to be slow, and a short stream should be spread evenly.
  std::atomic<bool> warmedUp_{false};
  TimePoint warmUpEnd_ = kNever;

  std::atomic<std::uint64_t> openMark_{0};
  std::uint64_t marks_ = 0;

  std::mutex roomMutex_;
  std::condition_variable roomMade_;
};

}  // namespace bora::internal
