// Timestamps and intervals as text. Both are counts of nanoseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bora::sql {

/// Such as "day", "MINUTES" or "month".
[[nodiscard]] bool isIntervalUnit(std::string_view word);
/// If `text` is a whole number of months, quarters or years, which no interval can hold.
[[nodiscard]] std::optional<std::int64_t> parseMonths(std::string_view text);

/// Reads what a file's column may hold, unless the order of day and month is open. Throws `internal::BadValue`.
[[nodiscard]] std::int64_t parseTimestamp(std::string_view text);
/// Reads '90 minutes', '1.5h', '1 day 02:30:00' and the like. Throws `internal::BadValue`.
[[nodiscard]] std::int64_t parseInterval(std::string_view text);

/// In ISO 8601, as a result's timestamps are printed.
void appendTimestamp(std::string& out, std::int64_t nanos);
/// As '1 day 02:30:00'.
void appendInterval(std::string& out, std::int64_t nanos);
/// By a pattern of `to_char`.
void appendFormatted(std::string& out, std::int64_t nanos, std::string_view pattern);

}  // namespace bora::sql
