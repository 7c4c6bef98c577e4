#include "tests/sql_differential/queries.hpp"

#include "tests/sql_differential/generator.hpp"

namespace bora::sql::test {
namespace {

/// Something that no stream allows.
RandomQuery refusedQuery(Dice& dice) {
  Generator generator{dice, true};
  const Source left = generator.table(false);
  const Source right = generator.table(false);
  const std::vector<Sql> parts{left.sql, dice.among(left.terms).sql, right.sql, left.alias, right.alias};
  const auto [form, refusal] = dice.among<std::pair<const char*, const char*>>({
      {"SELECT {1} FROM {0} ORDER BY 1", "ORDER BY"},
      {"SELECT {1} FROM {0} LEFT JOIN {2} ON {3}.k = {4}.k", "outer join"},
      {"SELECT {1} FROM {0} CROSS JOIN {2}", "unbounded"},
      {"SELECT max(n) FROM (SELECT count(*) AS n FROM {0} GROUP BY {1}) AS counts", "updates"},
      {"SELECT count(*) FROM {0} GROUP BY tumble({3}.other, INTERVAL '1 hour')", "event time"},
  });
  return {.sql = fill(form, parts), .types = {}, .refusal = refusal};
}

/// It fails if a zero gets past the filter, and only then.
RandomQuery dividingQuery(Dice& dice) {
  const Source input = Generator{dice, false}.table(true);
  const std::vector<Sql> parts{randomExpression(dice, input.terms, Type::Integer, 1).sql, input.sql,
                               randomCondition(dice, input.terms)};
  return {fill({"SELECT 100 / {0} FROM {1} WHERE {2}", "SELECT divide(100, {0}) FROM {1} WHERE {2}"}, parts),
          {Type::Integer}};
}

}  // namespace

RandomQuery randomQuery(Dice& dice) {
  if (dice.percent(1)) return refusedQuery(dice);
  if (dice.takes("division that may fail", 2)) return dividingQuery(dice);
  Generator generator{dice, dice.percent(35)};
  Source select = generator.select(dice.among({0, 1, 1, 2, 2}), true);
  RandomQuery query;
  if (dice.percent(35)) query.orderedBy = generator.order(select, dice.percent(60));
  query.sql = select.sql;
  for (const Term& term : select.terms) query.types.push_back(term.type);
  return query;
}

std::vector<std::string> queryConstructs() {
  std::vector<std::string> names{"WHERE",
                                 "GROUP BY",
                                 "HAVING",
                                 "aggregate without keys",
                                 "expression of aggregates",
                                 "updates",
                                 "DISTINCT",
                                 "DISTINCT of a stream",
                                 "subquery",
                                 "WITH",
                                 "UNION",
                                 "UNION ALL",
                                 "UNION of integers and doubles",
                                 "ORDER BY",
                                 "ORDER BY within windows",
                                 "LIMIT",
                                 "OFFSET",
                                 "ORDER BY what is not listed",
                                 "LIMIT in a subquery",
                                 "tumble",
                                 "hop",
                                 "session",
                                 "tumble of a stream",
                                 "hop of a stream",
                                 "session of a stream",
                                 "window of windows",
                                 "window of a computed time",
                                 "CROSS JOIN",
                                 "USING",
                                 "join in WHERE",
                                 "join of three",
                                 "join without a key",
                                 "join on two keys",
                                 "join on more than keys",

                                 "INNER JOIN with a table",
                                 "LEFT JOIN with a table",
                                 "RIGHT JOIN with a table",
                                 "INNER JOIN for all time",
                                 "division that may fail"};
  for (const std::string kind : {"INNER JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}) {
    names.insert(names.end(), {kind, kind + " by window", kind + " by interval"});
  }
  return names;
}

}  // namespace bora::sql::test
