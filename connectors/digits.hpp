// Numbers and times as `Value::toJson` spells them, eight digits at a time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bora::internal {

/// Each function may scribble on so many bytes from `out`. It returns the end of its text.
inline constexpr std::size_t kDigitsRoom = 48;

char* writeInteger(char* out, std::int64_t value);
/// With the fewest digits that read back as `value`, which is finite.
char* writeReal(char* out, double value);
/// In ISO 8601, without quotes.
char* writeTime(char* out, std::int64_t nanosFromEpoch);

}  // namespace bora::internal
