#include <algorithm>

#include "sql/plan/conditions.hpp"
#include "sql/plan/optimiser.hpp"

namespace bora::sql {
namespace {

Relation push(Relation relation, Conditions conditions);

Relation filtered(Relation input, Conditions conditions) {
  if (conditions.empty()) return input;
  const Position position = conditions.front().position;
  Relation filter{Filter{allOf(std::move(conditions), position)}, {}, input.schema, position};
  filter.inputs.push_back(std::move(input));
  return filter;
}

void append(Conditions& to, Conditions more) {
  std::ranges::move(more, std::back_inserter(to));
}

// Takes out the conditions that read only columns which `sources` merely copy, and returns them in terms of the
// sources' input. Going below a computed column would compute it twice.
Conditions takeBelow(Conditions& conditions, const std::vector<Expression>& sources, bool mayTakeFailing) {
  const auto isComputed = [&](std::size_t index) {
    return index >= sources.size() || sources[index].kind == Expression::Kind::Call;
  };
  Conditions taken;
  Conditions kept;
  for (Expression& condition : conditions) {
    const bool isGuarded = mayFail(condition) && !(mayTakeFailing && kept.empty());
    if (isGuarded || readsAny(condition, isComputed)) {
      kept.push_back(std::move(condition));
      continue;
    }
    replaceColumns(condition, [&](const Expression& old) { return sources[old.column]; });
    taken.push_back(std::move(condition));
  }
  conditions = std::move(kept);
  return taken;
}

// Whether the condition cannot hold for a row that an outer join has padded with nulls on that side.
bool rejectsPadding(const Expression& condition, bool isLeft, std::size_t leftWidth) {
  const auto isPadded = [&](const Expression& operand) {
    return operand.kind == Expression::Kind::Column && (operand.column < leftWidth) == isLeft;
  };
  const std::string_view name = calledName(condition);
  if (name == "not") {
    const Expression& operand = condition.arguments.front();
    return calledName(operand) == "is null" && isPadded(operand.arguments.front());
  }
  constexpr std::array<std::string_view, 6> kComparisons{"=", "<>", "<", "<=", ">", ">="};
  return std::ranges::count(kComparisons, name) > 0 && std::ranges::any_of(condition.arguments, isPadded);
}

// An outer join whose unmatched rows `WHERE` would drop need not make them.
JoinKind narrowedKind(JoinKind kind, const Conditions& where, std::size_t leftWidth) {
  const auto rejects = [&](bool isLeft) {
    return std::ranges::any_of(where, [&](const Expression& part) { return rejectsPadding(part, isLeft, leftWidth); });
  };
  const bool left = keepsLeft(kind) && !rejects(false);
  const bool right = keepsRight(kind) && !rejects(true);
  if (left) return right ? JoinKind::Full : JoinKind::Left;
  return right ? JoinKind::Right : JoinKind::Inner;
}

// Moves to `below` each condition that reads just one input, if that input is `open`.
void distribute(Conditions& conditions, Sides open, std::size_t leftWidth, std::array<Conditions, 2>& below) {
  Conditions kept;
  for (Expression& condition : conditions) {
    const Sides reads = sidesOf(condition, leftWidth);
    const bool isSafe = !mayFail(condition);
    if (isSafe && open.left && !reads.right) {
      below[0].push_back(std::move(condition));
    } else if (isSafe && open.right && !reads.left) {
      below[1].push_back(withoutFirstColumns(std::move(condition), leftWidth));
    } else {
      kept.push_back(std::move(condition));
    }
  }
  conditions = std::move(kept);
}

Relation pushIntoJoin(Relation relation, Conditions where) {
  Join& join = std::get<Join>(relation.operation);
  const std::size_t leftWidth = relation.inputs[0].schema.size();
  Conditions on = conjunctsOf(std::move(join.condition));
  std::array<Conditions, 2> below;
  join.kind = narrowedKind(join.kind, where, leftWidth);
  distribute(on, {.left = !keepsLeft(join.kind), .right = !keepsRight(join.kind)}, leftWidth, below);
  distribute(where, {.left = !keepsRight(join.kind), .right = !keepsLeft(join.kind)}, leftWidth, below);
  if (join.kind == JoinKind::Inner) append(on, std::exchange(where, {}));
  join.condition = allOf(std::move(on), relation.position);
  for (std::size_t side = 0; side < below.size(); ++side) {
    relation.inputs[side] = push(std::move(relation.inputs[side]), std::move(below[side]));
  }
  return filtered(std::move(relation), std::move(where));
}

// Takes out the conditions that hold as well for each input of `relation` as for its result.
Conditions takeForInputs(const Relation& relation, Conditions& conditions) {
  if (const auto* project = std::get_if<Project>(&relation.operation)) {
    return takeBelow(conditions, project->columns, true);
  }
  if (const auto* aggregate = std::get_if<Aggregate>(&relation.operation)) {
    // Without keys it gives a row even when a filter leaves it none.
    return aggregate->keys.empty() ? Conditions{} : takeBelow(conditions, aggregate->keys, false);
  }
  const auto* sort = std::get_if<Sort>(&relation.operation);
  const bool keepsAllRows = sort != nullptr && !sort->limit && sort->offset == 0;
  if (keepsAllRows || std::holds_alternative<Union>(relation.operation)) return std::exchange(conditions, {});
  // Nothing passes a sample, which a spout can take without parsing the rows that it drops.
  return {};
}

// Returns what gives the rows of `relation` that meet the conditions.
Relation push(Relation relation, Conditions conditions) {
  if (auto* filter = std::get_if<Filter>(&relation.operation)) {
    Conditions all = conjunctsOf(std::move(filter->condition));
    append(all, std::move(conditions));
    return push(std::move(relation.inputs.front()), std::move(all));
  }
  if (std::holds_alternative<Join>(relation.operation)) return pushIntoJoin(std::move(relation), std::move(conditions));
  const Conditions below = takeForInputs(relation, conditions);
  for (Relation& input : relation.inputs) input = push(std::move(input), below);
  return filtered(std::move(relation), std::move(conditions));
}

}  // namespace

Relation pushConditionsDown(Relation relation) {
  Schema schema = relation.schema;
  Relation result = push(std::move(relation), {});
  result.schema = std::move(schema);
  return result;
}

}  // namespace bora::sql
