// Numbers as people write them.
#pragma once

#include "connectors/formats/characters.hpp"

namespace bora::internal {

struct WrittenNumber {
  enum class Kind : std::uint8_t {
    None,
    /// Digits without a fraction or an exponent, which `magnitude` holds exactly.
    Whole,
    /// Such digits beyond 64 bits.
    TooLong,
    Real,
  };

  Kind kind = Kind::None;
  bool negative = false;
  /// It has leading zeros, or the plus sign and length of a telephone number.
  bool code = false;
  /// (13) or 13-, which are negative among numbers but may be anything elsewhere.
  bool accounting = false;
  /// A bit for its currency sign, if it has one.
  std::uint8_t currency = 0;
  std::uint64_t magnitude = 0;
  /// For every kind, with its sign.
  double real = 0;

  explicit operator bool() const { return kind != Kind::None; }
};

/// `decimalMark` is '.' or ','; the other one, a space or an apostrophe may part thousands. `text` is trimmed UTF-8.
WrittenNumber parseNumber(std::string_view text, char decimalMark);

/// The commonest numbers: at most 18 digits, no leading zero, and perhaps a minus sign.
inline bool parsePlainInteger(std::string_view text, std::int64_t& value) {
  if (text.empty()) return false;
  const bool negative = text[0] == '-';
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() > 18 || (text[0] == '0' && text.size() > 1)) return false;
  std::int64_t magnitude = 0;
  for (const char byte : text) {
    if (!isDigit(byte)) return false;
    magnitude = (magnitude * 10) + (byte - '0');
  }
  value = negative ? -magnitude : magnitude;
  return true;
}

/// Eight characters in a word, less '0' each. The first is in the lowest byte.
struct DigitWord {
  static constexpr std::uint64_t kEach = 0x0101010101010101;

  static DigitWord at(const char* text) {
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    return {word ^ (kEach * '0')};
  }

  /// Zero if all are digits.
  [[nodiscard]] std::uint64_t misfits() const { return (bits | (bits + (kEach * 6))) & (kEach * 0xf0); }
  /// Each product adds up neighbours: digits, then pairs, then fours.
  [[nodiscard]] std::uint64_t value() const {
    const std::uint64_t pairs = ((bits * ((10U << 8U) + 1)) >> 8U) & 0x00ff00ff00ff00ff;
    const std::uint64_t fours = ((pairs * ((100U << 16U) + 1)) >> 16U) & 0x0000ffff0000ffff;
    return (fours * ((std::uint64_t{10'000} << 32U) + 1)) >> 32U;
  }

  std::uint64_t bits;
};

/// The value of the 1 to 8 digits at `digits`, or -1. It reads 8 bytes, and takes no branch by the count.
inline std::int64_t valueOfDigits(const char* digits, std::size_t count) {
  const DigitWord word{DigitWord::at(digits).bits << (8 * (8 - count))};
  return word.misfits() != 0 ? -1 : static_cast<std::int64_t>(word.value());
}

/// As `parsePlainInteger`, for `text` that 8 readable bytes follow.
[[gnu::always_inline]] inline bool parsePaddedInteger(std::string_view text, std::int64_t& value) {
  const std::size_t sign = *text.data() == '-' ? 1 : 0;
  const char* const digits = text.data() + sign;
  const std::size_t count = text.size() - sign;
  if (count - 1 >= 16) return parsePlainInteger(text, value);
  std::int64_t magnitude = valueOfDigits(digits, count > 8 ? count - 8 : count);
  if (count > 8 && magnitude >= 0) {
    const std::int64_t low = valueOfDigits(digits + count - 8, 8);
    magnitude = low < 0 ? low : (magnitude * 100'000'000) + low;
  }
  value = magnitude * (1 - (2 * static_cast<std::int64_t>(sign)));
  return magnitude >= 0 && (digits[0] != '0' || count == 1);
}

/// The next commonest: such digits, `decimalMark` and more digits.
bool parsePlainDecimal(std::string_view text, char decimalMark, double& value);

}  // namespace bora::internal
