// What a goal's sampler tells its estimator in `Lineage::stratum`, besides how a tuple was drawn.
//
// An estimator doubts that a group is whole if it saw others sampled. A goal gives each group a rate of its own, so the
// sampler marks the weights that say nothing of other groups, and warns a group when it starts or stops dropping.
#pragma once

#include <cmath>

#include "sampling-bolts/series.hpp"

namespace bora::internal {

/// Estimators take `ByKey` for coins, and an `Independent` stratum would lose its id on the way.
inline constexpr Stratum kOwnCoin{0x6f776e2072617465, 0, Stratum::Design::ByKey};
/// The first byte of the ids of a series whose rate is the group's own.
inline constexpr std::uint64_t kOwnSeriesByte = 0x6f;

/// For a tuple that was certain, while others of its group may be dropped with up to `weight`.
inline Stratum warningOf(double weight) {
  return {kOwnCoin.id, static_cast<std::uint32_t>(std::ceil(std::min<double>(weight, UINT32_MAX))), kOwnCoin.design};
}

/// 1 if it is no warning.
constexpr double weightWarnedOf(const Stratum& stratum) {
  return stratum.design == kOwnCoin.design && stratum.id == kOwnCoin.id ? std::max(stratum.size, 1U) : 1;
}

constexpr Stratum marked(Stratum drawInSeries, bool isOwnRate) {
  drawInSeries.id = ((isOwnRate ? kOwnSeriesByte : 0) << 56U) | (drawInSeries.id << 8U >> 8U);
  return drawInSeries;
}

constexpr bool hasOwnRate(const Stratum& stratum) {
  return stratum == kOwnCoin || (isInSeries(stratum) && stratum.id >> 56U == kOwnSeriesByte);
}

}  // namespace bora::internal
