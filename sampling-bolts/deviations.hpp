// The normal quantile, for code that needs it seldom.
#pragma once

#include <cmath>
#include <numbers>

namespace bora::internal {

/// How many standard deviations either side of a normal distribution's mean hold the share `confidence` of it.
inline double deviationsFor(double confidence) {
  double low = 0;
  double high = 8;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (std::erf(middle / std::numbers::sqrt2) < confidence ? low : high) = middle;
  }
  return high;
}

}  // namespace bora::internal
