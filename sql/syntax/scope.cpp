#include "sql/syntax/scope.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// Among those that match; null if there are none. Spelling decides between columns of one table, and never between
/// tables.
const Scope::Column* pick(const Name& name, std::vector<const Scope::Column*> candidates) {
  if (candidates.size() <= 1) return candidates.empty() ? nullptr : candidates[0];
  const auto ambiguous = [&](const std::string& why) {
    return QueryError(name.position, fmt::format("the column {} is ambiguous: {}", name.quoted(), why));
  };
  const auto inFull = [](const Scope::Column* column) {
    return internal::quoted(column->table.empty() ? column->name : column->table + '.' + column->name);
  };
  const Scope::Column* const first = candidates.front();
  const Scope::Column* const last = candidates.back();
  if (first->table == last->table) {
    std::erase_if(candidates, [&](const Scope::Column* column) { return column->name != name.text; });
    if (candidates.size() == 1) return candidates[0];
    if (!candidates.empty() || first->name == last->name) throw ambiguous("several have that name");
  }
  throw ambiguous(fmt::format("it could be {} or {}", inFull(first), inFull(last)));
}

bool isIn(const Scope::Column& column, std::optional<std::string_view> table) {
  return table ? column.table == *table : !column.isMerged;
}

}  // namespace

Scope::Scope(const Name& table, const Schema& schema) {
  if (!table.text.empty()) tables_.push_back(table);
  for (const Field& field : schema) {
    columns_.push_back({table.text, field.name, column(columns_.size(), field.type, table.position)});
  }
  index();
}

Scope::Scope(Scope left, Scope right, std::size_t leftWidth) : Scope(std::move(left)) {
  for (const Name& table : right.tables_) {
    if (std::ranges::any_of(tables_, [&](const Name& other) { return table.matches(other.text); })) {
      throw QueryError(table.position, fmt::format("{} is in FROM twice; give one of them an alias", table.quoted()));
    }
    tables_.push_back(table);
  }
  for (Column& each : right.columns_) {
    forEachColumn(each.value, [leftWidth](Expression& read) { read.column += leftWidth; });
    columns_.push_back(std::move(each));
  }
  index();
}

std::optional<std::size_t> Scope::find(const Name& name) const {
  const Column* const found = pick(name, matching(name, {}));
  if (found == nullptr) return {};
  return static_cast<std::size_t>(found - columns_.data());
}

const Scope::Column& Scope::resolve(std::span<const Name> path) const {
  const Name& name = path.back();
  const std::span<const Name> qualifier = path.first(path.size() - 1);
  if (const Column* const found = pick(name, matching(name, tableMeantBy(qualifier)))) return *found;

  std::vector<std::string> known;
  for (const Column* const candidate : expand(qualifier)) known.push_back(candidate->name);
  std::string hint = hintAmong(name, known);
  if (isWindowBound(name)) {
    hint = "; it is given by GROUP BY tumble, hop or session, to SELECT, HAVING and ORDER BY";
  } else if (name.isQuoted && internal::suggestion(name.text, known).empty()) {
    hint = "; text is written in single quotes";
  }
  const std::string table = path.size() > 1 ? " in " + path[0].quoted() : "";
  throw QueryError(name.position, fmt::format("unknown column {}{}{}", name.quoted(), table, hint));
}

std::vector<const Scope::Column*> Scope::expand(std::span<const Name> table) const {
  const std::optional<std::string_view> meant = tableMeantBy(table);
  std::vector<const Column*> found;
  for (const Column& each : columns_) {
    if (isIn(each, meant)) found.push_back(&each);
  }
  return found;
}

void Scope::merge(std::vector<Column> merged, std::span<const std::size_t> replaced) {
  for (const std::size_t index : replaced) columns_[index].isMerged = true;
  columns_.insert(columns_.begin(), std::make_move_iterator(merged.begin()), std::make_move_iterator(merged.end()));
  index();
}

std::optional<std::string_view> Scope::tableMeantBy(std::span<const Name> table) const {
  if (table.empty()) return {};
  if (table.size() > 1) {
    throw QueryError(table[0].position, "schemas are not supported; a name with a dot in it needs double quotes");
  }
  const std::vector<std::size_t> matches = table[0].bestMatches(tables_, &Name::text);
  if (matches.size() == 1) return tables_[matches[0]].text;
  std::vector<std::string> known;
  known.reserve(tables_.size());
  for (const Name& each : tables_) known.push_back(each.text);
  throw QueryError(table[0].position, fmt::format("no table in FROM goes by the name {} here{}", table[0].quoted(),
                                                  hintAmong(table[0], known)));
}

std::vector<const Scope::Column*> Scope::matching(const Name& name, std::optional<std::string_view> table) const {
  std::vector<const Column*> found;
  for (auto [entry, end] = byName_.equal_range(internal::inLowerCase(name.text)); entry != end; ++entry) {
    const Column& column = columns_[entry->second];
    if (isIn(column, table) && name.matches(column.name)) found.push_back(&column);
  }
  return found;
}

void Scope::index() {
  byName_.clear();
  for (std::size_t i = 0; i < columns_.size(); ++i) byName_.emplace(internal::inLowerCase(columns_[i].name), i);
}

bool isWindowBound(const Name& name) {
  return name.matches("window_start") || name.matches("window_end");
}

}  // namespace bora::sql::syntax
