// Times the placing of 10,000 executors in all the slots of 500 simulated supervisors.
#include <fmt/core.h>

#include "nimbus/scheduler.hpp"

using namespace bora::internal;

namespace {

constexpr int kExecutors = 10'000;
constexpr int kSupervisors = 500;

/// Components of 1 to 199 executors, each fed by the two before it.
Graph pipeline() {
  Graph graph;
  for (int left = kExecutors; left > 0; left -= graph.components.back().executors) {
    const std::size_t position = graph.components.size();
    GraphComponent component{.id = fmt::format("{:05}", position),
                             .isSpout = position == 0,
                             .executors = std::min(left, 1 + static_cast<int>(position * 37 % 199)),
                             .rank = position};
    for (std::size_t back = 1; back <= std::min<std::size_t>(position, 2); ++back) {
      component.sources.push_back(position - back);
    }
    graph.components.push_back(std::move(component));
  }
  return graph;
}

}  // namespace

int main() {
  const Graph graph = pipeline();
  std::vector<SupervisorRecord> supervisors;
  supervisors.reserve(kSupervisors);
  for (int i = 0; i < kSupervisors; ++i) {
    const Address address{fmt::format("node{}", i), 6628};
    supervisors.push_back({fmt::format("{:032x}", i), address, {6700, 6701, 6702, 6703}, {}});
  }

  const auto start = std::chrono::steady_clock::now();
  SlotPool pool{supervisors, {}};
  const std::vector<Slot> slots = pool.take(pool.freeSlots());
  const auto hands = dealExecutors(graph, slots.size());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  std::size_t placed = 0;
  for (const auto& hand : hands) placed += hand.size();
  fmt::print(R"({{"executors": {}, "supervisors": {}, "workers": {}, "seconds": {:.6f}}})"
             "\n",
             placed, supervisors.size(), slots.size(), elapsed.count());
  return placed == kExecutors ? 0 : 1;
}
