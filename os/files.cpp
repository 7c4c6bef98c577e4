#include "os/files.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {

namespace fs = std::filesystem;

std::string quotedPath(const fs::path& path) {
  return fmt::format("'{}'", printable(path.native()));
}

void throwErrno(std::string_view action) {
  throw Error{fmt::format("cannot {}: {}", action, std::generic_category().message(errno))};
}

void throwErrno(std::string_view verb, const fs::path& path, int cause) {
  throw Error{fmt::format("cannot {} {}: {}", verb, quotedPath(path), std::generic_category().message(cause))};
}

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Descriptor openFile(const fs::path& path, int flags, mode_t mode) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC, mode)};
  if (!file) throwErrno("open", path);
  return file;
}

void writeAll(const Descriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throwErrno("write", path);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::string readAt(const Descriptor& file, std::uint64_t offset, std::size_t limit, const fs::path& path) {
  constexpr std::size_t kStep = std::size_t{64} << 10U;
  std::string bytes;
  while (bytes.size() < limit) {
    const std::size_t held = bytes.size();
    bytes.resize(held + std::min(limit - held, std::max(held, kStep)));
    const ssize_t count = ::pread(file.get(), &bytes[held], bytes.size() - held, static_cast<off_t>(offset + held));
    if (count < 0 && errno != EINTR) throwErrno("read", path);
    bytes.resize(held + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (count == 0) break;
  }
  return bytes;
}

std::string readWholeFile(const fs::path& path, std::size_t limit) {
  std::string bytes = readAt(openFile(path, O_RDONLY), 0, limit + 1, path);
  if (bytes.size() > limit) throw Error{fmt::format("{} has more than {} bytes", quotedPath(path), limit)};
  return bytes;
}

void replaceFile(const fs::path& path, std::string_view content, mode_t mode) {
  const fs::path draft = fs::path{path}.concat(".new");
  const Descriptor file = openFile(draft, O_WRONLY | O_CREAT | O_TRUNC, mode);
  writeAll(file, content, draft);
  if (::fsync(file.get()) != 0) throwErrno("sync", draft);
  if (::rename(draft.c_str(), path.c_str()) != 0) throwErrno("replace", path);
}

void makePrivateDirectory(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throwErrno("create the folder", path, error.value());
}

Descriptor lockDirectory(const fs::path& directory, std::string_view user) {
  makePrivateDirectory(directory);
  Descriptor lock = openFile(directory / "lock", O_RDWR | O_CREAT);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throwErrno("lock", directory);
  throw Error{fmt::format("another {} is using {}", user, quotedPath(directory))};
}

Doorbell::Doorbell() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) throwErrno("create an eventfd");
}

void Doorbell::ring() const {
  ::eventfd_write(event_.get(), 1);
}

void Doorbell::reset() const {
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
}

}  // namespace bora::internal
