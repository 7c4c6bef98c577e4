// Finds the cells of a `CellTable` by their hashes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace bora::internal {

struct Cell;

/// A hash table whose buckets are cache lines, so a lookup misses the cache once before it comes to the cell. A cell
/// whose bucket is full goes on in growing steps. Each bucket counts the cells that have passed it, and a search
/// ends at one that none has, so erasing leaves no tombstones.
class CellBuckets {
 public:
  /// Has room for at least `capacity` cells.
  explicit CellBuckets(std::size_t capacity = 0);

  [[nodiscard]] std::size_t capacity() const { return buckets_.size() * kMostMeanFill; }

  /// The first cell that may have this hash and that `accept` takes, or null.
  template <class Accept>
  [[nodiscard, gnu::always_inline]] Cell* find(std::uint32_t hash, const Accept& accept) const {
    std::size_t place = hash & mask_;
    for (std::size_t step = 1; step <= mask_ + 1; place = (place + step++) & mask_) {
      const Bucket& bucket = buckets_[place];
      for (std::uint64_t slots = bucket.slotsWith(tagOf(hash)); slots != 0; slots &= slots - 1) {
        Cell* const cell = bucket.cells[firstOf(slots)];
        if (accept(cell)) [[likely]]
          return cell;
      }
      if (bucket.passed() == 0) break;
    }
    return nullptr;
  }
  /// There must be room.
  void insert(std::uint32_t hash, Cell* cell);
  /// The cell must be there.
  void erase(std::uint32_t hash, const Cell* cell);

  // Inlined, or GCC takes its call for one with no effect and drops it.
  [[gnu::always_inline]] void prefetch(std::uint32_t hash) const { __builtin_prefetch(&buckets_[hash & mask_]); }

 private:
  static constexpr std::size_t kSlots = 7;
  static constexpr std::size_t kMostMeanFill = 5;
  static constexpr std::uint64_t kEachSlot = 0x0001'0101'0101'0101;
  static constexpr std::uint64_t kOnePassed = std::uint64_t{1} << (8 * kSlots);
  /// A count that has come this far stays.
  static constexpr std::uint64_t kMostPassed = 255;

  struct alignas(64) Bucket {
    /// The top bit of each slot's byte that equals `tag`.
    [[nodiscard]] std::uint64_t slotsWith(std::uint64_t tag) const {
      constexpr std::uint64_t kLowBits = 0x7f * kEachSlot;
      const std::uint64_t differences = tags ^ (tag * kEachSlot);
      return ~(((differences & kLowBits) + kLowBits) | differences) & (0x80 * kEachSlot);
    }
    [[nodiscard]] std::uint64_t passed() const { return tags / kOnePassed; }

    /// From the lowest byte: a tag for each slot, or 0 if it is free; and then the count of cells that have passed.
    std::uint64_t tags = 0;
    std::array<Cell*, kSlots> cells{};
  };

  static std::uint64_t tagOf(std::uint32_t hash) { return hash >> 25U | 0x80U; }
  static std::size_t firstOf(std::uint64_t slots) { return static_cast<std::size_t>(std::countr_zero(slots)) / 8; }

  std::vector<Bucket> buckets_;
  std::size_t mask_;
};

}  // namespace bora::internal
