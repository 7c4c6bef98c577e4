// Lets other folders rewrite a topology before it runs, as a database plans a query.
#pragma once

#include "topology-api/blueprint.hpp"
#include "topology-api/topology.hpp"

namespace bora::internal {

/// What planners work on.
struct Plan {
  detail::Blueprint blueprint;
  /// Set it after changing `blueprint`.
  bool isChanged = false;
  /// For `bora explain`. Also say what was considered and not done.
  std::vector<Decision> decisions;

  /// Throws `TopologyError` if there is no such component.
  detail::ComponentDraft& component(std::string_view id);
  /// Throws `TopologyError` if the id is taken or is no valid name.
  detail::ComponentDraft& addBolt(std::string id, detail::Factory<Component> factory, int executors);
};

/// `topology` is what `plan.blueprint` gives so far. The client and every worker plan for themselves, so the outcome
/// may depend on nothing but these two, and not on the seed or on the numbers of executors that a rebalance has set.
/// Throws `TopologyError`.
using Planner = void (*)(const Topology& topology, Plan& plan);

/// For static initialisation. Planners run in the order of their registration.
void registerPlanner(Planner planner) noexcept;
[[nodiscard]] std::span<const Planner> planners();

}  // namespace bora::internal
