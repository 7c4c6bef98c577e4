// From a tuple's key to the task that owns it. The same on every machine and in every release:
// stored state depends on it.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "topology-api/topology.hpp"

namespace bora::internal {

/// XXH3 of the key fields' encoded bytes, one after the other.
class KeyHasher {
 public:
  KeyHasher(std::vector<std::size_t> keyFields, std::size_t fieldCount);

  [[nodiscard]] std::uint64_t operator()(std::string_view payload) const {
    return keyIsWholeTuple_ ? hash(payload) : hashFields(payload);
  }

 private:
  static std::uint64_t hash(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }
  [[nodiscard]] std::uint64_t hashFields(std::string_view payload) const;

  std::vector<std::size_t> keyFields_;
  bool keyIsWholeTuple_;
};

constexpr std::uint32_t keyGroupOf(std::uint64_t keyHash) {
  return static_cast<std::uint32_t>(keyHash % kKeyGroups);
}

/// Tasks own contiguous ranges of key groups.
constexpr std::size_t ownerOfKeyGroup(std::uint32_t group, std::size_t taskCount) {
  return group * taskCount / kKeyGroups;
}

}  // namespace bora::internal
