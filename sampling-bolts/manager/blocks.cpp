#include "sampling-bolts/manager/blocks.hpp"

#include <cmath>

#include "sampling-bolts/manager/marks.hpp"

namespace bora::internal {
namespace {

/// The estimator cannot know the weights of the draws that a filter took, and goes by the others of their series. So
/// those stay within this factor of the first. A smaller one would cost more edges.
constexpr double kWeightRange = 2;

}  // namespace

void Blocks::begin(double weight, bool isShed, std::uint64_t salt) {
  const double draws = std::ceil(static_cast<double>(kShortestBlock) / weight);
  const double units = std::floor(draws * weight);
  owed_ = static_cast<std::uint32_t>(draws);
  left_ = static_cast<std::uint64_t>(units);
  weight_ = units / draws;

  const bool isAlike = weight_ < kWeightRange * firstWeight_ && firstWeight_ < kWeightRange * weight_;
  if (isAlike && isShed == isShed_ && draws_ + owed_ <= kSeriesLength) return;
  draws_ = 0;
  salt_ = salt;
  firstWeight_ = weight_;
  isShed_ = isShed;
}

// Selection sampling: each place has the chance of what is owed over what is left.
Fate Blocks::next(double draw) {
  if (draw * static_cast<double>(left_--) >= owed_) return {.isKept = false};
  --owed_;
  const Stratum stratum = drawInSeries(salt_, draws_++);
  return {.weight = weight_, .stratum = marked(stratum, !isShed_)};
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
