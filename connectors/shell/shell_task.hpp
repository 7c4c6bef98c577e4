// What a task of a shell spout or bolt keeps from one child to the next.
#pragma once

#include "connectors/shell/message_writer.hpp"
#include "connectors/shell/shell_child.hpp"

namespace bora::internal {

/// Starts children, reports their loss, and checks and sends what they emit. For one thread at a time.
class ShellTask {
 public:
  using Clock = ShellChild::Clock;

  ShellTask(detail::ShellProgram program, TaskContext& context);

  /// Starts the first child, and has `greet` wait for it. Throws `Error` if a few attempts all end in a `ChildFault`.
  void startFirst(const std::function<void()>& greet);
  /// Throws `ChildFault`.
  void start();
  /// Kills the child and reports why. Too many losses in a row are escalated, unless this one is `excused`.
  void lose(const ChildFault& fault, bool excused = false);
  /// The child has done some work, so a loss is not one more in a row.
  void noteProgress() { lossesInARow_ = 0; }
  void stop();

  /// Null from a loss until the next start.
  [[nodiscard]] ShellChild* child() const { return child_.get(); }
  [[nodiscard]] Clock::time_point restartAt() const { return restartAt_; }
  /// The report of the latest loss, if there was one.
  [[nodiscard]] const std::string& lastLoss() const { return lastLoss_; }

  /// Adds the options of `message` to `base`, has `send` emit through that, and gives the child its task ids.
  /// Throws `ChildFault` for a tuple that does not fit its stream.
  template <class Out, class Send>
  void emit(const ShellMessage& message, const Out& base, const Send& send) {
    check(message);
    std::optional<Out> changed;
    if (message.stream != kDefaultStream) changed = base.stream(message.stream);
    if (message.time) changed = changed.value_or(base).at(*message.time);
    const Out& out = changed ? *changed : base;
    if (message.task != 0) return send(out.direct(message.task));
    if (!message.needsTaskIds) return send(out);
    receivers_.clear();
    send(out.notingReceivers(receivers_));
    appendTaskIds(child_->outgoing(), receivers_);
  }

 private:
  void check(const ShellMessage& message) const;
  void discard(const ChildFault& fault);

  detail::ShellProgram program_;
  TaskContext& context_;
  std::size_t maxTupleBytes_;
  /// By direct stream, in ascending order.
  std::map<std::string, std::vector<TaskId>> subscribers_;
  std::vector<TaskId> receivers_;

  std::unique_ptr<ShellChild> child_;
  int lossesInARow_ = 0;
  Clock::time_point restartAt_;
  std::string lastLoss_;
};

}  // namespace bora::internal
