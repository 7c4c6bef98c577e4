// Works out the load that each component would have if nothing were held back or shed.
//
// As in DS2, time spent waiting is left out, so a component's work is in proportion to its input. The demand starts at
// the spouts and is carried down the graph, which sizes a whole chain from one measurement.
#pragma once

#include <span>

#include "nimbus/load_meter.hpp"

namespace bora::internal {

/// The share of its time that an executor is meant to work.
inline constexpr double kTargetBusy = 0.7;

struct Demand {
  /// In executors that work all the time.
  double wanted = 0;
  /// As much of that as the other components could take at their largest.
  double usable = 0;
  /// Whether a spout above it waits for some component, or for its trees.
  bool isHeldBack = false;
  /// Whether a sampler above it sheds load.
  bool isShed = false;
  /// Whether it rests on a spout that is limited and does not tell how much input waits.
  bool isGuessed = false;
  /// Why it is not what was measured, in a clause. Empty if it is.
  std::string cause{};
};

/// `ceilings` has the most executors that each component can get. A backlog is to be gone in `catchUpSeconds`.
std::vector<Demand> demandsOf(const Graph& graph, const Loads& loads, std::span<const int> ceilings,
                              double catchUpSeconds);

}  // namespace bora::internal
