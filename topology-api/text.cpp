#include "topology-api/text.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace bora::internal {
namespace {

bool continuesCharacter(char byte) {
  return (static_cast<std::uint8_t>(byte) & 0xc0U) == 0x80;
}

/// An edit adds, drops or changes a letter, or swaps two.
bool isWithinEdits(std::string_view from, std::string_view to, std::size_t edits) {
  while (!from.empty() && !to.empty() && from[0] == to[0]) {
    from.remove_prefix(1);
    to.remove_prefix(1);
  }
  if (from.empty() || to.empty()) return from.size() + to.size() <= edits;
  if (edits == 0) return false;
  const auto skipping = [&](std::size_t ofFrom, std::size_t ofTo) {
    return isWithinEdits(from.substr(ofFrom), to.substr(ofTo), edits - 1);
  };
  const bool areSwapped = from.size() > 1 && to.size() > 1 && from[0] == to[1] && from[1] == to[0];
  return skipping(1, 1) || skipping(1, 0) || skipping(0, 1) || (areSwapped && skipping(2, 2));
}

/// Nothing unless `typed` could be meant for `name`: with a slip in every three letters, or as a part of it.
std::optional<std::size_t> distanceIfNear(std::string_view typed, std::string_view name) {
  constexpr std::size_t kMostEdits = 3;
  constexpr std::size_t kShortestPart = 3;
  const std::size_t allowed = std::clamp<std::size_t>(std::max(typed.size(), name.size()) / 3, 1, kMostEdits);
  for (std::size_t edits = 0; edits <= allowed; ++edits) {
    if (isWithinEdits(typed, name, edits)) return edits;
  }
  if (typed.size() >= kShortestPart && name.find(typed) != std::string_view::npos) return kMostEdits + name.size();
  return std::nullopt;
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
  const std::string typed = inLowerCase(unknown);
  const std::string* nearest = nullptr;
  std::size_t least = SIZE_MAX;
  for (const std::string& name : known) {
    const std::size_t distance = distanceIfNear(typed, inLowerCase(name)).value_or(SIZE_MAX);
    if (distance >= least) continue;
    least = distance;
    nearest = &name;
  }
  return nearest == nullptr ? "" : fmt::format("; did you mean {}?", internal::quoted(*nearest));
}

std::string inLowerCase(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

std::string demangled(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> spelling{abi::__cxa_demangle(name, nullptr, nullptr, nullptr),
                                                        std::free};
  return spelling ? spelling.get() : name;
}

std::string currentExceptionText() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    const std::type_info* const type = abi::__cxa_current_exception_type();
    if (type == nullptr) return "a foreign exception was thrown";
    return fmt::format("an exception of type {} was thrown", demangled(type->name()));
  }
}

}  // namespace bora::internal
