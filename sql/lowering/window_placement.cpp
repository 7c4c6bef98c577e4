#include "sql/lowering/window_placement.hpp"

#include <numeric>

namespace bora::sql {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kTick{1};

std::optional<Sliding> asSliding(const Windows& windows) {
  if (const auto* shape = std::get_if<Tumbling>(&windows)) return Sliding{shape->size, shape->size, shape->offset};
  if (const auto* shape = std::get_if<Sliding>(&windows)) return *shape;
  return std::nullopt;
}

}  // namespace

nanoseconds grainOf(const Windows& windows) {
  const std::optional<Sliding> shape = asSliding(windows);
  if (!shape) return kTick;
  return nanoseconds{std::gcd(std::gcd(shape->size.count(), shape->slide.count()), shape->offset.count())};
}

WindowPlacement::WindowPlacement(const Windows& windows, const Timing& timing)
    : windows_(windows), shift_(timing.lead), grain_(grainOf(windows)) {
  const std::optional<Sliding> shape = asSliding(windows);
  if (!shape) return;
  // If no window ends within a grain of the values, each may as well lie at the end of its grain. An hour that is made
  // of minutes then closes with its last minute, and not with the one after.
  if (grain_ % timing.grain == nanoseconds{0}) shift_ -= timing.grain - kTick;
  const nanoseconds offset = (shape->offset + shift_) % shape->slide;
  if (auto* tumbling = std::get_if<Tumbling>(&windows_)) tumbling->offset = offset;
  if (auto* sliding = std::get_if<Sliding>(&windows_)) sliding->offset = offset;
}

Expression WindowPlacement::bound(std::size_t column, Position position) const {
  Expression emitted = sql::column(column, Type::Timestamp, position);
  if (shift_ == nanoseconds{0}) return emitted;
  return call("-", {std::move(emitted), literal(shift_.count(), Type::Interval, position)}, position);
}

std::optional<Timing> WindowPlacement::startTiming() const {
  const std::optional<Sliding> shape = asSliding(windows_);
  if (!shape) return std::nullopt;
  return Timing{shift_ + shape->size - kTick, grain_, true};
}

Timing WindowPlacement::endTiming() const {
  return {shift_ - kTick, grain_, true};
}

}  // namespace bora::sql
