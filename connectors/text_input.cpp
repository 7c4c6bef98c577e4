#include "connectors/text_input.hpp"

#include "connectors/record_parser.hpp"

namespace bora::internal {

TextInput::TextInput(const Source& source, const FileFormat* rows)
    : file_(source), checked_(source.followed), following_(source.followed), seen_(source.seen) {
  if (source.seekable && file_.isPlain(rows).value_or(!source.followed)) return;
  gunzip_ = gunzip(*this, source.label);
  if (rows != nullptr) utf16_ = utf16ToUtf8(*gunzip_, rows->encoding);
}

std::optional<std::size_t> TextInput::read(std::span<char> into, std::uint64_t offset, bool mayRead) {
  mayRead_ = mayRead;
  if (gunzip_) return (utf16_ ? utf16_ : gunzip_)->read(into);
  position_ = offset;
  return read(into);
}

std::optional<std::size_t> TextInput::read(std::span<char> into) {
  if (!mayRead_ || rewritten_) return std::nullopt;
  const std::optional<std::size_t> count = file_.read(into, position_);
  position_ += count.value_or(0);
  if (!checked_) return count;
  // In this order, a truncation at any moment up to the check is noticed before the new bytes are used.
  const ContentMark further = position_ > seen_.length ? ContentMark::of(file_, position_) : seen_;
  rewritten_ = !seen_.fits(file_);
  if (rewritten_) return std::nullopt;
  seen_ = further;
  return count == 0U && following_ ? std::nullopt : count;
}

std::string headOf(const Source& source, const FileFormat* rows, std::size_t limit) {
  TextInput input{source, rows};
  std::string head;
  head.reserve(limit + RecordParser::kPadding);  // so that padding it for a parser does not copy it
  head.resize(limit);
  std::size_t size = 0;
  while (size < limit) {
    const std::size_t count = input.read(std::span{head}.subspan(size), size).value_or(0);
    if (count == 0) break;
    size += count;
  }
  head.resize(size);
  return head;
}

}  // namespace bora::internal
