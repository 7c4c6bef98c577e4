#include "sql/lowering/shared_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace bora::sql {
namespace {

/// So sparse that a key which a small table lacks mostly finds a free slot at once.
constexpr std::size_t kFewestSlots = 1 << 14;

}  // namespace

void SharedTable::add(std::string_view key, std::string_view values) {
  last_ = ::new (memory_.allocate(sizeof(Entry) + key.size() + values.size(), alignof(Entry)))
      Entry{last_, hashOf(key), static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(values.size())};
  std::ranges::copy(values, std::ranges::copy(key, reinterpret_cast<char*>(last_ + 1)).out);
  ++size_;
}

void SharedTable::seal() {
  slots_.resize(std::bit_ceil(std::max(2 * size_, kFewestSlots)));
  while (Entry* const entry = last_) {
    Entry*& first = slots_[slotOf(entry->key(), entry->hash)];
    last_ = std::exchange(entry->next, first);
    first = entry;
  }
}

}  // namespace bora::sql
