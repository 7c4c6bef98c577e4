// One life of a shell component's child: the handshake, and those parts of the protocol that spouts and bolts share.
#pragma once

#include <bora/shell.hpp>

#include "connectors/shell/child_process.hpp"
#include "connectors/shell/message_reader.hpp"

namespace bora::internal {

/// For one thread at a time. After a `ChildFault`, only `kill` is of any use.
class ShellChild {
 public:
  using Clock = ChildProcess::Clock;

  /// Throws `Error` if the program cannot be run.
  ShellChild(const detail::ShellProgram& program, TaskContext& context);

  /// Append messages here, for `exchange` to write.
  std::string& outgoing() { return outgoing_; }
  [[nodiscard]] std::size_t unwrittenBytes() const { return outgoing_.size() - written_; }

  /// Writes what it can, waits until something happens or the descriptor `other` is readable, and reads what has come.
  /// If the child has owed an answer since `owedSince`, and has been silent for too long, it is taken to be hung.
  void exchange(Clock::time_point deadline, std::optional<Clock::time_point> owedSince, int other = -1);
  /// The next emit, ack, fail or sync that has been read, or null. Other messages are dealt with on the way.
  const ShellMessage* next();
  /// Whether the latest `sync` is the one that pystorm sends along with an exception, and so answers no heartbeat.
  bool takeUnaskedSync() { return std::exchange(hasRaised_, false); }
  /// Reads no further than the answer to the handshake.
  void awaitGreeting();

  /// It has answered the handshake.
  [[nodiscard]] bool hasGreeted() const { return hasGreeted_; }
  /// It has sent a `sync`, and so has started up. Storm's adapters greet first and initialise afterwards.
  [[nodiscard]] bool isReady() const { return isReady_; }
  [[nodiscard]] bool knowsBora() const { return knowsBora_; }
  [[nodiscard]] bool hasFinished() const { return hasFinished_; }
  /// Of any kind. Time that the caller has spent on a message does not count as silence.
  [[nodiscard]] Clock::time_point lastOutputAt() const { return std::max(heardAt_, process_.lastErrorAt()); }
  /// From its start to its latest output.
  [[nodiscard]] Clock::duration lifetime() const { return heardAt_ - startedAt_; }

  /// Closes its input, and gives it a moment to exit.
  void stop();
  /// Returns its last words, to end an error message with.
  std::string kill();

 private:
  class PidFolder {
   public:
    PidFolder();
    PidFolder(const PidFolder&) = delete;
    PidFolder& operator=(const PidFolder&) = delete;
    ~PidFolder();

    std::string path;
  };

  bool handleIfCommon(const ShellMessage& message);
  void updateMetric(const ShellMessage& message);
  void hearErrorLine(std::string_view line);
  void noteAllRead();
  void hearOut(Clock::time_point deadline);

  TaskContext& context_;
  std::size_t maxMessageBytes_;
  double timeoutSeconds_;
  double startupSeconds_;
  Clock::time_point startedAt_ = Clock::now();
  Clock::time_point heardAt_ = startedAt_;
  std::optional<PidFolder> pidFolder_{std::in_place};

  std::string outgoing_;
  std::size_t written_ = 0;
  MessageReader reader_;
  bool hasNews_ = false;
  bool hasEnded_ = false;
  bool hasGreeted_ = false;
  bool isReady_ = false;
  bool knowsBora_ = false;
  bool hasFinished_ = false;
  bool hasRaised_ = false;
  std::string lastError_;

  std::atomic<bool> logsErrorLines_{true};
  // These belong to the thread that drains standard error, until the process is killed.
  std::string errorTail_;
  Clock::time_point logWindowEnd_;
  int linesInWindow_ = 0;

  ChildProcess process_;  // last, since its thread uses the rest
};

}  // namespace bora::internal
