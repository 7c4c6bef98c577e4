// The Nimbus daemon.
#pragma once

#include <functional>

#include "coordination/cluster_config.hpp"

namespace bora::internal {

/// Serves until `stopRequested`, which it asks several times a second. Throws `Error` if it cannot start.
void runNimbus(const ClusterConfig& config, const std::function<bool()>& stopRequested);

}  // namespace bora::internal
