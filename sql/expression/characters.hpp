// Steps through UTF-8 text. A byte that is part of no character counts as one.
#pragma once

#include <algorithm>
#include <cstdint>

#include "topology-api/text.hpp"

namespace bora::sql {

/// The bytes of the character that starts at `at`, which is inside `text`.
[[nodiscard]] inline std::size_t widthAt(std::string_view text, std::size_t at) {
  if (static_cast<std::uint8_t>(text[at]) < 0x80) return 1;
  return std::max<std::size_t>(1, internal::utf8Length(text.substr(at)));
}

[[nodiscard]] inline std::string_view characterAt(std::string_view text, std::size_t at) {
  return {text.data() + at, widthAt(text, at)};
}

[[nodiscard]] inline std::int64_t countCharacters(std::string_view text) {
  std::int64_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += widthAt(text, at)) ++count;
  return count;
}

/// The bytes of the first `count` characters, or of as many as there are.
[[nodiscard]] inline std::size_t bytesOf(std::string_view text, std::int64_t count) {
  std::size_t at = 0;
  for (; count > 0 && at < text.size(); --count) at += widthAt(text, at);
  return at;
}

/// `character` is what `characterAt` gave.
[[nodiscard]] char32_t codePointOf(std::string_view character);

enum class LetterCase : std::uint8_t { Lower, Upper };

/// Maps each character by itself, whatever the process's locale.
void appendInCase(std::string& out, std::string_view text, LetterCase wanted);

}  // namespace bora::sql
