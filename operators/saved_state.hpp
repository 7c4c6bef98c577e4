// Checks on restored state. A checksum shows that it is what was written, but not that its parts agree.
#pragma once

#include <cstdint>
#include <string>

#include <bora/error.hpp>

namespace bora::internal {

/// No stream has so many tuples, and such counts can be added up without overflow.
inline constexpr std::int64_t kMaxSavedCount = std::int64_t{1} << 56U;

constexpr bool isCount(std::int64_t number) {
  return number >= 0 && number <= kMaxSavedCount;
}

/// For what a decoder cannot tell, since it takes the operator's settings or another piece of state.
[[noreturn, gnu::cold]] inline void rejectSavedState(const char* fault) {
  throw StateError{std::string{"the saved state is damaged: "} + fault};
}

}  // namespace bora::internal
