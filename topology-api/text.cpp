#include "topology-api/text.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

#include <fmt/core.h>

namespace bora::internal {
namespace {

bool continuesCharacter(char byte) {
  return (static_cast<std::uint8_t>(byte) & 0xc0U) == 0x80;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::size_t utf8Length(std::string_view text) {
  if (text.empty()) return 0;
  const auto first = static_cast<std::uint8_t>(text[0]);
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  const std::size_t length = 2U + (first >= 0xe0 ? 1U : 0U) + (first >= 0xf0 ? 1U : 0U);
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), continuesCharacter)) return 0;
  const auto second = static_cast<std::uint8_t>(text[1]);
  const bool overlong = (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
  const bool surrogate = first == 0xed && second > 0x9f;
  const bool beyondUnicode = first == 0xf4 && second > 0x8f;
  return overlong || surrogate || beyondUnicode ? 0 : length;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto first = static_cast<std::uint8_t>(text[0]);
    std::size_t length = utf8Length(text);
    const bool c1Control = length == 2 && first == 0xc2 && static_cast<std::uint8_t>(text[1]) < 0xa0;
    if (length == 0 || first < ' ' || first == 0x7f || c1Control) {
      shown += fmt::format("\\x{:02x}", first);
      length = 1;
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return shown;
}

std::string abbreviated(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string{text};
  for (int backed = 0; backed < 3 && limit > 0 && continuesCharacter(text[limit]); ++backed) --limit;
  return fmt::format("{}...", text.substr(0, limit));
}

std::string quoted(std::string_view text) {
  return fmt::format("'{}'", printable(abbreviated(text)));
}

std::string suggestion(std::string_view unknown, std::span<const std::string> known) {
  if (known.empty()) return {};
  const std::string typed = abbreviated(unknown);
  const auto nearest =
      std::ranges::min_element(known, {}, [&](const std::string& name) { return editDistance(typed, name); });
  return fmt::format("; did you mean {}?", internal::quoted(*nearest));
}

std::string currentExceptionText() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    const std::type_info* const type = abi::__cxa_current_exception_type();
    if (type == nullptr) return "a foreign exception was thrown";
    const std::unique_ptr<char, void (*)(void*)> name{abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr),
                                                      std::free};
    return fmt::format("an exception of type {} was thrown", name ? name.get() : type->name());
  }
}

}  // namespace bora::internal
