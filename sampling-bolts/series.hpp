// How a sampler that emits at once tells an estimator that the size of its sample is all but fixed.
//
// It cuts its input into blocks, draws the same number of units from each, and numbers its draws. The first and the
// last number that reach a group then say how many draws the group had a chance of, whatever window or filter came
// between. Each draw is sent as a stratum of one unit, whose id is the series and the number.
#pragma once

#include <algorithm>

#include <bora/tuple.hpp>

namespace bora::internal {

/// On the worst input, drawing from blocks of n has n/(n-1) times the variance that estimators work out.
inline constexpr std::uint64_t kShortestBlock = 20;
/// After this many draws another series begins, so that the length of one fits `Stratum::size`.
inline constexpr std::uint64_t kSeriesLength = std::uint64_t{1} << 31U;

/// `salt` is random, and belongs to one task. `number` counts its draws.
constexpr Stratum drawInSeries(std::uint64_t salt, std::uint64_t number) {
  return {(salt * kSeriesLength) + number, 1, Stratum::Design::FixedSize};
}

/// A lone draw of any other sampler passes for a series of one, which has the variance of a coin.
constexpr bool isInSeries(const Stratum& stratum) {
  return stratum.design == Stratum::Design::FixedSize && stratum.size == 1;
}

constexpr std::uint64_t seriesOf(std::uint64_t id) {
  return id - (id % kSeriesLength);
}

/// A group may begin and end inside a block, which leaves its number of draws uncertain by up to this variance.
constexpr double drawsAtEdges(double weight) {
  return std::max(2.0, static_cast<double>(kShortestBlock) / weight);
}

}  // namespace bora::internal
