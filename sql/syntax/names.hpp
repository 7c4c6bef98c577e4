// How the names in a query match those of tables and columns.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/query_error.hpp"

namespace bora::sql::syntax {

/// A name as it was written, without its quotes.
struct Name {
  std::string text;
  bool isQuoted = false;
  Position position = 0;

  /// In quotes it must be spelled alike. Otherwise case does not count.
  [[nodiscard]] bool matches(std::string_view known) const;
  /// The indexes of the `known` that are spelled alike or, failing that, of those that match.
  [[nodiscard]] std::vector<std::size_t> bestMatches(std::span<const std::string> known) const;
  /// For a message.
  [[nodiscard]] std::string quoted() const;
};

/// As in PostgreSQL, only ASCII letters have a case.
[[nodiscard]] std::string lowerCase(std::string_view text);
[[nodiscard]] bool equalButForCase(std::string_view left, std::string_view right);

/// "; did you mean 'x'?" if a slip of the keyboard would make `unknown` of one of `known`, and otherwise nothing.
[[nodiscard]] std::string nearSuggestion(std::string_view unknown, std::span<const std::string> known);

}  // namespace bora::sql::syntax
