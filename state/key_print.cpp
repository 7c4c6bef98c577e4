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

}  // namespace

KeyPrint KeyPrint::ofOther(std::string_view key) {
  return {.head = XXH3_64bits_withSeed(key.data(), key.size(), seeds()[0])};
}

KeyPrintHash::KeyPrintHash() : seeds_(seeds()) {}

}  // namespace bora::detail
