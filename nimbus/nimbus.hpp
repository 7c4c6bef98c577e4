// The Nimbus daemon.
#pragma once

#include <functional>

#include "coordination/cluster_config.hpp"
#include "monitor/metrics_store.hpp"

namespace bora::internal {

/// Serves until `stopRequested`, which it asks several times a second. Throws `Error` if it cannot start.
/// It keeps `metrics` up to date, and gives `ui` to whoever asks.
void runNimbus(const ClusterConfig& config, MetricsStore& metrics, const UiReport& ui,
               const std::function<bool()>& stopRequested);

}  // namespace bora::internal
