// Exact counts of what a topology has done.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace bora {

struct Counts {
  /// Calls of `emit` and its kin, whatever the number of receivers.
  std::uint64_t emitted = 0;
  /// Inputs given to a bolt.
  std::uint64_t executed = 0;
  /// For a spout, trees; for a bolt, inputs.
  std::uint64_t acked = 0;
  std::uint64_t failed = 0;
  /// Those of a spout's failed trees that ran out of time.
  std::uint64_t timedOut = 0;
  std::uint64_t errors = 0;

  Counts& operator+=(const Counts& other);
};

/// Summed over a component's tasks.
struct ComponentStats : Counts {
  /// The tasks' own counters and gauges.
  std::map<std::string, double> metrics;
};

struct TopologyStats {
  /// Summed over all spouts.
  Counts spouts;
  std::map<std::string, ComponentStats> components;
  /// From the start to now, or to the end.
  std::chrono::duration<double> elapsed{};
};

}  // namespace bora
