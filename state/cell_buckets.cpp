#include "state/cell_buckets.hpp"

namespace bora::internal {

CellBuckets::CellBuckets(std::size_t capacity)
    : buckets_(std::bit_ceil((capacity + kMostMeanFill - 1) / kMostMeanFill)), mask_(buckets_.size() - 1) {}

void CellBuckets::insert(std::uint32_t hash, Cell* cell) {
  for (std::size_t place = hash & mask_, step = 1;; place = (place + step++) & mask_) {
    Bucket& bucket = buckets_[place];
    if (const std::uint64_t free = bucket.slotsWith(0); free != 0) {
      bucket.cells[firstOf(free)] = cell;
      bucket.tags |= tagOf(hash) << (8 * firstOf(free));
      return;
    }
    if (bucket.passed() < kMostPassed) bucket.tags += kOnePassed;
  }
}

void CellBuckets::erase(std::uint32_t hash, const Cell* cell) {
  for (std::size_t place = hash & mask_, step = 1;; place = (place + step++) & mask_) {
    Bucket& bucket = buckets_[place];
    for (std::uint64_t slots = bucket.slotsWith(tagOf(hash)); slots != 0; slots &= slots - 1) {
      if (bucket.cells[firstOf(slots)] != cell) continue;
      bucket.tags &= ~(std::uint64_t{0xff} << (8 * firstOf(slots)));
      return;
    }
    if (bucket.passed() < kMostPassed) bucket.tags -= kOnePassed;
  }
}

}  // namespace bora::internal
