// Numbers the pairs of key and slice that a task has gathered since its last drain.
#pragma once

#include <bora/encoding.hpp>

namespace bora::detail {

/// An open hash table of byte strings. Its slots are only numbers, and frequent keys come early and so lie together,
/// which keeps most lookups in the cache. A key of up to 16 bytes is compared as two words.
class PartialIndex {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  static constexpr std::size_t kMaxEntries = std::size_t{1} << 16;
  static constexpr std::size_t kMaxKeyBytes = std::size_t{4} << 20;

  PartialIndex();

  /// The number of the entry, which counts from 0 in the order of adding, or `kAbsent`.
  [[nodiscard]] std::uint32_t find(std::string_view key, Time slice) const {
    const Entry wanted = entryFor(key, slice);
    for (std::size_t place = hashOf(wanted) & mask_;; place = (place + 1) & mask_) {
      const std::uint32_t number = slots_[place];
      if (number == kAbsent) return kAbsent;
      const Entry& entry = entries_[number];
      if (entry.head == wanted.head && entry.tail == wanted.tail && entry.slice == slice && entry.size == wanted.size &&
          (key.size() <= kMaxShortKey || keyOf(number) == key)) {
        return number;
      }
    }
  }
  /// The pair must be absent.
  void add(std::string_view key, Time slice);
  [[nodiscard]] std::string_view keyOf(std::size_t number) const {
    return {keys_.data() + entries_[number].start, entries_[number].size};
  }
  [[nodiscard]] bool isFull() const { return entries_.size() >= kMaxEntries || keys_.size() >= kMaxKeyBytes; }
  /// Keeps the memory.
  void clear();

 private:
  static constexpr std::size_t kMaxShortKey = 16;

  /// `head`, `tail` and `size` tell all short keys apart.
  struct Entry {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    Time slice;
    std::uint32_t size = 0;
    std::uint32_t start = 0;  // in `keys_`
  };

  template <class Word>
  static std::uint64_t load(const char* bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  static Entry entryFor(std::string_view key, Time slice) {
    const char* const bytes = key.data();
    const std::size_t size = key.size();
    Entry entry{.slice = slice, .size = static_cast<std::uint32_t>(size)};
    if (size >= 8) {
      entry.head = size > kMaxShortKey ? std::hash<std::string_view>{}(key) : load<std::uint64_t>(bytes);
      entry.tail = load<std::uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
      entry.head = load<std::uint32_t>(bytes);
      entry.tail = load<std::uint32_t>(bytes + size - 4);
    } else if (size > 0) {
      entry.head = load<std::uint8_t>(bytes) | (load<std::uint8_t>(bytes + (size / 2)) << 8);
      entry.tail = load<std::uint8_t>(bytes + size - 1);
    }
    return entry;
  }

  static std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
    const __uint128_t product = static_cast<__uint128_t>(left) * right;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  [[nodiscard]] std::uint64_t hashOf(const Entry& entry) const {
    const auto slice = static_cast<std::uint64_t>(entry.slice.time_since_epoch().count());
    return mix(mix(entry.head ^ seeds_[0], entry.tail ^ seeds_[1]) ^ (slice + entry.size), 0x9e3779b97f4a7c15);
  }

  void put(std::size_t number);

  std::vector<std::uint32_t> slots_;  // at most a quarter full
  std::size_t mask_;
  std::array<std::uint64_t, 2> seeds_;  // random, so that no input can be made to collide
  std::vector<Entry> entries_;
  std::string keys_;
};

}  // namespace bora::detail
