// Writes one file of a `FileSink`.
#pragma once

#include "connectors/part_files.hpp"

namespace bora::internal {

/// Keeps what the disk refuses, and goes on from the same byte, so any call may be repeated after an `Error`
/// that is no `SyncFailure`. The file is made by the first write. Not thread-safe.
class PartWriter {
 public:
  explicit PartWriter(Part part) : part_(std::move(part)), path_(part_.hiddenPath()) {}

  void add(std::string_view lines) { unwritten_ += lines; }
  /// May keep back the start of a block, for a later call or `sync`.
  void write();
  /// Makes all that was added durable, and returns the part as it then is: still open.
  const Part& sync();
  /// Removes the file.
  void discard() noexcept;

  [[nodiscard]] std::uint64_t bytes() const { return written_ + unwritten_.size(); }
  [[nodiscard]] std::size_t unwrittenBytes() const { return unwritten_.size(); }
  /// Since it was begun.
  [[nodiscard]] std::chrono::nanoseconds age() const { return std::chrono::steady_clock::now() - begunAt_; }

 private:
  void writeUpTo(std::uint64_t end);
  void writeBehind();

  Part part_;
  std::filesystem::path path_;
  Descriptor file_;
  std::string unwritten_;
  std::uint64_t written_ = 0;
  std::uint64_t sentToDisk_ = 0;
  std::chrono::steady_clock::time_point begunAt_ = std::chrono::steady_clock::now();
};

}  // namespace bora::internal
