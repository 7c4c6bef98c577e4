// As in the histogram of Datar, Gionis, Indyk and Motwani, a bucket may hold a fixed share of all the events that are
// newer, so sizes grow exponentially with age. Here the buckets are not powers of two, and they keep bounds in place
// of counts, which lets them overlap.
#include <cmath>

#include <fmt/core.h>

#include <bora/error.hpp>
#include <bora/exponential_histogram.hpp>

#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

using std::chrono::nanoseconds;

constexpr internal::SketchKind kExponentialHistogram{Codec<ExponentialHistogram>::kStateType, 1};
constexpr double kMinError = 0.001;
constexpr std::size_t kMaxGrowth = 16;
constexpr std::size_t kMaxEdges = 2'000'000;  // more than the least error needs for the greatest count
constexpr std::size_t kSpareEdges = 16;

/// `later - earlier`, which may not fit a signed number.
std::uint64_t distance(Time earlier, Time later) {
  return static_cast<std::uint64_t>(later.time_since_epoch().count()) -
         static_cast<std::uint64_t>(earlier.time_since_epoch().count());
}

bool isWithin(Time time, Time now, nanoseconds span) {
  return distance(time, now) < static_cast<std::uint64_t>(span.count());
}

}  // namespace

ExponentialHistogram::ExponentialHistogram(nanoseconds window, double error)
    : window_(window), wantedError_(kExponentialHistogram.checkError(error, kMinError)), compactAt_(kSpareEdges) {
  if (window <= nanoseconds::zero()) {
    throw TopologyError{fmt::format("ExponentialHistogram takes a positive window, not {} ns", window.count())};
  }
}

void ExponentialHistogram::add(Time time, std::uint64_t count) {
  if (count == 0 || hasExpired(time)) return;
  held_ = kExponentialHistogram.sum(held_, count);
  const bool isLatest = edges_.empty() || edges_.back().time < time;
  auto edge = isLatest ? edges_.end() : std::ranges::lower_bound(edges_, time, {}, &Edge::time);
  if (isLatest || edge->time != time) edge = edges_.insert(edge, {time});
  edge->low += count;
  edge->high += count;
  if (edges_.size() >= compactAt_) compact();
}

void ExponentialHistogram::merge(const ExponentialHistogram& other) {
  kExponentialHistogram.checkAlike("nanoseconds of window", static_cast<std::uint64_t>(window_.count()),
                                   static_cast<std::uint64_t>(other.window_.count()));
  kExponentialHistogram.checkAlike("millionths of error", static_cast<std::uint64_t>(std::round(wantedError_ * 1e6)),
                                   static_cast<std::uint64_t>(std::round(other.wantedError_ * 1e6)));
  held_ = kExponentialHistogram.sum(held_, other.held_);
  std::vector<Edge> both(edges_.size() + other.edges_.size());
  std::ranges::merge(edges_, other.edges_, both.begin(), {}, &Edge::time, &Edge::time);
  edges_.clear();
  for (const Edge& edge : both) {
    if (edges_.empty() || edges_.back().time != edge.time) edges_.push_back({edge.time});
    edges_.back().low += edge.low;
    edges_.back().high += edge.high;
  }
  if (edges_.size() >= compactAt_) compact();
}

Bounded ExponentialHistogram::count(Time now, nanoseconds span) const {
  if (span < nanoseconds::zero() || span > window_) {
    throw ValueError{
        fmt::format("an ExponentialHistogram of {} ns cannot count the last {} ns", window_.count(), span.count())};
  }
  if (!edges_.empty()) now = std::max(now, edges_.back().time);
  double low = 0;
  double high = 0;
  for (auto edge = edges_.rbegin(); edge != edges_.rend() && isWithin(edge->time, now, span); ++edge) {
    low += static_cast<double>(edge->low);
    high += static_cast<double>(edge->high);
  }
  return {(low + high) / 2, low, high};
}

double ExponentialHistogram::error() const {
  double worst = 0;
  Edge after;
  for (auto edge = edges_.rbegin(); edge != edges_.rend() && !hasExpired(edge->time); ++edge) {
    after.low += edge->low;
    after.high += edge->high;
    worst = std::max(worst, static_cast<double>(after.high - after.low) / 2 / static_cast<double>(after.low));
  }
  return worst;
}

bool ExponentialHistogram::hasExpired(Time time) const {
  return !edges_.empty() && time < edges_.back().time && !isWithin(time, edges_.back().time, window_);
}

