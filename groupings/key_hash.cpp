#include "groupings/key_hash.hpp"

namespace bora::internal {

bool areNeighbours(const std::vector<std::size_t>& fields) {
  const auto areApart = [](std::size_t a, std::size_t b) { return a + 1 != b; };
  return !fields.empty() && std::ranges::adjacent_find(fields, areApart) == fields.end();
}

KeyHasher::KeyHasher(std::vector<std::size_t> keyFields, std::size_t fieldCount)
    : keyFields_(std::move(keyFields)),
      keyIsOnePiece_(areNeighbours(keyFields_)),
      keyIsWholeTuple_(keyIsOnePiece_ && keyFields_.size() == fieldCount) {}

std::uint64_t KeyHasher::hashFields(std::string_view payload) const {
  if (keyIsWholeTuple_) return hashOfKey(payload);
  if (keyIsOnePiece_) return hashOfKey(fieldsAt(payload, keyFields_.front(), keyFields_.size()));
  Encoder key;
  for (const std::size_t position : keyFields_) key.writeEncoded(fieldsAt(payload, position, 1));
  return hashOfKey(key.bytes());
}

}  // namespace bora::internal
