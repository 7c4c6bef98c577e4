// Little-endian numbers, for the formats of this folder.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace bora::internal {

template <std::unsigned_integral Number>
void putNumber(char*& out, Number number) {
  for (std::size_t i = 0; i < sizeof(Number); ++i) *out++ = static_cast<char>(std::uint64_t{number} >> (8 * i));
}

template <std::unsigned_integral Number>
void appendNumber(std::string& bytes, Number number) {
  bytes.resize(bytes.size() + sizeof(Number));
  char* out = &bytes[bytes.size() - sizeof(Number)];
  putNumber(out, number);
}

/// The caller has checked that `bytes` is long enough.
template <std::unsigned_integral Number>
Number takeNumber(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < sizeof(Number); ++i) {
    number |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  }
  bytes.remove_prefix(sizeof(Number));
  return static_cast<Number>(number);
}

}  // namespace bora::internal
