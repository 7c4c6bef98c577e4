#include "state/file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/files.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

bool meansAbsent(int cause) {
  return cause == ENOENT || cause == ENOTDIR;
}

class RealWritableFile final : public WritableFile {
 public:
  explicit RealWritableFile(fs::path path)
      : path_(std::move(path)), file_(openFile(path_, O_WRONLY | O_CREAT | O_TRUNC)) {}

  void append(std::string_view bytes) override { writeAll(file_, bytes, path_); }
  void sync() override {
    if (::fdatasync(file_.get()) != 0) throwErrno("sync", path_);
  }

 private:
  fs::path path_;
  Descriptor file_;
};

class RealReadableFile final : public ReadableFile {
 public:
  explicit RealReadableFile(fs::path path) : path_(std::move(path)), file_(openFile(path_, O_RDONLY)) {}

  std::string read(std::size_t limit) override {
    std::string bytes = readAt(file_, offset_, limit, path_);
    offset_ += bytes.size();
    return bytes;
  }

 private:
  fs::path path_;
  Descriptor file_;
  std::uint64_t offset_ = 0;
};

class RealFileSystem final : public FileSystem {
 public:
  std::unique_ptr<WritableFile> create(const Path& file) override { return std::make_unique<RealWritableFile>(file); }
  std::unique_ptr<ReadableFile> open(const Path& file) override { return std::make_unique<RealReadableFile>(file); }

  std::optional<std::uint64_t> sizeOf(const Path& file) override {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) {
      if (meansAbsent(errno)) return {};
      throwErrno("look at", file);
    }
    if (!S_ISREG(status.st_mode)) return {};
    return static_cast<std::uint64_t>(status.st_size);
  }

  void rename(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) throwErrno("rename a draft to", to);
  }

  void remove(const Path& path) override {
    std::error_code error;
    fs::remove_all(path, error);
    if (error && !meansAbsent(error.value())) throwErrno("remove", path, error.value());
  }

  bool makeFolder(const Path& folder) override {
    if (::mkdir(folder.c_str(), 0700) == 0) return true;
    const int cause = errno == EEXIST ? ENOTDIR : errno;
    if (std::error_code ignored; fs::is_directory(folder, ignored)) return false;
    throwErrno("create the folder", folder, cause);
  }

  void syncFolder(const Path& folder) override {
    const Descriptor file{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (!file) {
      const int cause = errno;
      // A folder on the way that this user may only pass through holds no name of their making.
      if (cause == EACCES && ::access(folder.c_str(), W_OK) != 0) return;
      throwErrno("open", folder, cause);
    }
    // EINVAL is from a file system that has nothing to sync for a folder.
    if (::fsync(file.get()) != 0 && errno != EINVAL) throwErrno("sync", folder);
  }

  std::optional<std::vector<std::string>> list(const Path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry{folder, error}; !error && entry != fs::directory_iterator{};
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (meansAbsent(error.value())) return {};
    if (error) throwErrno("list", folder, error.value());
    std::ranges::sort(names);
    return names;
  }
};

}  // namespace

FileSystem& realFileSystem() {
  static RealFileSystem disk;
  return disk;
}

}  // namespace bora::internal
