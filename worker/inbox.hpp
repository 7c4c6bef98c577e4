// Where messages wait for one executor, and where it sleeps.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "worker/clock.hpp"
#include "worker/message.hpp"

namespace bora::internal {

/// Any thread may put; only the executor takes and waits. Putting never blocks: senders' credit
/// bounds the batches here, and the tuples in flight bound the acks.
class Inbox {
 public:
  void put(Message message, Urgency urgency);
  /// Wakes the executor with no message.
  void poke(Urgency urgency);
  /// Wakes the executor if it waits for credit.
  void creditArrived();
  /// Drops what is here and whatever comes later.
  void close();

  /// Moves all messages into `taken`, which must be empty. Takes no lock if there are none.
  void take(std::vector<Message>& taken);

  /// For the executor: when the oldest batch that it has taken, and that still waits, arrived. `kNever` if none does.
  void setOldestTaken(TimePoint arrival) { oldestTaken_.store(arrival, std::memory_order_relaxed); }
  /// For any thread: the same, of all that wait, taken or not.
  [[nodiscard]] TimePoint oldestBatch() const;

  /// For the executor, when it is done with a batch.
  void noteExecuted(const Message& batch) { bytesExecuted_.fetch_add(batch.body.size(), std::memory_order_relaxed); }
  /// For any thread: of the batches that were put, and not yet executed to their end.
  [[nodiscard]] std::uint64_t queuedBytes() const;

  /// Sleeps until something arrives or `deadline` comes. Before `napEnd`, only what is urgent
  /// counts, so that a trickle is handled in batches and not with a wake-up each.
  void wait(TimePoint napEnd, TimePoint deadline, bool forCredit);

 private:
  static constexpr unsigned kSoon = 1;
  static constexpr unsigned kNow = 2;
  static constexpr unsigned kCredit = 4;

  void signal(std::unique_lock<std::mutex> lock, unsigned event);
  bool sleep(std::unique_lock<std::mutex>& lock, unsigned events, TimePoint deadline);

  mutable std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<Message> messages_;
  std::atomic<bool> hasMessages_{false};
  TimePoint oldestHere_ = kNever;
  std::atomic<TimePoint> oldestTaken_{kNever};
  std::uint64_t bytesPut_ = 0;
  std::atomic<std::uint64_t> bytesExecuted_{0};
  unsigned happened_ = 0;
  unsigned awaited_ = 0;
  bool closed_ = false;
};

}  // namespace bora::internal
