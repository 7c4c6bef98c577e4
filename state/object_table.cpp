#include "state/object_table.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "state/restored_task.hpp"

namespace bora::internal {

ObjectTable::ObjectTable(KeyedContext& context, TableSpec spec, detail::ObjectType type)
    : context_(context), spec_(std::move(spec)), table_(std::move(type), spec_.expires), storeKeys_(spec_.prefix) {}

void* ObjectTable::modify(std::string_view key) {
  Cell* cell = table_.find(key);
  if (cell == nullptr || spec_.expires) [[unlikely]]
    cell = prepareWrite(key, cell);
  cell->dirty = cell->used = true;
  ++writes_;
  context_.saved.markChanged();
  return table_.objectOf(cell);
}

Cell* ObjectTable::prepareWrite(std::string_view key, Cell* cell) {
  if (cell == nullptr) {
    const KeyGroup group = context_.keys.require(key, spec_.title);
    cell = load(key, group);
    if (cell == nullptr) cell = table_.insert(table_.make(key, group));
  } else if (hasExpired(cell)) {
    CellTable::Loose fresh = table_.make(key, cell->group);
    fresh->stored = cell->stored;
    table_.detach(cell);
    cell = table_.insert(std::move(fresh));
  }
  if (spec_.expires) {
    CellTable::expiryOf(cell) = spec_.expiryAt(context_.now());
    ++context_.expiringWrites;
  }
  return cell;
}

const void* ObjectTable::find(std::string_view key) {
  Cell* cell = table_.find(key);
  if (cell == nullptr && !holdsAll()) {
    const auto group = context_.keys.find(key);
    cell = group ? load(key, *group) : nullptr;
  }
  if (cell == nullptr || hasExpired(cell)) return nullptr;
  cell->used = true;
  return table_.objectOf(cell);
}

std::optional<std::string> ObjectTable::encoded(std::string_view key) {
  const void* const object = find(key);
  if (object == nullptr) return std::nullopt;
  Encoder out;
  table_.type().encode(object, out);
  return std::string{out.bytes()};
}

CellTable::Loose ObjectTable::decode(std::string_view key, KeyGroup group, const StoreValue& value) const {
  CellTable::Loose cell{nullptr, {&table_}};
  decodeWhole(value.payload, spec_.title, [&](Decoder& in) { cell = table_.make(key, group, &in); });
  if (spec_.expires) CellTable::expiryOf(cell.get()) = value.expiry;
  return cell;
}

void ObjectTable::write(Cell* cell, RecordSink& sink) {
  Encoder out;
  StoreValue::begin(out, spec_.expires ? CellTable::expiryOf(cell) : kNoExpiry);
  table_.type().encode(table_.objectOf(cell), out);
  checkSize("a value", out.bytes().size(), kMaxValueBytes, spec_.title);
  sink.put(storeKeys_.entry(cell->group, cell->key()), out.bytes());
}

void ResidentTable::erase(std::string_view key) {
  Cell* const cell = table_.find(key);
  if (cell == nullptr) return;
  context_.saved.markChanged();
  if (visitors_ == 0) {
    table_.detach(cell);
  } else {
    erased_.emplace_back(nullptr, CellTable::Deleter{&table_});  // first, since it may throw
    erased_.back() = table_.detach(cell);
  }
}

void ResidentTable::forEach(const std::function<void(const Key&, const void*)>& visit) {
  // No expired cell is listed, since writing to its key would replace it.
  std::vector<Cell*> cells = table_.cells();
  std::erase_if(cells, [this](Cell* cell) { return hasExpired(cell); });
  sortByStoreKey(cells);
  ++visitors_;
  const absl::Cleanup leave = [this] {
    if (--visitors_ == 0) erased_ = decltype(erased_){};
  };
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i + kLookahead < cells.size()) table_.prefetchCell(cells[i + kLookahead]);
    Cell* const cell = cells[i];
    if (cell->position != Cell::kDetached) visit(Key::fromEncoded(cell->key()), table_.objectOf(cell));
  }
}

void ResidentTable::save(RecordSink& sink) {
  for (Cell* const cell : table_.cells()) {
    if (!hasExpired(cell)) write(cell, sink);
  }
}

void ResidentTable::restore(std::string_view storeKey, std::string_view storeValue) {
  const auto key = StoreKey::parse(storeKey);
  if (table_.find(key.key) != nullptr)
    throw StateError{fmt::format("the checkpoint has a key of {} twice", spec_.title)};
  table_.insert(decode(key.key, key.group, StoreValue::parse(storeValue)));
}

void ResidentTable::sweep(std::size_t count) {
  if (!spec_.expires) return;
  // Backwards, so that the cell that fills a gap has been looked at.
  for (count = std::min(count, table_.cells().size()); count > 0; --count) {
    if (hand_ == 0 || hand_ > table_.cells().size()) hand_ = table_.cells().size();
    Cell* const cell = table_.cells()[--hand_];
    if (!hasExpired(cell)) continue;
    table_.detach(cell);
    context_.saved.markChanged();
  }
}

}  // namespace bora::internal
