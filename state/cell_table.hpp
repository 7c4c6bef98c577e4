// A hash table from encoded keys to objects of one type, which never move.
#pragma once

#include <bora/key_print.hpp>
#include <bora/state_tables.hpp>

#include "state/cell_buckets.hpp"
#include "state/store_format.hpp"

namespace bora::internal {

/// The middle of one allocation: the object and its expiry, if the table has those, lie before it, and the key after.
struct Cell {
  static constexpr std::uint32_t kDetached = UINT32_MAX;

  [[nodiscard]] std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), keySize}; }

  std::uint32_t keySize = 0;
  /// In `CellTable::cells`.
  std::uint32_t position = kDetached;
  /// For the index, which can then grow and erase without reading keys.
  std::uint32_t hash = 0;
  KeyGroup group = 0;
  // The rest is for a cache.
  bool dirty : 1 = false;
  /// Since the hand last came by.
  bool used : 1 = false;
  /// The store has a copy, if perhaps an older one.
  bool stored : 1 = false;
  /// The key is known to be in `ValueCache::storedKeys`.
  bool filtered : 1 = false;
};

/// How many cells ahead a loop prefetches.
inline constexpr std::size_t kLookahead = 8;
/// Of one object.
inline constexpr std::size_t kMostBytesPrefetched = 384;

class CellTable {
 public:
  struct Deleter {
    void operator()(Cell* cell) const { table->destroy(cell); }
    const CellTable* table;
  };
  /// A cell that is in no table.
  using Loose = std::unique_ptr<Cell, Deleter>;

  CellTable(detail::ObjectType type, bool hasExpiry);
  CellTable(const CellTable&) = delete;
  CellTable& operator=(const CellTable&) = delete;
  ~CellTable();

  [[nodiscard, gnu::always_inline]] Cell* find(std::string_view key) const {
    if (nextExpected_ == expected_.size()) return lookUp(key);
    Cell* cell = expected_[nextExpected_];
    if (cell == nullptr || !detail::isSameKey(key, cell->key())) {
      cell = lookUp(key);
      if (cell == lastFound_) return cell;  // most likely for the same tuple again
    }
    ++nextExpected_;
    return lastFound_ = cell;
  }
  [[nodiscard]] void* objectOf(Cell* cell) const { return reinterpret_cast<char*>(cell) - cellOffset_; }
  /// Only if the table has expiry.
  [[nodiscard]] static Instant& expiryOf(Cell* cell) { return *(reinterpret_cast<Instant*>(cell) - 1); }

  // Inlined, or GCC takes their calls for ones with no effect and drops them.
  [[gnu::always_inline]] void prefetchCell(Cell* cell) const {
    const char* const object = static_cast<char*>(objectOf(cell));
    __builtin_prefetch(object);
    for (std::size_t at = 64; at < std::min(cellOffset_, kMostBytesPrefetched); at += 64)
      __builtin_prefetch(object + at);
    __builtin_prefetch(cell + 1);
  }
  [[gnu::always_inline]] void prefetchSlot(const Cell* cell) const { index_.prefetch(cell->hash); }

  /// See `ManagedState::prefetch`. If the keys are then asked for in this order, they need not be hashed again.
  [[nodiscard]] bool prefetch(std::span<const std::string_view> keys);

  /// The object is decoded from `in`, or else is `T{}`.
  [[nodiscard]] Loose make(std::string_view key, KeyGroup group, Decoder* in = nullptr) const;
  /// The key must be new.
  Cell* insert(Loose cell);
  /// The last cell takes its position.
  Loose detach(Cell* cell);

  /// Roughly in the order of their making, which is that of their addresses: the fast way through all of them.
  [[nodiscard]] const std::vector<Cell*>& cells() const { return cells_; }
  [[nodiscard]] const detail::ObjectType& type() const { return type_; }
  /// About how much memory it takes, without what the objects own.
  [[nodiscard]] std::size_t bytes() const;

 private:
  [[nodiscard, gnu::always_inline]] std::uint32_t hashOf(std::string_view key) const {
    return hash_(detail::KeyPrint::of(key), key.size());
  }
  [[nodiscard]] Cell* lookUp(std::string_view key) const;
  void growIndex();
  void destroy(Cell* cell) const;
  void release(void* memory) const;

  CellBuckets index_;
  detail::KeyPrintHash hash_;
  std::size_t cellOffset_;
  bool hasExpiry_;
  detail::ObjectType type_;
  std::vector<Cell*> cells_;
  std::size_t keyBytes_ = 0;

  /// For each key of the last `prefetch`, a guess at its cell, or null. Those from `nextExpected_` on are in the table.
  std::vector<Cell*> expected_;
  mutable std::size_t nextExpected_ = 0;
  /// Only compared.
  mutable Cell* lastFound_ = nullptr;
  /// Of the last key that `prefetch` did not find. If that is then added, so are others, and their slots were of use.
  std::uint32_t absentHash_ = 0;
  bool hasAddedAbsent_ = false;
};

/// Into the order of their store keys.
void sortByStoreKey(std::vector<Cell*>& cells);

}  // namespace bora::internal
