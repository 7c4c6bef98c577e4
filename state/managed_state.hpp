// All the managed state of one task: what `TaskContext::state` returns, and what the engine saves of it.
#pragma once

#include <atomic>

#include <bora/state.hpp>

#include "state/checkpoint_writer.hpp"
#include "state/stored_checkpoint.hpp"
#include "topology-api/topology.hpp"

namespace bora::internal {

/// The store itself has failed, so what it holds is in doubt. Every later snapshot throws this too.
class StoreFailure : public Error {
 public:
  using Error::Error;
};

/// What the tasks of one worker share.
struct StateEnvironment {
  /// Null to start empty.
  std::shared_ptr<const StoredCheckpoint> restored{};
  /// It is this run's own last checkpoint, so the next one may refer to its files.
  bool restoredIsOwn = false;
  bool durable = false;
  std::string runId{};
  /// On this machine, for RocksDB: each task makes a folder in it when it needs one, in place of any that was
  /// left there, and removes it again. If empty, the system's temporary folder is used.
  std::filesystem::path workFolder{};
  /// The machine's clock, which tests replace.
  std::function<Time()> clock = [] { return Time{std::chrono::system_clock::now()}; };
};

/// Where an executor has got to in event time.
struct EventClock {
  /// Any thread may read it.
  std::atomic<Time> watermark{Time::min()};
  /// Raised, too, when a task sets a timer that is due already.
  bool hasDueTimers = false;
};

/// A task's state as it was at one moment. Any one thread may write it while the task goes on.
class StateSnapshot {
 public:
  virtual ~StateSnapshot() = default;
  /// Fills in the part from `keyFieldCount` on. Files of the last committed checkpoint are referred to, and not
  /// written again.
  virtual void write(CheckpointWriter& writer, TaskPart& part) = 0;
};

/// For its task's thread alone. Costs next to nothing for a task that asks for no state.
class ManagedState : public State {
 public:
  /// Reads nothing yet. The arguments must outlive the result; `config` has `${env:NAME}` filled in.
  static std::unique_ptr<ManagedState> make(const Topology& topology, TaskId task, const Config& config,
                                            const StateEnvironment& environment);

  /// Call it after `open` or `prepare`: no more state may be asked for. Whatever this task needs of the restored
  /// checkpoint has been read and checked when it returns. Throws `StateError` if the checkpoint has state that the
  /// component did not ask for, unless `state.discard.unclaimed` is set.
  virtual void seal() = 0;
  /// Whether the component asked for any. A spout's progress does not count.
  [[nodiscard]] virtual bool isUsed() const = 0;

  /// Call it between callbacks, every 50 µs or so while the task is busy, and after each sleep. It reads the clock if
  /// anything expires, and keeps caches within their limits.
  virtual void maintain() = 0;

  /// Whether the component asked for any `Timers` of this kind.
  [[nodiscard]] virtual bool hasTimers(TimeDomain domain) const = 0;
  /// Cheap.
  [[nodiscard]] virtual std::optional<Time> nextTimer(TimeDomain domain) = 0;
  /// Removes and returns the earliest timer, if it is due by `time`.
  virtual std::optional<Timer> takeTimer(TimeDomain domain, Time time) = 0;
  /// Input has ended, and the timers that are left must run out: see `Timers` for those that are set from now on.
  virtual void closeTimers(TimeDomain domain) = 0;
  /// `clock` must outlive this.
  virtual void follow(EventClock& clock) = 0;

  /// What all tasks of the spout had saved in the restored checkpoint. Thread-safe.
  virtual const SplitProgress& restoredProgress() = 0;
  /// Progress that was kept elsewhere until now, for a run that has no checkpoint yet. All tasks are given the same.
  virtual void inheritProgress(const SplitProgress& progress) = 0;
  /// Throws `Error` beyond the limits of `SplitProgress`.
  virtual void addProgress(const SplitProgress& changes) = 0;

  /// Does as little as it can: compressing and copying are left to the snapshot. The last snapshot has been written
  /// or dropped by now, and `committed` has been called if it was committed.
  virtual std::unique_ptr<StateSnapshot> snapshot() = 0;
  /// The checkpoint that has the last snapshot is committed.
  virtual void committed() = 0;

  /// For `bora state get`: by name, the JSON of each value, list and map that `key` has. Nothing if the key is another
  /// task's. Each is cut short, as valid JSON that says so, beyond 1 MiB.
  virtual std::map<std::string, std::string> describe(const Key& key) = 0;

  static constexpr std::size_t kMaxPrefetched = 32;
  /// Starts to fetch the values of up to that many encoded keys into the processor's cache. Returns false if it was of
  /// no use: the state is small enough to stay there, or has few of the keys and is not being given them.
  virtual bool prefetch(std::span<const std::string_view> keys) = 0;
};

}  // namespace bora::internal
