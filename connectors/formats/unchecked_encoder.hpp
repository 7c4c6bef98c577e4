// Writes the bytes that an `Encoder` would, for a loop that sees to the room itself.
#pragma once

#include <bit>

#include <bora/encoding.hpp>

namespace bora::internal {

/// All ones or all zeros. With masks in place of branches, the compiler can give a loop vectors.
constexpr std::uint64_t maskIf(bool condition) {
  return condition ? UINT64_MAX : 0;
}

/// An encoded value of up to 15 bytes, and its size in the sixteenth. A size of zero stands for no value.
struct PackedValue {
  static_assert(std::endian::native == std::endian::little);

  /// Takes no branch, since the sizes of a column's numbers follow no pattern.
  [[gnu::always_inline]] static PackedValue ofInt(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    const auto sign = static_cast<std::uint64_t>(value >> 63);
    const std::uint64_t magnitude = bits ^ sign;
    const std::uint64_t needed = magnitude + (magnitude & sign);
    const std::uint64_t twoBytes = maskIf(needed > UINT8_MAX);
    const std::uint64_t fourBytes = maskIf(needed > UINT16_MAX);
    const std::uint64_t eightBytes = maskIf(needed > UINT32_MAX);
    const std::uint64_t tag = 0xcc + (sign & 4U) - twoBytes - fourBytes - eightBytes;
    const std::uint64_t bytes = 1 + (twoBytes & 1U) + (fourBytes & 2U) + (eightBytes & 4U);
    const std::uint64_t body = __builtin_bswap64(bits) >> (64 - (8 * bytes));
    const std::uint64_t hasTag = maskIf(bits + 32 >= 32 + 128);
    return {((tag | (body << 8U)) & hasTag) | (bits & ~hasTag), (body >> 56U) | ((1 + (bytes & hasTag)) << 56U)};
  }

  /// No value for a time before 1970, which has a longer form.
  static PackedValue ofTime(std::int64_t nanos) {
    constexpr std::uint64_t kNanosPerSecond = 1'000'000'000;
    if (nanos < 0) return {};
    const auto count = static_cast<std::uint64_t>(nanos);
    const std::uint64_t body = __builtin_bswap64(((count % kNanosPerSecond) << 34U) | (count / kNanosPerSecond));
    return {0xffd7U | (body << 16U), (body >> 48U) | (std::uint64_t{10} << 56U)};
  }

  [[nodiscard]] std::size_t size() const { return high >> 56U; }

  std::uint64_t low;
  std::uint64_t high;
};

/// It is one pointer, and so stays in a register. It may write up to `kSlack` bytes beyond a value.
class UncheckedEncoder {
 public:
  static constexpr std::size_t kSlack = 64;

  explicit UncheckedEncoder(char* start) : next_(start) {}

  [[nodiscard]] char* end() const { return next_; }

  void write(const PackedValue& value) {
    std::memcpy(next_, &value, sizeof value);
    next_ += value.size();
  }

  void writeInt(std::int64_t value) { write(PackedValue::ofInt(value)); }

  void writeDouble(double value) {
    next_[0] = '\xcb';
    const std::uint64_t body = __builtin_bswap64(std::bit_cast<std::uint64_t>(value));
    std::memcpy(next_ + 1, &body, sizeof body);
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
    next_ += text.copy(next_, size);
  }

 private:
  char* next_;
};

}  // namespace bora::internal
