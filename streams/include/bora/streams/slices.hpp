// Tells which tuples may be combined on their way to a window.
// It never changes once it is made, so any thread may use it.
#pragma once

#include <numeric>

#include <bora/windows.hpp>

namespace bora::detail {

/// Cuts time into spans that no window begins or ends in, so that all tuples of a span have the same windows.
class Slices {
 public:
  /// Nothing for the shapes in which each tuple counts by itself.
  static std::optional<Slices> of(const Windows& windows) {
    if (const auto* shape = std::get_if<Tumbling>(&windows)) return Slices{shape->size.count(), shape->offset.count()};
    if (const auto* shape = std::get_if<Sliding>(&windows)) {
      return Slices{std::gcd(shape->size.count(), shape->slide.count()), shape->offset.count()};
    }
    if (std::holds_alternative<GlobalWindow>(windows)) return Slices{0, 0};
    return std::nullopt;
  }

  /// The span that holds `time`, cut off at the ends of time.
  [[nodiscard]] Window spanOf(Time time) const {
    if (width_ <= 0) return {Time::min(), Time::max()};
    // Twice the widest span fits in 64 bits, and three times does not.
    const std::int64_t rest = ((time.time_since_epoch().count() % width_) - phase_) % width_;
    const Time::duration before{rest < 0 ? rest + width_ : rest};
    const Time::duration after = Time::duration{width_} - before;
    return {time < Time::min() + before ? Time::min() : time - before,
            time > Time::max() - after ? Time::max() : time + after};
  }

 private:
  Slices(std::int64_t width, std::int64_t offset) : width_(width), phase_(width > 0 ? offset % width : 0) {
    if (phase_ < 0) phase_ += width;
  }

  std::int64_t width_;  // 0 for a single span
  std::int64_t phase_;
};

}  // namespace bora::detail
