#include "sql/syntax/tokens.hpp"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "connectors/formats/characters.hpp"
#include "sql/syntax/limits.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

using internal::kByteOrderMark;

/// The parser keeps 63 bytes of a name, or up to three fewer so as not to cut a character.
constexpr std::size_t kShortestCutName = 60;

void checkText(std::string_view script) {
  if (script.size() > kMaxScriptBytes) {
    throw QueryError(0, fmt::format("the script has {} bytes, and the limit is {}", script.size(), kMaxScriptBytes));
  }
  for (Position position = 0; position < script.size();) {
    if (script[position] == '\0') throw QueryError(position, "a query cannot contain a NUL byte");
    const std::size_t length = internal::utf8Length(script.substr(position));
    if (length == 0) throw QueryError(position, "a query must be in UTF-8, and this byte is not");
    position += length;
  }
}

Token::Kind kindOf(const PgQuery__ScanToken& token, std::string_view text) {
  if (token.keyword_kind >= PG_QUERY__KEYWORD_KIND__TYPE_FUNC_NAME_KEYWORD) return Token::Kind::ReservedWord;
  if (token.keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD) return Token::Kind::Keyword;
  const auto position = static_cast<Position>(token.start);
  switch (token.token) {
    case PG_QUERY__TOKEN__IDENT:
      if (text.size() > kMaxNameBytes) {
        throw QueryError(position, fmt::format("a name may have at most {} bytes", kMaxNameBytes));
      }
      if (const std::size_t space = text.find("\u00a0"); space != std::string_view::npos && !text.starts_with('"')) {
        throw QueryError(position + space, "this is a no-break space, as pasted from a page; type a plain one");
      }
      if (text.starts_with("\u2018") || text.starts_with("\u201c")) {
        throw QueryError(position, "this is a curly quote, as pasted from a page; type a straight one");
      }
      return text.starts_with('"') ? Token::Kind::QuotedName : Token::Kind::Word;
    case PG_QUERY__TOKEN__ICONST:
    case PG_QUERY__TOKEN__FCONST:
      return Token::Kind::Number;
    case PG_QUERY__TOKEN__SCONST:
      return Token::Kind::Text;
    case PG_QUERY__TOKEN__UIDENT:
    case PG_QUERY__TOKEN__USCONST:
      throw QueryError(position, "U& is not supported; write the characters themselves");
    case PG_QUERY__TOKEN__BCONST:
    case PG_QUERY__TOKEN__XCONST:
      throw QueryError(position, "bit strings are not supported");
    default:
      if (text.starts_with('`')) throw QueryError(position, "a name is quoted with double quotes, not with backticks");
      return Token::Kind::Symbol;
  }
}

std::vector<Token> tokensOf(std::string_view script) {
  std::string text{script};
  if (text.starts_with(kByteOrderMark)) text.replace(0, kByteOrderMark.size(), kByteOrderMark.size(), ' ');
  PgQueryScanResult result = pg_query_scan(text.c_str());
  const auto release = [](PgQueryScanResult* held) { pg_query_free_scan_result(*held); };
  const std::unique_ptr<PgQueryScanResult, decltype(release)> owner{&result};
  if (result.error != nullptr) {
    // The rest of the message quotes the script, which the caret does better.
    const std::string_view message = result.error->message;
    throw QueryError(offsetOfCursor(text, result.error->cursorpos),
                     internal::printable(message.substr(0, message.find(" at or near "))));
  }

  const auto releaseUnpacked = [](PgQuery__ScanResult* held) { pg_query__scan_result__free_unpacked(held, nullptr); };
  const std::unique_ptr<PgQuery__ScanResult, decltype(releaseUnpacked)> unpacked{
      pg_query__scan_result__unpack(nullptr, result.pbuf.len, reinterpret_cast<std::uint8_t*>(result.pbuf.data))};
  if (!unpacked) throw std::bad_alloc();
  std::vector<Token> tokens;
  for (const PgQuery__ScanToken* token : std::span{unpacked->tokens, unpacked->n_tokens}) {
    if (token->token == PG_QUERY__TOKEN__SQL_COMMENT || token->token == PG_QUERY__TOKEN__C_COMMENT) continue;
    const auto start = static_cast<Position>(token->start);
    const std::string_view written = script.substr(start, static_cast<Position>(token->end) - start);
    tokens.push_back({kindOf(*token, written), start, written});
  }
  return tokens;
}

/// Whether the parse tree may be a level deeper for it. Runs of `AND`, of `OR` and of `WHEN` become flat lists.
bool mayNest(const Token& token) {
  if (token.kind == Token::Kind::Symbol) return !token.is(".");
  if (token.kind != Token::Kind::Keyword && token.kind != Token::Kind::ReservedWord) return false;
  return !token.is("and") && !token.is("or") && !token.is("when") && !token.is("then");
}

