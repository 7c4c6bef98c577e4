// Scratch files for tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bora::test {

/// A new, empty folder, which is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Creates or replaces a file, and any folders in `name`. Returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

/// Throws if the file cannot be read.
std::string readFile(const std::filesystem::path& path);

}  // namespace bora::test
