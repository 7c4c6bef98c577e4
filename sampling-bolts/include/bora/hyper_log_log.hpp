// Counts distinct keys. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/bounded.hpp>
#include <bora/key.hpp>

namespace bora {

/// Exact and small while it has few keys. Neither repeats, nor order, nor merging changes its answer.
class HyperLogLog {
 public:
  HyperLogLog() : HyperLogLog(0.02) {}
  /// `error` is relative. Only sketches with the same `seed` merge.
  explicit HyperLogLog(double error, double confidence = 0.95, std::uint64_t seed = 0);

  void add(const detail::KeyArgument& key);
  void merge(const HyperLogLog& other);

  [[nodiscard]] Bounded distinct() const;
  /// How far the truth may be from the estimate, as a share of that. It is at most what was asked for.
  [[nodiscard]] double error() const;
  [[nodiscard]] double confidence() const { return confidence_; }

 private:
  friend struct Codec<HyperLogLog>;
  HyperLogLog(std::in_place_t /*unchecked*/, unsigned precision, double confidence, std::uint64_t seed)
      : precision_(precision), confidence_(confidence), seed_(seed) {}

  [[nodiscard]] std::size_t registerCount() const { return std::size_t{1} << precision_; }
  [[nodiscard]] std::size_t maxHashes() const;
  void addHash(std::uint64_t hash);
  void raiseRegister(std::uint64_t hash);
  void switchToRegisters();

  unsigned precision_;
  double confidence_;
  std::uint64_t seed_;
  // One of these two is empty.
  std::vector<std::uint64_t> hashes_;  // ascending
  std::vector<std::uint8_t> registers_;
};

template <>
struct Codec<HyperLogLog> {
  static constexpr std::string_view kStateType = "HyperLogLog";
  static void encode(Encoder& out, const HyperLogLog& sketch);
  static HyperLogLog decode(Decoder& in);
};

}  // namespace bora
