// The text of a source, as its reader sees it.
#pragma once

#include "connectors/decoders.hpp"
#include "connectors/source.hpp"

namespace bora::internal {

/// Undoes gzip, and for rows UTF-16 too. A followed source has no end, until it is given one.
class TextInput final : private ByteStream {
 public:
  /// `rows` is null for lines.
  TextInput(const Source& source, const FileFormat* rows);

  /// As `ByteStream::read`. Unless `isPlain`, `offset` must be where the last read ended. Without `mayRead`, it takes
  /// nothing more from the source.
  std::optional<std::size_t> read(std::span<char> into, std::uint64_t offset, bool mayRead = true);

  /// Whether the text is the bytes of a file, so that it can be read at any offset.
  [[nodiscard]] bool isPlain() const { return !gunzip_; }
  /// How far into the file it has read, which unless `isPlain` is no offset of the text.
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] const OpenSource& file() const { return file_; }

  /// These are for a followed source. `seen` covers all that has been read; once the file stops fitting it, nothing
  /// more comes.
  [[nodiscard]] const ContentMark& seen() const { return seen_; }
  [[nodiscard]] bool wasRewritten() const { return rewritten_; }
  void stopFollowing() { following_ = false; }

 private:
  std::optional<std::size_t> read(std::span<char> into) override;

  OpenSource file_;
  std::unique_ptr<ByteStream> gunzip_;
  std::unique_ptr<ByteStream> utf16_;
  std::uint64_t position_ = 0;  // in the file
  bool mayRead_ = true;
  bool checked_;
  bool following_;
  bool rewritten_ = false;
  ContentMark seen_;
};

/// Up to `limit` bytes from the start of a file's text.
std::string headOf(const Source& source, const FileFormat* rows, std::size_t limit);

}  // namespace bora::internal