/// What is known of the depth of the parse tree between a pair of brackets. It errs on the deep side.
struct Bracket {
  /// The only chains that go on past a comma.
  std::size_t setOperations = 0;
  /// Since the last comma: the tokens that may nest, and the deepest of the brackets among them.
  std::size_t chain = 0;
  std::size_t inner = 0;
  std::size_t deepestItem = 0;

  [[nodiscard]] std::size_t depth() const { return setOperations + std::max(deepestItem, chain + inner); }
};

void checkNesting(const std::vector<Token>& tokens) {
  std::vector<Bracket> open(1);
  for (const Token& token : tokens) {
    Bracket& current = open.back();
    if (token.is("(") || token.is("[")) {
      open.emplace_back();
    } else if ((token.is(")") || token.is("]")) && open.size() > 1) {
      const std::size_t depth = current.depth() + 1;
      open.pop_back();
      open.back().inner = std::max(open.back().inner, depth);
    } else if (token.is(",")) {
      current = {.setOperations = current.setOperations, .deepestItem = current.depth() - current.setOperations};
    } else if (token.is("union") || token.is("intersect") || token.is("except")) {
      ++current.setOperations;
    } else if (mayNest(token)) {
      ++current.chain;
    }
    if (open.size() > kMaxDepth) {
      throw QueryError(token.position, fmt::format("the query is nested more than {} levels deep", kMaxDepth));
    }
    if (open.back().depth() > kMaxChain) {
      throw QueryError(token.position, fmt::format("more than {} operators and keywords are chained", kMaxChain));
    }
  }
}

Name nameOf(const Token& token) {
  if (token.kind != Token::Kind::QuotedName) return {std::string{token.text}, false, token.position};
  std::string text;
  for (std::size_t i = 1; i + 1 < token.text.size(); i += token.text[i] == '"' ? 2U : 1U) text += token.text[i];
  return {text, true, token.position};
}

bool isParsedAs(const Token& token, std::string_view parsed) {
  const Name name = nameOf(token);
  const std::string folded = name.isQuoted ? name.text : internal::inLowerCase(name.text);
  return parsed.size() < kShortestCutName ? folded == parsed : folded.starts_with(parsed);
}

}  // namespace

Tokens::Tokens(std::vector<Token> tokens) : tokens_(std::move(tokens)), end_{.position = tokens_.back().end()} {}

std::size_t Tokens::indexAt(Position position) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(tokens_, position, {}, &Token::position) - tokens_.begin());
}

std::size_t Tokens::indexOfClosing(std::size_t index) const {
  for (int open = 0; index < size(); ++index) {
    if (tokens_[index].is("(")) ++open;
    if (tokens_[index].is(")") && --open == 0) break;
  }
  return index;
}

Position Tokens::find(std::string_view word, Position from) const {
  for (std::size_t i = indexAt(from); i < size(); ++i) {
    if (tokens_[i].is(word)) return tokens_[i].position;
  }
  return from;
}

void Tokens::erase(std::size_t first, std::size_t last) {
  tokens_.erase(tokens_.begin() + static_cast<std::ptrdiff_t>(first),
                tokens_.begin() + static_cast<std::ptrdiff_t>(last));
}

Name Tokens::name(std::string_view parsed, Position from) const {
  for (std::size_t i = indexAt(from); i < size(); ++i) {
    if (isParsedAs(tokens_[i], parsed)) return nameOf(tokens_[i]);
  }
  return {std::string{parsed}, false, from};
}

Name Tokens::alias(std::string_view parsed, Position last) const {
  for (std::size_t i = indexAt(last + 1); i < size(); ++i) {
    const bool isOtherUse = (*this)[i - 1].is(".") || (*this)[i + 1].is("as");
    if (!isOtherUse && isParsedAs(tokens_[i], parsed)) return nameOf(tokens_[i]);
  }
  return {std::string{parsed}, false, last};
}

std::vector<Tokens> scan(std::string_view script) {
  checkText(script);
  std::vector<Token> tokens = tokensOf(script);
  tokens.push_back({.text = ";"});
  std::vector<Tokens> statements;
  std::vector<Token> current;
  std::size_t room = kMaxTokens;
  for (const Token& token : tokens) {
    if (!token.is(";")) {
      current.push_back(token);
    } else if (!current.empty()) {
      if (statements.size() == kMaxStatements) {
        throw QueryError(current[0].position, fmt::format("a script may have at most {} statements", kMaxStatements));
      }
      checkNesting(current);
      if (current.size() > room) {
        throw QueryError(current[room].position,
                         fmt::format("a script may have at most {} words, constants and signs", kMaxTokens));
      }
      room -= current.size();
      statements.emplace_back(std::exchange(current, {}));
    }
  }
  return statements;
}

std::size_t offsetOfCursor(std::string_view text, int cursor) {
  std::size_t offset = 0;
  for (; cursor > 1 && offset < text.size(); --cursor) offset += internal::utf8Length(text.substr(offset));
  return offset;
}

}  // namespace bora::sql::syntax
