#include <random>

#include <bora/streams/partial_index.hpp>

namespace bora::detail {
namespace {

constexpr std::size_t kFirstSlots = 256;
constexpr std::size_t kSlotsPerEntry = 4;

std::array<std::uint64_t, 2> drawSeeds() {
  std::random_device entropy;
  std::uniform_int_distribution<std::uint64_t> any;
  return {any(entropy), any(entropy)};
}

}  // namespace

PartialIndex::PartialIndex() : slots_(kFirstSlots), mask_(kFirstSlots - 1), seeds_(drawSeeds()) {}

void PartialIndex::add(std::string_view key, Time slice) {
  if ((entries_.size() + 1) * kSlotsPerEntry > slots_.size()) {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (Entry& entry : entries_) entry.place = put(old[entry.place]);
  }
  Slot slot = slotFor(key, slice);
  slot.entry = static_cast<std::uint32_t>(entries_.size());
  keys_ += key;
  entries_.push_back({keys_.size(), put(slot)});
}

std::size_t PartialIndex::put(const Slot& slot) {
  std::size_t place = hashOf(slot) & mask_;
  while (slots_[place].entry != kAbsent) place = (place + 1) & mask_;
  slots_[place] = slot;
  return place;
}

std::string_view PartialIndex::keyOf(std::size_t entry) const {
  const std::size_t start = entry == 0 ? 0 : entries_[entry - 1].keyEnd;
  return {keys_.data() + start, entries_[entry].keyEnd - start};
}

void PartialIndex::clear() {
  for (const Entry& entry : entries_) slots_[entry.place] = {};
  entries_.clear();
  keys_.clear();
}

}  // namespace bora::detail
