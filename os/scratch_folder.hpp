// Folders that do not outlive their use.
#pragma once

#include <filesystem>
#include <memory>

namespace bora::internal {

/// Removes a folder with all that it holds, and keeps the folder around it until then.
class ScratchFolder {
 public:
  explicit ScratchFolder(std::filesystem::path path, std::shared_ptr<const ScratchFolder> parent = nullptr)
      : path_(std::move(path)), parent_(std::move(parent)) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::shared_ptr<const ScratchFolder> parent_;
};

}  // namespace bora::internal
