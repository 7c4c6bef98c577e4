// PostgreSQL's parse tree, in one uniform type.
#pragma once

#include "sql/syntax/tokens.hpp"

namespace bora::sql::syntax {

/// A message of libpg_query's pg_query.proto, or one of its values, under the names that they have there. Fields that
/// are false, zero or empty are left out, so a node has children for just what the query says.
struct Node {
  /// Of a message, such as "SelectStmt".
  std::string_view kind{};
  /// Which of its parent's fields it is in, such as "where_clause".
  std::string_view field{};
  /// Of a string, or the name of an enumerator.
  std::string text{};
  std::int64_t number = 0;
  /// Its own place if it has one, as an operator does, and otherwise `first`.
  Position position = 0;
  /// The range of the places in it. Where there are none, both are its parent's place.
  Position first = 0;
  Position last = 0;
  std::vector<Node> children{};

  [[nodiscard]] std::span<const Node> all(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return !all(name).empty(); }
  /// An empty node if the field is left out.
  [[nodiscard]] const Node& operator[](std::string_view name) const;
  /// What a "String" says.
  [[nodiscard]] const std::string& string() const { return (*this)["sval"].text; }
};

/// What a subquery in `FROM` is called if the query gives it no name.
constexpr std::string_view kNoAlias = "?";

/// Throws `QueryError` for a syntax error, and for a tree that is too deep.
[[nodiscard]] Node parse(const Tokens& statement);

}  // namespace bora::sql::syntax
