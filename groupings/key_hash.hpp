// Hashes the fields that a tuple is grouped by.
#pragma once

#include "topology-api/key_groups.hpp"

namespace bora::internal {

/// Whether the fields follow each other in their order, so that their values are one piece of a tuple.
bool areNeighbours(const std::vector<std::size_t>& fields);
/// The values of `count` fields from `first` on.
inline std::string_view fieldsAt(std::string_view payload, std::size_t first, std::size_t count) {
  Decoder in{payload};
  if (first > 0) in.readEncoded(first);
  return in.readEncoded(count);
}

/// Up to here, the hash is a few instructions and worth inlining.
inline constexpr std::size_t kShortKeyBytes = 16;

class KeyHasher {
 public:
  KeyHasher(std::vector<std::size_t> keyFields, std::size_t fieldCount);

  [[nodiscard, gnu::always_inline]] std::uint64_t operator()(std::string_view payload) const {
    return keyIsWholeTuple_ && payload.size() <= kShortKeyBytes ? hashOfKey(payload) : hashFields(payload);
  }
  [[nodiscard]] bool keyIsWholeTuple() const { return keyIsWholeTuple_; }

 private:
  [[nodiscard]] std::uint64_t hashFields(std::string_view payload) const;

  std::vector<std::size_t> keyFields_;
  bool keyIsOnePiece_;
  bool keyIsWholeTuple_;
};

}  // namespace bora::internal
