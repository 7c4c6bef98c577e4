#include "sql/expression/characters.hpp"

#include <clocale>
#include <cwctype>

#include <bora/error.hpp>

#include "connectors/utf8.hpp"

namespace bora::sql {
namespace {

locale_t unicode() {
  static auto* const locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) throw Error{"the case of letters beyond ASCII needs the locale C.UTF-8, which is missing"};
  return locale;
}

}  // namespace

char32_t codePointOf(std::string_view character) {
  char32_t point = static_cast<std::uint8_t>(character[0]);
  if (character.size() > 1) point &= 0x7fU >> character.size();
  for (const char byte : character.substr(1)) point = (point << 6U) | (static_cast<std::uint8_t>(byte) & 0x3fU);
  return point;
}

void appendInCase(std::string& out, std::string_view text, LetterCase wanted) {
  const bool toUpper = wanted == LetterCase::Upper;
  const char first = toUpper ? 'a' : 'A';
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = characterAt(text, at);
    at += character.size();
    if (character.size() == 1) {
      const char byte = character[0];
      out += byte >= first && byte < first + 26 ? static_cast<char>(byte ^ ('a' - 'A')) : byte;
    } else {
      const char32_t point = codePointOf(character);
      internal::appendUtf8(out, toUpper ? ::towupper_l(point, unicode()) : ::towlower_l(point, unicode()));
    }
  }
}

}  // namespace bora::sql
