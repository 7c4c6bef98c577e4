// Lists, groups, windows, unions and orders.
#include <algorithm>
#include <numeric>

#include "tests/sql_differential/dataset.hpp"
#include "tests/sql_differential/generator.hpp"

namespace bora::sql::test {
namespace {

std::string columnName(std::size_t index) {
  return "c" + std::to_string(index + 1);
}

std::vector<Sql> sqlOf(const Scope& terms) {
  std::vector<Sql> all;
  for (const Term& term : terms) all.push_back(term.sql);
  return all;
}

/// For SQLite: the rows of `from`, once for each window that holds `time`, with its start as `w`.
std::string withHops(const std::string& from, const Term& time, std::int64_t slide, std::int64_t size) {
  return fill("(SELECT *, (floor({1} / {2}.0) - back) * {2} AS w FROM {0}, steps WHERE {1} < w + {3})",
              {from, time.sql, number(slide), number(size)})
      .sqlite;
}

/// For SQLite: the rows of `from`, with `w` numbering each key's sessions.
std::string withSessions(const std::string& from, const Scope& keys, const Term& time, std::int64_t gap) {
  const Sql partition = keys.empty() ? Sql{} : "PARTITION BY " + listOf(sqlOf(keys));
  return fill(
             "(SELECT *, total(starts) OVER ({1} ORDER BY {2}) AS w FROM "
             "(SELECT *, {2} - lag({2}) OVER ({1} ORDER BY {2}) >= {3} AS starts FROM {0} WHERE {2} IS NOT NULL))",
             {from, partition, time.sql, number(gap)})
      .sqlite;
}

Sql namedList(const Scope& outputs) {
  std::vector<Sql> items;
  for (const Term& output : outputs) items.push_back(output.sql + " AS " + columnName(items.size()));
  return listOf(items);
}

Sql namesOf(std::size_t count) {
  std::vector<Sql> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = columnName(i);
  return listOf(names);
}

/// Takes the last column out of the list of Bora's query, if `ORDER BY` can then say it. Returns how that does.
std::optional<std::string> hideLastColumn(Source& select) {
  const std::string& last = select.terms.back().sql.bora;
  const std::string item = ", " + last + " AS " + columnName(select.terms.size() - 1) + " FROM ";
  const bool isConstant = last.find("window_") == std::string::npos && last.find(".c") == std::string::npos &&
                          last.find(".n") == std::string::npos && last.find(".ts") == std::string::npos;
  if (!select.mayHide || select.endsInexactly || select.terms.size() == 1 || isConstant) return std::nullopt;
  select.sql.bora.replace(select.sql.bora.find(item), item.size(), " FROM ");
  return last;
}

}  // namespace

Source Generator::select(int depth, bool isOutermost) {
  if (depth > 0 && dice_.percent(12)) return unite(depth);
  const Source input = from(depth);
  const int choice = input.isUpdating ? 100 : dice_.between(1, 100);
  if (choice <= 50) return aggregate(input, isOutermost);
  if (choice <= 60) return distinct(input);
  Scope outputs = outputsOf(input.terms);
  if (const std::optional<Term> time = timeOf(input, true); time && dice_.percent(70)) outputs.push_back(*time);
  return project(input, outputs);
}

Scope Generator::outputsOf(const Scope& scope) {
  Scope outputs;
  for (int left = dice_.between(1, 4); left > 0; --left) {
    outputs.push_back(dice_.percent(45) ? dice_.among(scope) : randomExpression(dice_, scope, randomType(dice_), 2));
  }
  return outputs;
}

Sql Generator::fromAndWhere(const Source& input) {
  std::optional<Sql> condition = input.condition;
  for (int chance = 40; dice_.takes("WHERE", chance); chance /= 2) {
    condition = (condition ? *condition + " AND " : Sql{}) + randomCondition(dice_, input.terms);
  }
  return " FROM " + input.sql + (condition ? " WHERE " + *condition : Sql{});
}

Source Generator::project(const Source& input, Scope outputs) {
  const Sql sql = "SELECT " + namedList(outputs) + fromAndWhere(input);
  return {.sql = sql,
          .terms = std::move(outputs),
          .isBounded = input.isBounded,
          .isUpdating = input.isUpdating,
          .mayHide = true};
}

Source Generator::distinct(const Source& input) {
  dice_.note(input.isBounded ? "DISTINCT" : "DISTINCT of a stream");
  const Scope outputs = outputsOf(input.terms);
  return {"SELECT DISTINCT " + namedList(outputs) + fromAndWhere(input), outputs, input.isBounded};
}

Generator::Groups Generator::plainGroups(const Source& input) {
  Groups groups{.clauses = fromAndWhere(input), .keys = {}, .bounds = {}, .input = input.terms};
  for (int left = dice_.among({0, 1, 1, 1, 2}); left > 0; --left) groups.keys.push_back(randomKey(dice_, input.terms));
  dice_.note(groups.keys.empty() ? "aggregate without keys" : "GROUP BY");
  if (!groups.keys.empty()) groups.clauses = groups.clauses + " GROUP BY " + listOf(sqlOf(groups.keys));
  return groups;
}

// SQLite first copies the input to a subquery, and then gives each row its windows in the column `w`.
Generator::Groups Generator::windowedGroups(const Source& input, const Term& time) {
  const std::string shape = dice_.among({"tumble", "hop", "session"});
  const std::int64_t slide = dice_.among(kSlides);
  const std::int64_t size = shape == "hop" ? slide * dice_.between(2, 2 * kMostHops) / 2 : slide;
  const Sql window =
      fill(shape == "hop" ? "{0}({1}, {2}, {3})" : "{0}({1}, {3})", {shape, time.sql, interval(slide), interval(size)});
  dice_.note(shape + (input.isBounded ? "" : " of a stream"));
  if (time.timed == Timed::WindowBound) dice_.note("window of windows");
  const Sql clauses = fromAndWhere(input);
  Groups groups{.clauses = {}, .keys = {}, .bounds = {}, .input = joined(input.terms, {time})};
  const std::string copy = "(SELECT " + namedList(groups.input).sqlite + clauses.sqlite + ")";
  for (std::size_t i = 0; i < groups.input.size(); ++i) {
    groups.input[i] = {{groups.input[i].sql.bora, columnName(i)}, groups.input[i].type};
  }
  const Term copiedTime = groups.input.back();
  groups.input.pop_back();
  for (int left = dice_.among({0, 1, 1, 2}); left > 0; --left) groups.keys.push_back(randomKey(dice_, groups.input));

  const bool isSession = shape == "session";
  const std::string windowed =
      isSession ? withSessions(copy, groups.keys, copiedTime, size) : withHops(copy, copiedTime, slide, size);
  std::vector<Sql> items = sqlOf(groups.keys);
  items.insert(dice_.percent(50) ? items.begin() : items.end(), Sql{window.bora, "w"});
  groups.clauses = Sql{clauses.bora, " FROM " + windowed} + " GROUP BY " + listOf(items);
  const std::vector<Sql> parts{copiedTime.sql, number(size)};
  groups.bounds = {{fill({"window_start", isSession ? "min({0})" : "CAST(w AS integer)"}, parts), Type::Timestamp,
                    isSession ? Timed::No : Timed::WindowBound},
                   {fill({"window_end", isSession ? "(max({0}) + {1})" : "CAST(w + {1} AS integer)"}, parts),
                    Type::Timestamp, Timed::WindowBound}};
  return groups;
}

Source Generator::aggregate(const Source& input, bool isOutermost) {
  std::optional<Term> time = dice_.percent(input.isBounded ? 35 : 70) ? timeOf(input, false) : std::nullopt;
  if (time && input.isBounded && dice_.takes("window of a computed time", 15)) {
    time = randomExpression(dice_, input.terms, Type::Timestamp, 2);
  }
  const Groups groups = time ? windowedGroups(input, *time) : plainGroups(input);
  Source result{.sql = {}, .terms = {}, .isBounded = input.isBounded, .isUpdating = !input.isBounded && !time};
  if (result.isUpdating) dice_.note("updates");

  Scope aggregates;
  for (int left = dice_.between(1, 3); left > 0; --left) aggregates.push_back(randomAggregate(dice_, groups.input));
  Scope visible = joined(joined(aggregates, groups.keys), groups.bounds);
  for (std::size_t i = 0; i < aggregates.size() + groups.keys.size(); ++i) visible[i].timed = Timed::No;
  for (const Term& term : visible) {
    if (!result.terms.empty() && dice_.percent(20)) continue;
    if (term.sql.bora == "window_end") result.windowEnd = result.terms.size();
    result.terms.push_back(term);
  }
  if (dice_.takes("expression of aggregates", 30)) {
    result.terms.push_back(randomExpression(dice_, visible, randomType(dice_), 1));
  }
  if (isOutermost && dice_.percent(60)) {
    result.terms.push_back(randomStatistic(dice_, groups.input));
    result.endsInexactly = true;
  }
  result.hasWindows = time.has_value();
  result.mayHide = true;
  result.sql = "SELECT " + namedList(result.terms) + groups.clauses;
  if (dice_.takes("HAVING", 25)) {
    result.sql =
        result.sql + " HAVING " + randomCondition(dice_, joined(visible, {randomAggregate(dice_, groups.input)}));
  }
  return result;
}

Source Generator::unite(int depth) {
  Source first = select(depth - 1);
  const Source input = from(depth - 1);
  Scope outputs;
  for (const Term& term : first.terms) {
    const std::optional<Term> time = term.timed == Timed::EventTime ? timeOf(input, true) : std::nullopt;
    outputs.push_back(time ? *time : randomExpression(dice_, input.terms, term.type, 1));
    if (term.type == Type::Double && dice_.takes("UNION of integers and doubles", 30)) {
      outputs.back().sql =
          fill({"{0}", "CAST({0} AS real)"}, {randomExpression(dice_, input.terms, Type::Integer, 1).sql});
    }
  }
  const Source second = project(input, outputs);
  Source result{.sql = {},
                .terms = first.terms,
                .isBounded = first.isBounded && second.isBounded,
                .isUpdating = first.isUpdating || second.isUpdating};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (first.terms[i].timed != Timed::EventTime || outputs[i].timed != Timed::EventTime)
      result.terms[i].timed = Timed::No;
  }
  const char* const kind = result.isUpdating || dice_.percent(60) ? "UNION ALL" : "UNION";
  dice_.note(kind);
  result.sql = first.sql + " " + kind + " " + second.sql;
  return result;
}

