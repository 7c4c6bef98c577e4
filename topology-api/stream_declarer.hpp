// Asks a component for its streams.
#pragma once

#include "topology-api/topology.hpp"

namespace bora::internal {

/// Fills in `component.streams` and `component.isSampler`. Throws `TopologyError`.
void declareStreams(ComponentSpec& component, std::vector<Subscription> inputs);

}  // namespace bora::internal
