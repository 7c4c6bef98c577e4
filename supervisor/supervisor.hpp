// The supervisor daemon.
#pragma once

#include <functional>

#include "coordination/cluster_config.hpp"

namespace bora::internal {

/// Runs this machine's workers until `stopRequested`, which it asks several times a second, and leaves
/// them running. `configFile` is where `config` came from, for the workers; it is empty for the
/// defaults. Throws `Error` if it cannot start.
void runSupervisor(const ClusterConfig& config, const std::filesystem::path& configFile,
                   const std::function<bool()>& stopRequested);

}  // namespace bora::internal
