#include "os/json_text.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {

std::string percentEscaped(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto first = static_cast<unsigned char>(bytes.front());
    const bool special = first == '%' || (first < ' ' && first != '\n' && first != '\t');
    const std::size_t length = special ? 0 : utf8Length(bytes);
    if (length == 0) text += fmt::format("%{:02X}", first);
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::optional<std::string> percentUnescaped(std::string_view text) {
  std::string bytes;
  for (std::size_t mark = 0; (mark = text.find('%')) != std::string_view::npos; text.remove_prefix(mark + 3)) {
    const std::string_view digits = text.substr(mark + 1, 2);
    unsigned char byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) return {};
    bytes.append(text, 0, mark).push_back(static_cast<char>(byte));
  }
  return bytes += text;
}

bool nestsDeeperThan(std::string_view json, int limit) {
  int depth = 0;
  bool inString = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char byte = json[at];
    if (byte == '"') inString = !inString;
    if (byte == '\\') ++at;
    if (inString) continue;
    if (byte == ']' || byte == '}') --depth;
    if ((byte == '[' || byte == '{') && ++depth > limit) return true;
  }
  return false;
}

std::string snakeCase(std::string_view name) {
  std::string snake;
  for (const char letter : name) {
    const bool isUpper = letter >= 'A' && letter <= 'Z';
    if (isUpper) snake += '_';
    snake += isUpper ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return snake;
}

}  // namespace bora::internal
