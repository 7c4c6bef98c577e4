#include "operators/joins/join_layout.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::array<std::string_view, 2> kSideNames{"left", "right"};

std::size_t indexIn(const Fields& fields, const std::string& field) {
  return static_cast<std::size_t>(std::ranges::find(fields, field) - fields.begin());
}

bool contains(const Fields& fields, const std::string& field) {
  return indexIn(fields, field) < fields.size();
}

std::size_t findInput(const detail::JoinQuery& query, Side side, const Inputs& inputs) {
  const auto& wanted = query.inputs[side];
  if (wanted.component.empty()) {
    throw TopologyError{fmt::format("the join has no {0} input; name it with {0}(component, keys)", kSideNames[side])};
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].stream.component == wanted.component && inputs[i].stream.name == wanted.stream) return i;
  }
  Fields known;
  for (const auto& input : inputs) known.push_back(input.stream.component);
  throw TopologyError{fmt::format("the join's {} input is {}, to which the bolt does not subscribe{}", kSideNames[side],
                                  originOf(wanted.component, wanted.stream),
                                  contains(known, wanted.component) ? "" : suggestion(wanted.component, known))};
}

void checkKeys(const detail::JoinQuery& query) {
  const auto& [left, right] = query.inputs;
  if (left.keys.size() != right.keys.size()) {
    throw TopologyError{
        fmt::format("the join's keys {} and {} differ in length", listOf(left.keys), listOf(right.keys))};
  }
  for (const auto& input : query.inputs) {
    for (const std::string& key : input.keys) {
      if (std::ranges::count(input.keys, key) == 1) continue;
      throw TopologyError{fmt::format("the join's key {} has {} twice", listOf(input.keys), internal::quoted(key))};
    }
  }
}

void checkGroupings(const detail::JoinQuery& query, const Subscription& left, const Subscription& right) {
  const Fields& leftKeys = query.inputs[kLeft].keys;
  const Fields& rightKeys = query.inputs[kRight].keys;
  const auto correspond = [&](const std::string& leftField, const std::string& rightField) {
    return contains(leftKeys, leftField) && indexIn(leftKeys, leftField) == indexIn(rightKeys, rightField);
  };
  if (left.partitionedBy && right.partitionedBy &&
      std::ranges::equal(*left.partitionedBy, *right.partitionedBy, correspond)) {
    return;
  }
  if (leftKeys.empty())
    throw TopologyError{"a join with no key needs a globalGrouping of both inputs, or a single task"};
  throw TopologyError{fmt::format(
      "equal keys must reach one task: give {} a fieldsGrouping by {} and {} one by {}, or give both a globalGrouping",
      originOf(left.stream.component, left.stream.name), listOf(leftKeys),
      originOf(right.stream.component, right.stream.name), listOf(rightKeys))};
}

void nameFields(JoinLayout& layout, const Fields& added) {
  std::array<Fields, 2> names{layout.streams[kLeft].fields, {}};
  const Fields& right = layout.streams[kRight].fields;
  for (std::size_t position = 0; position < right.size(); ++position) {
    if (std::ranges::any_of(layout.sharedKeys, [&](const auto& key) { return key[kRight] == position; })) continue;
    layout.rightPositions.push_back(position);
    names[kRight].push_back(right[position]);
  }
  for (const Side side : kSides) {
    for (const std::string& name : names[side]) {
      const bool clashes = contains(names[otherThan(side)], name) || contains(added, name);
      layout.fields.push_back(clashes ? fmt::format("{}_{}", kSideNames[side], name) : name);
    }
  }
  layout.fields.insert(layout.fields.end(), added.begin(), added.end());
  for (const std::string& name : layout.fields) {
    if (std::ranges::count(layout.fields, name) == 1) continue;
    throw TopologyError{
        fmt::format("the join would have the field {} twice, since clashing names get left_ or right_ "
                    "before them; rename it above the join",
                    internal::quoted(name))};
  }
}

}  // namespace

JoinLayout JoinLayout::of(const detail::JoinQuery& query, const Inputs& inputs, const Fields& added) {
  const std::size_t left = findInput(query, kLeft, inputs);
  const std::size_t right = findInput(query, kRight, inputs);
  if (left == right) {
    throw TopologyError{"both sides of the join are the same stream; to join it with itself, emit it on two streams"};
  }
  if (inputs.size() != 2) throw TopologyError{fmt::format("a join takes two inputs, not {}", inputs.size())};
  checkKeys(query);

  JoinLayout layout;
  layout.kind = query.kind;
  layout.streams = {inputs[left].stream, inputs[right].stream};
  layout.firstInput = left == 0 ? kLeft : kRight;
  for (std::size_t i = 0; i < query.inputs[kLeft].keys.size(); ++i) {
    const std::string& leftKey = query.inputs[kLeft].keys[i];
    const std::string& rightKey = query.inputs[kRight].keys[i];
    layout.keys.push_back({layout.streams[kLeft].positionOf(leftKey), layout.streams[kRight].positionOf(rightKey)});
    if (leftKey == rightKey) layout.sharedKeys.push_back(layout.keys.back());
  }
  checkGroupings(query, inputs[left], inputs[right]);
  nameFields(layout, added);
  return layout;
}

void JoinLayout::putFirst(const Fields& groupedBy) {
  std::ranges::stable_sort(
      keys, {}, [&](const auto& key) { return indexIn(groupedBy, streams[firstInput].fields[key[firstInput]]); });
}

std::string JoinLayout::describe() const {
  static constexpr std::array<std::string_view, 4> kKinds{"an inner", "a left", "a right", "a full"};
  std::array<Fields, 2> names;
  for (const auto& key : keys) {
    for (const Side side : kSides) names[side].push_back(streams[side].fields[key[side]]);
  }
  return fmt::format("{} join of {} and {} on {} = {}", kKinds.at(static_cast<std::size_t>(kind)),
                     listOf(streams[kLeft].fields), listOf(streams[kRight].fields), listOf(names[kLeft]),
                     listOf(names[kRight]));
}

}  // namespace bora::internal
