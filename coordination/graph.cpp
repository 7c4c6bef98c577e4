#include "coordination/graph.hpp"

#include <algorithm>

#include "coordination/digest.hpp"
#include "coordination/scale_bounds.hpp"
#include "topology-api/config_keys.hpp"

namespace bora::internal {
namespace {

/// The environment is the worker's, so a value that uses it is not known here.
template <class T>
T knownOr(const Config& config, std::string_view key, T fallback) {
  return usesEnvironment(config.get(key, "")) ? fallback : config.get<T>(key, fallback);
}

GraphComponent outline(const ComponentSpec& spec) {
  GraphComponent component{.id = spec.id,
                           .isSpout = spec.isSpout,
                           .executors = spec.executorCount,
                           .fixedTasks = spec.config.contains("topology.tasks"),
                           .maxTasks = spec.config.get("topology.max.task.parallelism", kMaxTasks),
                           .rank = spec.rank};
  for (const Edge& input : spec.inputs) {
    if (!input.keyFields.empty()) component.maxTasks = std::min<int>(component.maxTasks, kKeyGroups);
    component.sources.push_back(input.source);
  }
  if (component.fixedTasks) component.maxTasks = spec.taskCount;
  std::ranges::sort(component.sources);
  component.sources.erase(std::ranges::unique(component.sources).begin(), component.sources.end());
  return component;
}

std::string fingerprintOf(const Topology& topology) {
  Digest digest;
  for (const ComponentSpec& spec : topology.components()) {
    digest.add(spec.id).add(spec.isSpout ? "spout" : "bolt").add(spec.streams.size());
    for (const auto& stream : spec.streams) {
      digest.add(stream ? stream->name : "");
      if (!stream) continue;
      digest.add(stream->direct ? "direct" : "grouped").add(stream->fields.size());
      for (const std::string& field : stream->fields) digest.add(field);
    }
    digest.add(spec.inputs.size());
    for (const Edge& input : spec.inputs) {
      digest.add(input.source).add(input.stream).add(static_cast<std::size_t>(input.grouping));
      digest.add(input.keyFields.size());
      for (const std::size_t field : input.keyFields) digest.add(field);
    }
  }
  return digest.hex();
}

}  // namespace

std::size_t Graph::executorCount() const {
  std::size_t count = 0;
  for (const GraphComponent& component : components) count += static_cast<std::size_t>(component.executors);
  return count;
}

std::int64_t Graph::taskCount() const {
  std::int64_t count = 0;
  for (const GraphComponent& component : components) count += component.tasks();
  return count;
}

std::vector<std::size_t> Graph::componentOfExecutors() const {
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < components.size(); ++position) {
    positions.insert(positions.end(), static_cast<std::size_t>(components[position].executors), position);
  }
  return positions;
}

Graph graphOf(const Topology& topology) {
  constexpr std::string_view kTimeoutKey = "topology.message.timeout.secs";
  const auto defaultTimeout = Config{}.get<double>(kTimeoutKey);
  Graph graph;
  double timeout = 0;
  for (const ComponentSpec& spec : topology.components()) {
    graph.components.push_back(outline(spec));
    timeout = std::max(timeout, knownOr(spec.config, kTimeoutKey, defaultTimeout));
  }
  addScaleBounds(topology, graph);
  graph.fingerprint = fingerprintOf(topology);
  graph.workers = knownOr(topology.config(), "topology.workers", graph.workers);
  graph.messageTimeout = std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>{timeout});
  graph.seed = knownOr(topology.config(), "topology.seed", graph.seed);
  return graph;
}

}  // namespace bora::internal
