// Exact counts of what a topology has done.
// Each is a copy taken at one moment, which belongs to the thread that asked for it.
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
  /// Inputs that came behind the watermark, and were not used.
  std::uint64_t late = 0;

  Counts& operator+=(const Counts& other);
};

/// Summed over a component's tasks.
struct ComponentStats : Counts {
  /// The tasks' own counters and gauges; and of each histogram NAME.count, NAME.sum, NAME.p50, NAME.p95 and NAME.p99.
  std::map<std::string, double> metrics;
};

/// Times are from a checkpoint's beginning to its commit.
struct CheckpointStats {
  std::uint64_t committed = 0;
  std::uint64_t failed = 0;
  /// Of the last that was committed, or else restored.
  std::uint64_t lastId = 0;
  std::uint64_t lastBytes = 0;
  std::chrono::duration<double> lastTime{};
  std::chrono::duration<double> longestTime{};
};

struct TopologyStats {
  /// Summed over all spouts.
  Counts spouts;
  std::map<std::string, ComponentStats> components;
  CheckpointStats checkpoints;
  /// How often it has gone back to its last checkpoint. Counts include the work that was undone.
  std::uint64_t rollbacks = 0;
  /// From the start to now, or to the end.
  std::chrono::duration<double> elapsed{};
};

}  // namespace bora
