// The sampler that the planner puts above an estimator with a goal.
#pragma once

#include <bora/component.hpp>

#include "sampling-bolts/manager/design.hpp"
#include "sampling-bolts/manager/notes.hpp"

namespace bora::internal {

struct SamplerPlan {
  std::string estimator;
  /// Of the input, and so of the output.
  StreamSchema stream;
  Design design{};
  /// With `design.seesGroups`; and the field of `design.value`.
  Fields groupBy{};
  std::string valueField{};
  /// The component whose sketches to start from, if any.
  std::string sketched{};
  Route route{};
};

/// Draws by coins or in blocks, and stamps the weight on each tuple, so estimates are unbiased however the rate moves.
/// It has no managed state: after a restart it keeps everything until it hears from the estimator.
[[nodiscard]] std::unique_ptr<Component> makeManagedSampler(std::shared_ptr<const SamplerPlan> plan);

}  // namespace bora::internal
