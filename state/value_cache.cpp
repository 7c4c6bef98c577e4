#include "state/value_cache.hpp"

#include <algorithm>

#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

/// One round of eviction takes this share of a table: enough for sorting to pay, and a short pause.
constexpr std::size_t kRoundsInTable = 32;
constexpr std::size_t kMostInRound = 16'384;
constexpr std::size_t kWritesPerWeighing = 16;
constexpr std::size_t kBytesWeighedPerWrite = 4;

bool isScalar(std::string_view type) {
  return type == "integer" || type == "double" || type == "bool" || type == "time";
}

}  // namespace

std::size_t ValueCache::bytes() const {
  std::size_t total = 0;
  for (const CachedTable* const table : tables_) total += table->bytes();
  return total;
}

void ValueCache::trim() {
  for (CachedTable* const table : tables_) table->weigh();
  while (bytes() > limitBytes_) {
    for (CachedTable* const table : tables_) table->evict(std::min(table->size() / kRoundsInTable + 1, kMostInRound));
  }
}

ValueCache::Pass::Pass(ValueCache& cache) : cache_(cache), bytes_(cache.bytes()) {
  sizes_.reserve(cache.tables_.size());
  for (const CachedTable* const table : cache.tables_) sizes_.push_back(table->size());
}

void ValueCache::Pass::betweenVisits() {
  for (CachedTable* const table : cache_.tables_) table->weigh();
  if (cache_.bytes() <= bytes_ + cache_.limitBytes_ / kRoundsInTable) return;
  for (std::size_t i = 0; i < sizes_.size(); ++i) cache_.tables_[i]->evictFrom(sizes_[i]);
  bytes_ = cache_.bytes();
}

CachedTable::CachedTable(KeyedContext& context, TableSpec spec, detail::ObjectType type, ValueCache& cache)
    : ObjectTable(context, std::move(spec), std::move(type)),
      cache_(cache),
      filterSeed_(fromBigEndian(spec_.prefix)),
      ownsMemory_(!isScalar(table_.type().name)) {}

std::uint64_t CachedTable::filterHash(std::string_view key) const {
  return XXH3_64bits_withSeed(key.data(), key.size(), filterSeed_);
}

Cell* CachedTable::load(std::string_view key, KeyGroup group) {
  if (!cache_.storedKeys().mayContain(filterHash(key))) return nullptr;
  return context_.store->get(storeKeys_.entry(group, key), read_) ? admit(key, group, read_) : nullptr;
}

Cell* CachedTable::admit(std::string_view key, KeyGroup group, std::string_view storeValue) {
  const auto value = StoreValue::parse(storeValue);
  if (value.expiry <= context_.now()) return nullptr;
  Cell* const cell = table_.insert(decode(key, group, value));
  cell->stored = cell->filtered = true;
  noteEncodedSize(value.payload.size());
  return cell;
}

void CachedTable::erase(std::string_view key) {
  Cell* const cell = table_.find(key);
  const auto group = cell != nullptr ? cell->group : context_.keys.find(key);
  if (!group || (cell == nullptr && !cache_.storedKeys().mayContain(filterHash(key)))) return;
  context_.saved.markChanged();
  if (cell == nullptr || cell->stored) context_.store->erase(storeKeys_.entry(*group, key));
  if (cell != nullptr) table_.detach(cell);
}

void CachedTable::forEach(const std::function<void(const Key&, const void*)>& visit) {
  // The cells stay dirty, in case the caller still writes through a reference.
  writeBack(table_.cells(), *context_.store);
  ValueCache::Pass pass{cache_};
  walk(*context_.store, spec_.prefix, spec_.prefix, [&](std::string_view storeKey, std::string_view storeValue) {
    const auto key = StoreKey::parse(storeKey);
    Cell* cell = table_.find(key.key);
    if (cell == nullptr) cell = admit(key.key, key.group, storeValue);
    if (cell != nullptr && !hasExpired(cell)) visit(Key::fromEncoded(key.key), table_.objectOf(cell));
    pass.betweenVisits();
    return true;
  });
}

void CachedTable::save(RecordSink& sink) {
  for (Cell* const cell : writeBack(table_.cells(), sink)) cell->dirty = false;
}

void CachedTable::surveyStore() {
  context_.store->scan(spec_.prefix, endOf(spec_.prefix), [&](std::string_view storeKey, std::string_view storeValue) {
    const auto key = StoreKey::parse(storeKey);
    cache_.storedKeys().add(filterHash(key.key));
    return decode(key.key, key.group, StoreValue::parse(storeValue)) != nullptr;
  });
}

std::vector<Cell*> CachedTable::writeBack(std::span<Cell* const> cells, RecordSink& sink) {
  std::vector<Cell*> dirty;
  std::ranges::copy_if(cells, std::back_inserter(dirty), [](const Cell* cell) { return cell->dirty; });
  sortByStoreKey(dirty);
  for (std::size_t i = 0; i < dirty.size(); ++i) {
    if (i + kLookahead < dirty.size()) table_.prefetchCell(dirty[i + kLookahead]);
    write(dirty[i], sink);
    dirty[i]->stored = true;
  }
  return dirty;
}

void CachedTable::drop(const std::vector<Cell*>& cells) {
  writeBack(cells, *context_.store);
  for (const Cell* const cell : cells) {
    if (!cell->filtered) cache_.storedKeys().add(filterHash(cell->key()));
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i + kLookahead < cells.size()) table_.prefetchSlot(cells[i + kLookahead]);
    table_.detach(cells[i]);
  }
}

void CachedTable::evict(std::size_t count) {
  std::vector<Cell*> victims;
  for (std::size_t left = size(); left > 0 && victims.size() < count; --left) {
    if (hand_ >= size()) hand_ = 0;
    Cell* const cell = table_.cells()[hand_++];
    if (!cell->used) victims.push_back(cell);
    cell->used = false;
  }
  drop(victims);
}

void CachedTable::evictFrom(std::size_t position) {
  if (position < size()) drop({table_.cells().begin() + static_cast<std::ptrdiff_t>(position), table_.cells().end()});
}

void CachedTable::weigh() {
  if (!ownsMemory_ || writes_ < nextWeighing_ || size() == 0) return;
  Cell* const sample = table_.cells()[(writes_ * 0x9e37'79b9'7f4a'7c15 >> 32U) % size()];
  Encoder out;
  table_.type().encode(table_.objectOf(sample), out);
  noteEncodedSize(out.bytes().size());
  // Large values are weighed seldom, so that it costs a few bytes of encoding for each write.
  nextWeighing_ = writes_ + std::max(kWritesPerWeighing, out.bytes().size() / kBytesWeighedPerWrite);
}

void CachedTable::noteEncodedSize(std::size_t size) {
  if (!ownsMemory_) return;
  const std::size_t owned = 2 * size;  // objects are looser than their encoding
  ownedBytes_ = ownedBytes_ == 0 ? owned : (7 * ownedBytes_ + owned) / 8;
}

}  // namespace bora::internal
