#include <cmath>
#include <numbers>

#include <bora/count_min.hpp>

#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

constexpr internal::SketchKind kCountMin{Codec<CountMin>::kStateType, 1};
constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxCounters = kMaxBytes / sizeof(std::uint64_t);
constexpr std::size_t kMaxDepth = 14;  // what the highest confidence needs

}  // namespace

// By Markov's inequality, other keys add over e / width of the total to a counter with a chance of at most 1 / e.
CountMin::CountMin(double error, double confidence, std::uint64_t seed)
    : width_(static_cast<std::size_t>(std::ceil(std::numbers::e / kCountMin.checkError(error, 1e-6)))),
      depth_(static_cast<std::size_t>(std::ceil(-std::log(1 - kCountMin.checkConfidence(confidence))))),
      seed_(seed) {
  kCountMin.checkSize(static_cast<double>(width_ * depth_ * sizeof(std::uint64_t)), kMaxBytes);
  counters_.resize(width_ * depth_);
}

void CountMin::add(const detail::KeyArgument& key, std::uint64_t count) {
  total_ = kCountMin.sum(total_, count);
  const std::uint64_t hash = internal::sketchHash(key.bytes(), seed_);
  for (std::size_t row = 0; row < depth_; ++row) {
    counters_[row * width_ + internal::sketchPlace(hash, row, width_)] += count;
  }
}

void CountMin::merge(const CountMin& other) {
  kCountMin.checkAlike("width", width_, other.width_);
  kCountMin.checkAlike("depth", depth_, other.depth_);
  kCountMin.checkAlike("seed", seed_, other.seed_);
  total_ = kCountMin.sum(total_, other.total_);
  for (std::size_t i = 0; i < counters_.size(); ++i) counters_[i] += other.counters_[i];
}

Bounded CountMin::count(const detail::KeyArgument& key) const {
  const std::uint64_t hash = internal::sketchHash(key.bytes(), seed_);
  std::uint64_t least = total_;
  for (std::size_t row = 0; row < depth_; ++row) {
    least = std::min(least, counters_[row * width_ + internal::sketchPlace(hash, row, width_)]);
  }
  const auto high = static_cast<double>(least);
  return {high, std::max(0.0, high - std::floor(error() * static_cast<double>(total_))), high};
}

double CountMin::error() const {
  return std::numbers::e / static_cast<double>(width_);
}

double CountMin::confidence() const {
  return 1 - std::exp(-static_cast<double>(depth_));
}

void Codec<CountMin>::encode(Encoder& out, const CountMin& sketch) {
  kCountMin.writeHeader(out, 4);
  out.writeUnsigned(sketch.depth_);
  out.writeUnsigned(sketch.seed_);
  out.writeUnsigned(sketch.total_);
  Codec<std::vector<std::uint64_t>>::encode(out, sketch.counters_);
}

CountMin Codec<CountMin>::decode(Decoder& in) {
  kCountMin.readHeader(in, 4);
  CountMin sketch{std::in_place};
  sketch.depth_ = in.readUnsigned(kMaxDepth);
  sketch.seed_ = in.readUnsigned();
  sketch.total_ = in.readUnsigned(internal::kMaxSketchCount);
  const std::size_t size = in.readListSize();
  kCountMin.require(in, sketch.depth_ > 0 && size > 0 && size <= kMaxCounters && size % sketch.depth_ == 0, "length");
  sketch.width_ = size / sketch.depth_;
  for (std::size_t row = 0; row < sketch.depth_; ++row) {
    std::uint64_t left = sketch.total_;
    for (std::size_t column = 0; column < sketch.width_; ++column) {
      const std::uint64_t counter = sketch.counters_.emplace_back(in.readUnsigned());
      kCountMin.require(in, counter <= left, "counters");
      left -= counter;
    }
    kCountMin.require(in, left == 0, "counters");
  }
  sketch.counters_.shrink_to_fit();  // it grew with what was there, and not by what was claimed
  return sketch;
}

}  // namespace bora
