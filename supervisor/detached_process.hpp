// Processes that outlive whoever started them, and are found again through a small file.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "os/files.hpp"

namespace bora::internal {

struct SpawnRequest {
  /// The program is looked for in `PATH`.
  std::vector<std::string> command;
  std::filesystem::path directory;
  /// Standard output and error are appended to it.
  std::filesystem::path log;
  /// Over this process's own.
  std::map<std::string, std::string> environment{};
};

/// Not thread-safe. Destroying it leaves the process running.
///
/// A process is known by its pid, its start time and the boot id. It also has a random tag in its
/// environment, which is on file before it starts. The tag finds it if its starter was killed before
/// the pid was on file, and finds descendants that have left its session.
class DetachedProcess {
 public:
  /// In a session of its own, with default signal state, empty input and no other descriptors.
  /// `lock` must keep out all others who use `file`. The child shares it until it can be found.
  static DetachedProcess spawn(const SpawnRequest& request, const std::filesystem::path& file, const Descriptor& lock);
  /// The process that `file` names, which may have exited. Nothing if none was started since the machine was.
  static std::optional<DetachedProcess> find(const std::filesystem::path& file);
  /// Makes `file` name the calling process, unless it names one that runs.
  static void recordSelf(const std::filesystem::path& file);

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool running() const;
  /// Readable once the process has exited; -1 if it had when it was found.
  [[nodiscard]] int descriptor() const { return handle_.get(); }
  /// To this process alone, and never to another that has its pid.
  void signal(int number) const;

  /// Sends SIGKILL to the process and its descendants. True once all have exited; until then, call it again.
  [[nodiscard]] bool killFamily();
  /// As from `waitpid`. Known only to the process's parent, and only after `killFamily` has returned true.
  [[nodiscard]] std::optional<int> waitStatus() const { return waitStatus_; }

 private:
  std::string tag_;
  pid_t pid_ = 0;
  /// In clock ticks since boot.
  std::uint64_t startTime_ = 0;
  Descriptor handle_;
  /// Whether the session that has `pid_` as its id is known to be this process's.
  bool ownsSession_ = false;
  bool isChild_ = false;
  std::optional<int> waitStatus_;
};

/// Sends SIGTERM, and after `grace` SIGKILL. Throws `Error` if one has still not exited some seconds later.
void stopProcesses(std::span<const DetachedProcess> processes, std::chrono::milliseconds grace);

/// "SIGKILL"
std::string signalName(int number);

/// The path of the running program, as it was at the first call.
const std::filesystem::path& ownProgram();

}  // namespace bora::internal
