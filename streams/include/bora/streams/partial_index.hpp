// Numbers the pairs of key and slice that a task has gathered since its last drain.
#pragma once

#include <bora/encoding.hpp>

namespace bora::detail {

/// An open hash table of byte strings. A key of up to 16 bytes is found with one read of the table.
class PartialIndex {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;
  static constexpr std::size_t kMaxEntries = std::size_t{1} << 16;
  static constexpr std::size_t kMaxKeyBytes = std::size_t{4} << 20;

  PartialIndex();

  /// The number of the entry, which counts from 0 in the order of adding, or `kAbsent`.
  [[nodiscard]] std::uint32_t find(std::string_view key, Time slice) const {
    const Slot wanted = slotFor(key, slice);
    for (std::size_t place = hashOf(wanted) & mask_;; place = (place + 1) & mask_) {
      const Slot& slot = slots_[place];
      if (slot.head == wanted.head && slot.tail == wanted.tail && slot.slice == slice && slot.size == wanted.size &&
          (key.size() <= kMaxShortKey || keyOf(slot.entry) == key)) {
        return slot.entry;
      }
      if (slot.entry == kAbsent) return kAbsent;
    }
  }
  /// The pair must be absent.
  void add(std::string_view key, Time slice);
  [[nodiscard]] std::string_view keyOf(std::size_t entry) const;
  [[nodiscard]] bool isFull() const { return entries_.size() >= kMaxEntries || keys_.size() >= kMaxKeyBytes; }
  /// Keeps the memory, and takes time only for the entries that there are.
  void clear();

 private:
  static constexpr std::size_t kMaxShortKey = 16;

  /// `head`, `tail` and `size` tell all short keys apart.
  struct Slot {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    Time slice;
    std::uint32_t size = 0;
    std::uint32_t entry = kAbsent;
  };
  struct Entry {
    std::size_t keyEnd;
    std::size_t place;
  };

  template <class Word>
  static std::uint64_t load(const char* bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  static Slot slotFor(std::string_view key, Time slice) {
    const char* const bytes = key.data();
    const std::size_t size = key.size();
    Slot slot{.slice = slice, .size = static_cast<std::uint32_t>(size)};
    if (size >= 8) {
      slot.head = size > kMaxShortKey ? std::hash<std::string_view>{}(key) : load<std::uint64_t>(bytes);
      slot.tail = load<std::uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
      slot.head = load<std::uint32_t>(bytes);
      slot.tail = load<std::uint32_t>(bytes + size - 4);
    } else if (size > 0) {
      slot.head = load<std::uint8_t>(bytes) | (load<std::uint8_t>(bytes + (size / 2)) << 8);
      slot.tail = load<std::uint8_t>(bytes + size - 1);
    }
    return slot;
  }

  static std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
    const __uint128_t product = static_cast<__uint128_t>(left) * right;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  [[nodiscard]] std::uint64_t hashOf(const Slot& slot) const {
    const auto slice = static_cast<std::uint64_t>(slot.slice.time_since_epoch().count());
    return mix(mix(slot.head ^ seeds_[0], slot.tail ^ seeds_[1]) ^ (slice + slot.size), 0x9e3779b97f4a7c15);
  }

  /// Returns the place.
  std::size_t put(const Slot& slot);

  std::vector<Slot> slots_;  // at most a quarter full
  std::size_t mask_;
  std::array<std::uint64_t, 2> seeds_;  // random, so that no input can be made to collide
  std::vector<Entry> entries_;
  std::string keys_;
};

}  // namespace bora::detail
