// A program on three pipes, which cannot outlive this process.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "os/files.hpp"

namespace bora::internal {

/// The child leads a session of its own, so a terminal's Ctrl-C does not reach it. Its whole process group is killed
/// along with this object, or with this process, however that ends. For one thread at a time.
class ChildProcess {
 public:
  using Clock = std::chrono::steady_clock;
  using Environment = std::map<std::string, std::string>;
  /// Gets each line of standard error, on a thread that does nothing else. So the child never waits to write there.
  using ErrorSink = std::function<void(std::string_view)>;

  /// `environment` goes on top of this process's own. Throws `Error` if the program cannot be run.
  ChildProcess(std::vector<std::string> command, const Environment& environment, ErrorSink sink);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  /// Gives standard input what it takes without waiting, and returns how much that was.
  std::size_t write(std::string_view bytes);
  /// Appends what has come on standard output, without waiting. Returns how much, or nothing if no more will come.
  std::optional<std::size_t> read(std::string& buffer);
  /// Waits until `read` has news, `write` has room (if `toWrite`), or the descriptor `other` is readable.
  void wait(Clock::time_point deadline, bool toWrite, int other = -1);

  void closeInput() { input_ = Descriptor{}; }
  /// How it ended, such as "exited with status 1", if it does by `deadline`. Standard output is dropped meanwhile.
  std::optional<std::string> awaitExit(Clock::time_point deadline);
  /// Returns once the sink has had its last line.
  void kill();

  [[nodiscard]] Clock::time_point lastErrorAt() const { return lastErrorAt_; }

 private:
  struct Pipe {
    Pipe();
    Descriptor readEnd;
    Descriptor writeEnd;
  };

  void drainErrors();

  ErrorSink sink_;
  pid_t pid_ = 0;
  Descriptor exit_;
  bool exited_ = false;
  Descriptor input_;
  /// With a reader of our own, writing to a dead child raises no SIGPIPE.
  Descriptor inputReader_;
  Descriptor output_;
  Descriptor errors_;
  Pipe lifeline_;
  std::vector<char> chunk_;
  Doorbell killed_;
  std::atomic<Clock::time_point> lastErrorAt_{};
  std::thread drainer_;
};

}  // namespace bora::internal
