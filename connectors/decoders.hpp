// Undoes gzip and UTF-16, a block at a time.
#pragma once

#include <memory>
#include <span>

#include <bora/file_format.hpp>

namespace bora::internal {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// How many bytes were read: zero at the end, and nothing if there are none yet. Throws `Error`.
  virtual std::optional<std::size_t> read(std::span<char> into) = 0;
};

/// No more than this is needed to tell whether an input has to be decoded.
inline constexpr std::size_t kSignatureBytes = 3;

/// These two give nothing if `head` is too short to tell.
std::optional<bool> isGzip(std::string_view head);
/// By a byte-order mark or a NUL in the first character, unless `stated` settles it.
std::optional<bool> isUtf16(std::string_view head, FileFormat::Encoding stated);

/// Both pass on as it is an input that is not of their kind, which must outlast them. `label` is for errors.
std::unique_ptr<ByteStream> gunzip(ByteStream& input, std::string label);
std::unique_ptr<ByteStream> utf16ToUtf8(ByteStream& input, FileFormat::Encoding stated);

/// Up to `limit` bytes of what both make of `bytes`, which are all of an input or its start.
std::string decodedText(std::string_view bytes, bool isAll, FileFormat::Encoding stated, std::string label,
                        std::size_t limit);

}  // namespace bora::internal
