// Runs a topology's executors, one thread each, and carries messages between them.
#pragma once

#include <memory>

#include <bora/stats.hpp>

#include "topology-api/topology.hpp"

namespace bora::internal {

/// Thread-safe. See `LocalCluster` for the meaning of each call.
class Worker {
 public:
  /// Starts the threads. Throws `Error`.
  explicit Worker(std::shared_ptr<const Topology> topology);
  ~Worker();

  void activate();
  void deactivate();
  void drain();
  void kill();

  /// Whether every executor ended within `limit`. After a failure, one that is stuck in user code may never.
  bool waitFor(std::chrono::nanoseconds limit);
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] TopologyStats stats() const;
};

}  // namespace bora::internal
