#include "connectors/part_writer.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace bora::internal {
namespace {

/// The kernel caches an aligned block as one large page, which spares it a third of its work.
constexpr std::uint64_t kAlignment = std::uint64_t{128} << 10;
constexpr std::uint64_t kWriteBehindBytes = std::uint64_t{2} << 20;
/// So much of a file's end stays in the page cache.
constexpr std::uint64_t kCachedBytes = std::uint64_t{8} << 20;

}  // namespace

void PartWriter::write() {
  const std::uint64_t boundary = bytes() / kAlignment * kAlignment;
  writeUpTo(boundary > written_ ? boundary : bytes());
}

void PartWriter::writeUpTo(std::uint64_t end) {
  if (!file_) file_ = openFile(path_, O_WRONLY | O_CREAT | O_EXCL, 0666);
  while (written_ < end) {
    const ssize_t count = ::pwrite(file_.get(), unwritten_.data(), end - written_, static_cast<off_t>(written_));
    if (count < 0 && errno != EINTR) throwErrno("write", path_);
    if (count <= 0) continue;
    written_ += static_cast<std::uint64_t>(count);
    unwritten_.erase(0, static_cast<std::size_t>(count));
  }
  writeBehind();
}

// The disk works while the file grows, so a sync finds little left to do. Pages that it is through with are given
// back: using them again costs less than fresh ones, and a large output pushes nothing else out of the cache.
// Both calls are mere hints. Neither waits for the disk, and so neither takes an error away from the sync.
void PartWriter::writeBehind() {
  const std::uint64_t end = written_ / kWriteBehindBytes * kWriteBehindBytes;
  if (end == sentToDisk_) return;
  ::sync_file_range(file_.get(), static_cast<off_t>(sentToDisk_), static_cast<off_t>(end - sentToDisk_),
                    SYNC_FILE_RANGE_WRITE);
  sentToDisk_ = end;
  if (end > kCachedBytes) ::posix_fadvise(file_.get(), 0, static_cast<off_t>(end - kCachedBytes), POSIX_FADV_DONTNEED);
}

const Part& PartWriter::sync() {
  writeUpTo(bytes());
  if (part_.bytes == written_) return part_;
  syncFile(file_, path_);
  if (part_.bytes == 0) syncFolder(part_.folder);
  part_.bytes = written_;
  return part_;
}

void PartWriter::discard() noexcept {
  if (file_) ::unlink(path_.c_str());
}

}  // namespace bora::internal
