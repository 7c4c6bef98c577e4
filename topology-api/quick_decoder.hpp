// Reads the commonest forms of values inline, for loops that go through every field of every tuple.
#pragma once

#include <bit>

#include <bora/encoding.hpp>

namespace bora::internal {

/// Each `take` gives what `Decoder` would, or returns false and consumes nothing. Whatever they decline, such as a rare
/// form or a damaged value, is for a `Decoder` to read or reject.
class QuickDecoder {
 public:
  explicit QuickDecoder(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[nodiscard]] const char* position() const { return next_; }

  bool takeInt(std::int64_t& value) {
    if (next_ == end_) return false;
    if (const std::int64_t small = static_cast<std::int8_t>(*next_); small >= -32) {  // NOLINT(*-signed-char-misuse)
      value = small;
      return pass(1);
    }
    // The eight tags share a path, since a column that mixes them would defeat the branch predictor.
    const unsigned form = byteAt(0) - 0xccU;
    const std::size_t size = std::size_t{1} << (form % 4);
    if (form >= 8 || size >= left()) return false;
    std::uint64_t word = 0;
    if (left() > sizeof word) {
      word = wordAt(1);
    } else {
      for (std::size_t at = 1; at <= size; ++at) word |= std::uint64_t{byteAt(at)} << (64 - (8 * at));
    }
    const bool isSigned = form >= 4;
    const std::size_t unused = 64 - (8 * size);
    value = isSigned ? static_cast<std::int64_t>(word) >> unused : static_cast<std::int64_t>(word >> unused);
    return (value >= 0 || isSigned) && pass(1 + size);
  }

  bool takeDouble(double& value) {
    if (left() < 9 || byteAt(0) != 0xcb) return false;
    value = std::bit_cast<double>(wordAt(1));
    return pass(9);
  }

  bool takeString(std::string_view& text) {
    if (next_ == end_) return false;
    std::size_t header = 1;
    std::size_t size = byteAt(0) ^ 0xa0U;
    if (byteAt(0) == 0xd9 && left() >= 2) {
      header = 2;
      size = byteAt(1);
    } else if (byteAt(0) == 0xda && left() >= 3) {
      header = 3;
      size = byteAt(1) << 8U | byteAt(2);
    } else if (size >= 32) {
      return false;
    }
    if (header + size > left()) return false;
    text = {next_ + header, size};
    return pass(header + size);
  }

  /// In nanoseconds, from 1970 to 2242.
  bool takeTime(std::int64_t& time) {
    if (left() < 10 || byteAt(0) != 0xd7 || byteAt(1) != 0xff) return false;
    const std::uint64_t word = wordAt(2);
    const std::uint64_t seconds = word & ((std::uint64_t{1} << 34U) - 1);
    time = static_cast<std::int64_t>((seconds * 1'000'000'000) + (word >> 34U));
    return seconds >> 33U == 0 && pass(10);
  }

  bool takeNull() { return next_ != end_ && byteAt(0) == 0xc0 && pass(1); }

  /// As `Decoder::readEncoded`.
  std::string_view readEncoded(std::size_t count = 1) {
    const std::string_view values = Decoder{{next_, end_}}.readEncoded(count);
    next_ += values.size();
    return values;
  }

 private:
  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] unsigned byteAt(std::size_t offset) const { return static_cast<std::uint8_t>(next_[offset]); }
  [[nodiscard]] std::uint64_t wordAt(std::size_t offset) const {
    std::uint64_t word = 0;
    std::memcpy(&word, next_ + offset, sizeof word);
    return __builtin_bswap64(word);
  }
  bool pass(std::size_t bytes) {
    next_ += bytes;
    return true;
  }

  const char* next_;
  const char* end_;
};

}  // namespace bora::internal
