// Files, for daemons that can be killed at any line. Failures throw `Error` with the path and the cause.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace bora::internal {

/// In single quotes, and never cut short: its end is what names the file.
std::string quotedPath(const std::filesystem::path& path);

/// Throws "cannot <action>: <what errno says>".
[[noreturn]] void throwErrno(std::string_view action);
/// Throws "cannot <verb> '<path>': <what that errno says>".
[[noreturn]] void throwErrno(std::string_view verb, const std::filesystem::path& path, int cause = errno);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

/// Always with `O_CLOEXEC`.
Descriptor openFile(const std::filesystem::path& path, int flags, mode_t mode = 0600);
void writeAll(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path);
/// Up to `limit` bytes from `offset`: fewer only at the end of the file.
std::string readAt(const Descriptor& file, std::uint64_t offset, std::size_t limit, const std::filesystem::path& path);

/// Refuses a file of more than `limit` bytes.
std::string readWholeFile(const std::filesystem::path& path, std::size_t limit);
/// Readers see the old content or the new, also after a power cut.
void replaceFile(const std::filesystem::path& path, std::string_view content, mode_t mode = 0600);
/// Makes the folder and its parents. A new folder is for its owner alone.
void makePrivateDirectory(const std::filesystem::path& path);

/// Keeps other processes out of `directory` until the result is closed or this process ends.
/// `user` names them in the error.
Descriptor lockDirectory(const std::filesystem::path& directory, std::string_view user);

/// A descriptor that any thread can make readable, to end another's `poll`.
class Doorbell {
 public:
  Doorbell();
  /// Safe in a signal handler.
  void ring() const;
  void reset() const;
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

}  // namespace bora::internal
