// All of a task's state by key: its store, the tables on it, and their way into and out of checkpoints.
#pragma once

#include "state/entry_table.hpp"
#include "state/restored_task.hpp"
#include "state/timer_table.hpp"
#include "state/value_cache.hpp"

namespace bora::internal {

class KeyedState {
 public:
  /// Makes the store, and restores this task's entries of all states into it. The arguments must outlive it.
  KeyedState(const KeySpace& keys, TaskId task, const Config& config, const StateEnvironment& environment,
             RestoredTask& restored);

  detail::ValueTable& openValues(TableSpec spec, detail::ObjectType type);
  detail::EntryTable& openEntries(TableSpec spec);
  TimerQueue& openTimers(TableSpec spec);
  /// Drops the restored entries of a state that nobody has opened.
  void discard(const std::string& prefix);

  void maintain();
  [[nodiscard]] bool prefetch(std::span<const std::string_view> keys);
  std::map<std::string, std::string> describe(std::string_view key);

  /// Adds what belongs in the task's file.
  void saveNotes(RecordSink& sink) const;
  PendingWrite snapshot();
  void committed() { context_.saved.committed(); }

 private:
  [[nodiscard]] RocksSettings rocksSettings(std::string_view purpose) const;
  void restore(RestoredTask& restored);
  void import(const StoredCheckpoint& checkpoint, const TaskPart& part);
  /// Says whether entries of the state expire, and reads the clock if they are the first that do.
  void noteExpiry(TableSpec& spec);
  void readClock();
  void sweep();

  const StateEnvironment& environment_;
  bool usesRocks_;
  std::filesystem::path workFolder_;
  std::size_t rocksMemoryBytes_;
  KeyedContext context_;
  ValueCache cache_;

  std::vector<std::unique_ptr<ObjectTable>> values_;
  /// Those of `values_` that need sweeping.
  std::vector<ResidentTable*> resident_;
  std::vector<std::unique_ptr<StoredEntries>> entries_;
  std::vector<std::unique_ptr<TimerQueue>> timers_;

  /// For the memory store, by prefix: restored values that wait until their type is known.
  std::map<std::string, RecordBuffer, std::less<>> undecoded_;
  std::set<std::string, std::less<>> restoredExpiring_;
  std::vector<std::string> expiring_;
  Instant sweptAt_ = 0;
};

}  // namespace bora::internal