// Under a limit all columns are keys, so that it makes no difference which of two tied rows is kept.
std::vector<std::size_t> Generator::order(Source& select, bool isLimited) {
  if (select.isUpdating || (select.hasWindows ? !select.windowEnd : !select.isBounded)) return {};
  if (isLimited && select.endsInexactly) return {};
  std::vector<std::size_t> columns(select.terms.size() - (select.endsInexactly ? 1 : 0));
  std::iota(columns.begin(), columns.end(), 0);
  for (std::size_t i = 1; i < columns.size(); ++i) std::swap(columns[i], columns[dice_.below(i + 1)]);
  if (!isLimited) columns.resize(1 + dice_.below(columns.size()));

  const std::optional<std::string> hidden = dice_.percent(40) ? hideLastColumn(select) : std::nullopt;
  const std::size_t shown = select.terms.size() - (hidden ? 1 : 0);
  if (hidden) dice_.note("ORDER BY what is not listed");

  std::vector<Sql> keys;
  for (const std::size_t index : columns) {
    Sql key{dice_.percent(30) ? std::to_string(index + 1) : columnName(index), columnName(index)};
    if (index == shown) key.bora = *hidden;
    keys.push_back(key +
                   dice_.among<Sql>(
                       {{"", " NULLS LAST"}, {" DESC", " DESC NULLS FIRST"}, " ASC NULLS FIRST", " DESC NULLS LAST"}));
  }
  const bool hasCount = isLimited && dice_.takes("LIMIT", 90);
  const int count = hasCount ? dice_.among({0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 5, 8, 12, 20}) : 1'000'000;
  const int offset = isLimited && dice_.takes("OFFSET", 30) ? dice_.between(1, 2) : 0;
  dice_.note(select.hasWindows ? "ORDER BY within windows" : "ORDER BY");
  const Sql windowEnd = columnName(select.windowEnd.value_or(0));
  select.sql.sqlite =
      fill(select.hasWindows
               ? "SELECT {0} FROM (SELECT *, row_number() OVER (PARTITION BY {1} ORDER BY {2}) AS place FROM ({3})) "
                 "WHERE place - {4} BETWEEN 1 AND {5} ORDER BY {1}, place"
               : "SELECT {0} FROM ({3}) ORDER BY {2} LIMIT {5} OFFSET {4}",
           {namesOf(shown), windowEnd, listOf(keys), select.sql, number(offset), number(count)})
          .sqlite;
  select.sql.bora += " ORDER BY " + listOf(keys).bora;
  if (hasCount) select.sql.bora += " LIMIT " + std::to_string(count);
  if (offset > 0) select.sql.bora += " OFFSET " + std::to_string(offset);

  select.terms.resize(shown);
  if (select.hasWindows) columns.push_back(*select.windowEnd);
  std::erase(columns, shown);
  for (Term& term : select.terms) term.timed = select.hasWindows ? term.timed : Timed::No;
  return columns;
}

}  // namespace bora::sql::test
