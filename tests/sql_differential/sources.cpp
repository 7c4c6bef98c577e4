// Tables, subqueries and joins.
#include <algorithm>

#include "tests/sql_differential/dataset.hpp"
#include "tests/sql_differential/generator.hpp"

namespace bora::sql::test {
namespace {

struct JoinKind {
  std::string_view name;
  bool padsLeft;
  bool padsRight;
};

constexpr std::array kJoinKinds{JoinKind{"INNER JOIN", false, false}, JoinKind{"LEFT JOIN", false, true},
                                JoinKind{"RIGHT JOIN", true, false}, JoinKind{"FULL JOIN", true, true}};

Scope timedIf(bool keepsTime, Scope terms) {
  for (Term& term : terms) term.timed = keepsTime ? term.timed : Timed::No;
  return terms;
}

Sql joinOf(const Sql& left, const JoinKind& kind, const Sql& right, const Sql& condition) {
  return fill("{0} {1} {2} ON {3}", {left, std::string{kind.name}, right, condition});
}

}  // namespace

Scope joined(Scope left, const Scope& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::optional<Term> Generator::timeOf(const Source& source, bool mustBeTimed) {
  Scope times;
  std::ranges::copy_if(source.terms, std::back_inserter(times), [&](const Term& term) {
    return term.type == Type::Timestamp && (term.timed != Timed::No || (source.isBounded && !mustBeTimed));
  });
  return times.empty() ? std::nullopt : std::optional{dice_.among(times)};
}

Source Generator::table(bool isBounded) {
  TableKind kind = dice_.among(kTables);
  while (kind.isBounded != isBounded) kind = dice_.among(kTables);
  const std::string alias = "r" + std::to_string(++aliases_);
  Source result{.sql = std::string{kind.name} + " AS " + alias,
                .terms = {},
                .isBounded = isBounded,
                .alias = alias,
                .isTable = true};
  for (const auto& [name, type] : kColumns) {
    const bool isEventTime = kind.hasEventTime && name == "ts";
    result.terms.push_back({alias + "." + std::string{name}, type, isEventTime ? Timed::EventTime : Timed::No});
  }
  return result;
}

Source Generator::item(int depth, bool mayUpdate) {
  if (depth == 0 || dice_.percent(55)) return table(!hasStreams_ || dice_.percent(20));
  Source inner = select(depth - 1);
  if (inner.isUpdating && !mayUpdate) return item(depth, false);
  dice_.note("subquery");
  if (dice_.percent(20) && !order(inner, true).empty()) dice_.note("LIMIT in a subquery");
  const std::string alias = "r" + std::to_string(++aliases_);
  if (dice_.takes("WITH", 10)) {
    inner.sql = fill(dice_.among({"WITH w{1} AS ({0}) SELECT * FROM w{1}",
                                  "WITH w{1} AS ({0}) SELECT * FROM w{1} UNION ALL SELECT * FROM w{1}"}),
                     {inner.sql, alias});
  }
  inner.sql = "(" + inner.sql + ") AS " + alias;
  for (std::size_t i = 0; i < inner.terms.size(); ++i) inner.terms[i].sql = alias + ".c" + std::to_string(i + 1);
  inner.alias = alias;
  return inner;
}

Source Generator::from(int depth) {
  const bool hasJoin = joinsLeft_ > 0 && dice_.percent(40);
  joinsLeft_ -= hasJoin ? 1 : 0;
  Source first = item(depth, !hasJoin);
  if (!hasJoin) return first;

  const Source second = item(depth, false);
  const bool areBounded = first.isBounded && second.isBounded;
  const std::optional<Term> leftTime = timeOf(first, false);
  const std::optional<Term> rightTime = timeOf(second, false);
  if (leftTime && rightTime && leftTime->timed != Timed::WindowBound && rightTime->timed != Timed::WindowBound &&
      dice_.percent(areBounded ? 15 : 30)) {
    return joinByWindow(first, second, *leftTime, *rightTime);
  }
  if (areBounded && first.isTable && second.isTable && dice_.percent(15)) return joinUsing(first, second);
  if (areBounded && dice_.takes("join in WHERE", 10)) {
    return {.sql = first.sql + ", " + second.sql,
            .terms = timedIf(false, joined(first.terms, second.terms)),
            .condition = equality(first.terms, second.terms)};
  }
  Source result = join(first, second);
  if (joinsLeft_ == 0 || !dice_.takes("join of three", 25)) return result;
  --joinsLeft_;
  return join(result, item(0, false));
}

Sql Generator::equality(const Scope& left, const Scope& right) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    const Term first = dice_.percent(85) ? dice_.among(left) : randomKey(dice_, left);
    const Term second = dice_.among(right);
    if (first.type == second.type) return first.sql + " = " + second.sql;
    if (first.type == Type::Integer && second.type == Type::Double) return second.sql + " = " + first.sql;
  }
  return "(" + left[0].sql + " IS NULL) = (" + right[0].sql + " IS NULL)";
}

