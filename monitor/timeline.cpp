#include "monitor/timeline.hpp"

#include <algorithm>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

struct Ring {
  std::chrono::milliseconds length;
  std::chrono::milliseconds step;
};

/// In the order of `Horizon`.
constexpr std::array<Ring, 4> kRings{{{5s, 500ms}, {10min, 1min}, {3h, 20min}, {24h, 3h}}};

}  // namespace

void Timeline::add(const Tally& rise, Moment now) {
  const Moment last = addedAt_.value_or(now - std::chrono::ceil<std::chrono::milliseconds>(rise.span));
  for (std::size_t ring = 0; ring < kRings.size(); ++ring) {
    std::vector<Copy>& copies = copies_.at(ring);
    if (copies.empty() || last - copies.back().time >= kRings.at(ring).step) copies.push_back({last, added_});
    if (now < last) {  // the clock was set back
      for (Copy& copy : copies) copy.time -= last - now;
    }
    while (copies.size() > 1 && now - copies.front().time > kRings.at(ring).length) copies.erase(copies.begin());
  }
  added_ += rise;
  addedAt_ = now;
}

Tally Timeline::total() const {
  Tally total = inherited_;
  return total += added_;
}

Tally Timeline::within(Horizon horizon, Moment now) const {
  if (horizon == Horizon::AllTime) return total();
  const auto ring = static_cast<std::size_t>(horizon);
  const Moment start = now - kRings.at(ring).length;
  if (!addedAt_ || *addedAt_ < start) return {};
  // After a long silence even the newest copy is older than the horizon, and has to do.
  const std::vector<Copy>& copies = copies_.at(ring);
  return added_.since(std::ranges::lower_bound(copies.begin(), copies.end() - 1, start, {}, &Copy::time)->total);
}

}  // namespace bora::internal
