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

std::uint64_t pack(CycleProbe probe) {
  return std::uint64_t{probe.wave} << 32U | std::uint64_t{probe.stage} << 16U | (probe.suspended ? 1U : 0U);
}

std::uint64_t pack(Report report) {
  return std::uint64_t{report.wave} << 32U | (report.ended ? 4U : 0U) | (report.worked ? 2U : 0U) |
         (report.suspended ? 1U : 0U);
}

CycleProbe unpackProbe(std::uint64_t bits) {
  return {static_cast<std::uint32_t>(bits >> 32U), static_cast<std::uint16_t>(bits >> 16U), (bits & 1U) != 0};
}

Report unpackReport(std::uint64_t bits) {
  return {static_cast<std::uint32_t>(bits >> 32U), (bits & 2U) != 0, (bits & 1U) != 0, (bits & 4U) != 0};
}

CycleProbe CycleCoordinator::start() {
  awaited_ = {cycle_.members.begin(), cycle_.members.end()};
  anyWorked_ = false;
  ++probe_.wave;
  return probe_;
}

std::optional<CycleProbe> CycleCoordinator::receive(ExecutorId member, Report report) {
  if (!report.ended && (report.wave != probe_.wave || awaited_.erase(member) == 0)) return std::nullopt;
  probe_.suspended = probe_.suspended || report.suspended;
  anyWorked_ = anyWorked_ || report.worked;
  if (report.ended) {
    probe_.stage = cycle_.endStage;
  } else if (!awaited_.empty()) {
    return std::nullopt;
  } else if (!anyWorked_) {
    ++probe_.stage;
  }
  return start();
}

}  // namespace bora::internal