/// Joining takes half the error at first. For events in order that is enough: any two neighbours that it keeps apart
/// raise the count by its ratio, which bounds their number. Buckets that overlap get the other half bit by bit, then
/// more memory, and only then more error than was asked for.
void ExponentialHistogram::compact() {
  const auto live = std::ranges::find_if(edges_, [&](const Edge& edge) { return !hasExpired(edge.time); });
  for (auto edge = edges_.begin(); edge != live; ++edge) held_ -= edge->high;
  edges_.erase(edges_.begin(), live);

  const double wantedRatio = 1 + 2 * wantedError_;
  const auto usual = static_cast<std::size_t>(4 * std::log(static_cast<double>(held_)) / std::log(wantedRatio)) + 4;
  joinBuckets(std::sqrt(wantedRatio));
  for (int eighths = 5; eighths <= 8 && edges_.size() > usual; ++eighths) {
    joinBuckets(std::pow(wantedRatio, eighths / 8.0));
  }
  for (double power = 1.25; edges_.size() > kMaxGrowth * usual; power *= 1.25) {
    joinBuckets(std::pow(wantedRatio, power));
  }
  compactAt_ = edges_.size() + edges_.size() / 4 + kSpareEdges;
}

/// Drops each inner edge without which no upper bound passes `ratio` times the lower one. Its events are then known
/// only to lie between its neighbours: its `low` goes to the older, and its `high` to the newer.
void ExponentialHistogram::joinBuckets(double ratio) {
  if (edges_.size() < 3) return;
  std::size_t kept = edges_.size() - 1;  // those from here on stay
  Edge after = edges_[kept];             // their sums
  for (std::size_t i = kept; i-- > 0;) {
    const Edge edge = edges_[i];
    after.high += edge.high;
    if (i > 0 && static_cast<double>(after.high) <= ratio * static_cast<double>(after.low)) {
      edges_[i - 1].low += edge.low;
      edges_[kept].high += edge.high;
    } else {
      after.low += edge.low;
      edges_[--kept] = edge;
    }
  }
  edges_.erase(edges_.begin(), edges_.begin() + static_cast<std::ptrdiff_t>(kept));
}

void Codec<ExponentialHistogram>::encode(Encoder& out, const ExponentialHistogram& sketch) {
  kExponentialHistogram.writeHeader(out, 4);
  out.writeInt(sketch.window_.count());
  out.writeDouble(sketch.wantedError_);
  out.writeUnsigned(sketch.compactAt_);
  out.beginList(3 * sketch.edges_.size());
  Time previous = Time::min();
  for (const ExponentialHistogram::Edge& edge : sketch.edges_) {
    out.writeUnsigned(distance(std::exchange(previous, edge.time), edge.time));
    out.writeUnsigned(edge.low);
    out.writeUnsigned(edge.high);
  }
}

ExponentialHistogram Codec<ExponentialHistogram>::decode(Decoder& in) {
  kExponentialHistogram.readHeader(in, 4);
  const nanoseconds window{in.readInt(1)};
  const double error = in.readDouble();
  kExponentialHistogram.require(in, error >= kMinError && error <= internal::SketchKind::kMaxError, "error");
  ExponentialHistogram sketch{window, error};
  sketch.compactAt_ = in.readUnsigned(kMaxEdges);
  const std::size_t numbers = in.readListSize();
  kExponentialHistogram.require(in, numbers % 3 == 0 && numbers / 3 < sketch.compactAt_, "length");

  Time time = Time::min();
  for (std::size_t i = 0; i < numbers / 3; ++i) {
    const std::uint64_t gap = in.readUnsigned();
    kExponentialHistogram.require(in, (gap > 0 || i == 0) && gap <= distance(time, Time::max()), "times");
    time = Time{nanoseconds{static_cast<std::int64_t>(distance(Time{}, time) + gap)}};
    sketch.edges_.push_back({time, in.readUnsigned(internal::kMaxSketchCount), in.readUnsigned()});
  }
  std::uint64_t low = 0;
  for (auto edge = sketch.edges_.rbegin(); edge != sketch.edges_.rend(); ++edge) {
    sketch.held_ = kExponentialHistogram.sum(sketch.held_, edge->high);
    low += edge->low;
    kExponentialHistogram.require(in, edge->low > 0 && edge->high > 0 && low <= sketch.held_, "counts");
  }
  return sketch;
}

}  // namespace bora
