#include <bit>
#include <cmath>
#include <numbers>

#include <bora/hyper_log_log.hpp>

#include "sampling-bolts/deviations.hpp"
#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

constexpr internal::SketchKind kHyperLogLog{Codec<HyperLogLog>::kStateType, 1};
constexpr unsigned kMinPrecision = 8;
constexpr unsigned kMaxPrecision = 23;
/// Inserting into a longer sorted list would be slow.
constexpr std::size_t kMaxHashes = 4'096;

/// The standard error is 1.04 over the root of the registers. A tenth more allows for the skew of the estimate.
double errorOfOneRegister(double confidence) {
  return 1.1 * 1.04 * internal::deviationsFor(confidence);
}

unsigned precisionFor(double error, double confidence) {
  const double root =
      errorOfOneRegister(kHyperLogLog.checkConfidence(confidence)) / kHyperLogLog.checkError(error, 0.0001);
  kHyperLogLog.checkSize(root * root, std::size_t{1} << kMaxPrecision);
  unsigned precision = kMinPrecision;
  while (static_cast<double>(std::size_t{1} << precision) < root * root) ++precision;
  return precision;
}

/// What the share `empty` of registers that are still zero would add to the harmonic sum, if they could go lower.
double sigma(double empty) {
  double sum = empty;
  double previous = -1;
  for (double weight = 1; sum != previous; weight *= 2) {
    previous = sum;
    empty *= empty;
    sum += empty * weight;
  }
  return sum;
}

/// Ertl's improved estimator, which needs no switch to linear counting and so has no bias where that would be. Its
/// correction for full registers is left out, as it matters only near 2^64 keys.
double estimateFrom(const std::vector<std::uint8_t>& registers) {
  std::array<std::uint32_t, 64> histogram{};
  for (const std::uint8_t value : registers) ++histogram[value];
  const auto count = static_cast<double>(registers.size());
  double sum = 0;
  for (std::size_t value = histogram.size() - 1; value > 0; --value) sum = (sum + histogram[value]) / 2;
  sum += count * sigma(histogram[0] / count);
  return count * count / (2 * std::numbers::ln2 * sum);
}

}  // namespace

HyperLogLog::HyperLogLog(double error, double confidence, std::uint64_t seed)
    : HyperLogLog(std::in_place, precisionFor(error, confidence), confidence, seed) {}

void HyperLogLog::add(const detail::KeyArgument& key) {
  addHash(internal::sketchHash(key.bytes(), seed_));
}

void HyperLogLog::merge(const HyperLogLog& other) {
  kHyperLogLog.checkAlike("registers", registerCount(), other.registerCount());
  kHyperLogLog.checkAlike("seed", seed_, other.seed_);
  for (const std::uint64_t hash : other.hashes_) addHash(hash);
  if (other.registers_.empty()) return;
  if (registers_.empty()) switchToRegisters();
  std::ranges::transform(registers_, other.registers_, registers_.begin(),
                         [](std::uint8_t mine, std::uint8_t theirs) { return std::max(mine, theirs); });
}

Bounded HyperLogLog::distinct() const {
  if (registers_.empty()) {
    const auto exact = static_cast<double>(hashes_.size());
    return {exact, exact, exact};
  }
  const double estimate = estimateFrom(registers_);
  const double margin = estimate * error();
  return {estimate, estimate - margin, estimate + margin};
}

double HyperLogLog::error() const {
  return errorOfOneRegister(confidence_) / std::sqrt(static_cast<double>(registerCount()));
}

std::size_t HyperLogLog::maxHashes() const {
  return std::min(registerCount() / sizeof(std::uint64_t), kMaxHashes);
}

void HyperLogLog::addHash(std::uint64_t hash) {
  if (!registers_.empty()) return raiseRegister(hash);
  const auto place = std::ranges::lower_bound(hashes_, hash);
  if (place != hashes_.end() && *place == hash) return;
  if (hashes_.size() < maxHashes()) {
    hashes_.insert(place, hash);
  } else {
    switchToRegisters();
    raiseRegister(hash);
  }
}

void HyperLogLog::raiseRegister(std::uint64_t hash) {
  const std::uint64_t stopBit = std::uint64_t{1} << (precision_ - 1);
  const auto rarity = static_cast<std::uint8_t>(1 + std::countl_zero(hash << precision_ | stopBit));
  std::uint8_t& value = registers_[hash >> (64 - precision_)];
  value = std::max(value, rarity);
}

void HyperLogLog::switchToRegisters() {
  registers_.resize(registerCount());
  for (const std::uint64_t hash : std::exchange(hashes_, {})) raiseRegister(hash);
}

void Codec<HyperLogLog>::encode(Encoder& out, const HyperLogLog& sketch) {
  kHyperLogLog.writeHeader(out, 4);
  out.writeUnsigned(sketch.precision_);
  out.writeDouble(sketch.confidence_);
  out.writeUnsigned(sketch.seed_);
  if (sketch.registers_.empty()) {
    Codec<std::vector<std::uint64_t>>::encode(out, sketch.hashes_);
  } else {
    out.writeBytes(std::as_bytes(std::span{sketch.registers_}));
  }
}

HyperLogLog Codec<HyperLogLog>::decode(Decoder& in) {
  kHyperLogLog.readHeader(in, 4);
  const std::uint64_t precision = in.readUnsigned();
  kHyperLogLog.require(in, precision >= kMinPrecision && precision <= kMaxPrecision, "precision");
  const double confidence = kHyperLogLog.readConfidence(in);
  HyperLogLog sketch{std::in_place, static_cast<unsigned>(precision), confidence, in.readUnsigned()};
  if (in.nextType() == ValueType::List) {
    const auto& hashes = sketch.hashes_ = Codec<std::vector<std::uint64_t>>::decode(in);
    const bool ascends = std::ranges::adjacent_find(hashes, std::ranges::greater_equal{}) == hashes.end();
    kHyperLogLog.require(in, ascends && hashes.size() <= sketch.maxHashes(), "hashes");
  } else {
    const std::span<const std::byte> bytes = in.readBytes();
    kHyperLogLog.require(in, bytes.size() == sketch.registerCount(), "length");
    sketch.registers_.resize(bytes.size());
    std::memcpy(sketch.registers_.data(), bytes.data(), bytes.size());
    const std::uint8_t highest = std::ranges::max(sketch.registers_);
    kHyperLogLog.require(in, highest > 0 && highest <= 65 - precision, "registers");
  }
  return sketch;
}

}  // namespace bora
