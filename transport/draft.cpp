#include "transport/draft.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/core.h>

namespace bora::internal {

namespace fs = std::filesystem;

DraftPath::DraftPath(const fs::path& target)
    : path_(fmt::format("{}.{:016x}{}", target.native(), randomNumber(), kExtension)) {}

DraftPath::~DraftPath() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

DraftFile::DraftFile(fs::path target)
    : target_(std::move(target)), path_(target_), file_(openFile(path_.get(), O_WRONLY | O_CREAT | O_EXCL)) {}

void DraftFile::append(std::string_view bytes) {
  writeAll(file_, bytes, path_.get());
  hash_.add(bytes);
  size_ += bytes.size();
}

void DraftFile::sync() {
  if (::fsync(file_.get()) != 0) throwErrno("sync", path_.get());
}

void DraftFile::publish() {
  if (::rename(path_.get().c_str(), target_.c_str()) != 0) throwErrno("create", target_);
}

}  // namespace bora::internal
