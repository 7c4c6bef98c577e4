// How the names in a query match those of tables and columns.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sql/expression/query_error.hpp"

namespace bora::sql::syntax {

/// A name as it was written, without its quotes.
struct Name {
  std::string text;
  bool isQuoted = false;
  Position position = 0;

  /// In quotes it must be spelled alike. Otherwise case does not count.
  [[nodiscard]] bool matches(std::string_view known) const;
  /// The indexes of the `known` that are spelled alike or, failing that, of those that match.
  template <class Known, class NameOf = std::identity>
  [[nodiscard]] std::vector<std::size_t> bestMatches(const Known& known, NameOf nameOf = {}) const {
    std::vector<std::size_t> alike;
    std::vector<std::size_t> matching;
    for (std::size_t i = 0; i < known.size(); ++i) {
      const std::string& name = std::invoke(nameOf, known[i]);
      if (matches(name)) (text == name ? alike : matching).push_back(i);
    }
    return alike.empty() ? matching : alike;
  }
  /// For a message.
  [[nodiscard]] std::string quoted() const;
};

/// As in PostgreSQL, only ASCII letters have a case.
[[nodiscard]] bool equalButForCase(std::string_view left, std::string_view right);

/// The end of a sentence about an unknown name: the nearest of `known` or, if none is near, the first few.
[[nodiscard]] std::string hintAmong(const Name& unknown, std::span<const std::string> known);

}  // namespace bora::sql::syntax
