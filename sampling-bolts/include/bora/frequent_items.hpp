// Finds the keys that come most often. See <bora/sketches.hpp> for what all sketches share.
// Any number of threads may read a sketch while none changes it.
#pragma once

#include <bora/bounded.hpp>
#include <bora/key.hpp>

namespace bora {

/// Holds every key that makes up more than `error()` of the total. Its bounds are certain.
class FrequentItems {
 public:
  /// A key whose encoding is longer is kept as a string: its start, if it is text, then "...#" and its hash.
  static constexpr std::size_t kMaxKeyBytes = 256;

  struct Item {
    Key key;
    Bounded count;
  };

  FrequentItems() : FrequentItems(0.001) {}
  /// `error` is a share of `total()`.
  explicit FrequentItems(double error);

  /// Throws `ValueError` if the total would pass 2^63 - 1.
  void add(const detail::KeyArgument& key, std::uint64_t count = 1);
  void merge(const FrequentItems& other);

  /// The estimate is the lower end: what was counted since the key was last taken in.
  [[nodiscard]] Bounded count(const detail::KeyArgument& key) const;
  /// Up to `limit` keys, by falling estimate and then by their encoded bytes.
  [[nodiscard]] std::vector<Item> top(std::size_t limit = SIZE_MAX) const;
  /// No key that it does not hold came more often, and no interval is wider. At most `error() * total()`.
  [[nodiscard]] std::uint64_t maxMissed() const { return maxMissed_; }
  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] double error() const { return 1 / static_cast<double>(capacity_); }
  [[nodiscard]] static double confidence() { return 1; }

 private:
  friend struct Codec<FrequentItems>;

  /// Its key came from `seen` to `seen + missed` times, and `missed <= maxMissed_ < seen + missed`.
  struct Entry {
    std::uint64_t seen = 0;
    std::uint64_t missed = 0;
    std::uint64_t hash = 0;
    std::uint32_t keyStart = 0;
    std::uint32_t keySize = 0;

    [[nodiscard]] Bounded count() const;
  };

  [[nodiscard]] std::string_view keyOf(const Entry& entry) const {
    return std::string_view{keys_}.substr(entry.keyStart, entry.keySize);
  }
  [[nodiscard]] std::size_t slotOf(std::string_view key, std::uint64_t hash) const;
  [[nodiscard]] const Entry* find(std::string_view key, std::uint64_t hash) const;
  Entry& findOrInsert(std::string_view key, std::uint64_t hash);
  void reindex(std::size_t slotCount);
  void purgeIfFull();

  std::size_t capacity_;  // a purge keeps this many entries, and comes when there are over twice as many
  std::uint64_t total_ = 0;
  std::uint64_t maxMissed_ = 0;
  std::vector<Entry> entries_;
  std::string keys_;                  // in the order of `entries_`, so that a new key needs no allocation
  std::vector<std::uint32_t> slots_;  // open addressing: 0, or 1 + a position in `entries_`
};

template <>
struct Codec<FrequentItems> {
  static constexpr std::string_view kStateType = "FrequentItems";
  static void encode(Encoder& out, const FrequentItems& sketch);
  static FrequentItems decode(Decoder& in);
};

}  // namespace bora
