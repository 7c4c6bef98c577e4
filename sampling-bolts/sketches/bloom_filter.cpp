#include <bit>
#include <cmath>

#include <bora/bloom_filter.hpp>
#include <bora/error.hpp>

#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

constexpr internal::SketchKind kBloomFilter{Codec<BloomFilter>::kStateType, 1};
constexpr std::size_t kMaxFilterBytes = std::size_t{256} << 20U;
constexpr std::size_t kMaxProbes = 30;  // what the least error needs

/// The usual formula gives the size at which half of all filters miss the error. This one adds room for the chance
/// that more bits are set than expected, by McDiarmid's inequality.
double bitsFor(double capacity, double probes, double error, double confidence) {
  const double throws = capacity * probes;
  const double excess = std::sqrt(throws * -std::log(1 - confidence) / 2);
  const double allowedShare = std::pow(error, 1 / probes);
  const auto shareSet = [&](double bits) { return -std::expm1(throws * std::log1p(-1 / bits)) + excess / bits; };
  double bits = std::max(64.0, throws / -std::log(1 - allowedShare));
  while (shareSet(bits) > allowedShare) bits *= 1.001;
  return bits;
}

std::byte maskOf(std::size_t bit) {
  return std::byte{1} << (bit % 8);
}

}  // namespace

BloomFilter::BloomFilter(std::uint64_t capacity, double error, double confidence, std::uint64_t seed)
    : probes_(static_cast<std::size_t>(std::round(-std::log2(kBloomFilter.checkError(error, 1e-9))))),
      confidence_(kBloomFilter.checkConfidence(confidence)),
      seed_(seed) {
  if (capacity == 0) throw TopologyError{"BloomFilter takes a capacity of 1 or more, not 0"};
  const double bytes =
      std::ceil(bitsFor(static_cast<double>(capacity), static_cast<double>(probes_), error, confidence) / 8);
  kBloomFilter.checkSize(bytes, kMaxFilterBytes);
  bits_.resize(static_cast<std::size_t>(bytes));
}

bool BloomFilter::add(const detail::KeyArgument& key) {
  const std::uint64_t hash = internal::sketchHash(key.bytes(), seed_);
  const std::uint64_t before = setBits_;
  for (std::size_t probe = 0; probe < probes_; ++probe) {
    const std::size_t bit = internal::sketchPlace(hash, probe, 8 * bits_.size());
    std::byte& byte = bits_[bit / 8];
    setBits_ += static_cast<std::uint64_t>((byte & maskOf(bit)) == std::byte{0});
    byte |= maskOf(bit);
  }
  return setBits_ != before;
}

void BloomFilter::merge(const BloomFilter& other) {
  kBloomFilter.checkAlike("bytes", bits_.size(), other.bits_.size());
  kBloomFilter.checkAlike("probes", probes_, other.probes_);
  kBloomFilter.checkAlike("seed", seed_, other.seed_);
  std::ranges::transform(bits_, other.bits_, bits_.begin(), [](std::byte a, std::byte b) { return a | b; });
  countSetBits();
}

bool BloomFilter::mayContain(const detail::KeyArgument& key) const {
  const std::uint64_t hash = internal::sketchHash(key.bytes(), seed_);
  for (std::size_t probe = 0; probe < probes_; ++probe) {
    const std::size_t bit = internal::sketchPlace(hash, probe, 8 * bits_.size());
    if ((bits_[bit / 8] & maskOf(bit)) == std::byte{0}) return false;
  }
  return true;
}

double BloomFilter::error() const {
  return std::pow(static_cast<double>(setBits_) / static_cast<double>(8 * bits_.size()), static_cast<double>(probes_));
}

void BloomFilter::countSetBits() {
  setBits_ = 0;
  for (const std::byte byte : bits_) setBits_ += static_cast<unsigned>(std::popcount(std::to_integer<unsigned>(byte)));
}

void Codec<BloomFilter>::encode(Encoder& out, const BloomFilter& sketch) {
  kBloomFilter.writeHeader(out, 4);
  out.writeUnsigned(sketch.probes_);
  out.writeDouble(sketch.confidence_);
  out.writeUnsigned(sketch.seed_);
  out.writeBytes(sketch.bits_);
}

BloomFilter Codec<BloomFilter>::decode(Decoder& in) {
  kBloomFilter.readHeader(in, 4);
  BloomFilter sketch;
  sketch.probes_ = in.readUnsigned();
  kBloomFilter.require(in, sketch.probes_ > 0 && sketch.probes_ <= kMaxProbes, "probes");
  sketch.confidence_ = kBloomFilter.readConfidence(in);
  sketch.seed_ = in.readUnsigned();
  const std::span<const std::byte> bits = in.readBytes();
  kBloomFilter.require(in, !bits.empty() && bits.size() <= kMaxFilterBytes, "length");
  sketch.bits_.assign(bits.begin(), bits.end());
  sketch.countSetBits();
  return sketch;
}

}  // namespace bora
