#include "sql/syntax/scope.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

/// Null if none matches. Spelling decides between columns of one table, and never between tables.
const Scope::Column* pick(const Name& name, std::vector<const Scope::Column*> candidates) {
  std::erase_if(candidates, [&](const Scope::Column* column) { return !name.matches(column->name); });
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

}  // namespace

Scope::Scope(const Name& table, const Schema& schema) {
  if (!table.text.empty()) tables_.push_back(table);
  for (const Field& field : schema) {
    columns_.push_back({table.text, field.name, column(columns_.size(), field.type, table.position)});
  }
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
}

std::optional<std::size_t> Scope::find(const Name& name) const {
  const Column* const found = pick(name, expand({}));
  if (found == nullptr) return {};
  return static_cast<std::size_t>(found - columns_.data());
}

const Scope::Column& Scope::resolve(std::span<const Name> path) const {
  const Name& name = path.back();
  const std::vector<const Column*> candidates = expand(path.first(path.size() - 1));
  if (const Column* const found = pick(name, candidates)) return *found;

  std::vector<std::string> known;
  known.reserve(candidates.size());
  for (const Column* const candidate : candidates) known.push_back(candidate->name);
  std::string hint = nearSuggestion(name.text, known);
  if (name.matches("window_start") || name.matches("window_end")) {
    hint = "; it is given by GROUP BY tumble, hop or session, to SELECT, HAVING and ORDER BY";
  } else if (hint.empty() && name.isQuoted) {
    hint = "; text is written in single quotes";
  }
  const std::string table = path.size() > 1 ? " in " + path[0].quoted() : "";
  throw QueryError(name.position, fmt::format("unknown column {}{}{}", name.quoted(), table, hint));
}

std::vector<const Scope::Column*> Scope::expand(std::span<const Name> table) const {
  if (table.size() > 1) {
    throw QueryError(table[0].position, "schemas are not supported; a name with a dot in it needs double quotes");
  }
  std::vector<std::string> known;
  std::vector<std::size_t> matches;
  if (!table.empty()) {
    for (const Name& each : tables_) known.push_back(each.text);
    matches = table[0].bestMatches(known);
    if (matches.size() != 1) {
      throw QueryError(table[0].position, fmt::format("no table in FROM goes by the name {} here{}", table[0].quoted(),
                                                      nearSuggestion(table[0].text, known)));
    }
  }
  std::vector<const Column*> found;
  for (const Column& each : columns_) {
    if (table.empty() ? !each.isMerged : each.table == known[matches[0]]) found.push_back(&each);
  }
  return found;
}

void Scope::merge(std::vector<Column> merged, std::span<const std::size_t> replaced) {
  for (const std::size_t index : replaced) columns_[index].isMerged = true;
  columns_.insert(columns_.begin(), std::make_move_iterator(merged.begin()), std::make_move_iterator(merged.end()));
}

}  // namespace bora::sql::syntax
