// Waiting for conditions.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace bora::test {

/// It only has to tell a hang from a busy machine.
inline constexpr std::chrono::seconds kPatience{60};

/// Whether `condition` came true in time.
template <class Condition>
[[nodiscard]] bool eventually(const Condition& condition, std::chrono::milliseconds limit = kPatience) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto pause = std::chrono::microseconds{100}; !condition();
       pause = std::min(2 * pause, decltype(pause){20'000})) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

/// Stalls threads until it is opened, or until the test has had time to fail.
class Gate {
 public:
  void pass() {
    std::unique_lock lock{mutex_};
    opened_.wait_for(lock, 2 * kPatience, [this] { return open_; });
    open_ = true;
  }
  void open() {
    const std::lock_guard lock{mutex_};
    open_ = true;
    opened_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool open_ = false;
};

}  // namespace bora::test
