// Users' text, and pieces of error messages.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bora::internal {

/// Users' text on one line that a terminal shows as it is: controls and bad UTF-8 become `\xNN`.
std::string printable(std::string_view text);

/// `text`, cut to about `limit` bytes between two characters.
std::string abbreviated(std::string_view text, std::size_t limit = 200);

/// Printable, abbreviated and in single quotes.
std::string quoted(std::string_view text);

/// The end of a sentence about an unknown name: "; did you mean 'x'?", or nothing if none is near.
std::string suggestion(std::string_view unknown, std::span<const std::string> known);

/// The length of the well-formed UTF-8 character that `text` starts with, or 0.
std::size_t utf8Length(std::string_view text);

/// Changes only ASCII letters, whatever the locale.
std::string inLowerCase(std::string_view text);

/// A symbol or a `type_info::name` as its source spells it, or else as it is.
std::string demangled(const char* name);

/// The message of the exception being handled, whatever its type.
std::string currentExceptionText();

}  // namespace bora::internal
