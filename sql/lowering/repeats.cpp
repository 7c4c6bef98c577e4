#include "sql/lowering/repeats.hpp"

#include <algorithm>

#include "operators/window_shapes.hpp"

namespace bora::sql {
namespace {

bool areSame(const std::vector<Expression>& left, const std::vector<Expression>& right) {
  return std::ranges::equal(left, right, [](const Expression& a, const Expression& b) { return isSame(a, b); });
}

bool areSame(const std::optional<Windowing>& left, const std::optional<Windowing>& right) {
  if (!left || !right) return !left && !right;
  return isSame(left->time, right->time) && internal::describe(left->windows) == internal::describe(right->windows);
}

struct IsSameOperation {
  bool operator()(const Scan& left, const Scan& right) const {
    return left.table == right.table && left.columns == right.columns;
  }
  bool operator()(const Filter& left, const Filter& right) const { return isSame(left.condition, right.condition); }
  bool operator()(const Project& left, const Project& right) const { return areSame(left.columns, right.columns); }
  bool operator()(const Aggregate& left, const Aggregate& right) const {
    return !left.estimate && !right.estimate && areSame(left.keys, right.keys) &&
           areSame(left.windowing, right.windowing) && std::ranges::equal(left.calls, right.calls, isSameCall);
  }
  bool operator()(const auto& /*left*/, const auto& /*right*/) const { return false; }
};

bool isSameRelation(const Relation& left, const Relation& right) {
  return std::visit(IsSameOperation{}, left.operation, right.operation) &&
         std::ranges::equal(left.schema, right.schema, {}, &Field::name, &Field::name) &&
         std::ranges::equal(left.inputs, right.inputs, isSameRelation);
}

void search(const Relation& relation, std::vector<const Relation*>& seen, Repeats& repeats) {
  const auto* sort = std::get_if<Sort>(&relation.operation);
  const auto* aggregate = std::get_if<Aggregate>(&relation.operation);
  if ((sort != nullptr && sort->limit && sort->keys.empty()) || (aggregate != nullptr && aggregate->estimate)) return;
  if (aggregate != nullptr) {
    const auto first =
        std::ranges::find_if(seen, [&](const Relation* each) { return isSameRelation(*each, relation); });
    if (first != seen.end()) {
      repeats[&relation] = repeats[*first] = *first;
      return;
    }
    seen.push_back(&relation);
  }
  for (const Relation& input : relation.inputs) search(input, seen, repeats);
}

}  // namespace

Repeats findRepeats(const Relation& query) {
  std::vector<const Relation*> seen;
  Repeats repeats;
  search(query, seen, repeats);
  return repeats;
}

}  // namespace bora::sql
