// All that is kept of one topology, and how readings are entered in it. A plain state machine.
//
// 1. A reading holds totals. Only their rise since the same life's last reading is added to a component, so one that
//    is lost, repeated or late changes no total for long, and nothing is counted twice.
// 2. Components outlast workers. An executor's own figures start again with each life of its worker.
// 3. Each place in the assignment has at most one running life, and only running lives show in views.
#pragma once

#include <deque>
#include <set>

#include "monitor/estimator_book.hpp"
#include "monitor/timeline.hpp"

namespace bora::internal {

/// Readings come each second. A worker that has been silent for longer than this is stale.
inline constexpr std::chrono::seconds kStaleAfter{5};

struct StreamName {
  bool isInput = false;
  std::string component;
  std::string stream;
  std::string grouping{};
  /// False for one that only code which has been replaced had.
  bool isDeclared = true;
};

struct ComponentBook {
  static constexpr std::size_t kMaxStreams = 1'024;
  /// Of users' metrics. Those that come later, or have longer names, are left out.
  static constexpr std::size_t kMaxOwnMetrics = 1'000;
  static constexpr std::size_t kMaxOwnNameBytes = 256;

  int executorCount = 1;
  std::vector<StreamName> streams;
  Timeline timeline;
  /// Of the gauges, only the names count: their values are those of the running lives.
  OwnMetrics own;
  EstimatorBook estimator;
  std::deque<ChartPoint> chart;
};

struct ExecutorBook {
  std::string component;
  int lastTask = 0;
  /// How many executors its component has in its own generation. 0 until it is heard of.
  int oneOf = 0;
  Timeline timeline;
  // As of the last reading.
  std::chrono::nanoseconds queueDelay{};
  std::uint64_t queueBytes = 0;
  std::uint64_t pending = 0;
  std::optional<Time> watermark;
};

/// See `WorkerReading::life`.
struct Life {
  std::size_t index = 0;
  int pid = 0;
  /// Its executors are those of an earlier generation.
  bool isRetired = false;
  Moment heardAt;
  /// Of its last reading, among all those of the topology.
  std::uint64_t turn = 0;
  /// Has only `span` and `cpu`.
  Timeline process;
  /// By first task.
  std::map<int, ExecutorBook> executors;
  // As of the last reading.
  std::chrono::nanoseconds elapsed{-1};
  std::uint64_t residentBytes = 0;
  CheckpointReading checkpoints;
  /// By component.
  std::map<std::string, OwnMetrics> own;
};

class TopologyBook {
 public:
  static constexpr std::size_t kMaxScalingSteps = 50;
  static constexpr std::chrono::minutes kChartLength{10};

  void follow(const TopologyReport& report, Moment now);
  void hear(const WorkerReading& reading, Moment now);
  void record(ScalingStep step);
  /// Whether this second has no points in the charts yet.
  [[nodiscard]] bool isChartDue(Moment now) const;
  /// `view` is of `Horizon::Now`.
  void chart(const LiveView& view);

  [[nodiscard]] const TopologyReport& report() const { return report_; }
  /// The report's components, in the order of the flow.
  [[nodiscard]] std::vector<const GraphComponent*> flow() const;
  [[nodiscard]] const ComponentBook& component(const std::string& id) const { return components_.at(id); }
  /// For each of the report's workers. Null for one that has not been heard from.
  [[nodiscard]] std::vector<const Life*> runningLives() const;
  /// When the executors were last dealt out, or else the topology first heard of.
  [[nodiscard]] Moment assignedAt() const { return assignedAt_.value_or(Moment{}); }
  [[nodiscard]] const CheckpointView& checkpoints() const { return checkpoints_; }
  [[nodiscard]] const std::vector<ScalingStep>& scaling() const { return scaling_; }

 private:
  /// Returns whether the life has its place in the assignment.
  bool claimPlace(const std::string& name, Life& life);
  void hearExecutors(const WorkerReading& reading, Life& life, bool isPast);
  void hearCheckpoints(const CheckpointReading& reading, Life& life, bool hasPlace);
  void hearNotes(const std::vector<NoteReading>& notes, Moment now);
  void forgetReplacedLives(Moment now);

  TopologyReport report_;
  std::optional<Moment> assignedAt_;
  Moment chartedAt_;
  std::uint64_t turns_ = 0;
  std::map<std::string, ComponentBook, std::less<>> components_;
  std::map<std::string, Life> lives_;
  /// The name of the life that has each place.
  std::map<std::size_t, std::string> places_;
  /// Lives whose last totals are no longer kept, oldest first. To hear one again would be to count it twice.
  std::deque<std::string> forgotten_;
  CheckpointView checkpoints_;
  std::vector<ScalingStep> scaling_;
};

}  // namespace bora::internal
