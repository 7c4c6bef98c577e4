// What stored JSON needs around its parser: text that may be any bytes, and a limit on nesting.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bora::internal {

/// Writes '%', controls but tab and line feed, and bytes that are not UTF-8 as `%XX`.
std::string percentEscaped(std::string_view bytes);
/// Nothing if a '%' lacks its two hex digits.
std::optional<std::string> percentUnescaped(std::string_view text);

bool nestsDeeperThan(std::string_view json, int limit);

/// "partialKey" gives "partial_key", whatever the locale.
std::string snakeCase(std::string_view name);

}  // namespace bora::internal
