#include "connectors/source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "connectors/decoders.hpp"
#include "connectors/file_gone.hpp"
#include "connectors/input_paths.hpp"
#include "connectors/terminal_text.hpp"

namespace bora::internal {
namespace {

using Status = struct stat;

template <class Kind = Error>
[[noreturn]] void refuse(const Source& source, std::string_view cause) {
  throw Kind{fmt::format("cannot read {}: {}", source.label, cause)};
}

[[noreturn]] void refuseWithErrno(const Source& source) {
  const int error = errno;
  if (error == ENOENT) refuse<FileGone>(source, std::generic_category().message(error));
  refuse(source, std::generic_category().message(error));
}

int openDescriptor(const Source& source) {
  const std::optional<int> inherited = inheritedDescriptor(source.path);
  const int descriptor = inherited ? ::fcntl(*inherited, F_DUPFD_CLOEXEC, 0)
                                   : ::open(source.path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (descriptor < 0) refuseWithErrno(source);
  return descriptor;
}

TextFormat detectFormat(const Source& source, const OpenSource& file) {
  constexpr std::size_t kStepBytes = 4096;
  std::string head;
  for (;;) {
    const std::size_t held = head.size();
    head.resize(held + kStepBytes);
    const std::size_t count = file.read(std::span{head}.subspan(held), held).value_or(0);
    head.resize(held + count);
    if (const auto format = TextFormat::detect(head, count == 0, source.label)) return *format;
  }
}

}  // namespace

ContentMark ContentMark::of(const OpenSource& file, std::uint64_t length) {
  std::array<char, kEndBytes> buffer{};
  const std::span bytes{buffer.data(), std::min<std::uint64_t>(length, buffer.size())};
  const auto hashAt = [&](std::uint64_t at) { return hashOf({bytes.data(), file.read(bytes, at).value_or(0)}); };
  return {length, hashAt(0), hashAt(length - bytes.size())};
}

std::uint64_t ContentMark::hashOf(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void Source::setPath(std::string text) {
  path = std::move(text);
  label = path == "-" ? "standard input" : fmt::format("'{}'", forTerminal(path).text);
}

// A FIFO is not opened here: its writer would take that for the reader.
Source inspectSource(const std::string& path, const FileFormat* rows) {
  Source source;
  source.setPath(path);

  Status status{};
  const std::optional<int> inherited = inheritedDescriptor(path);
  if ((inherited ? ::fstat(*inherited, &status) : ::stat(path.c_str(), &status)) != 0) refuseWithErrno(source);
  if (S_ISDIR(status.st_mode)) refuse(source, "it is a directory");
  if (inherited) {
    if ((::fcntl(*inherited, F_GETFL) & O_ACCMODE) == O_WRONLY) refuse(source, "it is open only for writing");
  } else {
    if (S_ISSOCK(status.st_mode)) refuse(source, "it is a socket");
    if (::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0) refuseWithErrno(source);
  }

  source.device = status.st_dev;
  source.inode = status.st_ino;
  source.seekable = !inherited && S_ISREG(status.st_mode) && status.st_size > 0;
  if (source.seekable) {
    source.size = static_cast<std::uint64_t>(status.st_size);
    const OpenSource file{source};
    source.plain = file.isPlain(rows).value_or(true);
    if (source.plain && rows == nullptr) source.format = detectFormat(source, file);
  }
  source.consumable = inherited || S_ISFIFO(status.st_mode);
  return source;
}

std::vector<Source> inspectSources(const std::vector<std::string>& paths, const FileFormat* rows) {
  std::vector<Source> sources;
  std::map<std::string, int> namesakes;
  std::set<std::pair<dev_t, ino_t>> consumed;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    PathKind kind = kindOf(paths[index]);
    if (kind == PathKind::Folder && rows == nullptr) kind = PathKind::Single;
    const std::vector<Match> matches = expand(paths[index], kind);
    if (matches.empty() && kind == PathKind::Glob) throwNoMatch(paths[index]);
    for (const Match& match : matches) {
      Source& source = sources.emplace_back(inspectSource(match.path, rows));
      if (source.consumable && !consumed.emplace(source.device, source.inode).second) {
        refuse(source, "it is given twice, and can be read only once");
      }
      // Tasks look at different moments, and must agree on a file whatever has come or gone beside it.
      source.deal = index + (kind == PathKind::Single ? 0 : dealOf(match.name));
      source.name = match.name;
      // No file is also a folder, so this cannot clash with the name of another match.
      if (const int count = ++namesakes[source.name]; count > 1) source.name += fmt::format("/{}", count);
    }
  }
  return sources;
}

std::optional<int> inheritedDescriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdin") return STDIN_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int descriptor = 0;
    const auto [end, error] = std::from_chars(path.begin() + folder.size(), path.end(), descriptor);
    if (error == std::errc{} && end == path.end()) return descriptor;
  }
  return std::nullopt;
}

bool isStream(const std::string& path) {
  Status status{};
  return inheritedDescriptor(path) ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

void requireSeekable(Source& source) {
  if (source.seekable) return;
  if (isStream(source.path)) refuse(source, "exactly-once needs a file that can be read again, not a pipe or a device");
  if (char byte = 0; OpenSource{source}.read({&byte, 1}, 0) != 0U) {
    refuse(source, "exactly-once needs a file that can be read again, and this one does not report its size");
  }
  source.seekable = true;
}

OpenSource::OpenSource(const Source& source) : source_(source), descriptor_(openDescriptor(source)) {
  try {
    checkUnchanged();
  } catch (const Error&) {
    ::close(descriptor_);
    throw;
  }
}

OpenSource::~OpenSource() {
  ::close(descriptor_);
}

std::optional<std::size_t> OpenSource::read(std::span<char> into, std::uint64_t offset) const {
  // Standard input is shared with other processes, so it is polled and not made non-blocking.
  if (pollfd request{descriptor_, POLLIN, 0}; !source_.seekable && ::poll(&request, 1, 0) <= 0) return std::nullopt;
  for (;;) {
    const ssize_t count = source_.seekable ? ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset))
                                           : ::read(descriptor_, into.data(), into.size());
    if (count == 0) checkUnchanged();
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EAGAIN) return std::nullopt;
    if (errno != EINTR) refuseWithErrno(source_);
  }
}

std::optional<bool> OpenSource::isPlain(const FileFormat* rows) const {
  std::array<char, kSignatureBytes> buffer{};
  const std::string_view head{buffer.data(), read(buffer, 0).value_or(0)};
  std::optional<bool> coded = isGzip(head);
  if (coded == false && rows != nullptr) coded = isUtf16(head, rows->encoding);
  return coded ? std::optional{!*coded} : std::nullopt;
}

FileVersion OpenSource::version() const {
  Status status{};
  if (::fstat(descriptor_, &status) != 0) refuseWithErrno(source_);
  return {status.st_dev, status.st_ino, status.st_size,
          (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec};
}

// Splits are byte ranges of the file that was inspected, and mean nothing in another.
void OpenSource::checkUnchanged() const {
  if (!source_.seekable) return;
  Status status{};
  if (::fstat(descriptor_, &status) != 0) refuseWithErrno(source_);
  if (status.st_dev != source_.device || status.st_ino != source_.inode) {
    refuse<FileGone>(source_, "it was replaced while the topology ran");
  }
  if (std::cmp_less(status.st_size, source_.size)) refuse(source_, "it was cut short while the topology ran");
}

}  // namespace bora::internal
