#include "nimbus/scheduler.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include <fmt/core.h>

namespace bora::internal {
namespace {

using Positions = std::vector<std::size_t>;

std::vector<Positions> neighboursIn(const Graph& graph) {
  std::vector<Positions> neighbours(graph.components.size());
  for (std::size_t target = 0; target < neighbours.size(); ++target) {
    for (const std::size_t source : graph.components[target].sources) {
      neighbours[source].push_back(target);
      neighbours[target].push_back(source);
    }
  }
  return neighbours;
}

/// The components depth first, along and against the streams, so that each mostly follows a neighbour.
Positions walk(const Graph& graph, const std::vector<Positions>& neighbours) {
  Positions pending(neighbours.size());
  std::iota(pending.rbegin(), pending.rend(), 0);
  std::ranges::stable_sort(pending, std::greater{}, [&](std::size_t at) { return graph.components[at].rank; });
  Positions order;
  std::vector<bool> seen(neighbours.size());
  while (!pending.empty()) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    order.push_back(next);
    pending.insert(pending.end(), neighbours[next].rbegin(), neighbours[next].rend());
  }
  return order;
}

/// Every worker gets an equal share of each component. This places the executors that are left
/// over, the extras, of which a worker takes at most one for each component.
class Extras {
 public:
  Extras(const Graph& graph, std::size_t workers)
      : graph_(graph),
        neighbours_(neighboursIn(graph)),
        workersOf_(graph.components.size()),
        componentsOf_(workers),
        room_(workers),
        pull_(workers) {
    std::size_t total = 0;
    for (std::size_t component = 0; component < workersOf_.size(); ++component) total += countOf(component);
    for (std::size_t worker = 0; worker < workers; ++worker) {
      room_[worker] = static_cast<int>(total / workers + (worker < total % workers ? 1 : 0));
      if (room_[worker] > 0) open_.emplace(-room_[worker], worker);
    }
    for (const std::size_t component : walk(graph, neighbours_)) place(component);
  }

  [[nodiscard]] bool has(std::size_t worker, std::size_t component) const {
    return componentsOf_[worker].contains(component);
  }
  [[nodiscard]] const Positions& workersOf(std::size_t component) const { return workersOf_[component]; }

 private:
  [[nodiscard]] std::size_t countOf(std::size_t component) const {
    return static_cast<std::size_t>(graph_.components[component].executors) % room_.size();
  }

  void place(std::size_t component) {
    const std::size_t count = countOf(component);
    if (count == 0) return;
    for (const std::size_t worker : mostAttractive(component, count)) add(worker, component);

    // Then the emptiest, which have room for the neighbours to come.
    Positions emptiest;
    for (auto next = open_.begin(); next != open_.end() && workersOf_[component].size() + emptiest.size() < count;
         ++next) {
      if (!has(next->second, component)) emptiest.push_back(next->second);
    }
    for (const std::size_t worker : emptiest) add(worker, component);

    for (std::size_t full = 0; workersOf_[component].size() < count; ++full) {
      if (has(full, component)) continue;
      makeRoom(full);
      add(full, component);
    }
  }

  /// Up to `count` workers with room that hold extras of the component's neighbours.
  Positions mostAttractive(std::size_t component, std::size_t count) {
    Positions workers;
    for (const std::size_t neighbour : neighbours_[component]) {
      // In proportion to the part of the neighbour's traffic that one of its executors has.
      const std::int64_t weight = (std::int64_t{1} << 32U) / graph_.components[neighbour].executors;
      for (const std::size_t worker : workersOf_[neighbour]) {
        if (room_[worker] == 0) continue;
        if (pull_[worker] == 0) workers.push_back(worker);
        pull_[worker] += weight;
      }
    }
    Positions best(std::min(count, workers.size()));
    std::partial_sort_copy(workers.begin(), workers.end(), best.begin(), best.end(), [&](std::size_t a, std::size_t b) {
      return std::tie(pull_[b], room_[b], a) < std::tie(pull_[a], room_[a], b);
    });
    for (const std::size_t worker : workers) pull_[worker] = 0;
    return best;
  }

  /// For when all workers with room hold the component being placed. Such a worker has fewer other
  /// extras than a full one, so the full one has an extra that can move there.
  void makeRoom(std::size_t full) {
    const std::size_t spare = open_.begin()->second;
    const std::size_t moved =
        *std::ranges::find_if(componentsOf_[full], [&](std::size_t other) { return !has(spare, other); });
    componentsOf_[full].erase(moved);
    std::erase(workersOf_[moved], full);
    ++room_[full];
    add(spare, moved);
  }

