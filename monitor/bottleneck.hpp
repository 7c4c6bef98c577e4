// Finds the component that holds a topology back.
#pragma once

#include "monitor/live_view.hpp"

namespace bora::internal {

/// The bolt with the busiest executor, among those that have little time to spare and that input waits for. Time for
/// which an executor is held back is not busy, so those that merely wait behind it are never named. Failing that, it is
/// a bolt whose late acks a spout waits for. Where the bolts all keep up, it is a spout that cannot go faster, if there
/// is one.
[[nodiscard]] std::optional<Bottleneck> bottleneckAmong(const std::vector<ComponentView>& components);

}  // namespace bora::internal
