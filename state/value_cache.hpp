// Value states in front of RocksDB: each table is a write-back cache, and those of a task share one limit.
#pragma once

#include "state/key_filter.hpp"
#include "state/object_table.hpp"

namespace bora::internal {

class CachedTable;

class ValueCache {
 public:
  /// A third is for the filter, and the rest for the values.
  explicit ValueCache(std::size_t bytes) : limitBytes_(bytes - bytes / 3), storedKeys_(bytes / 3) {}

  /// Has each key that is in the store and not in the cache. RocksDB has to ask one filter for each of its sorted
  /// runs, so without this one a new key would cost more as the state grows.
  StoredKeyFilter& storedKeys() { return storedKeys_; }

  /// The table must last as long as the cache is used.
  void add(CachedTable& table) { tables_.push_back(&table); }
  /// Only between callbacks, when the user holds no reference to a value.
  void trim();

  /// Keeps a pass over all keys from filling the memory. Values that were cached before it began stay where they
  /// are, since the caller may refer to them.
  class Pass {
   public:
    explicit Pass(ValueCache& cache);
    void betweenVisits();

   private:
    ValueCache& cache_;
    /// How many cells each table had. Those only ever move to lower positions.
    std::vector<std::size_t> sizes_;
    std::size_t bytes_;
  };

 private:
  [[nodiscard]] std::size_t bytes() const;

  std::size_t limitBytes_;
  StoredKeyFilter storedKeys_;
  std::vector<CachedTable*> tables_;
};

class CachedTable final : public ObjectTable {
 public:
  CachedTable(KeyedContext& context, TableSpec spec, detail::ObjectType type, ValueCache& cache);

  void erase(std::string_view key) override;
  void forEach(const std::function<void(const Key&, const void*)>& visit) override;
  void save(RecordSink& sink) override;

  /// Call it first. Notes the keys in the store, and throws `StateError` unless all their values can be decoded.
  void surveyStore();

  [[nodiscard]] std::size_t size() const { return table_.cells().size(); }
  /// An estimate, which `weigh` keeps up to date for objects that own memory.
  [[nodiscard]] std::size_t bytes() const { return table_.bytes() + size() * ownedBytes_; }
  void weigh();
  /// Passes at most once over the cells, and spares those that were used since the last time.
  void evict(std::size_t count);
  void evictFrom(std::size_t position);

 private:
  Cell* load(std::string_view key, KeyGroup group) override;
  Cell* admit(std::string_view key, KeyGroup group, std::string_view storeValue);
  /// Returns those that it wrote, which are still marked as dirty.
  std::vector<Cell*> writeBack(std::span<Cell* const> cells, RecordSink& sink);
  void drop(const std::vector<Cell*>& cells);
  void noteEncodedSize(std::size_t size);
  [[nodiscard]] std::uint64_t filterHash(std::string_view key) const;

  ValueCache& cache_;
  std::uint64_t filterSeed_;
  std::string read_;
  std::size_t hand_ = 0;
  bool ownsMemory_;
  /// The average for an object, judged by the encoded size of samples.
  std::size_t ownedBytes_ = 0;
  std::size_t nextWeighing_ = 1;
};

}  // namespace bora::internal
