// Sends what an executor has written when user code keeps it away for a millisecond or two.
// Otherwise one call that blocks would hold back the output and the acks of all before it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>
#include <vector>

namespace bora::internal {

class Outbox;

/// One thread for a worker. It sleeps while every outbox is empty.
class Flusher {
 public:
  Flusher() = default;
  Flusher(const Flusher&) = delete;
  Flusher& operator=(const Flusher&) = delete;
  ~Flusher() { stop(); }

  void start(std::vector<Outbox*> outboxes);
  void stop();

  /// Call it after an outbox's mark has become non-zero. Thread-safe.
  void arm() {
    if (parked_.load()) unpark();
  }

 private:
  void unpark();
  void run(const std::vector<Outbox*>& outboxes);

  std::atomic<bool> parked_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace bora::internal
