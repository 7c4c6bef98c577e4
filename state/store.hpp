// An ordered store of bytes, in memory or in RocksDB, for one task's thread. Failures throw `StoreFailure`.
#pragma once

#include <atomic>

#include "state/saved_files.hpp"
#include "state/store_format.hpp"

namespace bora::internal {

class Store : public RecordSink {
 public:
  /// Returns whether to go on. It must not use the store.
  using Scanner = absl::FunctionRef<bool(std::string_view key, std::string_view value)>;

  virtual bool get(std::string_view key, std::string& value) = 0;
  virtual void erase(std::string_view key) = 0;
  /// Frees the space too. Slow: for a whole state.
  virtual void erasePrefix(std::string_view prefix) = 0;
  /// In the order of the keys, up to but not including `end`.
  virtual void scan(std::string_view from, std::string_view end, Scanner visit) = 0;

  /// `addUnstored` puts the entries that are kept elsewhere, or newer there, into the sink that it is given.
  virtual Capture snapshot(absl::FunctionRef<void(RecordSink&)> addUnstored) = 0;
  /// Throws again if the store has ever failed.
  virtual void checkSound() const = 0;

  /// Rises with each change.
  [[nodiscard]] std::uint64_t changeCount() const { return changeCount_; }

 protected:
  void countChange() { ++changeCount_; }

 private:
  std::uint64_t changeCount_ = 0;
};

/// Like `scan` over all keys with `prefix` from `from` on, but `visit` may change the store. It reads ahead a little,
/// yet never shows an entry that was erased meanwhile, nor an old value.
void walk(Store& store, std::string_view prefix, std::string from, Store::Scanner visit);

/// The name of the memory store's file in a checkpoint.
inline constexpr std::string_view kKeyedFile = "keyed";

std::unique_ptr<Store> makeMemoryStore();

/// What the names of RocksDB's files start with in a checkpoint.
inline constexpr std::string_view kRocksFilePrefix = "db.";

/// Where the live database is, within `RocksSettings::folder`.
inline constexpr std::string_view kRocksDatabaseFolder = "db";

struct RocksSettings {
  /// Is replaced if it exists, and removed with the store and its last snapshot.
  std::filesystem::path folder;
  /// Shared by all stores of this process that ask for the same amount.
  std::size_t memoryBytes = 0;
  /// Compactions drop what has expired by then.
  const std::atomic<Instant>* now = nullptr;
};

std::unique_ptr<Store> makeRocksStore(const RocksSettings& settings);
/// Starts as a copy of the files of `part`. Throws `StateError` if they are no sound database.
std::unique_ptr<Store> restoreRocksStore(const RocksSettings& settings, const StoredCheckpoint& checkpoint,
                                         const TaskPart& part);

}  // namespace bora::internal
