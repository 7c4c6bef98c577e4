// Credit between one sending and one receiving executor.
//
// Bytes bound memory. Tuples bound time: the receiver allows as many as it can execute in about
// 100 ms, so a slow bolt has a short queue, and so in turn has everything above it.
//
// Nothing here ever refuses a batch. A sender that has used its credit stops taking input, so it
// overdraws only by what one callback emits; and it waits inside `emit` only past an overdraft.
// Forward edges have no cycle, and back edges, acks and markers never wait, so there is no deadlock.
#pragma once

#include <atomic>

#include "worker/clock.hpp"
#include "worker/message.hpp"

namespace bora::internal {

/// One sender's share of a receiver's queue.
struct QueueShare {
  std::uint32_t tuples;
  std::uint64_t bytes;
};

/// The executors that send to `receiver`, ascending.
std::vector<ExecutorId> sendersOf(const Topology& topology, const ComponentSpec& receiver);

QueueShare queueShare(const Config& receiverConfig, std::size_t senders);

/// The sender's side. Thread-safe.
class CreditAccount {
 public:
  /// Small, because nothing is known yet of the receiver's speed.
  static constexpr std::uint32_t kFirstWindow = 8;

  explicit CreditAccount(QueueShare share) : share_(share), window_(std::min(share.tuples, kFirstWindow)) {}

  void spend(const Message& batch) {
    tuples_ += batch.tuples;
    bytes_ += batch.charge;
  }
  void repay(const Credit& credit) {
    window_ = std::clamp<std::uint32_t>(credit.window, 1, share_.tuples);
    tuples_ -= credit.tuples;
    bytes_ -= credit.bytes;
  }

  [[nodiscard]] const QueueShare& share() const { return share_; }
  [[nodiscard]] std::uint32_t window() const { return window_; }
  [[nodiscard]] std::uint64_t outstandingTuples() const { return tuples_; }
  [[nodiscard]] std::uint64_t outstandingBytes() const { return bytes_; }
  [[nodiscard]] bool outOfBytes() const { return bytes_ >= share_.bytes; }
  [[nodiscard]] bool exhausted() const { return tuples_ >= window_ || outOfBytes(); }

 private:
  QueueShare share_;
  std::atomic<std::uint32_t> window_;
  std::atomic<std::uint64_t> tuples_{0};
  std::atomic<std::uint64_t> bytes_{0};
};

/// The receiver's side: turns its recent speed into each sender's window. A plain state machine.
class WindowSizer {
 public:
  static constexpr Duration kQueueTime = std::chrono::milliseconds{100};

  WindowSizer(Duration queueTime, std::size_t senders);

  /// Time spent held back with input waiting counts too, with no tuples.
  void observe(Duration busy, std::uint32_t tuples);
  [[nodiscard]] std::uint32_t window() const;

 private:
  double horizon_;
  double secondsPerSender_;
  // Both fade, so that they describe about the last `horizon_` seconds of work.
  double seconds_ = 0;
  double tuples_ = 0;
};

/// A spout's side: how long it takes for as many trees to close as were pending. A plain state machine.
class Turnover {
 public:
  /// For each group of acks, with the number of pending trees before and after it.
  void observe(TimePoint now, std::size_t before, std::size_t after);
  /// Zero until it is known.
  [[nodiscard]] Duration time() const { return time_; }

 private:
  TimePoint start_;
  Duration time_{};
  std::size_t closed_ = 0;
  std::size_t goal_ = 0;
};

}  // namespace bora::internal
