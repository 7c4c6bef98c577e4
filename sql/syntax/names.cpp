#include "sql/syntax/names.hpp"

#include <algorithm>

#include <absl/strings/match.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {

bool Name::matches(std::string_view known) const {
  return isQuoted ? text == known : equalButForCase(text, known);
}

std::string Name::quoted() const {
  return internal::quoted(text);
}

bool equalButForCase(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase({left.data(), left.size()}, {right.data(), right.size()});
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
