// The rows of a join's table by their keys, outside managed state.
#pragma once

#include <memory_resource>
#include <vector>

#include <bora/key_print.hpp>

namespace bora::sql {

/// One thread adds the rows and seals it. From then on, any number may read it. No key is empty.
class SharedTable {
 public:
  /// Its key and its values follow it in memory.
  struct Entry {
    [[nodiscard]] std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), keySize}; }
    [[nodiscard]] std::string_view values() const { return {key().data() + keySize, valuesSize}; }

    /// The next that was added with the same key. Until the table is sealed, the one before, of any key.
    Entry* next = nullptr;
    std::uint32_t hash = 0;
    std::uint32_t keySize = 0;
    std::uint32_t valuesSize = 0;
  };

  void add(std::string_view key, std::string_view values);
  void seal();

  /// The first row with this key, or null.
  [[nodiscard]] const Entry* find(std::string_view key) const { return slots_[slotOf(key, hashOf(key))]; }

 private:
  static constexpr unsigned kNeighbours = 8;

  /// Keys that differ only in their last bits get neighbouring slots, since ids that are used together are often close.
  [[nodiscard]] std::uint32_t hashOf(std::string_view key) const {
    const unsigned last = static_cast<std::uint8_t>(key.back());
    key.remove_suffix(1);
    return hash_(detail::KeyPrint::of(key), key.size() << 8U | last / kNeighbours) + (last % kNeighbours);
  }
  /// The key's own, or the free one that it would get.
  [[nodiscard]] std::size_t slotOf(std::string_view key, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t slot = hash & mask;; slot = (slot + kNeighbours + 1) & mask) {  // odd, and past any neighbours
      const Entry* const entry = slots_[slot];
      if (entry == nullptr || (entry->hash == hash && detail::isSameKey(entry->key(), key))) return slot;
    }
  }

  std::pmr::monotonic_buffer_resource memory_;
  Entry* last_ = nullptr;
  std::size_t size_ = 0;
  detail::KeyPrintHash hash_;
  std::vector<Entry*> slots_;  // a power of two of them, at most half full
};

}  // namespace bora::sql
