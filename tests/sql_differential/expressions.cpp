#include "tests/sql_differential/expressions.hpp"

#include <algorithm>

namespace bora::sql::test {
namespace {

using enum Type;

constexpr std::int64_t kSecond = 1'000'000'000;

struct Rule {
  /// Null for a rule that gives any type.
  Type result;
  /// A letter for each. Expressions: `i`nteger, `d`ouble, `s`tring, `b`oolean, `t`imestamp and inter`v`al; `n`umber;
  /// `r`, of the result's type; `a`, of any one type. Constants: `k`, of that type; `p`ositive; `z`, small; `l`ike.
  std::string_view operands;
  const char* bora;
  const char* sqlite = bora;
};

constexpr auto kScalars = std::to_array<Rule>({
    {Null, "brr", "CASE WHEN {0} THEN {1} ELSE {2} END"},
    {Null, "brbr", "CASE WHEN {0} THEN {1} WHEN {2} THEN {3} END"},
    {Null, "akrr", "CASE {0} WHEN {1} THEN {2} ELSE {3} END"},
    {Null, "rr", "coalesce({0}, NULL, {1})"},
    {Null, "rr", "nullif({0}, {1})"},
    {Null, "rr", "greatest({0}, {1})", "coalesce(max({0}, {1}), {0}, {1})"},
    {Null, "rr", "least({0}, {1})", "coalesce(min({0}, {1}), {0}, {1})"},

    {Boolean, "aa", "({0} = {1})"},
    {Boolean, "aa", "({0} <> {1})"},
    {Boolean, "aa", "({0} < {1})"},
    {Boolean, "aa", "({0} >= {1})"},
    {Boolean, "nn", "({0} <= {1})"},
    {Boolean, "nn", "({0} > {1})"},
    {Boolean, "nn", "({0} != {1})"},
    {Boolean, "aka", "({0} BETWEEN {1} AND {2})"},
    {Boolean, "nnn", "({0} NOT BETWEEN {1} AND {2})"},
    {Boolean, "akkk", "({0} IN ({1}, {2}, {3}))"},
    {Boolean, "nnn", "({0} NOT IN ({1}, {2}))"},
    {Boolean, "ak", "({0} IN ({1}, NULL))"},
    {Boolean, "a", "({0} IS NULL)"},
    {Boolean, "a", "({0} IS NOT NULL)"},
    {Boolean, "aa", "({0} IS DISTINCT FROM {1})"},
    {Boolean, "nn", "({0} IS NOT DISTINCT FROM {1})"},
    {Boolean, "bb", "({0} AND {1})"},
    {Boolean, "bb", "({0} OR {1})"},
    {Boolean, "b", "(NOT {0})"},
    {Boolean, "b", "({0} IS TRUE)"},
    {Boolean, "b", "({0} IS NOT FALSE)"},
    {Boolean, "ii", "({1} <> 0 AND {0} / {1} < 2)"},
    {Boolean, "sl", "({0} LIKE {1})"},
    {Boolean, "sl", "({0} NOT LIKE {1} ESCAPE '!')"},
    {Boolean, "sl", "({0} ILIKE {1})", "(lower({0}) LIKE lower({1}))"},
    {Boolean, "ss", "starts_with({0}, {1})", "(instr({0}, {1}) = 1)"},

    {Integer, "ii", "({0} + {1})"},
    {Integer, "ii", "({0} - {1})"},
    {Integer, "iz", "({0} * {1})"},
    {Integer, "ii", "({0} / nullif({1}, 0))"},
    {Integer, "ii", "CASE WHEN {1} <> 0 THEN {0} % {1} END"},
    {Integer, "ip", "mod({0}, {1})", "({0} % {1})"},
    {Integer, "i", "(- {0})"},
    {Integer, "i", "abs({0})"},
    {Integer, "i", "sign({0})"},
    {Integer, "s", "length({0})"},
    {Integer, "ss", "position({1} IN {0})", "instr({0}, {1})"},
    {Integer, "d", "CAST({0} AS bigint)", "CAST(round({0}) AS integer)"},
    {Integer, "b", "CAST({0} AS integer)"},
    {Integer, "i", "CAST(CAST({0} AS text) AS bigint)"},
    {Integer, "t", "extract(minute FROM {0})", "CAST(strftime('%M', {0}, 'unixepoch') AS integer)"},
    {Integer, "t", "date_part('dow', {0})", "CAST(strftime('%w', {0}, 'unixepoch') AS integer)"},

    {Double, "dn", "({0} + {1} + 0.5)"},
    {Double, "nd", "({0} - {1} - 0.25)"},
    {Double, "n", "({0} * -1.5)"},
    {Double, "n", "({0} / 2.0)"},
    {Double, "d", "floor({0})"},
    {Double, "d", "ceil({0})"},
    {Double, "d", "round({0})"},
    {Double, "d", "trunc({0})"},
    {Double, "d", "power({0} % 4, 2)", "power(mod({0}, 4), 2)"},
    {Double, "i", "floor(sqrt(abs({0})))"},
    {Double, "id", "coalesce({0}, {1})", "coalesce({0} + 0.0, {1})"},
    {Double, "i", "CAST({0} AS double precision)"},
    {Double, "v", "(extract(epoch FROM {0}) / 64)", "({0} / 64.0)"},

    {Text, "ss", "({0} || {1})"},
    {Text, "si", "concat({0}, {1})", "(coalesce({0}, '') || coalesce({1}, ''))"},
    {Text, "s", "lower({0})"},
    {Text, "s", "upper({0})"},
    {Text, "spp", "substring({0} FROM {1} FOR {2})", "substr({0}, {1}, {2})"},
    {Text, "sp", "substr({0}, {1})"},
    {Text, "sp", "left({0}, {1})", "substr({0}, 1, {1})"},
    {Text, "sp", "right({0}, {1})", "substr({0}, -{1})"},
    {Text, "s", "trim({0})"},
    {Text, "ss", "ltrim({0}, {1})"},
    {Text, "ss", "trim(TRAILING {1} FROM {0})", "rtrim({0}, {1})"},
    {Text, "ss", "replace({0}, 'a', {1})"},
    {Text, "i", "CAST({0} AS text)"},
    {Text, "t", "to_char({0}, 'DD HH24:MI')", "strftime('%d %H:%M', {0}, 'unixepoch')"},
    {Text, "t", "CAST({0} AS text)", "strftime('%Y-%m-%dT%H:%M:%SZ', {0}, 'unixepoch')"},

    {Timestamp, "tv", "({0} + {1} + INTERVAL '1 hour')", "({0} + {1} + 3600)"},
    {Timestamp, "t", "({0} - '90 seconds')", "({0} - 90)"},
    {Timestamp, "t", "date_trunc('hour', {0})", "unixepoch(strftime('%Y-%m-%d %H:00', {0}, 'unixepoch'))"},
    {Timestamp, "t", "date_trunc('day', {0})", "unixepoch({0}, 'unixepoch', 'start of day')"},
    {Timestamp, "i", "to_timestamp({0} % 10 * 300)", "({0} % 10 * 300)"},

    {Interval, "tt", "({1} - {0})"},
    {Interval, "vv", "(- {0} + {1})"},
    {Interval, "i", "({0} % 10 * INTERVAL '5 minutes')", "({0} % 10 * 300)"},
});

/// The last part is the filter, if there is one.
constexpr auto kAggregates = std::to_array<Rule>({
    {Integer, "", "count(*){0}"},
    {Integer, "a", "count({0}){1}"},
    {Integer, "a", "count(DISTINCT {0}){1}"},
    {Integer, "i", "sum({0}){1}"},
    {Integer, "i", "sum(DISTINCT {0}){1}"},
    {Double, "d", "sum({0} + 0.5){1}"},
    {Double, "d", "sum(DISTINCT {0} + 0.5){1}"},
    {Integer, "i", "min({0}){1}"},
    {Double, "d", "max({0}){1}"},
    {Text, "s", "min(DISTINCT {0}){1}"},
    {Text, "s", "max(ALL {0}){1}"},
    {Timestamp, "t", "min(ALL {0}){1}"},
    {Interval, "v", "max(DISTINCT {0}){1}"},
    {Boolean, "b", "bool_and({0}){1}", "min({0}){1}"},
    {Boolean, "b", "bool_or({0}){1}", "max({0}){1}"},
});

constexpr auto kStatistics = std::to_array<Rule>({
    {Double, "n", "avg({0}){1}"},
    {Double, "n", "avg(DISTINCT {0}){1}"},
    {Double, "n", "var_pop({0}){1}",
     "((count({0}){1} * total({0} * {0}){1} - power(total({0}){1}, 2)) / power(count({0}){1}, 2))"},
    {Double, "n", "stddev_samp({0}){1}",
     "sqrt((count({0}){1} * total({0} * {0}){1} - power(total({0}){1}, 2)) / count({0}){1} / (count({0}){1} - 1))"},
});

Sql randomLiteral(Dice& dice, Type type) {
  const Datum value = randomValue(dice, type);
  if (type == Integer) return number(value.integer);
  if (type == Double) return "(" + std::to_string(value.real) + ")";
  if (type == Interval) return interval(value.integer / kSecond);
  if (type == Boolean) return value.integer != 0 ? Sql{"TRUE", "1"} : Sql{"FALSE", "0"};
  std::string text;
  appendText(text, value, type);
  if (type == Timestamp) return {"TIMESTAMP '" + text + "'", number(value.integer / kSecond).sqlite};
  std::string quoted = "'";
  for (const char byte : text) quoted.append(byte == '\'' ? 2 : 1, byte);
  return quoted + "'";
}

Term randomLeaf(Dice& dice, const Scope& scope, Type type) {
  Scope fitting;
  std::ranges::copy_if(scope, std::back_inserter(fitting), [&](const Term& term) { return term.type == type; });
  if (!fitting.empty() && dice.percent(85)) return dice.among(fitting);
  if (dice.percent(95)) return {randomLiteral(dice, type), type};
  return {{"CAST(NULL AS " + std::string{type == Double ? "float8" : nameOf(type)} + ")", "NULL"}, type};
}

Sql randomOperand(Dice& dice, const Scope& scope, char letter, Type result, Type any, int depth) {
  if (letter == 'k') return randomLiteral(dice, any);
  if (letter == 'p') return number(dice.between(1, 4));
  if (letter == 'z') return number(dice.between(-3, 3));
  if (letter == 'l') return dice.among({"'a%'", "'%b%'", "'_'", "'%_b'", "'%!%'", "'_%日_'", "'A%'", "'%a%a%'", "''"});
  const Type numeric = dice.among({Integer, Double});
  const std::array types{Integer, Double, Text, Boolean, Timestamp, Interval, numeric, result, any};
  return randomExpression(dice, scope, types.at(std::string_view{"idsbtvnra"}.find(letter)), depth).sql;
}

std::vector<Sql> randomOperands(Dice& dice, const Scope& scope, const Rule& rule, Type result, int depth) {
  dice.note(std::string{rule.bora} + " of " + std::string{rule.operands});
  const Type any = randomType(dice);
  std::vector<Sql> operands;
  for (const char letter : rule.operands) operands.push_back(randomOperand(dice, scope, letter, result, any, depth));
  return operands;
}

Term applyRule(Dice& dice, const Scope& scope, Type type, int depth) {
  Rule rule = dice.among(kScalars);
  while (rule.result != type && (rule.result != Null || dice.percent(50))) rule = dice.among(kScalars);
  return {fill({rule.bora, rule.sqlite}, randomOperands(dice, scope, rule, type, depth - 1)), type};
}

Term applyAggregate(Dice& dice, const Scope& scope, const Rule& rule) {
  std::vector<Sql> parts = randomOperands(dice, scope, rule, rule.result, 1);
  parts.push_back(dice.takes("FILTER", 20) ? " FILTER (WHERE " + randomCondition(dice, scope) + ")" : Sql{});
  return {fill({rule.bora, rule.sqlite}, parts), rule.result};
}

}  // namespace

Datum randomValue(Dice& dice, Type type) {
  Datum value{.isNull = false};
  if (type == Boolean) value.integer = dice.between(0, 1);
  if (type == Integer) value.integer = dice.percent(80) ? dice.between(-1, 3) : dice.between(-200, 200);
  if (type == Double) value.real = dice.percent(50) ? dice.between(-1, 3) : dice.between(-40, 40) / 4.0;
  // SQLite knows the case of ASCII alone, so the other characters have none.
  if (type == Text) value.text = dice.among({"", "a", "a", "b", "ab", "Ab", " a ", "banana", "€日b", "5%", "it's"});
  if (type == Timestamp || type == Interval) {
    // Most lie on the bounds of windows, and some just beside them.
    value.integer = dice.between(-12, 12) * 300 * kSecond;
    value.integer += dice.among({0, 0, 0, 0, 0, -1, 1, 130}) * kSecond;
  }
  return value;
}

Type randomType(Dice& dice) {
  return dice.among({Integer, Integer, Integer, Double, Double, Text, Text, Boolean, Timestamp, Timestamp, Interval});
}

Term randomExpression(Dice& dice, const Scope& scope, Type type, int depth) {
  return depth <= 0 || dice.percent(40) ? randomLeaf(dice, scope, type) : applyRule(dice, scope, type, depth);
}

Term randomKey(Dice& dice, const Scope& scope) {
  if (dice.percent(65)) return dice.among(scope);
  for (;;) {
    const Term key = applyRule(dice, scope, randomType(dice), 1);
    // The grammar merges (a AND b) AND c into one list, in which PostgreSQL too would not find the key a AND b.
    const bool isConnective = key.type == Boolean && (key.sql.bora.find(" AND ") != std::string::npos ||
                                                      key.sql.bora.find(" OR ") != std::string::npos);
    const auto isRead = [&](const Term& term) { return key.sql.bora.find(term.sql.bora) != std::string::npos; };
    if (!isConnective && std::ranges::any_of(scope, isRead)) return key;
  }
}

Sql randomCondition(Dice& dice, const Scope& scope) {
  Sql condition = applyRule(dice, scope, Boolean, dice.between(1, 2)).sql;
  if (dice.percent(70)) return "(" + condition + " OR " + applyRule(dice, scope, Boolean, 1).sql + " IS NOT FALSE)";
  return dice.percent(40) ? "(" + condition + " IS NOT FALSE)" : condition;
}

Term randomAggregate(Dice& dice, const Scope& scope) {
  return applyAggregate(dice, scope, dice.among(kAggregates));
}

Term randomStatistic(Dice& dice, const Scope& scope) {
  return applyAggregate(dice, scope, dice.among(kStatistics));
}

std::vector<std::string> expressionConstructs() {
  std::vector<std::string> names{"FILTER"};
  for (const std::span<const Rule> rules :
       std::initializer_list<std::span<const Rule>>{kScalars, kAggregates, kStatistics}) {
    for (const Rule& rule : rules) names.push_back(std::string{rule.bora} + " of " + std::string{rule.operands});
  }
  return names;
}

}  // namespace bora::sql::test
