#include "operators/joins/table_keys.hpp"

#include <bit>

#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

using Hash = std::uint32_t;

constexpr std::size_t kBitsPerKey = 32;
constexpr std::size_t kFewestBits = 1 << 16;

Hash hashOf(Encoded key) {
  return static_cast<Hash>(hashOfKey(key.bytes));
}

}  // namespace

void TableKeys::add(Encoded key) {
  if (note_.empty()) return;
  if (note_.size() / sizeof(Hash) == kMostKeys) return giveUp();
  const Hash hash = hashOf(key);
  for (unsigned shift = 0; shift < 32; shift += 8) note_ += static_cast<char>(hash >> shift);
}

std::optional<KeyFilter> KeyFilter::of(const std::vector<Note>& notes) {
  std::size_t keys = 0;
  for (const Note& note : notes) {
    if (note.bytes.empty()) return std::nullopt;
    keys += note.bytes.size() / sizeof(Hash);
  }
  KeyFilter filter;
  filter.bits_.resize(std::bit_ceil(std::max(keys * kBitsPerKey, kFewestBits)));
  for (const Note& note : notes) {
    for (std::size_t next = 1; next + sizeof(Hash) <= note.bytes.size();) {
      Hash hash = 0;
      for (unsigned shift = 0; shift < 32; shift += 8)
        hash |= Hash{static_cast<std::uint8_t>(note.bytes[next++])} << shift;
      filter.bits_[hash & (filter.bits_.size() - 1)] = true;
    }
  }
  return filter;
}

bool KeyFilter::mayHave(Encoded key) const {
  return bits_[hashOf(key) & (bits_.size() - 1)];
}

}  // namespace bora::internal
