#include "sampling-bolts/manager/blocks.hpp"

#include <cmath>

#include "sampling-bolts/manager/marks.hpp"

namespace bora::internal {
namespace {

/// A series lasts while the weight that is asked for stays within these factors of the first. Shorter ones would cost
/// more edges.
constexpr double kGreatestRise = 2;
constexpr double kGreatestFall = 1.15;
/// The weight mostly rises, so a series takes more than the first. Over a doubling, its variance is then at most about
/// that of the weights that were asked for.
constexpr double kLead = 1.35;

}  // namespace

void Blocks::begin(double weight, double shedWeight, std::uint64_t salt) {
  const bool isAlike = weight < kGreatestRise * firstWeight_ && firstWeight_ < kGreatestFall * weight;
  if (!isAlike || shedWeight != shedWeight_ || draws_ + kShortestBlock > kSeriesLength) {
    draws_ = 0;
    salt_ = salt;
    firstWeight_ = weight;
    shedWeight_ = shedWeight;
  }
  const double held = (1 + (kLead * (firstWeight_ - 1))) * shedWeight_;
  const double draws = std::ceil(static_cast<double>(kShortestBlock) / held);
  const double units = std::floor(draws * held);
  owed_ = static_cast<std::uint32_t>(draws);
  left_ = static_cast<std::uint64_t>(units);
  weight_ = units / draws;
}

// Selection sampling: each place has the chance of what is owed over what is left.
Fate Blocks::next(double draw) {
  if (draw * static_cast<double>(left_--) >= owed_) return {.isKept = false};
  --owed_;
  const Stratum stratum = drawInSeries(salt_, draws_++);
  return {.weight = weight_, .stratum = marked(stratum, shedWeight_ == 1)};
}

void KeptUnits::add(std::uint64_t unit, double weight) {
  if (newer_.size() == kRemembered) {
    newer_.swap(older_);
    newer_.clear();
  }
  newer_[unit] = weight;
}

std::optional<double> KeptUnits::weightOf(std::uint64_t unit) const {
  for (const auto* const units : {&newer_, &older_}) {
    if (const auto found = units->find(unit); found != units->end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace bora::internal
