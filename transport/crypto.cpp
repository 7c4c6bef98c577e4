#include "transport/crypto.hpp"

#include <array>

#include <sodium.h>

#include <bora/error.hpp>

namespace bora::internal {

void startSodium() {
  static const bool kStarted = sodium_init() >= 0;
  if (!kStarted) throw Error{"cannot start libsodium"};
}

std::uint64_t randomNumber() {
  startSodium();
  std::uint64_t number = 0;
  randombytes_buf(&number, sizeof number);
  return number;
}

std::string toHex(std::span<const std::uint8_t> bytes) {
  std::string text(2 * bytes.size() + 1, '\0');
  sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
  text.pop_back();
  return text;
}

Sha256::Sha256() {
  startSodium();
  crypto_hash_sha256_init(&state_);
}

void Sha256::add(std::string_view bytes) {
  crypto_hash_sha256_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string Sha256::hex() const {
  crypto_hash_sha256_state copy = state_;
  std::array<std::uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256_final(&copy, digest.data());
  return toHex(digest);
}

}  // namespace bora::internal
