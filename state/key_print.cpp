#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bora/key_print.hpp>

namespace bora::detail {
namespace {

const std::array<std::uint64_t, 2>& seeds() {
  static const auto drawn = [] {
    std::random_device entropy;
    std::uniform_int_distribution<std::uint64_t> any;
    return std::array{any(entropy), any(entropy)};
  }();
  return drawn;
}

void storePiece(char* bytes, std::uint64_t word) {
  const auto piece = static_cast<std::uint32_t>(word);
  std::memcpy(bytes, &piece, sizeof piece);
}

}  // namespace

KeyPrint KeyPrint::ofOther(std::string_view key) {
  return {.head = XXH3_64bits_withSeed(key.data(), key.size(), seeds()[0])};
}

std::string_view KeyPrint::restore(std::size_t size, Buffer& buffer) const {
  if (size < 4) {
    buffer[0] = static_cast<char>(head);
    buffer[size / 2] = static_cast<char>(head >> 8U);
    buffer[size - 1] = static_cast<char>(tail);
  } else {
    const std::size_t step = size / 8 * 4;
    storePiece(buffer.data(), head);
    storePiece(&buffer[step], head >> 32U);
    storePiece(&buffer[size - 4], tail);
    storePiece(&buffer[size - 4 - step], tail >> 32U);
  }
  return {buffer.data(), size};
}

KeyPrintHash::KeyPrintHash() : seeds_(seeds()) {}

}  // namespace bora::detail
