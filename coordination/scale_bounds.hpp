// Reads `topology.autoscale.*`.
#pragma once

#include <functional>

#include "coordination/graph.hpp"

namespace bora::internal {

/// Sets the `autoscale` of each component of `graph`, which is otherwise complete. Throws `TopologyError` for bounds
/// that cannot work. Those of the whole topology are cut down to what each bolt can use.
void addScaleBounds(const Topology& topology, Graph& graph);

/// Builds the topology with as many executors as autoscaling may give it, if it asks for any. Throws `TopologyError` if
/// a component refuses them, as a window does whose groups would be split.
void checkCanGrow(const Graph& graph, const std::function<void(const Deployment&)>& build);

}  // namespace bora::internal