  void add(std::size_t worker, std::size_t component) {
    componentsOf_[worker].insert(component);
    workersOf_[component].push_back(worker);
    open_.erase({-room_[worker], worker});
    if (--room_[worker] > 0) open_.emplace(-room_[worker], worker);
  }

  const Graph& graph_;
  std::vector<Positions> neighbours_;
  std::vector<Positions> workersOf_;
  std::vector<std::set<std::size_t>> componentsOf_;
  std::vector<int> room_;
  /// The workers with room, by minus their room.
  std::set<std::pair<int, std::size_t>> open_;
  /// Scratch space for `mostAttractive`, zero between calls.
  std::vector<std::int64_t> pull_;
};

}  // namespace

std::vector<std::vector<ExecutorId>> dealExecutors(const Graph& graph, std::size_t workers) {
  if (workers == 0 || workers > graph.executorCount()) {
    throw Error{fmt::format("{} executors cannot be dealt to {} workers", graph.executorCount(), workers)};
  }
  const Extras extras{graph, workers};
  std::vector<std::vector<ExecutorId>> hands(workers);
  ExecutorId next = 0;
  for (std::size_t component = 0; component < graph.components.size(); ++component) {
    const std::size_t share = static_cast<std::size_t>(graph.components[component].executors) / workers;
    for (std::size_t dealt = 0; dealt < share * workers; ++dealt) hands[dealt % workers].push_back(next++);
    for (const std::size_t worker : extras.workersOf(component)) hands[worker].push_back(next++);
  }
  return hands;
}

SlotPool::SlotPool(const std::vector<SupervisorRecord>& supervisors, const std::vector<Slot>& taken) {
  for (const SupervisorRecord& supervisor : supervisors) {
    const std::vector<std::uint16_t>& ports = supervisor.slotPorts;
    machines_[supervisor.id] = {supervisor.address.host, ports.size(), {ports.begin(), ports.end()}};
  }
  // The port is in use even if the supervisor has since changed its host name.
  for (const Slot& slot : taken) {
    if (const auto found = machines_.find(slot.supervisor); found != machines_.end()) {
      found->second.freePorts.erase(slot.address.port);
    }
  }
}

std::size_t SlotPool::freeSlots() const {
  std::size_t count = 0;
  for (const auto& [id, machine] : machines_) count += machine.freePorts.size();
  return count;
}

std::vector<Slot> SlotPool::take(std::size_t count, const std::vector<Slot>& preferred,
                                 const std::vector<Slot>& siblings) {
  if (count > freeSlots()) throw Error{fmt::format("{} slots are needed, and {} are free", count, freeSlots())};

  std::map<std::string_view, std::size_t> workersOn;
  for (const Slot& slot : siblings) ++workersOn[slot.supervisor];
  // For each supervisor, the positions in `preferred` of its free slots.
  std::map<std::string_view, std::queue<std::size_t>> wishes;
  std::set<Slot> seen;
  for (std::size_t position = 0; position < preferred.size(); ++position) {
    const Slot& slot = preferred[position];
    const auto found = machines_.find(slot.supervisor);
    if (found != machines_.end() && found->second.host == slot.address.host &&
        found->second.freePorts.contains(slot.address.port) && seen.insert(slot).second) {
      wishes[slot.supervisor].push(position);
    }
  }

  // Slot by slot, to the supervisor with the fewest of these workers. Preferences only break ties,
  // which keeps as many of them as an even spread allows.
  const std::size_t noWish = preferred.size();
  std::set<std::tuple<std::size_t, std::size_t, double, std::string>> queue;
  const auto enqueue = [&](const std::string& id, const Machine& machine) {
    if (machine.freePorts.empty()) return;
    const auto wish = wishes.find(id);
    const double load = 1 - static_cast<double>(machine.freePorts.size()) / static_cast<double>(machine.slots);
    queue.emplace(workersOn[id], wish == wishes.end() || wish->second.empty() ? noWish : wish->second.front(), load,
                  id);
  };
  for (const auto& [id, machine] : machines_) enqueue(id, machine);

  std::multimap<std::size_t, Slot> chosen;
  while (chosen.size() < count) {
    const auto best = queue.extract(queue.begin());
    const std::size_t wish = std::get<1>(best.value());
    auto& [id, machine] = *machines_.find(std::get<std::string>(best.value()));
    const std::uint16_t port = wish == noWish ? *machine.freePorts.begin() : preferred[wish].address.port;
    if (wish != noWish) wishes[id].pop();
    machine.freePorts.erase(port);
    chosen.emplace(wish, Slot{id, {machine.host, port}});
    ++workersOn[id];
    enqueue(id, machine);
  }

  std::vector<Slot> slots;
  slots.reserve(count);
  for (auto& [wish, slot] : chosen) slots.push_back(std::move(slot));
  return slots;
}

}  // namespace bora::internal
