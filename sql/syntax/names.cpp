#include "sql/syntax/names.hpp"

#include <algorithm>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

bool Name::matches(std::string_view known) const {
  return isQuoted ? text == known : equalButForCase(text, known);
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

std::string hintAmong(const Name& unknown, std::span<const std::string> known) {
  std::string hint = internal::suggestion(unknown.text, known);
  if (!hint.empty() || known.empty()) return hint;
  constexpr std::size_t kMostListed = 12;
  hint = known.size() == 1 ? "; there is only " : "; there are ";
  for (std::size_t i = 0; i < std::min(known.size(), kMostListed); ++i) {
    hint += (i == 0 ? "" : ", ") + internal::quoted(known[i]);
  }
  return known.size() > kMostListed ? hint + " and " + std::to_string(known.size() - kMostListed) + " more" : hint;
}

}  // namespace bora::sql::syntax
