// The words of a script, as PostgreSQL's scanner finds them.
#pragma once

#include <cstdint>

#include "sql/syntax/names.hpp"

namespace bora::sql::syntax {

struct Token {
  enum class Kind : std::uint8_t { Word, Keyword, ReservedWord, QuotedName, Number, Text, Symbol };

  Kind kind = Kind::Symbol;
  Position position = 0;
  /// A view of the script, with any quotes.
  std::string_view text{};

  /// Whether it is this symbol or this word, in any case.
  [[nodiscard]] bool is(std::string_view word) const { return equalButForCase(text, word); }
  [[nodiscard]] Position end() const { return position + text.size(); }
};

/// Those of one statement, without comments and the semicolon. There is at least one.
class Tokens {
 public:
  explicit Tokens(std::vector<Token> tokens);

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  /// Past the last one, an empty token at the end of the statement.
  [[nodiscard]] const Token& operator[](std::size_t index) const { return index < size() ? tokens_[index] : end_; }
  /// Of the first token that starts at `position` or later.
  [[nodiscard]] std::size_t indexAt(Position position) const;
  /// Of the bracket that closes the one at `index`.
  [[nodiscard]] std::size_t indexOfClosing(std::size_t index) const;
  /// Where `word` is next written, or else `from`.
  [[nodiscard]] Position find(std::string_view word, Position from) const;
  void erase(std::size_t first, std::size_t last);

  /// The parser folds names to lower case and cuts them short. This is the next one that it would make `parsed` of.
  [[nodiscard]] Name name(std::string_view parsed, Position from) const;
  /// The same for an alias, of which the parser does not keep the place. `last` is a place in what it stands for.
  [[nodiscard]] Name alias(std::string_view parsed, Position last) const;

 private:
  std::vector<Token> tokens_;
  Token end_;
};

/// The statements that are not empty. Throws `QueryError` if the script is not text, or is too large or too deeply
/// nested to be given to the parser.
[[nodiscard]] std::vector<Tokens> scan(std::string_view script);

/// In bytes. PostgreSQL's errors count characters, from 1.
[[nodiscard]] std::size_t offsetOfCursor(std::string_view text, int cursor);

}  // namespace bora::sql::syntax
