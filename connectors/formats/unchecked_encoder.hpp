// Writes the bytes that an `Encoder` would, for a loop that sees to the room itself.
#pragma once

#include <bit>

#include <bora/encoding.hpp>

namespace bora::internal {

/// It is one pointer, and so stays in a register. It may write `kSlack` bytes beyond a string, and 8 beyond
/// the tag of an integer.
class UncheckedEncoder {
 public:
  static constexpr std::size_t kSlack = 64;

  explicit UncheckedEncoder(char* start) : next_(start) {}

  [[nodiscard]] char* end() const { return next_; }

  /// Takes no branch, since the sizes of a column's numbers follow no pattern.
  void writeInt(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    const std::uint64_t magnitude = bits ^ static_cast<std::uint64_t>(value >> 63);
    const IntForm form = kIntForms[((bits >> 63U) * 64) + std::bit_width(magnitude | 1U)];
    next_[0] = static_cast<char>(form.tag | (bits & form.inTag));
    storeBigEndian(next_ + 1, bits << form.shift);
    next_ += form.size;
  }

  void writeDouble(double value) {
    next_[0] = '\xcb';
    storeBigEndian(next_ + 1, std::bit_cast<std::uint64_t>(value));
    next_ += 9;
  }

  /// `text` is under 64 KiB, and `kSlack` bytes can be read from its start.
  void writeString(std::string_view text) {
    const std::size_t size = text.size();
    if (size < 32) {
      *next_++ = static_cast<char>(0xa0U | size);
      std::memcpy(next_, text.data(), 32);
      next_ += size;
      return;
    }
    *next_++ = size <= UINT8_MAX ? '\xd9' : '\xda';
    if (size > UINT8_MAX) *next_++ = static_cast<char>(size >> 8U);
    *next_++ = static_cast<char>(size);
    writeEncoded(text);
  }

  void writeTime(Time time) {
    constexpr std::uint64_t kNanosPerSecond = 1'000'000'000;
    if (time < Time{}) [[unlikely]] {
      Encoder general;
      general.writeTime(time);
      return writeEncoded(general.bytes());
    }
    const auto nanos = static_cast<std::uint64_t>(time.time_since_epoch().count());
    next_[0] = '\xd7';
    next_[1] = '\xff';
    storeBigEndian(next_ + 2, ((nanos % kNanosPerSecond) << 34U) | (nanos / kNanosPerSecond));
    next_ += 10;
  }

  /// Copies all of `bytes`, which is quicker, and counts the first `size`.
  template <std::size_t Capacity>
  void writeEncoded(const std::array<char, Capacity>& bytes, std::size_t size) {
    std::memcpy(next_, bytes.data(), Capacity);
    next_ += size;
  }
  void writeEncoded(std::string_view bytes) { next_ += bytes.copy(next_, bytes.size()); }

 private:
  struct IntForm {
    std::uint8_t tag;
    /// A mask: the smallest numbers are their own tags.
    std::uint8_t inTag;
    std::uint8_t shift;
    std::uint8_t size;
  };

  /// By the bits that a number needs besides its sign, and from 64 on the same for negative ones.
  static constexpr auto kIntForms = [] {
    const auto tagged = [](unsigned firstTag, unsigned bits) {
      const unsigned bytes = std::bit_ceil((bits + 7) / 8);
      return IntForm{static_cast<std::uint8_t>(firstTag + std::bit_width(bytes) - 1), 0,
                     static_cast<std::uint8_t>(64 - (8 * bytes)), static_cast<std::uint8_t>(1 + bytes)};
    };
    constexpr IntForm kBare{0, 0xff, 0, 1};
    std::array<IntForm, 128> forms{};
    for (unsigned bits = 0; bits < 64; ++bits) {
      forms[bits] = bits <= 7 ? kBare : tagged(0xcc, bits);
      forms[64 + bits] = bits <= 5 ? kBare : tagged(0xd0, bits + 1);
    }
    return forms;
  }();

  static void storeBigEndian(char* at, std::uint64_t word) {
    static_assert(std::endian::native == std::endian::little);
    word = __builtin_bswap64(word);
    std::memcpy(at, &word, sizeof word);
  }

  char* next_;
};

}  // namespace bora::internal
