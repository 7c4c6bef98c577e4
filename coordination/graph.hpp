// The shape of a topology, without its code: all that Nimbus knows of it.
#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "topology-api/topology.hpp"

namespace bora::internal {

/// How far and how fast Nimbus may change a component's executors by itself.
struct ScaleBounds {
  int least = 1;
  int most = 1;
  /// For how long a load must be seen before it leads to a step.
  std::chrono::milliseconds settling{};

  friend bool operator==(const ScaleBounds&, const ScaleBounds&) = default;
};

struct GraphComponent {
  std::string id;
  bool isSpout = false;
  int executors = 1;
  /// Whether `maxTasks` is the number of tasks. Otherwise there is one for each executor, and that many at most.
  bool fixedTasks = false;
  int maxTasks = kMaxTasks;
  /// The components that it subscribes to, by position.
  std::vector<std::size_t> sources{};
  /// `ComponentSpec::rank`.
  std::size_t rank = 0;
  /// Unset unless it asks for autoscaling.
  std::optional<ScaleBounds> autoscale{};

  [[nodiscard]] int tasks() const { return fixedTasks ? maxTasks : executors; }
  friend bool operator==(const GraphComponent&, const GraphComponent&) = default;
};

struct Graph {
  /// Sorted by id. Executors are numbered from 0 in this order, as in a `Topology`.
  std::vector<GraphComponent> components;
  /// A hash of the components, streams, fields and groupings, but not of how many executors each has.
  std::string fingerprint;
  /// `topology.workers`.
  int workers = 1;
  /// The longest `topology.message.timeout.secs`.
  std::chrono::milliseconds messageTimeout{30'000};
  /// `topology.seed`, which all workers must share.
  std::uint64_t seed = 0;

  [[nodiscard]] std::size_t executorCount() const;
  [[nodiscard]] std::int64_t taskCount() const;
  /// For each executor, its component's position.
  [[nodiscard]] std::vector<std::size_t> componentOfExecutors() const;
  friend bool operator==(const Graph&, const Graph&) = default;
};

Graph graphOf(const Topology& topology);

}  // namespace bora::internal
