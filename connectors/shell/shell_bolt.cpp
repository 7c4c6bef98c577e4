// The task's side of a shell bolt. One thread of its own talks to the child, and another keeps queued tuples alive.
#include <stop_token>

#include "connectors/shell/bolt_pump.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora {

using Kind = internal::ShellInput::Kind;

class ShellBolt::Task {
 public:
  Task(const detail::ShellProgram& program, TaskContext& context)
      : isAtMostOnce_(internal::guaranteeOf(context.config()) == internal::Guarantee::AtMostOnce),
        patience_(std::chrono::duration_cast<std::chrono::nanoseconds>(
            std::chrono::duration<double>{context.config().get<double>("topology.message.timeout.secs") / 4})),
        pump_(program, context, handover_),
        keeper_([this](const std::stop_token& stop) { keepAlive(stop); }),
        thread_([this, &context] { runPump(context); }) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() {
    handover_.close();
    thread_.join();
  }

  void execute(const Tuple& in, const Collector& out) {
    while (!handover_.put(in, patience_)) out.resetTimeout(in);
    isAhead_ = true;
  }

  void tick() { handover_.putTick(); }

  void onWatermark(const Collector& out) {
    // Under the other guarantees, the tuples that the child holds keep the watermark back by themselves.
    if (isAtMostOnce_ && isAhead_) awaitChild(Kind::Watermark, out);
  }

  /// Returns once the child has dealt with all that came before, or is lost.
  void awaitChild(Kind barrier, const Collector& out) {
    handover_.putBarrier(barrier);
    // Resetting any timeout also resets those of the tuples that are queued for this task.
    while (!handover_.awaitBarrier(patience_)) out.resetTimeout(Tuple{});
    isAhead_ = false;
    checkPump();
  }

  /// Not for `execute`, whose exception would only fail a tuple.
  void checkPump() const { handover_.throwIfFailed(); }

 private:
  void runPump(TaskContext& context) {
    try {
      pump_.run();
    } catch (...) {
      const std::string failure = "cannot go on talking to its child: " + internal::currentExceptionText();
      context.escalate(failure);
      handover_.close(failure);
    }
  }

  void keepAlive(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock{mutex};
    while (!stopped.wait_for(lock, stop, patience_, [&] { return stop.stop_requested(); })) pump_.keepAlive();
  }

  bool isAtMostOnce_;
  std::chrono::nanoseconds patience_;
  bool isAhead_ = false;
  internal::Handover handover_;
  internal::BoltPump pump_;
  std::jthread keeper_;
  std::thread thread_;
};

void ShellBolt::prepare(TaskContext& context) {
  task_ = std::make_shared<Task>(program(), context);
}

void ShellBolt::execute(const Tuple& in, Collector& out) {
  task_->execute(in, out);
}

void ShellBolt::tick(Collector& /*out*/) {
  task_->tick();
}

void ShellBolt::idle(Collector& /*out*/) {
  task_->checkPump();
}

void ShellBolt::onWatermark(Time /*watermark*/, Collector& out) {
  task_->onWatermark(out);
}

void ShellBolt::flush(Collector& out) {
  task_->awaitChild(Kind::Flush, out);
}

void ShellBolt::finish(Collector& out) {
  task_->awaitChild(Kind::Finish, out);
}

void ShellBolt::cleanup() {
  task_.reset();
}

}  // namespace bora
