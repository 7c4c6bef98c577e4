// The calls of one async bolt, in the order in which they began.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include <bora/streams/async.hpp>

namespace bora::internal {

/// Shared by the task, which adds calls; the threads that answer them; and one thread that takes them away.
class CallQueue : public std::enable_shared_from_this<CallQueue> {
 public:
  using Clock = std::chrono::steady_clock;

  struct Call {
    enum class State : std::uint8_t { Waiting, Succeeded, Failed, TimedOut };

    Tuple input;
    Clock::time_point deadline;
    // These change only once, under the queue's lock.
    State state = State::Waiting;
    /// The encoded result, or the cause of the failure.
    std::string text{};
  };

  /// What ends `call`. It may outlast everything else.
  [[nodiscard]] std::shared_ptr<detail::CallOutcome> outcomeOf(std::shared_ptr<Call> call);

  /// Each shows the new length.
  void push(std::shared_ptr<Call> call, Gauge& length);
  void pop(Gauge& length);

  /// The oldest call, once it has ended or timed out. Null after `close`.
  [[nodiscard]] std::shared_ptr<const Call> awaitFront();
  void close();

  /// Waits for at most `patience`, and returns whether `isReady(calls)` holds.
  template <class Condition>
  bool await(Clock::duration patience, const Condition& isReady) {
    std::unique_lock lock{mutex_};
    return shortened_.wait_for(lock, patience, [&] { return isReady(std::as_const(calls_)); });
  }
  [[nodiscard]] std::vector<std::shared_ptr<const Call>> calls() const;

 private:
  class Outcome;

  void end(Call& call, Call::State state, std::string_view text);

  mutable std::mutex mutex_;
  std::condition_variable frontChanged_;
  std::condition_variable shortened_;
  std::deque<std::shared_ptr<Call>> calls_;
  bool isClosed_ = false;
};

}  // namespace bora::internal
