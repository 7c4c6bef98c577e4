// Hashing that gives the same bits on every machine, so that a seed means one sample everywhere.
#pragma once

#include <cstdint>
#include <string_view>

namespace bora::internal {

/// SplitMix64: a bijection in which each bit of the result depends on every bit of `bits`.
constexpr std::uint64_t mixBits(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// Makes the decisions of one sampler independent of any other's. Its tasks share it, so that a
/// unit meets the same fate whichever of them gets it.
constexpr std::uint64_t samplerSalt(std::uint64_t seed, std::string_view component) {
  std::uint64_t salt = mixBits(seed);
  for (const char byte : component) salt = mixBits(salt ^ static_cast<unsigned char>(byte));
  return salt;
}

/// A unit's draw from the uniform distribution on [0, 1).
constexpr double uniformDraw(std::uint64_t unit, std::uint64_t salt) {
  return static_cast<double>(mixBits(unit ^ salt) >> 11U) * 0x1p-53;
}

}  // namespace bora::internal
