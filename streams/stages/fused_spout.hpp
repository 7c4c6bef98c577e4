// A spout, and a stage that takes its default stream.
#pragma once

#include <bora/streams/stage.hpp>

#include "topology-api/record_run.hpp"

namespace bora::internal {

/// As `detail::fuseIntoSpout`. Each task has a copy of `sieve`, which may be null, for what the spout emits in runs.
[[nodiscard]] detail::Factory<Spout> fuseIntoSpout(detail::Factory<Spout> spout, detail::Factory<detail::Stage> stage,
                                                   RunSieve sieve);

}  // namespace bora::internal
