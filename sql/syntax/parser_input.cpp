#include "sql/syntax/parser_input.hpp"

#include <algorithm>

#include "sql/expression/time_text.hpp"

namespace bora::sql::syntax {
namespace {

bool isInSingleQuotes(const Token& token) {
  return token.kind == Token::Kind::Text && token.text.starts_with('\'');
}

/// As in `CREATE TABLE` and `CREATE TEMPORARY TABLE`.
bool definesTable(const Tokens& tokens) {
  return tokens[0].is("create") && (tokens[1].is("table") || tokens[2].is("table"));
}

}  // namespace

ParserInput::ParserInput(const Tokens& tokens)
    : start_(tokens[0].position), text_(tokens[tokens.size()].position - start_, ' ') {
  // The parser leaves some places at 0, which thus is never that of a token.
  insert(start_, " ");
  for (std::size_t i = 0; i < tokens.size(); ++i) overwrite(tokens[i].position, tokens[i].text);
  const bool isDefinition = definesTable(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (isDefinition) mendDefinition(tokens, i);
    if (token.is("interval")) mendInterval(tokens, i + 1);
    if (token.is("try_cast") && tokens[i + 1].is("(")) overwrite(token.position, "CAST    ");
    // PostgreSQL would look for an operator `!=-`.
    if (token.kind == Token::Kind::Symbol && token.text.size() > 1 && token.text.ends_with('-')) {
      insert(token.end() - 1, " ");
    }
  }
}

std::string ParserInput::assemble() {
  std::string text;
  placed_.clear();
  Position copied = start_;
  for (const auto& [position, inserted] : insertions_) {
    text.append(text_, copied - start_, position - copied);
    copied = position;
    placed_.push_back({text.size(), inserted.size(), position});
    text += inserted;
  }
  return text.append(text_, copied - start_);
}

Position ParserInput::positionOf(std::size_t offset) const {
  const Placed& before = *std::prev(std::ranges::upper_bound(placed_, offset, {}, &Placed::offset));
  return before.position + std::max(offset - before.offset, before.size) - before.size;
}

void ParserInput::overwrite(Position position, std::string_view text) {
  text_.replace(position - start_, text.size(), text);
}

/// Adds an empty list of columns, and makes a name of the key in Flink's `'path' = 'a.csv'`.
void ParserInput::mendDefinition(const Tokens& tokens, std::size_t index) {
  const Token& token = tokens[index];
  if (token.is("with") && index >= 3 && (tokens[index - 2].is("table") || tokens[index - 2].is("exists"))) {
    insert(tokens[index - 1].end(), "()");
  }
  if (isInSingleQuotes(token) && tokens[index + 1].is("=") && token.text.find('"') == std::string_view::npos) {
    overwrite(token.position, "\"");
    overwrite(token.end() - 1, "\"");
  }
}

/// Puts the count and the unit of `INTERVAL 1 DAY` or `INTERVAL '10' MINUTES` in one pair of quotes.
void ParserInput::mendInterval(const Tokens& tokens, std::size_t index) {
  // Only a keyword cannot be an alias, as `days` is in `SELECT interval - 1 days`.
  const bool isSigned = tokens[index].is("-") && tokens[index + 2].kind == Token::Kind::Keyword;
  const Token& count = tokens[index + (isSigned ? 1 : 0)];
  const Token& unit = tokens[index + (isSigned ? 2 : 1)];
  if (!isIntervalUnit(unit.text)) return;
  if (count.kind == Token::Kind::Number) {
    insert(tokens[index].position, "'");
  } else if (isInSingleQuotes(count) && unit.kind == Token::Kind::Word &&
             count.text.find_first_not_of("'+-.0123456789") == std::string_view::npos) {
    overwrite(count.end() - 1, " ");
  } else {
    return;
  }
  insert(unit.end(), "'");
}

}  // namespace bora::sql::syntax
