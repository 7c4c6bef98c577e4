// The files and pipes that a spout was given, and the system calls that read them.
#pragma once

#include <sys/types.h>

#include <span>
#include <vector>

#include <bora/file_format.hpp>

#include "connectors/text_format.hpp"

namespace bora::internal {

class OpenSource;

/// Knows a file again by its first `length` bytes: by the first and the last KiB of them.
struct ContentMark {
  static constexpr std::size_t kEndBytes = 1024;

  static ContentMark of(const OpenSource& file, std::uint64_t length);
  static std::uint64_t hashOf(std::string_view bytes);
  [[nodiscard]] bool fits(const OpenSource& file) const { return length == 0 || of(file, length) == *this; }

  std::uint64_t length = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  friend bool operator==(const ContentMark&, const ContentMark&) = default;
};

/// Differs once a file has been written to.
struct FileVersion {
  dev_t device = 0;
  ino_t inode = 0;
  off_t size = 0;
  std::int64_t changedNanos = 0;

  friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

struct Source {
  /// Sets the path and the label.
  void setPath(std::string text);

  /// As the user gave it.
  std::string path;
  /// For messages.
  std::string label;
  /// Unique in its list, and the same wherever the file is moved.
  std::string name;
  /// Whether it can be read at any offset, and again. The rest are streams: pipes, terminals, and
  /// files that do not know their size.
  bool seekable = false;
  /// Whether what one reader takes is lost to any other.
  bool consumable = false;
  dev_t device = 0;
  ino_t inode = 0;
  /// Known only if it is seekable, and not followed.
  std::uint64_t size = 0;
  /// Whether it is a file whose text is its bytes, and so can be cut into splits.
  bool plain = false;
  /// Known only if it is plain, and read as lines.
  std::optional<TextFormat> format;
  /// Its first split goes to this task, modulo their number.
  std::uint64_t deal = 0;
  /// With a record's offset, it makes the sampling unit.
  std::uint64_t unitSeed = 0;
  /// It may grow, and must go on fitting `seen`.
  bool followed = false;
  ContentMark seen;
};

/// Expands globs, and for rows folders too; `rows` is null for lines. Takes nothing from a stream, and keeps nothing
/// open. Throws `Error` if a path cannot be read.
std::vector<Source> inspectSources(const std::vector<std::string>& paths, const FileFormat* rows = nullptr);
/// The same for one file or stream.
Source inspectSource(const std::string& path, const FileFormat* rows);

/// The descriptor that "-" or a path such as /dev/fd/3 names. Opening such a path anew fails for a socket, and misses
/// the end of a FIFO whose writer has left.
std::optional<int> inheritedDescriptor(std::string_view path);
/// Whether `path` is a pipe, a device or an open descriptor. False if there is nothing there.
bool isStream(const std::string& path);
/// Throws `Error` if the source could not be read a second time. An empty file becomes seekable, and stays empty.
void requireSeekable(Source& source);

/// An open source. Nothing here waits for a writer. Errors are thrown as `Error`.
class OpenSource {
 public:
  explicit OpenSource(const Source& source);
  OpenSource(const OpenSource&) = delete;
  OpenSource& operator=(const OpenSource&) = delete;
  ~OpenSource();

  /// How many bytes were read: zero at the end, and nothing if a stream has none yet.
  /// A stream ignores `offset`.
  [[nodiscard]] std::optional<std::size_t> read(std::span<char> into, std::uint64_t offset) const;
  /// For a seekable source: whether its text needs no decoding, or nothing if it is too short to tell.
  [[nodiscard]] std::optional<bool> isPlain(const FileFormat* rows) const;
  [[nodiscard]] FileVersion version() const;

 private:
  void checkUnchanged() const;

  const Source& source_;
  int descriptor_;
};

}  // namespace bora::internal
