#include "connectors/part_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "os/random_id.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHiddenStart = ".part-";
constexpr std::string_view kHiddenEnd = ".pending";
constexpr std::size_t kAttemptDigits = 12;

std::string ownerOf(std::string_view runId, std::string_view component) {
  const std::string both = fmt::format("{}/{}", runId, component);
  return fmt::format("{:016x}", XXH3_64bits(both.data(), both.size()));
}

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), piece.size() + 1));
  return piece;
}

std::optional<std::uint64_t> numberIn(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc{} && end == digits.end() ? std::optional{number} : std::nullopt;
}

[[noreturn]] void throwFor(std::error_code error, std::string_view verb, const fs::path& path) {
  errno = error.value();
  throwErrno(verb, path);
}

[[noreturn]] void throwSyncFailure(const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw SyncFailure{fmt::format("cannot sync '{}': {}", printable(path.native()), cause)};
}

[[noreturn]] void throwDamaged(const Part& part, std::uint64_t bytes) {
  throw Error{fmt::format("'{}' has {} bytes, but {} were written to it; put it back, or remove it and lose its lines",
                          printable(part.hiddenPath().native()), bytes, part.bytes)};
}

std::optional<std::uint64_t> sizeOf(const fs::path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return static_cast<std::uint64_t>(status.st_size);
  if (errno != ENOENT) throwErrno("look for", path);
  return std::nullopt;
}

int renameToNewName(const fs::path& from, const fs::path& to) {
  const int result = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  if (result == 0 || (errno != EINVAL && errno != ENOSYS)) return result;
  // NFS lacks the flag. Only this same file can take the name between the look and the rename.
  if (!isThere(to)) return ::rename(from.c_str(), to.c_str());
  errno = isThere(from) ? EEXIST : ENOENT;
  return -1;
}

}  // namespace

fs::path Part::hiddenPath() const {
  return folder / fmt::format(".{}{}", name, kHiddenEnd);
}

PartNames::PartNames(std::string_view runId, const TaskContext& context)
    : owner_(ownerOf(runId, context.componentId())),
      taskIndex_(static_cast<std::uint64_t>(context.taskIndex())),
      taskCount_(static_cast<std::uint64_t>(context.taskCount())),
      attempt_(newId().substr(0, kAttemptDigits)) {}

std::string PartNames::name(std::uint64_t number, std::string_view extension) const {
  return fmt::format("part-{:010}-{}-{:04}-{:010}-{}{}", base_, owner_, taskIndex_, number, attempt_, extension);
}

bool PartNames::isLeftover(std::string_view fileName) const {
  if (!fileName.starts_with(kHiddenStart) || !fileName.ends_with(kHiddenEnd)) return false;
  fileName.remove_prefix(kHiddenStart.size());
  const std::optional<std::uint64_t> base = numberIn(takeUntil(fileName, '-'));
  const std::string_view owner = takeUntil(fileName, '-');
  const std::optional<std::uint64_t> task = numberIn(takeUntil(fileName, '-'));
  takeUntil(fileName, '-');
  // A higher base means that this attempt is the stale one. The other tasks of this attempt fail the test of the index.
  return owner == owner_ && base && *base <= base_ && task && *task % taskCount_ == taskIndex_ &&
         takeUntil(fileName, '.') != attempt_;
}

fs::path prepareFolder(const fs::path& folder) {
  std::error_code error;
  fs::path path = fs::absolute(folder, error);
  if (error) throwFor(error, "find", folder);
  fs::path existing = path;
  while (existing.has_relative_path() && !fs::exists(existing, error)) existing = existing.parent_path();
  fs::create_directories(path, error);
  if (error) throwFor(error, "create the folder", path);
  for (fs::path made = path; made != existing; made = made.parent_path()) syncFolder(made.parent_path());
  if (::faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK | X_OK, AT_EACCESS) != 0) throwErrno("write to", path);
  return path;
}

void syncFile(const Descriptor& file, const fs::path& path) {
  if (::fdatasync(file.get()) != 0) throwSyncFailure(path);
}

void syncFolder(const fs::path& folder) {
  const Descriptor opened = openFile(folder, O_RDONLY | O_DIRECTORY);
  // Some network file systems cannot sync a folder, and have no need to.
  if (::fsync(opened.get()) != 0 && errno != EINVAL) throwSyncFailure(folder);
}

bool isThere(const fs::path& path) {
  return sizeOf(path).has_value();
}

bool reveal(const Part& part) {
  const std::optional<std::uint64_t> bytes = sizeOf(part.hiddenPath());
  if (!bytes) return false;
  if (*bytes != part.bytes) throwDamaged(part, *bytes);
  const fs::path hidden = part.hiddenPath();
  const fs::path shown = part.finalPath();
  if (renameToNewName(hidden, shown) == 0) return true;
  if (errno != ENOENT) throwErrno("commit", shown);
  return false;
}

void copySyncedBytes(const Part& part, const Part& copy) {
  constexpr std::uint64_t kStepBytes = std::uint64_t{1} << 20;
  const fs::path fromPath = part.hiddenPath();
  const fs::path toPath = copy.hiddenPath();
  const Descriptor from = openFile(fromPath, O_RDONLY);
  const Descriptor to = openFile(toPath, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0666);
  for (std::uint64_t done = 0; done < part.bytes;) {
    const std::string bytes = readAt(from, done, std::min(kStepBytes, part.bytes - done), fromPath);
    if (bytes.empty()) throwDamaged(part, done);
    writeAll(to, bytes, toPath);
    done += bytes.size();
  }
  syncFile(to, toPath);
  syncFolder(copy.folder);
}

void removeLeftovers(const fs::path& folder, const PartNames& names) {
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}, end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!names.isLeftover(path.filename().native())) continue;
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) throwErrno("remove", path);
  }
  if (error) throwFor(error, "list", folder);
}

}  // namespace bora::internal

void bora::Codec<bora::internal::Part>::encode(Encoder& out, const internal::Part& part) {
  out.beginList(4);
  out.writeString(part.folder.native());
  out.writeString(part.name);
  out.writeUnsigned(part.bytes);
  out.writeBool(part.isOpen);
}

bora::internal::Part bora::Codec<bora::internal::Part>::decode(Decoder& in) {
  if (in.readListSize() != 4) in.reject("is not a file of a FileSink");
  internal::Part part{in.readString(), std::string{in.readString()}, in.readUnsigned(), in.readBool()};
  // The system would read a path only as far as a NUL, and so find another file.
  const bool hasNul = part.finalPath().native().find('\0') != std::string::npos;
  if (!part.name.starts_with("part-") || part.name.find('/') != std::string::npos || hasNul) {
    in.reject("names a file that no FileSink has written");
  }
  return part;
}
