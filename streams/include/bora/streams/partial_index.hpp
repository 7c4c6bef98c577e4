// Numbers the pairs of key and slice that a task has gathered since its last drain.
// For one thread at a time.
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

  /// What a pair is looked up by. It holds all of a short key, and so may outlive it.
  struct Probe {
    [[gnu::always_inline]] static Probe of(std::string_view key, Time slice) {
      return {KeyPrint::of(key), slice, static_cast<std::uint32_t>(key.size())};
    }

    KeyPrint print;
    Time slice;
    std::uint32_t size = 0;
  };

  PartialIndex();

  [[nodiscard]] std::uint32_t hashOf(const Probe& probe) const {
    return hash_(probe.print, static_cast<std::uint64_t>(probe.slice.time_since_epoch().count()) + probe.size);
  }
  /// The number of the entry, which counts from 0 in the order of adding, or `kAbsent`. If `key` is short, it may as
  /// well be empty, and nothing is called.
  [[nodiscard, gnu::always_inline]] Number find(const Probe& probe, std::uint32_t hash, std::string_view key) const {
    for (std::size_t place = hash & mask_;; place = (place + 1) & mask_) {
      const Number number = slots_[place];
      if (number == kAbsent) return kAbsent;
      const Entry& entry = entries_[number];
      if (entry.print == probe.print && entry.slice == probe.slice && entry.size == probe.size &&
          (key.size() <= KeyPrint::kMaxShortKey || keyOf(number) == key)) [[likely]] {
        return number;
      }
    }
  }

  // The two cache misses of `find`. Inlined, or GCC takes their calls for ones with no effect and drops them.
  [[gnu::always_inline]] void prefetchSlot(std::uint32_t hash) const { __builtin_prefetch(&slots_[hash & mask_]); }
  /// Returns the number that `find` most likely will, or else that of another entry. There must be one.
  [[gnu::always_inline]] std::size_t prefetchEntry(std::uint32_t hash) const {
    const std::size_t number = std::min<std::size_t>(slots_[hash & mask_], entries_.size() - 1);
    __builtin_prefetch(&entries_[number]);
    return number;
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

  void put(std::size_t number);

  std::vector<Number> slots_;  // at most a quarter full
  std::size_t mask_;
  KeyPrintHash hash_;
  std::vector<Entry> entries_;
  std::string keys_;
};

}  // namespace bora::detail
