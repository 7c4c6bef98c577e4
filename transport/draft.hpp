// Files and folders that get their name only when they are whole.
#pragma once

#include "os/files.hpp"
#include "transport/crypto.hpp"

namespace bora::internal {

/// An unused name beside `target`. Whatever is there is removed with this object.
class DraftPath {
 public:
  static constexpr std::string_view kExtension = ".part";

  explicit DraftPath(const std::filesystem::path& target);
  DraftPath(const DraftPath&) = delete;
  DraftPath& operator=(const DraftPath&) = delete;
  ~DraftPath();

  [[nodiscard]] const std::filesystem::path& get() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A file that is hashed as it is written.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path target);

  void append(std::string_view bytes);
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string hash() const { return hash_.hex(); }

  /// Makes the content outlast a power cut.
  void sync();
  void publish();

 private:
  std::filesystem::path target_;
  DraftPath path_;
  Descriptor file_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

}  // namespace bora::internal
