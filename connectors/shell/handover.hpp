// The queue from a shell bolt's task to the thread that talks to its child.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include <bora/error.hpp>
#include <bora/tuple.hpp>

#include "os/files.hpp"

namespace bora::internal {

struct ShellInput {
  /// The last three are barriers: the task waits until the child has passed them.
  enum class Kind : std::uint8_t { Tuple, Tick, Watermark, Flush, Finish };

  Kind kind = Kind::Tuple;
  Tuple tuple{};
};

/// Thread-safe. It holds a batch of tuples, one tick and one barrier at most.
class Handover {
 public:
  using Clock = std::chrono::steady_clock;

  // For the task. A false result means that `patience` ran out, and the call is to be repeated.

  [[nodiscard]] bool put(const Tuple& tuple, Clock::duration patience) {
    std::unique_lock lock{mutex_};
    const auto hasRoom = [this] { return closed_ || (inputs_.size() < batch_ && bytes_ < kMaxBytes); };
    if (!hasRoom() && !changed_.wait_for(lock, patience, hasRoom)) return false;
    bytes_ += detail::TupleAccess::payload(tuple).size();
    add(ShellInput::Kind::Tuple, tuple);
    return true;
  }

  void putTick() {
    const std::lock_guard lock{mutex_};
    if (!std::exchange(hasTick_, true)) add(ShellInput::Kind::Tick);
  }

  void putBarrier(ShellInput::Kind kind) {
    const std::lock_guard lock{mutex_};
    atBarrier_ = true;
    add(kind);
  }

  [[nodiscard]] bool awaitBarrier(Clock::duration patience) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, patience, [this] { return closed_ || !atBarrier_; });
  }

  void throwIfFailed() const {
    const std::lock_guard lock{mutex_};
    if (!failure_.empty()) throw Error{failure_};
  }

  // For the other thread.

  /// Takes all that is there, and lets `batch` tuples gather next. If there is nothing, the next input will ring.
  std::deque<ShellInput> take(std::size_t batch) {
    std::deque<ShellInput> taken;
    {
      const std::lock_guard lock{mutex_};
      taken.swap(inputs_);
      batch_ = batch;
      bytes_ = 0;
      hasTick_ = false;
      rings_ = taken.empty();
    }
    if (!taken.empty()) changed_.notify_all();
    return taken;
  }

  template <class Visit>
  void forEach(const Visit& visit) {
    const std::lock_guard lock{mutex_};
    for (const ShellInput& input : inputs_) visit(input);
  }

  /// The task throws a `failure` that is not empty.
  void liftBarrier(std::string failure) {
    const std::lock_guard lock{mutex_};
    failure_ = std::move(failure);
    atBarrier_ = false;
    changed_.notify_all();
  }

  [[nodiscard]] const Doorbell& doorbell() const { return doorbell_; }
  void resetDoorbell() {
    const std::lock_guard lock{mutex_};
    if (std::exchange(hasRung_, false)) doorbell_.reset();
  }

  // For either.

  /// Nobody waits any more, and inputs are dropped.
  void close(std::string failure = {}) {
    const std::lock_guard lock{mutex_};
    failure_ = std::move(failure);
    closed_ = true;
    changed_.notify_all();
    doorbell_.ring();
  }

  [[nodiscard]] bool isClosed() const {
    const std::lock_guard lock{mutex_};
    return closed_;
  }

 private:
  static constexpr std::size_t kMaxBytes = 1024 * 1024;

  void add(ShellInput::Kind kind, const Tuple& tuple = {}) {
    if (!closed_) inputs_.emplace_back(kind, tuple);
    if (!std::exchange(rings_, false)) return;
    hasRung_ = true;
    doorbell_.ring();
  }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Doorbell doorbell_;
  std::deque<ShellInput> inputs_;
  std::size_t batch_ = 1;
  std::size_t bytes_ = 0;
  bool hasTick_ = false;
  bool atBarrier_ = false;
  bool rings_ = false;
  bool hasRung_ = false;
  bool closed_ = false;
  std::string failure_;
};

}  // namespace bora::internal
