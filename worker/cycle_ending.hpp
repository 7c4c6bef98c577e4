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

struct CycleProbe {
  std::uint32_t wave = 0;
  std::uint16_t stage = 0;
  /// Some member's input was only suspended, so nobody finishes.
  bool suspended = false;
};

struct Report {
  std::uint32_t wave = 0;
  bool worked = false;
  bool suspended = false;
  /// The member has ended for good. A coordinator whose worker was restarted learns the outcome so.
  bool ended = false;
};

/// Both travel as a message's `argument`.
std::uint64_t pack(CycleProbe probe);
std::uint64_t pack(Report report);
CycleProbe unpackProbe(std::uint64_t bits);
Report unpackReport(std::uint64_t bits);

/// The components that all reach each other, as one of them sees it.
struct Cycle {
  /// The first coordinates.
  std::vector<ExecutorId> members;
  std::uint16_t finishStage = 0;
  std::uint16_t endStage = 0;
};

std::optional<Cycle> cycleOf(const Topology& topology, const ComponentSpec& component);

/// A plain state machine. Each probe that it returns is to go to every member.
class CycleCoordinator {
 public:
  /// `firstWave` should be random, so that answers to an earlier coordinator count for nothing.
  CycleCoordinator(Cycle cycle, std::uint32_t firstWave) : cycle_(std::move(cycle)), probe_{.wave = firstWave} {}

  CycleProbe start();
  std::optional<CycleProbe> receive(ExecutorId member, Report report);

 private:
  Cycle cycle_;
  std::set<ExecutorId> awaited_;
  CycleProbe probe_;
  bool anyWorked_ = false;
};

}  // namespace bora::internal
