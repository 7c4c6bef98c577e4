// Numbers the pairs of key and slice that a task has gathered since its last drain.
#pragma once

#include <bora/encoding.hpp>
#include <bora/key_print.hpp>

namespace bora::detail {

/// An open hash table of byte strings. Its slots are only small numbers, and frequent keys come early and so lie
/// together, which keeps most lookups in the cache.
class PartialIndex {
 public:
  using Number = std::uint16_t;
  static constexpr Number kAbsent = UINT16_MAX;
  static constexpr std::size_t kMaxEntries = kAbsent;
  static constexpr std::size_t kMaxKeyBytes = std::size_t{4} << 20;

  PartialIndex();

  /// The number of the entry, which counts from 0 in the order of adding, or `kAbsent`. For a short key it calls
  /// nothing.
  [[nodiscard, gnu::always_inline]] Number find(std::string_view key, Time slice) const {
    const KeyPrint print = KeyPrint::of(key);
    for (std::size_t place = hashOf(print, key.size(), slice) & mask_;; place = (place + 1) & mask_) {
      const Number number = slots_[place];
      if (number == kAbsent) return kAbsent;
      const Entry& entry = entries_[number];
      if (entry.print == print && entry.slice == slice && entry.size == key.size() &&
          (KeyPrint::isShort(key.size()) || keyOf(number) == key)) [[likely]] {
        return number;
      }
    }
  }
  /// The pair must be absent, and the table not full.
  void add(std::string_view key, Time slice);
  [[nodiscard]] std::string_view keyOf(std::size_t number) const {
    return {keys_.data() + entries_[number].start, entries_[number].size};
  }
  [[nodiscard]] bool isFull() const { return entries_.size() >= kMaxEntries || keys_.size() >= kMaxKeyBytes; }
  /// Keeps the memory.
  void clear();

 private:
  /// Aligned, so that none spans two cache lines.
  struct alignas(32) Entry {
    KeyPrint print;
    Time slice;
    std::uint32_t size = 0;
    std::uint32_t start = 0;  // in `keys_`
  };

  [[nodiscard]] std::uint32_t hashOf(KeyPrint print, std::size_t size, Time slice) const {
    return hash_(print, static_cast<std::uint64_t>(slice.time_since_epoch().count()) + size);
  }
  void put(std::size_t number);

  std::vector<Number> slots_;  // at most a quarter full
  std::size_t mask_;
  KeyPrintHash hash_;
  std::vector<Entry> entries_;
  std::string keys_;
};

}  // namespace bora::detail
