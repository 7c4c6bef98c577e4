#include "nimbus/autoscaler.hpp"

#include <algorithm>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Seconds = std::chrono::duration<double>;

/// A load has lasted for a settling time if each of these parts of it shows it.
constexpr int kSlicesInSettling = 3;
constexpr std::chrono::seconds kLongestSlice{60};
/// What happened in a longer gap between two calls is not known.
constexpr std::chrono::seconds kLongestGap{3};
/// A backlog is to be worked off in this many settling times.
constexpr int kCatchUpSettlings = 10;
/// At 75% busy, what came during a pause takes this many times as long to work off.
constexpr int kPausesToCatchUp = 3;
constexpr double kStuckBusy = 0.5;

bool isSteady(const TopologyReport& report) {
  return report.status == "ACTIVE" && report.settled && report.problem.empty();
}

/// A bolt that works and takes no input is stuck, or in `finish`. The others then seem idle, and a drain would not end.
bool hasStuckBolt(const Graph& graph, const Loads& loads) {
  for (std::size_t position = 0; position < loads.size(); ++position) {
    const ComponentLoad& load = loads[position];
    const GraphComponent& component = graph.components[position];
    if (!component.isSpout && load.rate <= 0 && load.meanBusy * component.executors > kStuckBusy) return true;
  }
  return false;
}

}  // namespace

bool asksForAutoscaling(const Graph& graph) {
  return std::ranges::any_of(graph.components, [](const GraphComponent& it) { return it.autoscale.has_value(); });
}

Autoscaler::Decision Autoscaler::decide(const TopologyReport& report, const LiveView& view, TimePoint now) {
  const Life life{report.generation, report.restarts, report.rollbacks};
  const bool hasLapsed = now - std::exchange(lastCallAt_, now) > kLongestGap;
  const bool isUsable = isSteady(report) && !view.isStale && view.span > 0;
  if (std::exchange(life_, life) != life || hasLapsed || !isUsable) interrupt();
  if (!isUsable) return {};

  Decision decision;
  followGraph(report, view, now, decision);
  if (const std::optional<Loads> loads = measure(view, now)) {
    weigh(*loads, view.time, now, decision);
    sliceStart_ = now;
    if (!decision.steps.empty() || hasStuckBolt(graph_, *loads)) interrupt();
  }
  return decision;
}

void Autoscaler::followGraph(const TopologyReport& report, const LiveView& view, TimePoint now, Decision& decision) {
  if (std::exchange(generation_, report.generation) == report.generation && report.graph == graph_) return;
  if (report.graph == ordered_) {
    for (auto& [position, scaler] : scalers_) {
      const int executors = report.graph.components[position].executors;
      if (executors != graph_.components[position].executors) scaler.granted(now, executors);
    }
    graph_ = report.graph;
  } else if (report.graph != graph_) {
    startAfresh(report.graph);  // the operator has changed something, and what was learnt may no longer hold
  } else if (ordered_ && !report.refusal.empty()) {
    noteUndone(report.refusal, view.time, decision);
  }
  ordered_.reset();
}

void Autoscaler::noteUndone(const std::string& refusal, Moment time, Decision& decision) {
  std::vector<std::size_t> changed;
  std::vector<std::size_t> named;
  for (const auto& [position, scaler] : scalers_) {
    const GraphComponent& component = graph_.components[position];
    if (component.executors == ordered_->components[position].executors) continue;
    changed.push_back(position);
    if (refusal.find(internal::quoted(component.id)) != std::string::npos) named.push_back(position);
  }
  for (const std::size_t position : named.empty() ? changed : named) {
    const GraphComponent& component = graph_.components[position];
    scalers_.at(position).freeze();
    decision.remarks.push_back({time, component.id, component.executors, component.executors,
                                "it is no longer scaled, as the last step was undone: " + refusal});
  }
}

void Autoscaler::startAfresh(const Graph& graph) {
  graph_ = graph;
  scalers_.clear();
  shortestSettling_ = std::chrono::days{1};
  for (std::size_t position = 0; position < graph.components.size(); ++position) {
    const GraphComponent& component = graph.components[position];
    if (!component.autoscale) continue;
    scalers_.emplace(position, component);
    shortestSettling_ = std::min<Duration>(shortestSettling_, component.autoscale->settling);
  }
  interrupt();
}

void Autoscaler::interrupt() {
  meter_ = {};
  steadySince_ = sliceStart_ = kNever;
  for (auto& [position, scaler] : scalers_) scaler.interrupt();
}

std::optional<Loads> Autoscaler::measure(const LiveView& view, TimePoint now) {
  if (steadySince_ == kNever) {
    steadySince_ = now;
    const Duration pause = now - flowedAt_.value_or(now);
    caughtUpAt_ = now + std::min(kPausesToCatchUp * pause, kCatchUpSettlings * shortestSettling_);
  }
  flowedAt_ = now;
  const double steadyFor = Seconds{now - steadySince_}.count();
  // Until then the view shows the pause, or the backlog that it left.
  if (sliceStart_ == kNever && (steadyFor < view.span || now < caughtUpAt_)) return std::nullopt;
  if (!meter_.add(graph_, view, steadyFor)) {
    interrupt();
    return std::nullopt;
  }
  sliceStart_ = std::min(sliceStart_, now);
  if (now - sliceStart_ < std::min<Duration>(shortestSettling_ / kSlicesInSettling, kLongestSlice)) return std::nullopt;
  Loads loads = meter_.take();
  markJams(graph_, loads);
  return loads;
}

void Autoscaler::weigh(const Loads& loads, Moment time, TimePoint now, Decision& decision) {
  if (hasStuckBolt(graph_, loads)) return;
  std::vector<int> ceilings;
  ceilings.reserve(loads.size());
  for (const GraphComponent& component : graph_.components) ceilings.push_back(component.executors);
  for (const auto& [position, scaler] : scalers_) ceilings[position] = scaler.ceiling();
  const std::vector<Demand> demands =
      demandsOf(graph_, loads, ceilings, kCatchUpSettlings * Seconds{shortestSettling_}.count());

  Graph next = graph_;
  std::vector<ScalingStep> steps;
  bool isDue = false;
  bool hasStalled = false;
  for (auto& [position, scaler] : scalers_) {
    const GraphComponent& component = graph_.components[position];
    if (auto news = scaler.observe(loads[position], demands[position], sliceStart_, now)) {
      decision.remarks.push_back({time, component.id, component.executors, component.executors, std::move(*news)});
    }
    hasStalled = hasStalled || scaler.ceiling() < ceilings[position];
    if (const auto& wish = scaler.wish()) {
      steps.push_back({time, component.id, component.executors, wish->executors, wish->reason});
      next.components[position].executors = wish->executors;
      isDue = isDue || wish->isDue;
    }
  }
  // After a stall, the others' wishes are for input that will not come.
  if (!isDue || hasStalled) return;
  decision.steps = std::move(steps);
  ordered_ = std::move(next);
}

}  // namespace bora::internal
