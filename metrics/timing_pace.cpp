#include "metrics/timing_pace.hpp"

#include <algorithm>

namespace bora::internal {
namespace {

/// The odds are set anew after this many timings, or the time that they should have taken.
constexpr std::uint32_t kTimingsPerRound = 32;
/// A short burst of cheap tuples must not hide the costly ones that follow it.
constexpr double kMostGrowth = 4;
constexpr double kLongestOdds = 1 << 20;

}  // namespace

TimingPace::TimingPace(std::chrono::nanoseconds spacing, std::uint32_t seed, TimePoint now)
    : spacing_(spacing), random_(seed), since_(now) {
  drawGap();
}

std::uint32_t TimingPace::take(TimePoint now) {
  const std::uint32_t weight = odds_;
  ++taken_ == kTimingsPerRound ? adapt(now) : drawGap();
  return weight;
}

void TimingPace::review(TimePoint now) {
  if (spacing_.count() > 0 && now - since_ >= kTimingsPerRound * spacing_) adapt(now);
}

void TimingPace::adapt(TimePoint now) {
  const double spacings = std::chrono::duration<double>{now - since_} / spacing_;
  const double wanted = static_cast<double>(tuples_ - untilNext_) / std::max(spacings, 1e-9);
  odds_ = static_cast<std::uint32_t>(std::clamp(wanted, 1.0, std::min(kMostGrowth * odds_, kLongestOdds)));
  since_ = now;
  tuples_ = taken_ = 0;
  drawGap();
}

void TimingPace::drawGap() {
  // Coins have no memory, so a gap that is under way may be dropped for a new one.
  untilNext_ = odds_ == 1 ? 1 : 1 + std::geometric_distribution<std::uint64_t>{1.0 / odds_}(random_);
  tuples_ += untilNext_;
}

}  // namespace bora::internal
