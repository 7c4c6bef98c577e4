// Tells whether a key has come before. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/key.hpp>

namespace bora {

/// Never forgets a key, but now and then claims one that it was not given.
class BloomFilter {
 public:
  /// With up to `capacity` distinct keys, `error()` stays within `error` at that `confidence`. Only filters with the
  /// same `seed` merge.
  BloomFilter(std::uint64_t capacity, double error, double confidence = 0.95, std::uint64_t seed = 0);

  /// Whether the key is certainly new.
  bool add(const detail::KeyArgument& key);
  void merge(const BloomFilter& other);

  [[nodiscard]] bool mayContain(const detail::KeyArgument& key) const;
  /// The chance, as it is now, that it claims a key that it was not given. It goes on rising beyond the capacity.
  [[nodiscard]] double error() const;
  [[nodiscard]] double confidence() const { return confidence_; }

 private:
  friend struct Codec<BloomFilter>;
  BloomFilter() = default;

  void countSetBits();

  std::size_t probes_ = 0;
  double confidence_ = 0;
  std::uint64_t seed_ = 0;
  std::uint64_t setBits_ = 0;
  Bytes bits_;
};

template <>
struct Codec<BloomFilter> {
  static constexpr std::string_view kStateType = "BloomFilter";
  static void encode(Encoder& out, const BloomFilter& sketch);
  static BloomFilter decode(Decoder& in);
};

}  // namespace bora
