#include "worker/flusher.hpp"

#include <pthread.h>

#include "worker/outbox.hpp"

namespace bora::internal {

void Flusher::start(std::vector<Outbox*> outboxes) {
  thread_ = std::thread{[this, watched = std::move(outboxes)] { run(watched); }};
}

void Flusher::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Flusher::unpark() {
  {
    const std::lock_guard lock{mutex_};
    parked_ = false;
  }
  changed_.notify_one();
}

void Flusher::run(const std::vector<Outbox*>& outboxes) {
  constexpr Duration kPeriod = std::chrono::milliseconds{1};
  pthread_setname_np(pthread_self(), "bora-flusher");
  std::vector<std::uint64_t> lastMarks(outboxes.size());
  std::unique_lock lock{mutex_};
  while (!changed_.wait_for(lock, kPeriod, [this] { return stopping_; })) {
    lock.unlock();
    for (std::size_t i = 0; i < outboxes.size(); ++i) {
      const std::uint64_t mark = outboxes[i]->openMark();
      if (mark != 0 && mark == lastMarks[i]) outboxes[i]->flushForOwner();
      lastMarks[i] = mark;
    }
    lock.lock();
    const auto allEmpty = [&] { return std::ranges::none_of(outboxes, &Outbox::openMark); };
    if (!allEmpty()) continue;
    // An outbox that opens after this store sees it, and one that opened before is seen below.
    parked_ = true;
    if (allEmpty()) changed_.wait(lock, [this] { return stopping_ || !parked_; });
    parked_ = false;
  }
}

}  // namespace bora::internal
