#include "sql/syntax/names.hpp"

#include <algorithm>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// An edit adds, drops or changes a letter, or swaps two.
bool isWithinEdits(std::string_view from, std::string_view to, std::size_t edits) {
  while (!from.empty() && !to.empty() && lower(from[0]) == lower(to[0])) {
    from.remove_prefix(1);
    to.remove_prefix(1);
  }
  if (from.empty() || to.empty()) return from.size() + to.size() <= edits;
  if (edits == 0) return false;
  const auto skipping = [&](std::size_t ofFrom, std::size_t ofTo) {
    return isWithinEdits(from.substr(ofFrom), to.substr(ofTo), edits - 1);
  };
  const bool areSwapped =
      from.size() > 1 && to.size() > 1 && lower(from[0]) == lower(to[1]) && lower(from[1]) == lower(to[0]);
  return skipping(1, 1) || skipping(1, 0) || skipping(0, 1) || (areSwapped && skipping(2, 2));
}

}  // namespace

bool Name::matches(std::string_view known) const {
  return isQuoted ? text == known : equalButForCase(text, known);
}

std::vector<std::size_t> Name::bestMatches(std::span<const std::string> known) const {
  std::vector<std::size_t> alike;
  std::vector<std::size_t> matching;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (matches(known[i])) (text == known[i] ? alike : matching).push_back(i);
  }
  return alike.empty() ? matching : alike;
}

std::string Name::quoted() const {
  return internal::quoted(text);
}

std::string lowerCase(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equalButForCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::string nearSuggestion(std::string_view unknown, std::span<const std::string> known) {
  const std::size_t mostEdits = std::min<std::size_t>(unknown.size() / 3, 3);
  for (std::size_t edits = 0; edits <= mostEdits; ++edits) {
    for (const std::string& name : known) {
      if (isWithinEdits(unknown, name, edits)) return internal::suggestion(unknown, {&name, 1});
    }
  }
  return {};
}

}  // namespace bora::sql::syntax
