// Decides which executors share a worker, and which slots the workers get. Pure and deterministic.
#pragma once

#include <set>

#include "coordination/records.hpp"

namespace bora::internal {

/// Deals the executors to `workers` workers, which must be from 1 to the number of executors.
/// Their sizes differ by one at most, and so, wherever that allows, do their shares of each component.
/// Within that, components that feed each other are kept together. Each list is ascending.
std::vector<std::vector<ExecutorId>> dealExecutors(const Graph& graph, std::size_t workers);

/// The free slots of the live supervisors.
class SlotPool {
 public:
  /// `taken` may name slots that no supervisor offers.
  SlotPool(const std::vector<SupervisorRecord>& supervisors, const std::vector<Slot>& taken);

  [[nodiscard]] std::size_t freeSlots() const;

  /// Takes `count` slots, at most `freeSlots()`. Those of `preferred` that are free come first and in
  /// that order, so that little moves, unless that would leave a supervisor with two more of these workers than
  /// another that has room. The rest go to the supervisors that have the fewest of these workers,
  /// counting those in `siblings`, and then to the least loaded.
  std::vector<Slot> take(std::size_t count, const std::vector<Slot>& preferred = {},
                         const std::vector<Slot>& siblings = {});

 private:
  struct Machine {
    std::string host;
    std::size_t slots = 0;
    std::set<std::uint16_t> freePorts;
  };

  /// By supervisor id.
  std::map<std::string, Machine> machines_;
};

}  // namespace bora::internal
