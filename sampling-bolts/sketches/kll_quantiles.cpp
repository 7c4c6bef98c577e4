// A compaction sorts a level, and by a coin passes its odd or its even values up at twice the weight. That shifts any
// one rank by 0 or, with equal chances, by plus or minus the level's weight. So Azuma's inequality bounds the error
// by the sum of the squared weights, which the sketch keeps.
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include <bora/error.hpp>
#include <bora/kll_quantiles.hpp>

#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

constexpr internal::SketchKind kKllQuantiles{Codec<KllQuantiles>::kStateType, 1};
constexpr double kMinRankError = 0.0001;
constexpr std::size_t kMinCapacity = 8;
constexpr std::size_t kMaxCapacity = 140'000;  // the least error needs less, at any confidence
constexpr std::size_t kMaxHeight = 62;

/// The shift in rank that is passed with a chance of at most `1 - confidence`.
double boundOnShift(double squaredShifts, double confidence) {
  return std::sqrt(2 * squaredShifts * std::log(2 / (1 - confidence)));
}

/// With capacities that fall by 2/3 from k at the top, the squared shifts of n values add up to at most 6 (n/k)^2.
std::size_t topCapacityFor(double error, double confidence) {
  const double capacity =
      boundOnShift(6, kKllQuantiles.checkConfidence(confidence)) / kKllQuantiles.checkError(error, kMinRankError);
  return static_cast<std::size_t>(std::ceil(capacity));
}

/// Merges `count` sorted values, each `stride` after the last, into sorted ones. From the back, to need no buffer.
void mergeSorted(std::vector<double>& into, const double* from, std::size_t count, std::size_t stride) {
  std::size_t mine = into.size();
  into.resize(mine + count);
  while (count > 0) {
    const double theirs = from[(count - 1) * stride];
    const bool isMine = mine > 0 && into[mine - 1] > theirs;
    into[mine + count - 1] = isMine ? into[mine - 1] : theirs;
    --(isMine ? mine : count);
  }
}

}  // namespace

KllQuantiles::KllQuantiles(double error, double confidence, std::uint64_t seed)
    : topCapacity_(topCapacityFor(error, confidence)), confidence_(confidence), coins_(seed) {
  setHeight(1);
}

void KllQuantiles::add(double value) {
  if (std::isnan(value)) return;
  if (value == 0) value = 0;  // no sort would order the two zeros alike everywhere
  total_ = kKllQuantiles.sum(total_, 1);
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  levels_.front().values.push_back(value);
  ++held_;
  compactWhileFull();
}

void KllQuantiles::merge(const KllQuantiles& other) {
  if (&other == this) return merge(KllQuantiles{other});
  kKllQuantiles.checkAlike("capacity", topCapacity_, other.topCapacity_);
  total_ = kKllQuantiles.sum(total_, other.total_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  squaredShifts_ += other.squaredShifts_;
  held_ += other.held_;
  if (other.levels_.size() > levels_.size()) setHeight(other.levels_.size());
  const std::vector<double>& unsorted = other.levels_.front().values;
  levels_.front().values.insert(levels_.front().values.end(), unsorted.begin(), unsorted.end());
  for (std::size_t height = 1; height < other.levels_.size(); ++height) {
    const std::vector<double>& sorted = other.levels_[height].values;
    mergeSorted(levels_[height].values, sorted.data(), sorted.size(), 1);
  }
  compactWhileFull();
}

std::optional<Bounded> KllQuantiles::quantile(double rank) const {
  if (!(rank >= 0 && rank <= 1)) throw ValueError{fmt::format("a quantile's rank is from 0 to 1, not {}", rank)};
  if (total_ == 0) return std::nullopt;
  if (rank == 0) return Bounded{min_, min_, min_};
  if (rank == 1) return Bounded{max_, max_, max_};

  using Step = std::pair<double, double>;  // a value, and its weight; then the weight up to it
  std::vector<Step> steps;
  steps.reserve(held_);
  for (std::size_t height = 0; height < levels_.size(); ++height) {
    const auto weight = static_cast<double>(std::uint64_t{1} << height);
    for (const double value : levels_[height].values) steps.emplace_back(value, weight);
  }
  std::ranges::sort(steps, {}, &Step::first);
  for (std::size_t i = 1; i < steps.size(); ++i) steps[i].second += steps[i - 1].second;

  const auto valueAt = [&](double position) {
    if (position <= 0) return min_;
    const auto step = std::ranges::lower_bound(steps, position, {}, &Step::second);
    return step == steps.end() ? max_ : step->first;
  };
  // A hair less, or 0.07 of 100 values would be more than 7 of them.
  const double position = rank * static_cast<double>(total_) * (1 - 1e-15);
  const double shift = boundOnShift(squaredShifts_, confidence_);
  return Bounded{valueAt(position), valueAt(position - shift), valueAt(position + shift)};
}

std::optional<Bounded> KllQuantiles::rank(double value) const {
  if (total_ == 0 || std::isnan(value)) return std::nullopt;
  std::uint64_t weight = 0;
  for (std::size_t height = 0; height < levels_.size(); ++height) {
    const auto count = std::ranges::count_if(levels_[height].values, [&](double held) { return held <= value; });
    weight += static_cast<std::uint64_t>(count) << height;
  }
  const double share = static_cast<double>(weight) / static_cast<double>(total_);
  const double margin = value < min_ || value >= max_ ? 0 : error();
  return Bounded{share, std::max(0.0, share - margin), std::min(1.0, share + margin)};
}

double KllQuantiles::error() const {
  return total_ == 0 ? 0 : boundOnShift(squaredShifts_, confidence_) / static_cast<double>(total_);
}

void KllQuantiles::setHeight(std::size_t height) {
  levels_.resize(height);
  capacity_ = 0;
  std::size_t capacity = topCapacity_;
  for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
    level->capacity = std::max(kMinCapacity, capacity + capacity % 2);  // even, as values are compacted in pairs
    level->values.shrink_to_fit();
    capacity_ += level->capacity;
    capacity = (2 * capacity + 2) / 3;
  }
}

