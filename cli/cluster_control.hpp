// Starts and stops the daemons of `bora cluster`. Both throw `Error`, also if another is at work on the same home.
#pragma once

#include "cli/cluster_home.hpp"
#include "coordination/protocol.hpp"

namespace bora::cli {

struct Startup {
  /// How many daemons were started.
  std::size_t started = 0;
  internal::UiReport ui;
};

/// Starts those that do not run, and returns once Nimbus leads and the supervisors have registered.
/// By default there are as many supervisors as before, or two. A failure stops what this call started.
Startup bringUp(const ClusterHome& home, std::optional<int> supervisors);

/// Stops the daemons and all workers. Returns how many of them were running.
std::size_t bringDown(const ClusterHome& home);

}  // namespace bora::cli
