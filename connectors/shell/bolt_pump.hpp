// Feeds a shell bolt's child, and acts on its answers.
#pragma once

#include "connectors/shell/handover.hpp"
#include "connectors/shell/held_tuples.hpp"
#include "connectors/shell/input_window.hpp"
#include "connectors/shell/shell_task.hpp"

namespace bora::internal {

/// One thread both writes and reads, and waits for neither. It does wait in `emit` under back pressure, and the child
/// then waits too.
class BoltPump {
 public:
  /// Returns once a child has started up. Throws `Error` if none will.
  BoltPump(const detail::ShellProgram& program, TaskContext& context, Handover& handover);

  /// Until the handover is closed.
  void run();
  /// Resets the timeouts of the tuples that only wait their turn. For another thread, since `run` may be held back.
  void keepAlive();

 private:
  using Clock = ShellChild::Clock;
  using Kind = ShellInput::Kind;
  using Purpose = InputWindow::Purpose;

  void step();
  void awaitRestart();
  void feed();
  bool send(const ShellInput& input);
  bool sendTuple(const Tuple& tuple);
  void sendHeartbeat(Purpose purpose);
  void listen(Clock::time_point deadline);
  void emit(const ShellMessage& message);
  void settle(const ShellMessage& message);
  void noteSync();
  /// Null for a tick's id, and for one that the child may not use, which is reported.
  const Tuple* findHeld(std::int64_t id, const ShellMessage& message);
  void giveUpOldest();
  void recover(const ChildFault& fault);

  TaskContext& context_;
  Handover& handover_;
  AsyncCollector out_;
  ShellTask shell_;
  std::int64_t maxPending_;
  Clock::duration messageTimeout_;
  bool isAtMostOnce_;
  bool hasDeadLetters_;
  std::string tickValues_;

  /// Held to change the next three, and by `keepAlive` to read them. Never held in `emit`.
  std::mutex mutex_;
  /// Taken from the handover, and not yet sent.
  std::deque<ShellInput> waiting_;
  InputWindow window_;
  HeldTuples held_;

  std::atomic<bool> isEmitting_{false};
  /// Tuples count up from 1, and all other inputs down from -1.
  std::int64_t lastSystemId_ = 0;
  std::int64_t lastGivenUp_ = 0;
  std::vector<const Tuple*> anchors_;

  bool hasAckedAny_ = false;
  std::int64_t lossesWithTuples_ = 0;
  bool isFinishing_ = false;
  /// Until then, replays go to the child one at a time.
  Clock::time_point waryUntil_;
};

}  // namespace bora::internal
