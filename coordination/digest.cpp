#include "coordination/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace bora::internal {

Digest& Digest::add(std::string_view text) {
  add(text.size()).input_ += text;
  return *this;
}

Digest& Digest::add(std::size_t number) {
  input_ += std::to_string(number) + ':';
  return *this;
}

std::string Digest::hex() const {
  const XXH128_hash_t hash = XXH3_128bits(input_.data(), input_.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace bora::internal
