#include "coordination/scale_bounds.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"

namespace bora::internal {
namespace {

constexpr std::string_view kLeastKey = "topology.autoscale.min.executors";
constexpr std::string_view kMostKey = "topology.autoscale.max.executors";
constexpr std::string_view kSettlingKey = "topology.autoscale.settling.secs";

/// Further tasks would get no tuples, or all of them again.
bool cannotShareInput(const ComponentSpec& spec) {
  return !spec.isSpout && std::ranges::all_of(spec.inputs, [](const Edge& input) {
    return input.grouping == Grouping::Global || input.grouping == Grouping::All;
  });
}

std::optional<ScaleBounds> boundsOf(const ComponentSpec& spec, const GraphComponent& component, const Config& common) {
  const Config& config = spec.config;
  const auto isOwn = [&](std::string_view key) {
    return config.contains(key) && config.get(key, "") != common.get(key, "");
  };
  const auto refusal = [&](const std::string& cause) {
    return TopologyError{fmt::format("{} cannot be autoscaled: {}", spec.title(), cause)};
  };
  if (!config.contains(kMostKey)) {
    if (isOwn(kLeastKey)) throw refusal(fmt::format("it has {} and no {}", kLeastKey, kMostKey));
    return std::nullopt;
  }
  for (const std::string_view key : {kLeastKey, kMostKey, kSettlingKey}) {
    if (!usesEnvironment(config.get(key, ""))) continue;
    throw refusal(fmt::format("{} uses the environment of the workers, and it is Nimbus that needs it", key));
  }

  const int least = config.get<int>(kLeastKey);
  const int most = config.get<int>(kMostKey);
  // A maximum of its own beats the minimum of all.
  if (least > most && (isOwn(kLeastKey) || !isOwn(kMostKey))) {
    throw refusal(fmt::format("{} is {}, which is above {}, {}", kLeastKey, least, kMostKey, most));
  }
  for (const auto& [key, executors] : {std::pair{kMostKey, most}, std::pair{kLeastKey, least}}) {
    if (!isOwn(key) || executors == 1) continue;
    if (cannotShareInput(spec)) throw refusal("each of its inputs has a globalGrouping or an allGrouping");
    if (executors <= component.maxTasks) continue;
    throw refusal(fmt::format("{} is {}, and a rebalance can give it {} at most{}", key, executors, component.maxTasks,
                              component.fixedTasks ? ", because setNumTasks fixed its tasks" : ""));
  }
  if (cannotShareInput(spec) || component.maxTasks == 1) return std::nullopt;

  const std::chrono::duration<double> settling{config.get<double>(kSettlingKey)};
  return ScaleBounds{std::min({least, most, component.maxTasks}), std::min(most, component.maxTasks),
                     std::chrono::round<std::chrono::milliseconds>(settling)};
}

}  // namespace

void addScaleBounds(const Topology& topology, Graph& graph) {
  bool hasMost = topology.config().contains(kMostKey);
  std::int64_t tasks = 0;
  for (std::size_t position = 0; position < graph.components.size(); ++position) {
    const ComponentSpec& spec = topology.components()[position];
    GraphComponent& component = graph.components[position];
    component.autoscale = boundsOf(spec, component, topology.config());
    hasMost = hasMost || spec.config.contains(kMostKey);
    if (component.autoscale) tasks += component.fixedTasks ? component.maxTasks : component.autoscale->most;
  }
  if (!hasMost && topology.config().contains(kLeastKey)) {
    throw TopologyError{fmt::format("{} does nothing without {}, which turns autoscaling on", kLeastKey, kMostKey)};
  }
  if (tasks > kMaxTasks) {
    throw TopologyError{
        fmt::format("{} allows {} tasks in all, and a topology can have {}", kMostKey, tasks, kMaxTasks)};
  }
}

void checkCanGrow(const Graph& graph, const std::function<void(const Deployment&)>& build) {
  Deployment largest{.executors = {}, .seed = graph.seed};
  bool grows = false;
  for (const GraphComponent& component : graph.components) {
    const int most = std::max(component.executors, component.autoscale ? component.autoscale->most : 0);
    largest.executors[component.id] = most;
    grows = grows || most > component.executors;
  }
  try {
    if (grows) build(largest);
  } catch (const TopologyError& error) {
    throw TopologyError{fmt::format("the topology cannot grow to {}: {}; setNumTasks(1) keeps a component as it is",
                                    kMostKey, error.what())};
  }
}

}  // namespace bora::internal
