// The files through which a worker and its supervisor talk.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "coordination/protocol.hpp"
#include "os/files.hpp"

namespace bora::internal {

/// A worker shows that it lives by changing this file's time, which works on a full disk too.
inline std::filesystem::path lifeFileOf(const std::filesystem::path& launchFile) {
  return launchFile.parent_path() / "alive";
}

/// The output and the errors of one topology's workers in one slot. The worker writes here while it
/// lives, and its supervisor at other times. Failures throw `Error`.
class LogFolder {
 public:
  static constexpr std::size_t kRotatedLogsKept = 4;
  /// Of each of the two files of errors.
  static constexpr std::size_t kMaxErrorFileBytes = std::size_t{256} << 10U;
  static constexpr std::size_t kMaxMessageBytes = 4'096;

  explicit LogFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path currentLog() const { return path_ / "worker.log"; }
  [[nodiscard]] std::filesystem::path errorFile() const { return path_ / "errors.jsonl"; }
  /// Written by a signal handler, so it is plain lines: the signal, the component, the message, and each frame.
  [[nodiscard]] std::filesystem::path crashFile() const { return path_ / "crash"; }

  struct Log {
    /// Rises from 1, and stays the same when the log is rotated.
    std::uint64_t number = 0;
    Descriptor file;
  };
  /// For reading, oldest first. Safe while the worker rotates.
  [[nodiscard]] std::vector<Log> openLogs() const;
  /// Renames the current log, if there is one, and removes the oldest.
  void retireCurrentLog() const;
  /// Ends a line that a dead worker left unfinished.
  void finishLastLine() const;

  void appendError(ErrorReport report) const;
  /// Oldest first. Lines that cannot be read are passed over.
  [[nodiscard]] std::vector<ErrorReport> readErrors() const;
  /// Moves a crash, if there was one, to the errors.
  [[nodiscard]] bool collectCrash(const Address& worker) const;

 private:
  [[nodiscard]] std::filesystem::path rotatedLog(std::uint64_t number) const;
  [[nodiscard]] std::filesystem::path olderErrorFile() const { return path_ / "errors.jsonl.1"; }
  /// Ascending.
  [[nodiscard]] std::vector<std::uint64_t> rotatedNumbers() const;

  std::filesystem::path path_;
};

/// The time for an `ErrorReport`.
inline std::chrono::sys_time<std::chrono::milliseconds> errorTimeNow() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

}  // namespace bora::internal
