// Hashes and compares the keys of tables in memory. Nothing here is stored, or for direct use.
// None of it changes once it is made, so any thread may use it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bora::detail {

/// The two halves of the 128-bit product, XORed, which mixes the bits of both factors.
[[gnu::always_inline]] inline std::uint64_t foldedProduct(std::uint64_t left, std::uint64_t right) {
  const __uint128_t product = static_cast<__uint128_t>(left) * right;
  return static_cast<std::uint64_t>(product >> 64U) ^ static_cast<std::uint64_t>(product);
}

/// A key as two words. Short keys of one size are equal exactly if their prints are; others may share a print.
struct KeyPrint {
  static constexpr std::size_t kMaxShortKey = 16;
  using Buffer = std::array<char, kMaxShortKey>;

  [[nodiscard]] static bool isShort(std::size_t size) { return size != 0 && size <= kMaxShortKey; }

  /// The sizes of keys seldom have a pattern, so there is just one branch among the short ones: four pieces that may
  /// overlap cover 4 to 16 bytes, and three single bytes cover fewer.
  [[nodiscard, gnu::always_inline]] static KeyPrint of(std::string_view key) {
    const char* const bytes = key.data();
    const std::size_t size = key.size();
    if (!isShort(size)) [[unlikely]]
      return ofOther(key);
    if (size < 4) {
      return {load<std::uint8_t>(bytes) | load<std::uint8_t>(bytes + size / 2) << 8U,
              load<std::uint8_t>(bytes + size - 1)};
    }
    const char* const last = bytes + size - 4;
    const std::size_t step = size / 8 * 4;
    return {load(bytes) | load(bytes + step) << 32U, load(last) | load(last - step) << 32U};
  }

  /// The short key that has this print and `size`, in `buffer`.
  [[nodiscard]] std::string_view restore(std::size_t size, Buffer& buffer) const;

  friend bool operator==(const KeyPrint&, const KeyPrint&) = default;

  std::uint64_t head = 0;
  std::uint64_t tail = 0;

 private:
  template <class Piece = std::uint32_t>
  static std::uint64_t load(const char* bytes) {
    Piece piece;
    std::memcpy(&piece, bytes, sizeof piece);
    return piece;
  }
  static KeyPrint ofOther(std::string_view key);
};

[[gnu::always_inline]] inline bool isSameKey(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  return KeyPrint::isShort(a.size()) ? KeyPrint::of(a) == KeyPrint::of(b) : a == b;
}

/// Its seeds are random for each process, so that no input can be made to collide.
class KeyPrintHash {
 public:
  KeyPrintHash();

  /// `rest` is what else tells keys apart, such as their size.
  std::uint32_t operator()(KeyPrint print, std::uint64_t rest) const {
    const std::uint64_t words = foldedProduct(print.head ^ seeds_[0], print.tail ^ seeds_[1]);
    return static_cast<std::uint32_t>(foldedProduct(words ^ rest, 0x9e37'79b9'7f4a'7c15));
  }

 private:
  std::array<std::uint64_t, 2> seeds_;
};

}  // namespace bora::detail
