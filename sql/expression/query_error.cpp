#include "sql/expression/query_error.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

/// How many characters of a long line are shown on each side of the place.
constexpr std::size_t kContext = 60;

using Range = std::pair<char32_t, char32_t>;
/// Combining marks, joiners and variation selectors.
constexpr auto kNoColumns =
    std::to_array<Range>({{0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}, {0xfeff, 0xfeff}});
/// The main blocks of East Asian scripts and of emoji.
constexpr auto kTwoColumns = std::to_array<Range>({{0x1100, 0x115f},
                                                   {0x2e80, 0xa4cf},
                                                   {0xac00, 0xd7a3},
                                                   {0xf900, 0xfaff},
                                                   {0xff00, 0xff60},
                                                   {0x1f300, 0x1faff},
                                                   {0x20000, 0x3fffd}});

/// A byte that is not UTF-8 counts as a character.
std::string_view firstCharacter(std::string_view text) {
  return text.substr(0, std::max<std::size_t>(internal::utf8Length(text), 1));
}

/// The columns that a terminal gives to a printable character. Unlike `wcwidth`, this does not need a UTF-8 locale.
std::size_t widthOf(std::string_view character) {
  char32_t code = static_cast<std::uint8_t>(character[0]) & (0xffU >> character.size());
  for (const char byte : character.substr(1)) code = code << 6U | (static_cast<std::uint8_t>(byte) & 0x3fU);
  const auto holdsCode = [code](const Range& range) { return range.first <= code && code <= range.second; };
  if (std::ranges::any_of(kNoColumns, holdsCode)) return 0;
  return std::ranges::any_of(kTwoColumns, holdsCode) ? 2 : 1;
}

/// The line with a caret below it, under its character number `place`, counted from 0.
std::string excerpt(std::string_view line, std::size_t place) {
  std::string shown = place > kContext ? "..." : "";
  std::size_t indent = shown.size();
  for (std::size_t index = 0; !line.empty() && index <= place + kContext; ++index) {
    const std::string_view character = firstCharacter(line);
    line.remove_prefix(character.size());
    if (index + kContext < place) continue;
    const std::string visible = character == "\t" ? " " : internal::printable(character);
    shown += visible;
    if (index < place) indent += visible == character ? widthOf(character) : visible.size();
  }
  return "  " + shown + (line.empty() ? "" : "...") + "\n  " + std::string(indent, ' ') + '^';
}

}  // namespace

std::string pointAt(const QueryError& error, std::string_view script) {
  // What is missing at the end is shown after the last word, and not on an empty line below it.
  const std::size_t position =
      error.position() < script.size() ? error.position() : script.find_last_not_of(" \t\r\n") + 1;
  const std::string_view before = script.substr(0, position);
  const std::size_t start = before.rfind('\n') + 1;
  std::string_view line = script.substr(start, script.find('\n', position) - start);
  if (line.ends_with('\r')) line.remove_suffix(1);

  std::size_t place = 0;
  for (std::size_t offset = 0; offset < line.size(); ++place) {
    offset += firstCharacter(line.substr(offset)).size();
    if (start + offset > position) break;
  }
  return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " + std::to_string(place + 1) +
         ": " + internal::printable(error.what()) + '\n' + excerpt(line, place);
}

}  // namespace bora::sql
