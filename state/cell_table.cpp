#include "state/cell_table.hpp"

#include <algorithm>
#include <utility>

#include <bora/error.hpp>

#include "state/managed_state.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kPlainAlignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
/// The allocator's header and rounding, a slot of the index with its share of empty ones, and one in `cells`.
constexpr std::size_t kOverheadBytes = 44;
/// A smaller table stays in the processor's cache.
constexpr std::size_t kFewestCellsToPrefetch = 4'096;

}  // namespace

CellTable::CellTable(detail::ObjectType type, bool hasExpiry)
    : cellOffset_((type.size + 7) / 8 * 8 + (hasExpiry ? sizeof(Instant) : 0)),
      hasExpiry_(hasExpiry),
      type_(std::move(type)) {}

CellTable::~CellTable() {
  for (Cell* const cell : cells_) destroy(cell);
}

Cell* CellTable::lookUp(std::string_view key) const {
  return index_.find(hashOf(key), [key](const Cell* cell) { return detail::isSameKey(key, cell->key()); });
}

bool CellTable::prefetch(std::span<const std::string_view> keys) {
  expected_.clear();
  nextExpected_ = 0;
  if (cells_.size() < kFewestCellsToPrefetch) return false;
  // A lookup misses the cache in the index and then in the cell. Each pass has its misses under way together.
  std::array<std::uint32_t, ManagedState::kMaxPrefetched> hashes;
  const std::size_t count = std::min(keys.size(), hashes.size());
  for (std::size_t i = 0; i < count; ++i) {
    hashes[i] = hashOf(keys[i]);
    index_.prefetch(hashes[i]);
  }
  expected_.resize(count);
  std::size_t found = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Cell* const cell = expected_[i] = index_.find(hashes[i], [](const Cell* /*unread*/) { return true; });
    if (cell == nullptr) {
      absentHash_ = hashes[i];
      continue;
    }
    prefetchCell(cell);
    ++found;
  }
  return std::exchange(hasAddedAbsent_, false) || 4 * found >= count;
}

CellTable::Loose CellTable::make(std::string_view key, KeyGroup group, Decoder* in) const {
  const std::size_t size = cellOffset_ + sizeof(Cell) + key.size();
  void* const memory = type_.alignment > kPlainAlignment ? ::operator new(size, std::align_val_t{type_.alignment})
                                                         : ::operator new(size);
  try {
    in != nullptr ? type_.decode(memory, *in) : type_.construct(memory);
  } catch (...) {
    release(memory);
    throw;
  }
  Cell* const cell = ::new (static_cast<char*>(memory) + cellOffset_)
      Cell{.keySize = static_cast<std::uint32_t>(key.size()), .hash = hashOf(key), .group = group};
  std::copy(key.begin(), key.end(), reinterpret_cast<char*>(cell + 1));
  if (hasExpiry_) expiryOf(cell) = kNoExpiry;
  return {cell, Deleter{this}};
}

void CellTable::destroy(Cell* cell) const {
  type_.destroy(objectOf(cell));
  release(objectOf(cell));
}

void CellTable::release(void* memory) const {
  if (type_.alignment > kPlainAlignment) return ::operator delete(memory, std::align_val_t{type_.alignment});
  ::operator delete(memory);
}

Cell* CellTable::insert(Loose cell) {
  if (cells_.size() == Cell::kDetached) throw Error{"a value state cannot keep more than 4,294,967,295 keys in memory"};
  if (cells_.size() == index_.capacity()) growIndex();
  cell->position = static_cast<std::uint32_t>(cells_.size());
  cells_.push_back(cell.get());
  index_.insert(cell->hash, cell.get());
  keyBytes_ += cell->keySize;
  if (cell->hash == absentHash_) hasAddedAbsent_ = true;
  return cell.release();
}

void CellTable::growIndex() {
  index_ = CellBuckets{2 * cells_.size()};
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    if (i + 2 * kLookahead < cells_.size()) {
      __builtin_prefetch(cells_[i + 2 * kLookahead]);
      prefetchSlot(cells_[i + kLookahead]);
    }
    index_.insert(cells_[i]->hash, cells_[i]);
  }
}

CellTable::Loose CellTable::detach(Cell* cell) {
  index_.erase(cell->hash, cell);
  std::ranges::replace(std::span{expected_}.subspan(nextExpected_), cell, nullptr);
  cells_[cell->position] = cells_.back();
  cells_.back()->position = cell->position;
  cells_.pop_back();
  cell->position = Cell::kDetached;
  keyBytes_ -= cell->keySize;
  return {cell, Deleter{this}};
}

std::size_t CellTable::bytes() const {
  return cells_.size() * (cellOffset_ + sizeof(Cell) + kOverheadBytes) + keyBytes_;
}

void sortByStoreKey(std::vector<Cell*>& cells) {
  std::vector<std::pair<std::uint64_t, Cell*>> ranked;
  ranked.reserve(cells.size());
  for (Cell* const cell : cells) ranked.emplace_back(rankOf(cell->group, cell->key()), cell);
  std::sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return std::pair{a.second->keySize, a.second->key()} < std::pair{b.second->keySize, b.second->key()};
  });
  std::ranges::transform(ranked, cells.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace bora::internal
