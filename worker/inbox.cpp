#include "worker/inbox.hpp"

#include <algorithm>

namespace bora::internal {

void Inbox::signal(std::unique_lock<std::mutex> lock, unsigned event) {
  happened_ |= event;
  if ((awaited_ & event) == 0) return;
  awaited_ = 0;
  lock.unlock();
  woken_.notify_one();
}

void Inbox::put(Message message, Urgency urgency) {
  const bool isBatch = message.kind == MessageKind::Tuples;
  if (isBatch) message.arrivedAt = Clock::now();
  std::unique_lock lock{mutex_};
  if (closed_) return;
  if (isBatch) {
    oldestHere_ = std::min(oldestHere_, message.arrivedAt);
    bytesPut_ += message.body.size();
  }
  messages_.push_back(std::move(message));
  hasMessages_.store(true, std::memory_order_relaxed);
  signal(std::move(lock), urgency == Urgency::Now ? kNow : kSoon);
}

void Inbox::poke(Urgency urgency) {
  std::unique_lock lock{mutex_};
  hasMessages_.store(true, std::memory_order_relaxed);
  signal(std::move(lock), urgency == Urgency::Now ? kNow : kSoon);
}

void Inbox::creditArrived() {
  signal(std::unique_lock{mutex_}, kCredit);
}

void Inbox::close() {
  std::unique_lock lock{mutex_};
  closed_ = true;
  messages_.clear();
  signal(std::move(lock), kNow);
}

void Inbox::take(std::vector<Message>& taken) {
  if (!hasMessages_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock{mutex_};
  taken.swap(messages_);
  hasMessages_.store(false, std::memory_order_relaxed);
  happened_ &= kCredit;
  setOldestTaken(std::min(oldestTaken_.load(std::memory_order_relaxed), std::exchange(oldestHere_, kNever)));
}

TimePoint Inbox::oldestBatch() const {
  const std::lock_guard lock{mutex_};
  return closed_ ? kNever : std::min(oldestHere_, oldestTaken_.load(std::memory_order_relaxed));
}

std::uint64_t Inbox::queuedBytes() const {
  const std::lock_guard lock{mutex_};
  return closed_ ? 0 : bytesPut_ - bytesExecuted_.load(std::memory_order_relaxed);
}

bool Inbox::sleep(std::unique_lock<std::mutex>& lock, unsigned events, TimePoint deadline) {
  const auto ready = [&] {
    awaited_ = events;
    return closed_ || (happened_ & events) != 0;
  };
  if (deadline != kNever) return woken_.wait_until(lock, deadline, ready);
  woken_.wait(lock, ready);
  return true;
}

void Inbox::wait(TimePoint napEnd, TimePoint deadline, bool forCredit) {
  const unsigned urgent = kNow | (forCredit ? kCredit : 0);
  const bool naps = napEnd > Clock::now();
  std::unique_lock lock{mutex_};
  if (!naps || (!sleep(lock, urgent, std::min(napEnd, deadline)) && napEnd < deadline)) {
    sleep(lock, urgent | kSoon, deadline);
  }
  awaited_ = 0;
  happened_ &= ~kCredit;
}

}  // namespace bora::internal
