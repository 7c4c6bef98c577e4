// LIKE and ILIKE.
#include "sql/expression/characters.hpp"
#include "sql/expression/function.hpp"

namespace bora::sql {
namespace {

using enum Type;

constexpr std::string_view kDefaultEscape = "\\";

class Pattern {
 public:
  Pattern(std::string_view pattern, std::string_view escape) : pattern_(pattern), escape_(escape) {}

  /// Why it is no pattern, or nothing.
  [[nodiscard]] std::string_view problem() const {
    if (escape_.empty()) return {};
    if (widthAt(escape_, 0) != escape_.size()) return "the escape of LIKE must be one character, or empty";
    if (!pattern_.ends_with(escape_)) return {};
    for (std::size_t at = 0; at < pattern_.size();) {
      if (take(at).character.empty()) return "a pattern of LIKE cannot end with its escape character";
    }
    return {};
  }

  /// On a mismatch only the last % takes more of the text, since whatever an earlier one could gain by that, it can
  /// too. So the work is at most the product of the two lengths.
  [[nodiscard]] bool matches(std::string_view text, bool ignoresCase, std::string& scratch) const {
    std::size_t inPattern = 0;
    std::size_t inText = 0;
    std::optional<std::size_t> afterAny;
    std::size_t anyEnd = 0;
    while (inText < text.size() || inPattern < pattern_.size()) {
      if (inPattern < pattern_.size()) {
        const Token token = take(inPattern);
        if (token.is('%')) {
          if (inPattern == pattern_.size()) return true;
          afterAny = inPattern;
          anyEnd = inText;
          continue;
        }
        if (inText == text.size()) return false;
        const std::string_view character = characterAt(text, inText);
        inText += character.size();
        if (token.is('_') || isSameCharacter(character, token.character)) continue;
        if (ignoresCase && isSameLetter(character, token.character, scratch)) continue;
      }
      if (!afterAny) return false;
      anyEnd += widthAt(text, anyEnd);
      inText = anyEnd;
      inPattern = *afterAny;
    }
    return true;
  }

 private:
  struct Token {
    /// Empty after an escape that ends the pattern.
    std::string_view character;
    bool isEscaped = false;

    [[nodiscard]] bool is(char wildcard) const { return !isEscaped && character[0] == wildcard; }
  };

  /// `left` is not empty. Most characters are one byte, and are not worth a call of memcmp.
  static bool isSameCharacter(std::string_view left, std::string_view right) {
    return left.size() == right.size() && left[0] == right[0] && (left.size() == 1 || left == right);
  }

  static bool isSameLetter(std::string_view left, std::string_view right, std::string& scratch) {
    scratch.clear();
    appendInCase(scratch, left, LetterCase::Lower);
    const std::size_t middle = scratch.size();
    appendInCase(scratch, right, LetterCase::Lower);
    return isSameCharacter(std::string_view{scratch}.substr(0, middle), std::string_view{scratch}.substr(middle));
  }

  Token take(std::size_t& at) const {
    Token token{characterAt(pattern_, at)};
    at += token.character.size();
    if (!isSameCharacter(token.character, escape_)) return token;
    token = {at < pattern_.size() ? characterAt(pattern_, at) : std::string_view{}, true};
    at += token.character.size();
    return token;
  }

  std::string_view pattern_;
  std::string_view escape_;
};

template <bool IgnoresCase>
Datum like(Call& call) {
  const Pattern pattern{call.text(1), call.size() > 2 ? call.text(2) : kDefaultEscape};
  if (const std::string_view problem = pattern.problem(); !problem.empty()) call.fail(problem);
  return ofBoolean(pattern.matches(call.text(0), IgnoresCase, call.buffer()));
}

bool checkPattern(const Expression& call) {
  const Datum pattern = constantOf(call.arguments[1]);
  const Datum escape = call.arguments.size() > 2 ? constantOf(call.arguments[2]) : ofText(kDefaultEscape);
  if (pattern.isNull || escape.isNull) return true;
  const std::string_view problem = Pattern{pattern.text, escape.text}.problem();
  if (!problem.empty()) throw QueryError{call.arguments.back().position, std::string{problem}};
  return false;
}

constexpr auto kLikes = std::to_array<Function>({
    {"like", {Text, Text}, Boolean, like<false>, checkPattern},
    {"like", {Text, Text, Text}, Boolean, like<false>, checkPattern},
    {"ilike", {Text, Text}, Boolean, like<true>, checkPattern},
    {"ilike", {Text, Text, Text}, Boolean, like<true>, checkPattern},
});

}  // namespace

std::span<const Function> likeFunctions() {
  return kLikes;
}

}  // namespace bora::sql
