#include "worker/inheritance.hpp"

#include <cmath>

#include <fmt/core.h>

#include "groupings/key_hash.hpp"
#include "topology-api/units.hpp"

namespace bora::internal {
namespace {

bool has(const Heritage& heritage, Heritage::Flag flag) {
  return (heritage.flags & flag) != 0;
}

std::uint64_t combine(std::uint64_t seed, std::uint64_t value) {
  return XXH3_64bits_withSeed(&value, sizeof value, seed);
}

Heritage& withoutUnit(Heritage& heritage) {
  heritage.flags &= static_cast<std::uint8_t>(~Heritage::kHasUnit);
  heritage.unit = 0;
  return heritage;
}

/// A stratum describes one draw. After another, only the weights are still right, and nothing mends a draw that was not
/// random.
void settleStratum(Heritage& child, const Heritage& parent, const Heritage& overrides) {
  if (has(parent, Heritage::kDrawn) && parent.stratum.design == Stratum::Design::NotRandom) {
    child.stratum = parent.stratum;
    return;
  }
  const bool isDrawnAgain = has(overrides, Heritage::kWeighted) && !has(overrides, Heritage::kDrawn);
  if (!isDrawnAgain && child.stratum.design != Stratum::Design::Independent) return;
  child.flags &= static_cast<std::uint8_t>(~Heritage::kDrawn);
  child.stratum = {};
}

}  // namespace

Inheritance::Inheritance(const ComponentSpec& component, TaskId task)
    : feedsSampler_(component.feedsSampler),
      isSampler_(component.isSampler),
      belowSampler_(component.belowSampler),
      componentSalt_(XXH3_64bits(component.id.data(), component.id.size())),
      taskSalt_(combine(componentSalt_, static_cast<std::uint64_t>(task - component.firstTask))) {}

const Heritage& Inheritance::ofLateChild(const Heritage& parent, const Heritage& overrides, std::string_view payload) {
  return of(parent, overrides, XXH3_64bits(payload.data(), payload.size()));
}

const Heritage& Inheritance::ofOrphan(const Heritage& overrides) {
  source_.flags = belowSampler_ && !has(overrides, Heritage::kWeighted) ? Heritage::kWeightLost : 0;
  // Counts down, away from the message ids of the same task.
  return of(source_, overrides, --orphans_);
}

const Heritage& Inheritance::derive(const Heritage& parent, const Heritage& overrides, std::uint64_t birthOrder) {
  result_ = {};
  result_.take(parent);
  result_.take(overrides);
  // Where nothing samples, as behind most file spouts, there is no unit to work out.
  if (!feedsSampler_ && (result_.flags & (Heritage::kWeighted | Heritage::kDrawn)) == 0) return withoutUnit(result_);
  if (has(overrides, Heritage::kWeighted) && (!std::isfinite(overrides.weight) || overrides.weight <= 0)) {
    throw ValueError{fmt::format("a weight must be finite and positive, not {}", overrides.weight)};
  }
  // All that descends from one sampling decision shares its unit. Until then, each tuple has its own.
  const bool sampled = has(parent, Heritage::kHasUnit) && (has(parent, Heritage::kWeighted) || isSampler_);
  if (has(overrides, Heritage::kHasUnit)) {
    // That of a `Lineage` has been mixed already.
    if (!has(overrides, Heritage::kDrawn)) result_.unit = unitOfIdentity(overrides.unit);
  } else if (!sampled && (feedsSampler_ || has(overrides, Heritage::kWeighted))) {
    // An input with no unit has nothing to tell its children from those of other inputs.
    if (!has(parent, Heritage::kHasUnit) && &parent != &source_) birthOrder = --orphans_;
    result_.unit = combine(has(parent, Heritage::kHasUnit) ? parent.unit ^ componentSalt_ : taskSalt_, birthOrder);
    result_.flags |= Heritage::kHasUnit;
  }
  if (has(result_, Heritage::kDrawn)) settleStratum(result_, parent, overrides);
  // A unit that no sampler will look at is not worth its bytes.
  return feedsSampler_ || has(result_, Heritage::kWeighted) ? result_ : withoutUnit(result_);
}

}  // namespace bora::internal
