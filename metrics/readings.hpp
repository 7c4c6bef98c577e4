// All that one worker has measured, at one moment. Counts, times and distributions are totals since its life began.
#pragma once

#include <optional>

#include <bora/value.hpp>

#include "metrics/distribution.hpp"

namespace bora::internal {

/// Exact counts. They have the meaning of those in <bora/stats.hpp>.
struct Traffic {
  std::uint64_t emitted = 0;
  /// Tuples sent, once for each receiver.
  std::uint64_t transferred = 0;
  std::uint64_t executed = 0;
  std::uint64_t acked = 0;
  std::uint64_t failed = 0;
  std::uint64_t timedOut = 0;

  friend bool operator==(const Traffic&, const Traffic&) = default;
};

/// In seconds. Each is of a sample of the tuples, weighted so that its count is close to that of all.
struct Latencies {
  /// From a spout's emit until its tree was complete.
  Distribution complete{};
  /// Of a call of `execute`, less the time for which it was held back.
  Distribution execute{};
  /// From the start of `execute` to the ack.
  Distribution process{};

  friend bool operator==(const Latencies&, const Latencies&) = default;
};

/// One of a component's own streams, or one that it subscribes to.
struct StreamReading {
  /// Of the stream's source.
  std::string component;
  std::string stream;
  /// For an input, as in the builder's method without "Grouping": "shuffle", "partialKey". Empty for an output.
  std::string grouping{};
  /// An output has `emitted` and `transferred`, and a spout's also the fates of its trees. An input has `executed`,
  /// `acked` and `failed`.
  Traffic traffic{};
  Latencies latencies{};

  friend bool operator==(const StreamReading&, const StreamReading&) = default;
};

/// Users' metrics, summed over an executor's tasks.
struct OwnMetrics {
  std::map<std::string, std::int64_t> counters{};
  std::map<std::string, double> gauges{};
  std::map<std::string, Distribution> histograms{};

  friend bool operator==(const OwnMetrics&, const OwnMetrics&) = default;
};

/// Gauges that a spout keeps of how much input waits at its source.
inline constexpr std::string_view kLagGauge = "lag";  // in records
inline constexpr std::string_view kLagBytesGauge = "lag.bytes";

struct ExecutorReading {
  std::string component;
  bool isSpout = false;
  int firstTask = 0;
  int lastTask = 0;
  bool hasEnded = false;

  /// The executor's own figures are the sums of these.
  std::vector<StreamReading> inputs{};
  std::vector<StreamReading> outputs{};
  /// Inputs given to each of its tasks, from which skew is worked out.
  std::vector<std::uint64_t> executedByTask{};
  std::uint64_t errors = 0;
  std::uint64_t late = 0;

  /// See `Load`. The rest of `elapsed` was work.
  std::chrono::nanoseconds elapsed{};
  std::chrono::nanoseconds idle{};
  std::chrono::nanoseconds blocked{};
  std::chrono::nanoseconds cpu{};

  // As of now.
  std::chrono::nanoseconds queueDelay{};
  std::uint64_t queueBytes = 0;
  /// A spout's trees.
  std::uint64_t pending = 0;
  /// Unset before the first, and after the last.
  std::optional<Time> watermark{};

  OwnMetrics own{};

  friend bool operator==(const ExecutorReading&, const ExecutorReading&) = default;
};

/// From the worker that has executor 0. See `CheckpointStats`.
struct CheckpointReading {
  std::uint64_t committed = 0;
  std::uint64_t failed = 0;
  std::uint64_t lastId = 0;
  std::uint64_t lastBytes = 0;
  std::chrono::nanoseconds lastTime{};

  friend bool operator==(const CheckpointReading&, const CheckpointReading&) = default;
};

/// A note on the `Board` by one of the worker's tasks.
struct NoteReading {
  std::string topic;
  int author = 0;
  std::string bytes;

  friend bool operator==(const NoteReading&, const NoteReading&) = default;
};

/// Notes whose topics start with one of these travel in readings. An estimator's id follows.
inline constexpr std::string_view kGoalReportTopic = "goal.report/";
inline constexpr std::string_view kEstimatesTopic = "estimates/";

struct WorkerReading {
  /// On a cluster. Empty in a local run.
  std::string topologyId{};
  /// Its position in the assignment.
  std::size_t index = 0;
  /// New whenever the totals start again from zero: in each process, and after each rollback of a local run.
  std::string life{};
  int pid = 0;
  /// Since the life began, by the worker's steady clock. Rates are taken against this.
  std::chrono::nanoseconds elapsed{};
  /// Of the whole process, since the life began.
  std::chrono::nanoseconds cpu{};
  std::uint64_t residentBytes = 0;

  std::vector<ExecutorReading> executors{};
  std::optional<CheckpointReading> checkpoints{};
  std::vector<NoteReading> notes{};

  friend bool operator==(const WorkerReading&, const WorkerReading&) = default;
};

}  // namespace bora::internal
