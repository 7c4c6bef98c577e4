#include "cli/cluster_cursor.hpp"

#include <algorithm>

namespace bora::cli {
namespace {

// The form is VERSION~SUPERVISOR_NAME-VALUE_NAME-VALUE~SUPERVISOR...
constexpr std::string_view kVersion = "1";
/// So that a value fits a signed 64-bit number.
constexpr std::size_t kMaxDigits = 18;

/// What comes before the first `separator`. Both are taken off `text`.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

bool consistsOf(std::string_view text, std::string_view alphabet) {
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos;
}

}  // namespace

std::string cursorText(const ClusterCursor& cursor) {
  std::string text{kVersion};
  for (const auto& [supervisor, positions] : cursor) {
    if (!positions.empty()) text += '~' + supervisor;
    for (const auto& [name, value] : positions) text += '_' + name + '-' + value;
  }
  return text;
}

ClusterCursor cursorFromText(std::string_view text) {
  if (take(text, '~') != kVersion) return {};
  ClusterCursor cursor;
  while (!text.empty()) {
    std::string_view part = take(text, '~');
    const std::string supervisor{take(part, '_')};
    if (!consistsOf(supervisor, "0123456789abcdef")) return {};
    while (!part.empty()) {
      std::string_view value = take(part, '_');
      const std::string name{take(value, '-')};
      if (!consistsOf(name, "0123456789.") || !consistsOf(value, "0123456789") || value.size() > kMaxDigits) return {};
      cursor[supervisor][name] = value;
    }
  }
  return cursor;
}

}  // namespace bora::cli
