#include <algorithm>
#include <bit>

#include <bora/streams/partial_index.hpp>

namespace bora::detail {
namespace {

/// Cheap to clear, and so sparse for a few hundred keys that they seldom collide, which costs a mispredicted branch.
constexpr std::size_t kFirstSlots = 4'096;
constexpr std::size_t kSlotsPerEntry = 4;

}  // namespace

PartialIndex::PartialIndex() : slots_(kFirstSlots, kAbsent), mask_(kFirstSlots - 1) {}

void PartialIndex::add(std::string_view key, Time slice) {
  if ((entries_.size() + 1) * kSlotsPerEntry > slots_.size()) {
    slots_.assign(2 * slots_.size(), kAbsent);
    mask_ = slots_.size() - 1;
    for (std::size_t number = 0; number < entries_.size(); ++number) put(number);
  }
  entries_.push_back(
      {KeyPrint::of(key), slice, static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(keys_.size())});
  keys_ += key;
  put(entries_.size() - 1);
}

void PartialIndex::put(std::size_t number) {
  const Entry& entry = entries_[number];
  std::size_t place = hashOf({entry.print, entry.slice, entry.size}) & mask_;
  while (slots_[place] != kAbsent) place = (place + 1) & mask_;
  slots_[place] = static_cast<Number>(number);
}

void PartialIndex::clear() {
  // A table that a burst has grown must not cost its whole size for each drain of a few keys.
  const std::size_t needed = std::max(kFirstSlots, std::bit_ceil(entries_.size() * kSlotsPerEntry));
  slots_.assign(std::min(slots_.size(), 2 * needed), kAbsent);
  mask_ = slots_.size() - 1;
  entries_.clear();
  keys_.clear();
}

}  // namespace bora::detail
