// A spout's child is spoken to on the task's own thread: each command is answered with `sync`.
#include <unordered_map>

#include <fmt/core.h>

#include "connectors/shell/shell_task.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

using namespace std::chrono_literals;
using internal::ChildFault;
using internal::ShellChild;
using internal::ShellMessage;
using Clock = ShellChild::Clock;

constexpr std::string_view kNoId = R"("")";
/// Spouts of Storm's Node adapter need not answer `activate` or `deactivate`. This much silence says that none will.
constexpr auto kOptionalAnswerTime = 500ms;
/// A child need not replay what has failed, so this many ids are remembered at most.
constexpr std::size_t kMaxFailedIds = 100'000;
constexpr int kMaxQueuedAcks = 1'000;

}  // namespace

class ShellSpout::Task {
 public:
  Task(const detail::ShellProgram& program, TaskContext& context)
      : context_(context), maxReplays_(context.config().get<int>("topology.max.replays")), shell_(program, context) {
    shell_.startFirst([this] { shell_.child()->awaitGreeting(); });
  }

  void nextTuple(const SpoutCollector& out) {
    out_ = out;
    converse([&] {
      if (shell_.child() == nullptr) {
        if (Clock::now() < shell_.restartAt()) return;
        shell_.start();
        shell_.child()->awaitGreeting();
      }
      // Not before now, since the child may emit in answer.
      if (!std::exchange(childIsActive_, true)) announce("activate");
      ask("next", kNoId);
    });
  }

  void settle(MessageId id, bool failed) {
    auto entry = pending_.extract(id);
    if (!entry) return;  // it came from an earlier child, and would mean nothing to this one
    const Pending& tuple = entry.mapped();
    if (failed && failed_.size() == kMaxFailedIds) failed_.clear();
    if (failed) failed_[tuple.childsId] = {id, tuple.failures + 1};
    if (!failed && queueAck(tuple.childsId)) return;
    converse([&] { ask(failed ? "fail" : "ack", tuple.childsId); });
  }

  void deactivate() {
    if (std::exchange(childIsActive_, false)) converse([this] { announce("deactivate"); });
  }

  void close() { shell_.stop(); }

 private:
  struct Pending {
    std::string childsId;  // JSON
    int failures = 0;
  };
  struct Failed {
    MessageId id = 0;
    int failures = 0;
  };

  template <class Talk>
  void converse(const Talk& talk) {
    try {
      talk();
    } catch (const ChildFault& fault) {
      pending_.clear();
      failed_.clear();
      childIsActive_ = false;
      overdue_ = queuedAcks_ = 0;
      shell_.lose(fault);
    }
    if (shell_.child() == nullptr) {
      out_->wakeAfter(shell_.restartAt() - Clock::now());
    } else if (shell_.child()->hasFinished()) {
      out_->finish();
      hasFinished_ = true;
    } else if (hasFinished_) {
      out_->wakeAfter(1ms);  // an earlier child's `finish` cannot be taken back
    }
  }

  /// Saves a round trip, if the child allows that and another command is sure to follow.
  bool queueAck(std::string_view id) {
    ShellChild& child = *shell_.child();
    if (!child.knowsBora() || !childIsActive_ || child.hasFinished() || queuedAcks_ == kMaxQueuedAcks) return false;
    internal::appendSpoutCommand(child.outgoing(), "ack", id);
    ++queuedAcks_;
    return true;
  }

  void ask(std::string_view command, std::string_view id) {
    send(command, id);
    for (int owed = std::exchange(queuedAcks_, 0) + 1; owed > 0; --owed) awaitSync(false);
    // That may have been the answer to an announcement, from a child that was still starting.
    while (overdue_ > 0) overdue_ = awaitSync(true) ? overdue_ - 1 : 0;
  }

  void announce(std::string_view command) {
    if (shell_.child()->knowsBora()) return ask(command, kNoId);
    send(command, kNoId);
    if (!awaitSync(true)) ++overdue_;
  }

  void send(std::string_view command, std::string_view id) {
    if (!shell_.child()->knowsBora()) {
      // A `sync` that nothing asked for, as pystorm sends with an error, must not pass for the next answer.
      shell_.child()->exchange({}, std::nullopt);
      while (readToSync()) overdue_ = std::max(overdue_ - 1, 0);
    }
    internal::appendSpoutCommand(shell_.child()->outgoing(), command, id);
  }

  /// False if it `isOptional` and has not come.
  bool awaitSync(bool isOptional) {
    ShellChild& child = *shell_.child();
    const Clock::time_point since = Clock::now();
    while (!readToSync()) {
      const Clock::time_point deadline = isOptional ? since + kOptionalAnswerTime : Clock::time_point::max();
      if (Clock::now() >= deadline) return false;
      child.exchange(deadline, isOptional ? std::nullopt : std::optional{since});
    }
    return true;
  }

  /// False if the messages that have come run out first.
  bool readToSync() {
    while (const ShellMessage* const message = shell_.child()->next()) {
      if (message->command == ShellMessage::Command::Sync) return true;
      if (message->command != ShellMessage::Command::Emit) {
        throw ChildFault{fmt::format("sent {}, which only a bolt may", internal::quoted(message->json))};
      }
      shell_.emit(*message, *out_, [&](const SpoutCollector& out) { emit(*message, out); });
    }
    return false;
  }

  void emit(const ShellMessage& message, const SpoutCollector& out) {
    std::string childsId{message.idAsWritten()};
    if (childsId.empty()) return out.emitValues(message.values);
    // A replay keeps its number, so that it is sampled as before.
    const auto earlier = failed_.extract(childsId);
    const Failed history = earlier ? earlier.mapped() : Failed{++lastId_, 0};
    if (history.failures == maxReplays_ + 1) {
      context_.escalate(
          fmt::format("the tuple with the id {} has failed {} times", internal::quoted(childsId), history.failures));
    }
    pending_[history.id] = {std::move(childsId), history.failures};
    out.emitReliableValues(history.id, message.values);
  }

  TaskContext& context_;
  int maxReplays_;
  internal::ShellTask shell_;
  /// Kept from `nextTuple`, since a child may emit in answer to any command.
  std::optional<SpoutCollector> out_;
  bool childIsActive_ = false;
  bool hasFinished_ = false;
  /// Announcements that may yet be answered.
  int overdue_ = 0;
  /// They leave with the next command.
  int queuedAcks_ = 0;
  MessageId lastId_ = 0;
  std::unordered_map<MessageId, Pending> pending_;
  std::unordered_map<std::string, Failed> failed_;
};

void ShellSpout::open(TaskContext& context) {
  task_ = std::make_shared<Task>(program(), context);
}

void ShellSpout::nextTuple(SpoutCollector& out) {
  task_->nextTuple(out);
}

void ShellSpout::ack(MessageId id) {
  task_->settle(id, false);
}

void ShellSpout::fail(MessageId id) {
  task_->settle(id, true);
}

void ShellSpout::deactivate() {
  task_->deactivate();
}

void ShellSpout::close() {
  task_->close();
  task_.reset();
}

}  // namespace bora