Source Generator::join(const Source& left, const Source& right) {
  const bool areStreams = !left.isBounded && !right.isBounded;
  const bool areBounded = left.isBounded && right.isBounded;
  const std::optional<Term> leftTime = timeOf(left, !areBounded || dice_.percent(70));
  const std::optional<Term> rightTime = timeOf(right, !areBounded || dice_.percent(70));
  if ((areStreams || areBounded) && leftTime && rightTime && dice_.percent(areStreams ? 70 : 30)) {
    return joinByInterval(left, right, *leftTime, *rightTime);
  }
  Source result{.sql = {},
                .terms = joined(timedIf(!left.isBounded && !areStreams, left.terms),
                                timedIf(!right.isBounded && !areStreams, right.terms)),
                .isBounded = areBounded};
  if (!areStreams && dice_.takes("CROSS JOIN", 5)) {
    result.sql = left.sql + " CROSS JOIN " + right.sql;
    return result;
  }
  // Only the end of an input shows that it has no partner for a row.
  JoinKind kind = dice_.among(kJoinKinds);
  while ((kind.padsLeft && !left.isBounded) || (kind.padsRight && !right.isBounded)) kind = dice_.among(kJoinKinds);
  dice_.note(std::string{kind.name} + (areBounded ? "" : (areStreams ? " for all time" : " with a table")));
  const bool hasKey = areStreams || !dice_.takes("join without a key", 15);
  Sql condition = hasKey ? equality(left.terms, right.terms) : randomCondition(dice_, result.terms);
  if (dice_.takes("join on two keys", 10)) condition = condition + " AND " + equality(left.terms, right.terms);
  if (dice_.takes("join on more than keys", 35)) condition = condition + " AND " + randomCondition(dice_, result.terms);
  result.sql = joinOf(left.sql, kind, right.sql, condition);
  return result;
}

Source Generator::joinByInterval(const Source& left, const Source& right, const Term& leftTime, const Term& rightTime) {
  const JoinKind kind = dice_.among(kJoinKinds);
  dice_.note(std::string{kind.name} + " by interval");
  const std::int64_t lower = dice_.among({-1800, -600, 0, 0, 300});
  const std::int64_t upper = lower + dice_.among({0, 600, 1800, 3600});
  const Sql form = dice_.among({"{1} BETWEEN {0} + {2} AND {0} + {3}", "{1} > {0} + {2} AND {1} - {3} <= {0}",
                                "{0} <= {1} - {2} AND {3} + {0} > {1}"});
  Sql condition = fill(form, {leftTime.sql, rightTime.sql, interval(lower), interval(upper)});
  const Scope all = joined(left.terms, right.terms);
  if (dice_.percent(50)) condition = equality(left.terms, right.terms) + " AND " + condition;
  if (dice_.percent(25)) condition = condition + " AND " + randomCondition(dice_, all);

  const bool areEventTimes = leftTime.timed == Timed::EventTime && rightTime.timed == Timed::EventTime;
  return {.sql = joinOf(left.sql, kind, right.sql, condition),
          .terms = joined(timedIf(areEventTimes && upper <= 0 && !kind.padsLeft, left.terms),
                          timedIf(areEventTimes && lower >= 0 && !kind.padsRight, right.terms)),
          .isBounded = left.isBounded && right.isBounded};
}

Source Generator::joinByWindow(const Source& left, const Source& right, const Term& leftTime, const Term& rightTime) {
  const JoinKind kind = dice_.among(kJoinKinds);
  dice_.note(std::string{kind.name} + " by window");
  Source result{.sql = {},
                .terms = timedIf(false, joined(left.terms, right.terms)),
                .isBounded = left.isBounded && right.isBounded};
  Sql condition = fill({"tumble({0}, {2}) = tumble({1}, {2})", "floor({0} / {2}.0) = floor({1} / {2}.0)"},
                       {leftTime.sql, rightTime.sql, interval(dice_.among(kSlides))});
  if (dice_.percent(60)) condition = equality(left.terms, right.terms) + " AND " + condition;
  if (dice_.percent(25)) condition = condition + " AND " + randomCondition(dice_, result.terms);
  result.sql = joinOf(left.sql, kind, right.sql, condition);
  return result;
}

Source Generator::joinUsing(const Source& left, const Source& right) {
  dice_.note("USING");
  const Sql kind = std::string{dice_.among(kJoinKinds).name};
  Scope terms = timedIf(false, joined(left.terms, right.terms));
  terms.insert(terms.end(), 3, Term{"k", Type::Integer});
  return {fill("{0} {1} {2} USING (k)", {left.sql, kind, right.sql}), terms};
}

}  // namespace bora::sql::test
