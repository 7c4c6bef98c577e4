// Finds out when nothing is in flight in a cycle, and finishes its components one by one.
//
// One member sends waves of probes. A member answers only while its outside inputs have ended, its
// queue is empty and all that it sent in the cycle has been executed; and it says whether it has done
// anything since its last answer. If in some wave nobody has, then all were at rest when that wave
// began. Each such wave opens the next stage. Stage n lets the n-th component finish, and what it emits
// then is executed before the next does. The stage after the last ends the cycle.
#pragma once

#include <optional>
#include <set>

#include "topology-api/topology.hpp"

namespace bora::internal {

struct Probe {
  std::uint32_t wave = 0;
  std::uint32_t stage = 0;

  [[nodiscard]] std::uint64_t pack() const { return std::uint64_t{wave} << 32U | stage; }
  static Probe unpack(std::uint64_t bits) {
    return {static_cast<std::uint32_t>(bits >> 32U), static_cast<std::uint32_t>(bits)};
  }
};

struct Report {
  std::uint32_t wave = 0;
  bool worked = false;

  [[nodiscard]] std::uint64_t pack() const { return std::uint64_t{wave} << 32U | (worked ? 1U : 0U); }
  static Report unpack(std::uint64_t bits) { return {static_cast<std::uint32_t>(bits >> 32U), (bits & 1U) != 0}; }
};

/// The components that all reach each other, as one of them sees it.
struct Cycle {
  /// The first coordinates.
  std::vector<ExecutorId> members;
  std::uint32_t finishStage = 0;
  std::uint32_t endStage = 0;
};

std::optional<Cycle> cycleOf(const Topology& topology, const ComponentSpec& component);

/// A plain state machine. Each probe that it returns is to go to every member.
class CycleCoordinator {
 public:
  explicit CycleCoordinator(std::vector<ExecutorId> members) : members_(std::move(members)) {}

  Probe start();
  std::optional<Probe> receive(ExecutorId member, Report report);

 private:
  std::vector<ExecutorId> members_;
  std::set<ExecutorId> awaited_;
  Probe probe_;
  bool anyWorked_ = false;
};

}  // namespace bora::internal
