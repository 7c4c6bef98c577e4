// For sinks that hold tuples while their destination is slow.
#pragma once

#include <algorithm>
#include <chrono>

#include <bora/config.hpp>

namespace bora::internal {

/// How often to reset those tuples' timeouts.
inline std::chrono::milliseconds keepAlivePeriodOf(const Config& config) {
  const double eighthOfTimeout = config.get<double>("topology.message.timeout.secs") * 1000 / 8;
  return std::chrono::milliseconds{static_cast<int>(std::clamp(eighthOfTimeout, 1.0, 500.0))};
}

}  // namespace bora::internal
