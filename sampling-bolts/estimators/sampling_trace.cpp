#include "sampling-bolts/estimators/sampling_trace.hpp"

#include "sampling-bolts/series.hpp"

namespace bora::internal {

using namespace std::chrono_literals;

SamplingTrace::SamplingTrace(const Windows& windows, Weights& weights) : weights_(weights) {
  if (const auto* const tumbling = std::get_if<Tumbling>(&windows)) {
    grid_.emplace(Sliding{tumbling->size, tumbling->size, tumbling->offset});
    longest_ = tumbling->size;
  } else if (const auto* const sliding = std::get_if<Sliding>(&windows)) {
    grid_.emplace(*sliding);
    longest_ = sliding->size;
  } else if (std::holds_alternative<CalendarDays>(windows)) {
    grid_.emplace(Sliding{15min, 15min});  // which divides the offsets of today's zones
    longest_ = 48h;
  } else if (std::holds_alternative<std::shared_ptr<const WindowAssigner>>(windows)) {
    grid_.emplace(Sliding{1s, 1s});
  }
}

void SamplingTrace::note(const Tuple& tuple) {
  // A stratum that is taken whole says nothing of others, nor they of it.
  const Stratum stratum = tuple.lineage().stratum;
  const bool isApart = stratum.design == Stratum::Design::FixedSize && !isInSeries(stratum);
  if (isApart || stratum.design == Stratum::Design::NotRandom) return;
  const Time time = grid_ ? tuple.eventTime() : Time{};
  if (time >= recentSpan_.start && time < recentSpan_.end && tuple.weight() <= recentWeight_) return;
  recentSpan_ = grid_ ? grid_->sliceOf(time) : kAllTime;
  double& greatest = weights_[nanosOf(recentSpan_.start)];
  recentWeight_ = greatest = std::max(greatest, tuple.weight());
  if (weights_.size() > kMaxSlices) weights_.erase(weights_.begin());
}

double SamplingTrace::greatestWeightIn(const Window& window) const {
  if (weights_.empty()) return 1;
  if (!grid_) return weights_.begin()->second;
  double greatest = 1;
  for (auto slice = weights_.lower_bound(nanosOf(grid_->sliceOf(window.start).start));
       slice != weights_.end() && slice->first < nanosOf(window.end); ++slice) {
    greatest = std::max(greatest, slice->second);
  }
  return greatest;
}

void SamplingTrace::advance(Time watermark) {
  if (!longest_ || watermark == Time::max()) return;
  weights_.erase(weights_.begin(), weights_.lower_bound(nanosOf(clampedSum(watermark, -*longest_))));
}

}  // namespace bora::internal
