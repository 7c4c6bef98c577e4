#include "sql/syntax/goal_clause.hpp"

#include <charconv>

#include <fmt/core.h>

namespace bora::sql::syntax {
namespace {

/// Not a number, if the token is none.
double numberIn(const Token& token) {
  double value = std::numeric_limits<double>::quiet_NaN();
  if (token.kind == Token::Kind::Number) std::from_chars(token.text.begin(), token.text.end(), value);
  return value;
}

/// Reads the clauses of a goal, which follow one another in any order.
class GoalReader {
 public:
  GoalReader(const Tokens& tokens, std::size_t first) : tokens_(tokens), next_(first) {}

  /// No query in PostgreSQL's grammar has these words before a number, so names are never taken for a goal.
  [[nodiscard]] bool isAtClause() const { return isAtError() || isAtLatency() || isAtConfidence(); }
  [[nodiscard]] std::size_t next() const { return next_; }

  EstimateGoal read() {
    EstimateGoal goal{.position = ahead(0).position};
    while (isAtClause()) {
      if (isAtError()) {
        refuseSecond(goal.error.has_value());
        goal.error = readPercentage("ERROR WITHIN", "5%");
      } else if (isAtConfidence()) {
        refuseSecond(goal.confidence.has_value());
        goal.confidence = readPercentage("AT CONFIDENCE", "95%");
      } else {
        refuseSecond(goal.latency.has_value());
        goal.isLatencyFirst = !goal.error;
        goal.latency = readLatency();
      }
    }
    if (!goal.error && !goal.latency) {
      throw QueryError(goal.position, "AT CONFIDENCE goes with a goal, such as ERROR WITHIN 5%");
    }
    return goal;
  }

 private:
  [[nodiscard]] const Token& ahead(std::size_t count) const { return tokens_[next_ + count]; }

  [[nodiscard]] bool isNumberAhead(std::size_t count) const {
    return ahead(ahead(count).is("-") ? count + 1 : count).kind == Token::Kind::Number;
  }

  /// In `GROUP BY error WITHIN 5 SECONDS`, `error` is a column.
  [[nodiscard]] bool isAtError() const {
    return ahead(0).is("error") && ahead(1).is("within") && isNumberAhead(2) && !unitIn(ahead(3));
  }

  [[nodiscard]] bool isAtLatency() const { return ahead(0).is("within") && ahead(1).kind == Token::Kind::Number; }
  [[nodiscard]] bool isAtConfidence() const {
    return ahead(0).is("at") && ahead(1).is("confidence") && isNumberAhead(2);
  }

  static std::optional<std::chrono::nanoseconds> unitIn(const Token& token) {
    if (token.is("milliseconds") || token.is("millisecond")) return std::chrono::milliseconds{1};
    if (token.is("seconds") || token.is("second")) return std::chrono::seconds{1};
    return {};
  }

  void refuseSecond(bool isGiven) const {
    if (isGiven) throw QueryError(ahead(0).position, "this part of the goal is given twice");
  }

  double readPercentage(std::string_view clause, std::string_view example) {
    const double percent = numberIn(ahead(2));
    if (!(percent > 0 && percent < 100) || !ahead(3).is("%")) {
      throw QueryError(ahead(2).position,
                       fmt::format("{} needs a percentage above 0 and below 100, such as {}", clause, example));
    }
    next_ += 4;
    return percent / 100;
  }

  std::chrono::nanoseconds readLatency() {
    const auto unit = unitIn(ahead(2));
    if (!unit) {
      throw QueryError(ahead(2).position, "WITHIN needs MILLISECONDS or SECONDS; for a percentage, write ERROR WITHIN");
    }
    const auto latency = numberIn(ahead(1)) * *unit;
    const bool isInRange =
        latency.count() > 0 && latency >= std::chrono::milliseconds{1} && latency <= std::chrono::days{1};
    if (!isInRange) throw QueryError(ahead(1).position, "WITHIN needs a time from a millisecond to a day");
    next_ += 3;
    return std::chrono::round<std::chrono::nanoseconds>(latency);
  }

  const Tokens& tokens_;
  std::size_t next_;
};

}  // namespace

std::optional<EstimateGoal> takeGoal(Tokens& tokens) {
  std::optional<EstimateGoal> goal;
  int depth = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i - 1].is("(")) ++depth;
    if (tokens[i - 1].is(")")) --depth;
    GoalReader reader{tokens, i};
    if (!reader.isAtClause()) continue;
    const EstimateGoal read = reader.read();
    const Token& after = tokens[reader.next()];
    const bool isLast =
        after.text.empty() || after.is("order") || after.is("limit") || after.is("offset") || after.is("fetch");
    if (goal) throw QueryError(read.position, "the parts of a goal must be written together");
    if (depth != 0 || !isLast) {
      throw QueryError(depth != 0 ? read.position : after.position,
                       "a goal goes at the end of the statement, or just before its ORDER BY or LIMIT");
    }
    goal = read;
    tokens.erase(i, reader.next());
  }
  return goal;
}

}  // namespace bora::sql::syntax
