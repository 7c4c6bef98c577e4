#include "state/key_space.hpp"

#include <fmt/format.h>

#include <bora/key.hpp>

#include "topology-api/key_groups.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

std::string shown(std::string_view key) {
  std::string text;
  try {
    for (const Value& value : Key::fromEncoded(key).values()) text += (text.empty() ? "" : ", ") + value.toJson();
  } catch (const ValueError&) {
    return internal::quoted(key);
  }
  return "(" + printable(abbreviated(text)) + ")";
}

}  // namespace

GroupRange GroupRange::of(int taskIndex, int taskCount) {
  // The inverse of `ownerOfKeyGroup`.
  const auto count = static_cast<std::uint64_t>(taskCount);
  const auto firstOf = [count](int index) {
    return static_cast<std::uint32_t>((static_cast<std::uint64_t>(index) * kKeyGroups + count - 1) / count);
  };
  return {firstOf(taskIndex), firstOf(taskIndex + 1)};
}

KeySpace::KeySpace(const Topology& topology, TaskId task)
    : taskIndex_(task - topology.componentOfTask(task).firstTask),
      taskCount_(topology.componentOfTask(task).taskCount),
      range_(GroupRange::of(taskIndex_, taskCount_)) {
  const ComponentSpec& component = topology.componentOfTask(task);
  if (component.isSpout) {
    obstacle_ = "a spout has no keys and no timers: use byTask, or save its progress";
    return;
  }
  // An input that every task gets says nothing about keys, and may feed broadcast state beside them.
  std::vector<Edge> inputs = component.inputs;
  std::erase_if(inputs, [](const Edge& input) { return input.grouping == Grouping::All; });
  const auto allAre = [&](Grouping grouping) {
    return !inputs.empty() && std::ranges::all_of(inputs, [&](const Edge& input) {
      return input.grouping == grouping && input.keyFields.size() == inputs.front().keyFields.size();
    });
  };
  if (allAre(Grouping::Fields)) {
    const Edge& first = inputs.front();
    const Fields& names = topology.streamOf(first).fields;
    for (const std::size_t position : first.keyFields) fields_.push_back(names[position]);
  } else if (taskCount_ > 1 && !allAre(Grouping::Global)) {
    obstacle_ =
        "a key could reach any of its tasks: give all its inputs a fieldsGrouping by the same number of fields, or "
        "a globalGrouping, or give it a single task, or use byTask";
  }
}

void KeySpace::checkUsable(std::string_view stateTitle) const {
  if (!obstacle_.empty()) throw TopologyError{fmt::format("{} is kept by key, but {}", stateTitle, obstacle_)};
}

std::optional<KeyGroup> KeySpace::groupOf(std::string_view key) const {
  if (fields_.empty()) return 0;
  Decoder in{key};
  std::size_t size = 0;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (in.atEnd()) return std::nullopt;
    size += in.readEncoded().size();
  }
  return static_cast<KeyGroup>(keyGroupOf(hashOfKey(key.substr(0, size))));
}

std::optional<KeyGroup> KeySpace::find(std::string_view key) const {
  if (key.size() > kMaxKeyBytes) return std::nullopt;
  const auto group = groupOf(key);
  return group && range_.contains(*group) ? group : std::nullopt;
}

KeyGroup KeySpace::require(std::string_view key, std::string_view stateTitle) const {
  if (const auto group = find(key)) return *group;
  checkSize("a key", key.size(), kMaxKeyBytes, stateTitle);
  const std::string rule = fields_.empty()
                               ? "under a globalGrouping only the first task has keys"
                               : fmt::format("a key must start with the tuple's values of ({}), as they are",
                                             printable(fmt::to_string(fmt::join(fields_, ", "))));
  const auto group = groupOf(key);
  const std::string problem =
      group ? fmt::format("belongs to the task with index {}, not {}",
                          ownerOfKeyGroup(*group, static_cast<std::size_t>(taskCount_)), taskIndex_)
            : "has too few values";
  throw TopologyError{fmt::format("the key {} of {} {}: {}", shown(key), stateTitle, problem, rule)};
}

}  // namespace bora::internal
