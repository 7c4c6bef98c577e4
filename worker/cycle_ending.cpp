#include "worker/cycle_ending.hpp"

namespace bora::internal {

std::optional<Cycle> cycleOf(const Topology& topology, const ComponentSpec& component) {
  std::vector<const ComponentSpec*> components;
  for (const ComponentSpec& other : topology.components()) {
    if (topology.shareCycle(component, other)) components.push_back(&other);
  }
  if (components.empty()) return std::nullopt;
  std::ranges::sort(components, {}, &ComponentSpec::rank);

  Cycle cycle;
  for (const ComponentSpec* member : components) {
    std::ranges::copy(member->executors(), std::back_inserter(cycle.members));
    ++cycle.endStage;
    if (member == &component) cycle.finishStage = cycle.endStage;
  }
  ++cycle.endStage;
  return cycle;
}

Probe CycleCoordinator::start() {
  awaited_ = {members_.begin(), members_.end()};
  anyWorked_ = false;
  ++probe_.wave;
  return probe_;
}

std::optional<Probe> CycleCoordinator::receive(ExecutorId member, Report report) {
  if (report.wave != probe_.wave || awaited_.erase(member) == 0) return std::nullopt;
  anyWorked_ = anyWorked_ || report.worked;
  if (!awaited_.empty()) return std::nullopt;
  if (!anyWorked_) ++probe_.stage;
  return start();
}

}  // namespace bora::internal