/// A level may outgrow its capacity while the others leave room, which saves compactions.
void KllQuantiles::compactWhileFull() {
  while (held_ > capacity_) {
    std::size_t height = 0;
    while (levels_[height].values.size() < levels_[height].capacity) ++height;
    compact(height);
  }
}

void KllQuantiles::compact(std::size_t height) {
  if (height + 1 == levels_.size()) setHeight(height + 2);
  std::vector<double>& values = levels_[height].values;
  if (height == 0) std::ranges::sort(values);
  // The values go into the coin, so that sketches with one seed do not all err the same way.
  std::uint64_t digest = 0;
  for (const double value : values) digest += std::bit_cast<std::uint64_t>(value);
  coins_ = internal::mixBits(internal::mixBits(coins_) ^ digest);

  const std::size_t staying = values.size() % 2;
  const std::size_t rising = values.size() / 2;
  mergeSorted(levels_[height + 1].values, values.data() + staying + (coins_ & 1U), rising, 2);
  values.resize(staying);
  held_ -= rising;
  const auto weight = static_cast<double>(std::uint64_t{1} << height);
  squaredShifts_ += weight * weight;
}

void Codec<KllQuantiles>::encode(Encoder& out, const KllQuantiles& sketch) {
  kKllQuantiles.writeHeader(out, 7);
  out.writeUnsigned(sketch.topCapacity_);
  out.writeDouble(sketch.confidence_);
  out.writeUnsigned(sketch.coins_);
  out.writeDouble(sketch.min_);
  out.writeDouble(sketch.max_);
  out.writeDouble(sketch.squaredShifts_);
  out.beginList(sketch.levels_.size());
  for (const KllQuantiles::Level& level : sketch.levels_) Codec<std::vector<double>>::encode(out, level.values);
}

KllQuantiles Codec<KllQuantiles>::decode(Decoder& in) {
  kKllQuantiles.readHeader(in, 7);
  KllQuantiles sketch;
  sketch.topCapacity_ = in.readUnsigned();
  kKllQuantiles.require(in, sketch.topCapacity_ >= kMinCapacity && sketch.topCapacity_ <= kMaxCapacity, "capacity");
  sketch.confidence_ = kKllQuantiles.readConfidence(in);
  sketch.coins_ = in.readUnsigned();
  const double min = in.readDouble();
  const double max = in.readDouble();
  sketch.squaredShifts_ = in.readDouble();
  const std::size_t levels = in.readListSize();
  kKllQuantiles.require(in, levels > 0 && levels <= kMaxHeight, "levels");
  sketch.setHeight(levels);

  for (std::size_t height = 0; height < levels; ++height) {
    const auto& values = sketch.levels_[height].values = Codec<std::vector<double>>::decode(in);
    const bool areInRange = std::ranges::all_of(values, [&](double value) { return value >= min && value <= max; });
    kKllQuantiles.require(in, areInRange && (height == 0 || std::ranges::is_sorted(values)), "values");
    sketch.held_ += values.size();
    const std::uint64_t room = (internal::kMaxSketchCount - sketch.total_) >> height;
    kKllQuantiles.require(in, sketch.held_ <= sketch.capacity_ && values.size() <= room, "levels");
    sketch.total_ += values.size() << height;
  }
  const auto total = static_cast<double>(sketch.total_);
  kKllQuantiles.require(in, sketch.squaredShifts_ >= 0 && sketch.squaredShifts_ <= total * total, "error");
  if (sketch.total_ > 0) {
    sketch.min_ = min;
    sketch.max_ = max;
  }
  return sketch;
}

}  // namespace bora
