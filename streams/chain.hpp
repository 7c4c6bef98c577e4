// Runs the steps of one component.
#pragma once

#include <bora/streams/stage.hpp>
#include <bora/streams/step.hpp>

namespace bora::internal {

struct ChainNode {
  /// Null for a node that only marks a place, and costs nothing.
  std::shared_ptr<const detail::Step> prototype{};
  std::size_t parent = 0;
  /// An element goes to the child that `Flow::way` names, and not to all.
  bool splits = false;
  /// It is an `eventTime` step, or below one.
  bool isTimed = false;
  /// What it emits, if it is an `ExitStep`.
  std::string stream{};
  Fields fields{};
};

/// The steps of one component, as a tree. The first is its root, and each comes after its parent.
struct ChainPlan {
  std::vector<ChainNode> nodes;
  /// The input also goes on unchanged on the default stream, if anything subscribes to that.
  bool keepsInput = false;
  /// Describes the keys and elements in the component's state, for a restore to compare.
  std::string keptTypes{};

  [[nodiscard]] bool setsTimes() const;
};

[[nodiscard]] detail::Factory<detail::Stage> stageOf(ChainPlan plan);

/// A bolt whose first step has state and timers, which a stage cannot.
[[nodiscard]] detail::Factory<Component> processBoltOf(ChainPlan plan);

}  // namespace bora::internal
