// What the tables of one task share.
#pragma once

#include "state/key_space.hpp"
#include "state/store.hpp"

namespace bora::internal {

struct KeyedContext {
  explicit KeyedContext(const KeySpace& space) : keys(space) {}

  /// It stands still during a callback, so nothing expires under the user's hands. The lowest `Instant` if nothing
  /// expires. Atomic for RocksDB's compactions.
  [[nodiscard]] Instant now() const { return time.load(std::memory_order_relaxed); }

  const KeySpace& keys;
  std::atomic<Instant> time = INT64_MIN;
  SavedFiles saved;
  /// The number of the next item that is added to any list.
  std::uint64_t listSequence = 0;
  /// How often something that expires was written. Sweeping keeps pace with it.
  std::size_t expiringWrites = 0;
  std::unique_ptr<Store> store;
};

struct TableSpec {
  /// When what is written at `now` expires.
  [[nodiscard]] Instant expiryAt(Instant now) const {
    return lifetime == 0 || now > kNoExpiry - lifetime ? kNoExpiry : now + lifetime;
  }

  std::string name;
  /// "the state 'name' of bolt 'id'".
  std::string title;
  std::string prefix;
  /// In nanoseconds. Zero means for ever.
  Instant lifetime = 0;
  /// Also true if it had a lifetime in an earlier run, whose entries keep theirs.
  bool expires = false;
};

}  // namespace bora::internal
