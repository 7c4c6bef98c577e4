// A topology in this process: one worker with no peers, resumed from `state.dir` and built anew for each rollback.
#pragma once

#include "os/files.hpp"
#include "worker/task_board.hpp"
#include "worker/worker.hpp"

namespace bora::internal {

struct LocalOptions {
  /// Stands in for `topology.name` in checkpoints, if that is not set.
  std::string name{};
  /// A savepoint or a checkpoint to start from.
  std::optional<std::string> from{};
  /// In place of the real one, for tests. It must outlive the run, and is not locked.
  FileSystem* disk = nullptr;
  /// It also hears the cause of each rollback, and must not call the run.
  ErrorListener onError{};
};

/// Thread-safe. See `LocalCluster` for the meaning of the calls that it shares.
class LocalRun {
 public:
  /// Starts it. Throws `Error`.
  explicit LocalRun(std::shared_ptr<const Topology> topology, LocalOptions options = {});
  ~LocalRun();

  void activate() { setActive(true); }
  void deactivate() { setActive(false); }
  void drain() { end(&Worker::drain); }
  void suspend() { end(&Worker::suspend); }
  void kill();

  /// After a failure, an executor that is stuck in user code may never end.
  bool waitFor(std::chrono::nanoseconds limit);
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] TopologyStats stats() const;
  /// The last is of the worker that runs, or that ran last. Before it come, once, the final readings of those that
  /// rollbacks have replaced since the last call. So it is for one reader.
  std::vector<WorkerReading> readings();
  /// Throws `TopologyError` if there is no such component or stream.
  Peek peek(const PeekQuery& query);
  Board& board() { return operatorsBoard_; }

  [[nodiscard]] bool takesCheckpoints() const { return folder_ != nullptr; }
  /// The checkpoint that the run began from, if any.
  [[nodiscard]] const std::shared_ptr<const StoredCheckpoint>& restored() const { return restored_; }

 private:
  using Ending = void (Worker::*)();

  void openFolder(const std::filesystem::path& path);
  [[nodiscard]] std::filesystem::path workFolder() const;
  [[nodiscard]] Recovery recover() const;
  void setActive(bool active);
  void end(Ending ending);
  /// Gives up on a rollback that has waited a message timeout for the tasks to stop.
  void awaitEnd(Worker& worker);
  void supervise();
  /// Needs `mutex_`.
  void keepRecordOf(const Worker& worker);
  /// Needs `mutex_`. Returns how long to wait before a rollback, or nothing if the run is over.
  std::optional<Duration> judge(const WorkerStatus& status);

  std::shared_ptr<const Topology> topology_;
  LocalOptions options_;
  Config config_;
  std::shared_ptr<WorkerBoard> board_;
  TaskBoard operatorsBoard_{*board_, Note::kOperator};
  Descriptor lock_;
  std::shared_ptr<StateFolder> folder_;
  std::string runId_;
  std::optional<StartingPoint> from_;
  std::shared_ptr<const StoredCheckpoint> restored_;
  TimePoint startedAt_ = Clock::now();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<Worker> worker_;  // null between attempts, and at the end
  TopologyStats past_;              // of the workers that are gone
  /// Their last readings that `readings` has yet to hand out, or hands out for want of a worker.
  std::vector<WorkerReading> pastReadings_;
  std::optional<std::string> failure_;
  int fruitlessRollbacks_ = 0;
  bool active_ = true;
  Ending ending_ = nullptr;
  bool killed_ = false;
  TimePoint endedAt_ = kNever;
  std::thread supervisor_;
};

}  // namespace bora::internal
