// Child processes for tests. Every wait has a limit, and throws with the child's output when it passes.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace bora::test {

struct ProcessOptions {
  /// The working directory, if not the test's own.
  std::filesystem::path directory{};
  /// `NAME=value` entries, over the test's own environment.
  std::vector<std::string> environment{};
  /// Both streams share one pseudo-terminal, and what it receives counts as `err`.
  bool outOnTerminal = false;
  bool errOnTerminal = false;
  unsigned short terminalColumns = 100;
  /// For each wait. It only has to tell a hang from a busy machine.
  std::chrono::seconds patience{120};
};

struct ProcessResult {
  /// The exit status, or minus the number of the signal that ended the process.
  int status = 0;
  std::string out;
  std::string err;
};

/// A running child in a process group of its own, which is killed with this object. Its output is
/// gathered in the background, up to 256 MiB a stream. Not thread-safe.
class Process {
 public:
  /// The program is looked for in `PATH`.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Writes to its standard input. What it exits without reading is dropped.
  void write(std::string_view text);
  void closeInput();
  void signal(int number);

  /// Waits until `text` has appeared on standard output, or on standard error.
  void awaitOut(std::string_view text);
  void awaitErr(std::string_view text);
  /// Waits until it has exited and its output has ended. Standard input stays as it is.
  ProcessResult wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs `command` to its end, with empty standard input.
ProcessResult runProcess(const std::vector<std::string>& command, const ProcessOptions& options = {});

}  // namespace bora::test
