#include "streams/stages/call_queue.hpp"

namespace bora::internal {

class CallQueue::Outcome final : public detail::CallOutcome {
 public:
  Outcome(std::shared_ptr<CallQueue> queue, std::shared_ptr<Call> call)
      : queue_(std::move(queue)), call_(std::move(call)) {}
  Outcome(const Outcome&) = delete;
  Outcome& operator=(const Outcome&) = delete;
  ~Outcome() override { queue_->end(*call_, Call::State::Failed, "its Reply was dropped without an answer"); }

  void succeed(std::string_view values) override { queue_->end(*call_, Call::State::Succeeded, values); }
  void fail(std::string_view cause) override { queue_->end(*call_, Call::State::Failed, cause); }

 private:
  std::shared_ptr<CallQueue> queue_;
  std::shared_ptr<Call> call_;
};

std::shared_ptr<detail::CallOutcome> CallQueue::outcomeOf(std::shared_ptr<Call> call) {
  return std::make_shared<Outcome>(shared_from_this(), std::move(call));
}

void CallQueue::end(Call& call, Call::State state, std::string_view text) {
  const std::lock_guard lock{mutex_};
  if (call.state != Call::State::Waiting || isClosed_) return;
  // Only the oldest call is watched, so another may be answered after its time.
  if (Clock::now() >= call.deadline) state = Call::State::TimedOut;
  call.text = text;
  call.state = state;
  if (!calls_.empty() && calls_.front().get() == &call) frontChanged_.notify_one();
}

void CallQueue::push(std::shared_ptr<Call> call, Gauge& length) {
  const std::lock_guard lock{mutex_};
  calls_.push_back(std::move(call));
  if (calls_.size() == 1) frontChanged_.notify_one();
  length.set(static_cast<double>(calls_.size()));
}

void CallQueue::pop(Gauge& length) {
  const std::lock_guard lock{mutex_};
  calls_.pop_front();
  shortened_.notify_one();
  length.set(static_cast<double>(calls_.size()));
}

std::shared_ptr<const CallQueue::Call> CallQueue::awaitFront() {
  std::unique_lock lock{mutex_};
  frontChanged_.wait(lock, [this] { return isClosed_ || !calls_.empty(); });
  if (isClosed_) return nullptr;
  const std::shared_ptr<Call> call = calls_.front();
  const auto isOver = [&] { return isClosed_ || call->state != Call::State::Waiting; };
  if (!frontChanged_.wait_until(lock, call->deadline, isOver)) call->state = Call::State::TimedOut;
  return isClosed_ ? nullptr : call;
}

void CallQueue::close() {
  const std::lock_guard lock{mutex_};
  isClosed_ = true;
  frontChanged_.notify_one();
}

std::vector<std::shared_ptr<const CallQueue::Call>> CallQueue::calls() const {
  const std::lock_guard lock{mutex_};
  return {calls_.begin(), calls_.end()};
}

}  // namespace bora::internal
