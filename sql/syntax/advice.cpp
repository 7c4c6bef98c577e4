#include "sql/syntax/advice.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// Tokens that the parser stumbles over in a row.
struct Phrase {
  std::array<std::string_view, 3> words;
  std::string_view advice;
};

constexpr auto kPhrases = std::to_array<Phrase>({
    {{",", "from"}, "nothing follows this comma"},
    {{"group", "by", "all"}, "GROUP BY ALL is not supported; list the keys, or their numbers"},
    {{"order", "by", "all"}, "ORDER BY ALL is not supported; list the keys, or their numbers"},
    {{"select", "top"}, "TOP is not supported; end the query with LIMIT"},
    {{"*", "exclude"}, "EXCLUDE is not supported; list the columns"},
    {{"using", "sample"}, "a sample is written TABLESAMPLE BERNOULLI (percent), after the table"},
    {{"%", ")"}, "the percentage of TABLESAMPLE is written without %"},
    {{"from", "table", "("}, "a window is written GROUP BY tumble(time, size), hop(...) or session(...)"},
    {{"watermark", "for"}, "event time is set by options, as in WITH (event_time = 'ts', delay = '5 seconds')"},
    {{"not", "enforced"}, "a table has no key; leave out PRIMARY KEY"},
    {{"for", "system_time"}, "FOR SYSTEM_TIME is not supported; a plain JOIN takes a table as it is at the start"},
    {{"explain", "plan"}, "write EXPLAIN alone before the query"},
});

struct Substitute {
  std::string_view function;
  std::string_view advice;
};

constexpr std::string_view kPercentile = "approx_percentile(x, rank) gives a median or another quantile";
constexpr std::string_view kToChar = "use to_char(ts, 'YYYY-MM-DD')";
constexpr std::string_view kAddInterval = "use ts + n * INTERVAL '1 day', or add_months(ts, n)";

/// A name that ends in `_` stands for all that start with it.
constexpr auto kSubstitutes = std::to_array<Substitute>({
    {"approx_quantile", kPercentile},
    {"count_if", "use count(*) FILTER (WHERE condition)"},
    {"date_add", kAddInterval},
    {"date_format", kToChar},
    {"dateadd", kAddInterval},
    {"from_unixtime", "use to_timestamp(seconds)"},
    {"hop_", "select window_start and window_end"},
    {"instr", "use strpos(s, part)"},
    {"median", kPercentile},
    {"nvl", "use coalesce"},
    {"quantile", kPercentile},
    {"quantile_", kPercentile},
    {"regexp_", "there are no regular expressions, but there are LIKE, replace and split_part"},
    {"session_", "select window_start and window_end"},
    {"strftime", kToChar},
    {"time_bucket", "use date_bin, or GROUP BY tumble(time, size)"},
    {"timestampadd", kAddInterval},
    {"timestampdiff", "use date_diff('unit', start, end), or subtract"},
    {"to_date", "cast the text to DATE, or use make_date(year, month, day)"},
    {"tumble_", "select window_start and window_end"},
    {"unix_timestamp", "use extract(epoch FROM ts)"},
});

/// One that the token at `index` is in, or comes just after.
std::optional<QueryError> phraseAt(const Tokens& tokens, std::size_t index) {
  for (const Phrase& phrase : kPhrases) {
    const std::span words{phrase.words.begin(), std::ranges::find(phrase.words, "")};
    for (std::size_t first = index - std::min(index, words.size()); first <= index; ++first) {
      std::size_t next = first;
      if (std::ranges::all_of(words, [&](std::string_view word) { return tokens[next++].is(word); })) {
        return QueryError{tokens[first].position, fmt::format("syntax error: {}", phrase.advice)};
      }
    }
  }
  return {};
}

std::string shown(const Token& token) {
  return token.text.starts_with('\'') ? internal::printable(internal::abbreviated(token.text))
                                      : internal::quoted(token.text);
}

/// The parser takes the `FORM` of `SELECT a FORM t` for an alias, and stops at the word after it.
std::optional<QueryError> misspeltKeywordAt(const Tokens& tokens, std::size_t index) {
  static const std::vector<std::string> kFirst{"SELECT", "INSERT", "CREATE", "EXPLAIN", "WITH"};
  static const std::vector<std::string> kLater{"FROM",  "WHERE", "GROUP",    "HAVING",  "ORDER",
                                               "LIMIT", "UNION", "DISTINCT", "BETWEEN", "TABLESAMPLE"};
  constexpr std::size_t kShortest = 4;
  for (std::size_t i = index - std::min<std::size_t>(index, 1); i <= index; ++i) {
    const Token& word = tokens[i];
    // After these, a word such as `orders` is a name.
    const bool isName = std::ranges::any_of(std::array{"from", "join", "by", "as", ",", "."},
                                            [&](std::string_view before) { return tokens[i - 1].is(before); });
    if (isName || word.kind != Token::Kind::Word || word.text.size() < kShortest) continue;
    const std::string hint = internal::suggestion(word.text, i == 0 ? kFirst : kLater);
    if (!hint.empty()) return QueryError{word.position, fmt::format("syntax error at {}{}", shown(word), hint)};
  }
  return {};
}

std::string_view hintAt(const Tokens& tokens, std::size_t index) {
  const Token& token = tokens[index];
  const Token& before = tokens[index - 1];
  const Token& next = tokens[index + 1];
  const bool endsItem = next.is(",") || next.is("from");
  if (token.kind == Token::Kind::ReservedWord && (endsItem || next.is("=") || next.is(")"))) {
    return "; it is a reserved word, and needs double quotes to be a name";
  }
  if (token.kind == Token::Kind::Keyword && endsItem) return "; as an alias, this word needs AS before it";
  if (token.kind == Token::Kind::Text && before.is("as")) return "; a name is written in double quotes";
  if (token.kind == Token::Kind::Text && (before.is("from") || before.is("join"))) {
    return "; a file is given a name by --table NAME=FILE, or by CREATE TABLE";
  }
  return index == 0 ? "; a statement starts with SELECT, WITH, INSERT INTO, CREATE or EXPLAIN" : "";
}

}  // namespace

QueryError syntaxError(std::string_view message, const Tokens& tokens, std::size_t index) {
  const Token& token = tokens[index];
  if (!message.starts_with("syntax error")) {
    return {token.position, internal::printable(internal::abbreviated(message))};
  }
  if (std::optional<QueryError> error = phraseAt(tokens, index)) return *error;
  if (index >= tokens.size()) return {token.position, "syntax error: the statement ends too soon"};
  if (std::optional<QueryError> error = misspeltKeywordAt(tokens, index)) return *error;
  return {token.position, fmt::format("syntax error at {}{}", shown(token), hintAt(tokens, index))};
}

std::string adviceOnFunction(std::string_view name, std::span<const std::string> known) {
  for (const auto& [function, advice] : kSubstitutes) {
    if (function.ends_with('_') ? name.starts_with(function) : name == function) return fmt::format("; {}", advice);
  }
  return internal::suggestion(name, known);
}

}  // namespace bora::sql::syntax
