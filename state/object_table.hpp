// The table behind a `ValueState`: live objects, which are encoded only when they are saved.
#pragma once

#include "state/cell_table.hpp"
#include "state/keyed_context.hpp"

namespace bora::internal {

/// The hot path, which is the same for both stores.
class ObjectTable : public detail::ValueTable {
 public:
  ObjectTable(KeyedContext& context, TableSpec spec, detail::ObjectType type);

  void* modify(std::string_view key) final;
  const void* find(std::string_view key) final;

  /// Adds the entries that the store lacks.
  virtual void save(RecordSink& sink) = 0;
  /// The encoded value, if the key has one.
  std::optional<std::string> encoded(std::string_view key);
  /// See `ManagedState::prefetch`.
  [[nodiscard]] bool prefetch(std::span<const std::string_view> keys) { return table_.prefetch(keys); }
  [[nodiscard]] const TableSpec& spec() const { return spec_; }

 protected:
  /// Called for a key that has no cell. Null if it has no value either.
  virtual Cell* load(std::string_view key, KeyGroup group) = 0;
  /// Whether `load` never finds anything, which spares a failed `find` the key's group.
  [[nodiscard]] virtual bool holdsAll() const { return false; }

  [[nodiscard]] bool hasExpired(Cell* cell) const {
    return spec_.expires && CellTable::expiryOf(cell) <= context_.now();
  }
  /// Throws `StateError` if the value is not one of this table's type.
  [[nodiscard]] CellTable::Loose decode(std::string_view key, KeyGroup group, const StoreValue& value) const;
  void write(Cell* cell, RecordSink& sink);

  KeyedContext& context_;
  TableSpec spec_;
  CellTable table_;
  KeyBuilder storeKeys_;
  /// Counts the calls of `modify`.
  std::size_t writes_ = 0;

 private:
  Cell* prepareWrite(std::string_view key, Cell* cell);
};

/// For the memory store: the table holds all the values, and the store none.
class ResidentTable final : public ObjectTable {
 public:
  using ObjectTable::ObjectTable;

  void erase(std::string_view key) override;
  void forEach(const std::function<void(const Key&, const void*)>& visit) override;
  void save(RecordSink& sink) override;

  void restore(std::string_view storeKey, std::string_view storeValue);
  /// Looks at the next `count` cells, and removes those that have expired.
  void sweep(std::size_t count);

 private:
  Cell* load(std::string_view /*key*/, KeyGroup /*group*/) override { return nullptr; }
  [[nodiscard]] bool holdsAll() const override { return true; }

  /// While `forEach` runs, the cells that it may still come to are kept here once they are erased.
  std::vector<CellTable::Loose> erased_;
  int visitors_ = 0;
  std::size_t hand_ = 0;
};

}  // namespace bora::internal
