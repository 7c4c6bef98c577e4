// What PostgreSQL's parser is given in place of a statement.
#pragma once

#include <map>

#include "sql/syntax/tokens.hpp"

namespace bora::sql::syntax {

/// A statement's tokens at their distances, with what the parser demands and users may leave out, and with some
/// spellings of other dialects turned into its own.
class ParserInput {
 public:
  explicit ParserInput(const Tokens& tokens);

  /// False if there is an insertion at that place already.
  bool insert(Position position, const std::string& text) { return insertions_.emplace(position, text).second; }
  /// With the insertions so far.
  [[nodiscard]] std::string assemble();
  /// From an offset in the text that was last assembled to the place in the script.
  [[nodiscard]] Position positionOf(std::size_t offset) const;

 private:
  /// An insertion, and where it is in the assembled text.
  struct Placed {
    std::size_t offset;
    std::size_t size;
    Position position;
  };

  void overwrite(Position position, std::string_view text);
  void mendDefinition(const Tokens& tokens, std::size_t index);
  void mendInterval(const Tokens& tokens, std::size_t index);

  Position start_;
  /// Without the insertions, so that it is as long as the statement.
  std::string text_;
  std::map<Position, std::string> insertions_;
  /// In order. The first is at offset 0.
  std::vector<Placed> placed_;
};

}  // namespace bora::sql::syntax
