#include "connectors/decoders.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <fmt/core.h>

#include "connectors/text_format.hpp"

namespace bora::internal {
namespace {

using Encoding = FileFormat::Encoding;

/// Holds a block of its input, by which it first tells whether there is anything to decode.
class Stage : public ByteStream {
 public:
  explicit Stage(ByteStream& input) : input_(input) {}

  std::optional<std::size_t> read(std::span<char> into) final {
    while (!applies_) {
      applies_ = appliesTo(held);
      if (!applies_ && ended) applies_ = false;
      if (!applies_ && !refill()) return std::nullopt;
    }
    if (!*applies_) return held.empty() && !ended ? input_.read(into) : handOver(held, into);
    for (;;) {
      if (const std::size_t count = decode(into); count > 0 || ended) return count;
      if (!refill()) return std::nullopt;
    }
  }

 protected:
  [[nodiscard]] virtual std::optional<bool> appliesTo(std::string_view head) = 0;
  /// Gives zero only if it needs more input.
  virtual std::size_t decode(std::span<char> into) = 0;

  static std::size_t handOver(std::string_view& bytes, std::span<char> into) {
    const std::size_t count = bytes.copy(into.data(), into.size());
    bytes.remove_prefix(count);
    return count;
  }

  std::string_view held;
  bool ended = false;

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{64} * 1024;

  bool refill() {
    if (!held.empty()) std::memmove(block_.data(), held.data(), held.size());
    const std::optional<std::size_t> count = input_.read(std::span{block_}.subspan(held.size()));
    held = {block_.data(), held.size() + count.value_or(0)};
    ended = count == 0U;
    return count.has_value();
  }

  ByteStream& input_;
  std::optional<bool> applies_;
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
};

class Gunzip final : public Stage {
 public:
  Gunzip(ByteStream& input, std::string label) : Stage(input), label_(std::move(label)) {
    constexpr int kGzipOnly = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipOnly) != Z_OK) throw std::bad_alloc{};
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

 private:
  std::optional<bool> appliesTo(std::string_view head) override { return isGzip(head); }

  std::size_t decode(std::span<char> into) override {
    for (;;) {
      if (!inMember_) {
        // Tapes and some archivers pad a file with zeros.
        held.remove_prefix(std::min(held.size(), held.find_first_not_of('\0')));
        if (held.empty()) return 0;
        inflateReset(&stream_);
        inMember_ = true;
      }
      if (const std::size_t count = inflateInto(into); count > 0) return count;
      if (!inMember_) continue;
      if (ended) throw InputError{fmt::format("cannot read {}: its gzip data is cut short", label_)};
      return 0;
    }
  }

  std::size_t inflateInto(std::span<char> into) {
    stream_.next_in = reinterpret_cast<const Bytef*>(held.data());
    stream_.avail_in = static_cast<uInt>(held.size());
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    const int outcome = inflate(&stream_, Z_NO_FLUSH);
    if (outcome == Z_MEM_ERROR) throw std::bad_alloc{};
    if (outcome != Z_OK && outcome != Z_STREAM_END && outcome != Z_BUF_ERROR) {
      throw InputError{fmt::format("cannot read {}: its gzip data is corrupt ({})", label_,
                                   stream_.msg != nullptr ? stream_.msg : zError(outcome))};
    }
    inMember_ = outcome != Z_STREAM_END;
    held.remove_prefix(held.size() - stream_.avail_in);
    return into.size() - stream_.avail_out;
  }

  std::string label_;
  z_stream stream_{};
  bool inMember_ = false;
};

class Utf16 final : public Stage {
 public:
  Utf16(ByteStream& input, Encoding stated) : Stage(input), stated_(stated) {}

 private:
  std::optional<bool> appliesTo(std::string_view head) override {
    const bool big =
        stated_ == Encoding::Auto ? head.starts_with('\xfe') || head.starts_with('\0') : stated_ == Encoding::Utf16Be;
    format_.encoding = big ? TextFormat::Encoding::Utf16Big : TextFormat::Encoding::Utf16Little;
    return isUtf16(head, stated_);
  }

  std::size_t decode(std::span<char> into) override {
    if (ready_.empty()) {
      const std::size_t size = ended ? held.size() : format_.wholeCharacters(held);
      format_.decode(held.substr(0, size), text_);
      held.remove_prefix(size);
      ready_ = text_;
    }
    return handOver(ready_, into);
  }

  Encoding stated_;
  TextFormat format_;
  std::string text_;
  std::string_view ready_;
};

class HeldBytes final : public ByteStream {
 public:
  HeldBytes(std::string_view bytes, bool isAll) : rest_(bytes), isAll_(isAll) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    if (rest_.empty() && !isAll_) return std::nullopt;
    const std::size_t count = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
  bool isAll_;
};

}  // namespace

std::optional<bool> isGzip(std::string_view head) {
  constexpr std::string_view kMagic = "\x1f\x8b\x08";
  if (head.size() < kMagic.size() && kMagic.starts_with(head)) return std::nullopt;
  return head.starts_with(kMagic);
}

std::optional<bool> isUtf16(std::string_view head, Encoding stated) {
  if (stated != Encoding::Auto) return stated == Encoding::Utf16Le || stated == Encoding::Utf16Be;
  if (head.size() < 2) return std::nullopt;
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || (head[0] == '\0') != (head[1] == '\0');
}

std::unique_ptr<ByteStream> gunzip(ByteStream& input, std::string label) {
  return std::make_unique<Gunzip>(input, std::move(label));
}

std::unique_ptr<ByteStream> utf16ToUtf8(ByteStream& input, Encoding stated) {
  return std::make_unique<Utf16>(input, stated);
}

std::string decodedText(std::string_view bytes, bool isAll, Encoding stated, std::string label, std::size_t limit) {
  HeldBytes input{bytes, isAll};
  const std::unique_ptr<ByteStream> unzipped = gunzip(input, std::move(label));
  const std::unique_ptr<ByteStream> decoded = utf16ToUtf8(*unzipped, stated);
  std::string text;
  std::size_t size = 0;
  for (std::size_t count = 1; count > 0 && size < limit; size += count) {
    if (size == text.size()) text.resize(std::min((2 * size) + bytes.size() + 4096, limit));
    count = decoded->read(std::span{text}.subspan(size)).value_or(0);
  }
  text.resize(size);
  return text;
}

}  // namespace bora::internal
