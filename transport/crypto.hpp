// Randomness and hashes, from libsodium.
#pragma once

#include <sodium/crypto_hash_sha256.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace bora::internal {

/// Must come before any other use of libsodium. It may be called often, from any thread.
void startSodium();

std::uint64_t randomNumber();
std::string toHex(std::span<const std::uint8_t> bytes);

class Sha256 {
 public:
  static constexpr std::size_t kHexDigits = 64;

  Sha256();
  void add(std::string_view bytes);
  /// Of all that has been added so far.
  [[nodiscard]] std::string hex() const;

 private:
  crypto_hash_sha256_state state_{};
};

}  // namespace bora::internal
