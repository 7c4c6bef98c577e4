// What an operator is shown of one topology. In JSON, each member has the name that it has here, a base's members
// are the struct's own, what is unset is null, and a `Moment` is milliseconds since 1970. Spans are in seconds.
#pragma once

#include "metrics/readings.hpp"

namespace bora::internal {

using Moment = std::chrono::sys_time<std::chrono::milliseconds>;

inline Moment momentNow() {
  return std::chrono::floor<Moment::duration>(std::chrono::system_clock::now());
}

/// `Traffic` in a second.
struct Rates {
  double emitted = 0;
  double transferred = 0;
  double executed = 0;
  double acked = 0;
  double failed = 0;
  double timedOut = 0;
};

struct Percentiles {
  double mean = 0;
  double p50 = 0;
  double p95 = 0;
  double p99 = 0;
};

/// What passed in the span that was asked for. A latency is unset if no tuple was timed in it.
struct Flow {
  /// Since the topology began, whatever the span.
  Traffic totals{};
  Traffic counts{};
  Rates rates{};
  std::optional<Percentiles> completeLatency{};
  std::optional<Percentiles> executeLatency{};
  std::optional<Percentiles> processLatency{};
};

struct StreamView : Flow {
  /// See `StreamReading`.
  std::string component{};
  std::string stream{};
  std::string grouping{};
};

/// Of an executor, or of all those of a component.
struct Work : Flow {
  std::vector<StreamView> inputs{};
  std::vector<StreamView> outputs{};
  /// Executed × mean execute latency ÷ span. A component has that of its busiest executor.
  double capacity = 0;
  /// Shares of the span, which sum to 1. A component has the means.
  double busy = 0;
  double blocked = 0;
  double idle = 0;
  double cores = 0;
  /// Since the topology began.
  std::uint64_t errors = 0;
  std::uint64_t late = 0;

  // As of the last reading. A component has the longest delay, and the earliest watermark.
  std::uint64_t queueBytes = 0;
  double queueDelay = 0;
  std::uint64_t pending = 0;
  std::optional<Moment> watermark{};
};

struct ExecutorView : Work {
  int firstTask = 0;
  int lastTask = 0;
  /// A position in `LiveView::workers`.
  std::size_t worker = 0;
  double uptime = 0;
};

struct OwnMetricView {
  std::string name;
  /// "counter", "gauge" or "histogram".
  std::string kind;
  /// For a histogram, how many values it has had.
  double value = 0;
  std::optional<Percentiles> percentiles{};
};

/// See `Goal` and `GoalStatus`.
struct GoalView {
  /// In words.
  std::string goal;
  std::optional<double> errorGoal{};
  std::optional<double> latencyGoal{};
  std::optional<double> cpuGoal{};
  std::optional<double> latency{};
  std::optional<double> backlog{};
  std::optional<double> cpu{};
  /// Among "error", "latency" and "cpu".
  std::vector<std::string> missed{};
  std::string reason{};
  /// What shedding for the latency goal keeps of the sample: `Verdict::share` if that goal is its cause, or else 1.
  double latencyShare = 1;
};

/// Of an estimator.
struct SamplingView {
  /// The share of the input that is kept.
  double rate = 1;
  /// The worst relative error of its last rows.
  std::optional<double> error{};
  std::optional<GoalView> goal{};
};

struct ComponentView : Work {
  std::string id{};
  bool isSpout = false;
  /// As assigned. `executors` has those that have been heard from.
  int executorCount = 0;
  int taskCount = 0;
  /// The most executors that a rebalance may give it.
  int maxExecutors = 0;
  std::vector<ExecutorView> executors{};
  /// The inputs of its busiest task, over the mean of all its tasks. Unset with one task, or no input.
  std::optional<double> skew{};
  /// How far `watermark` is behind the clock.
  std::optional<double> watermarkLag{};
  /// What waits at a spout's source, as far as it tells.
  std::optional<double> lagRecords{};
  std::optional<double> lagBytes{};
  std::vector<OwnMetricView> metrics{};
  std::optional<SamplingView> sampling{};
};

struct WorkerView {
  std::string supervisor{};
  std::string host{};
  int port = 0;
  int pid = 0;
  /// A `WorkerState`, as `bora describe` shows it.
  std::string state{};
  double uptime = 0;
  double cores = 0;
  std::uint64_t residentBytes = 0;
  /// Of its last reading. Unset if there has been none.
  std::optional<double> age{};
};

struct CheckpointView {
  std::uint64_t committed = 0;
  std::uint64_t failed = 0;
  std::uint64_t rollbacks = 0;
  std::uint64_t lastId = 0;
  std::uint64_t lastBytes = 0;
  double lastTime = 0;
  /// When that one was first heard of.
  std::optional<Moment> lastAt{};
};

/// The component that holds the topology back.
struct Bottleneck {
  std::string component;
  /// A sentence with the figures that show it.
  std::string reason;
};

struct ScalingStep {
  Moment time;
  std::string component;
  int from = 0;
  int to = 0;
  std::string reason;
};

struct LiveView {
  std::string name;
  std::string id;
  /// These two are those of `TopologyReport`.
  std::string status;
  std::string problem{};
  Moment time{};
  double uptime = 0;
  /// How much of the span that was asked for is covered by readings.
  double span = 0;
  /// Whether a worker that should be running has not been heard from for some seconds.
  bool isStale = false;
  std::uint64_t restarts = 0;

  /// `emitted` and `transferred` are of all components, `executed` of the bolts, and the rest of the spouts.
  Flow flow{};
  /// In the order of the flow.
  std::vector<ComponentView> components{};
  std::vector<WorkerView> workers{};
  std::optional<CheckpointView> checkpoints{};
  std::optional<Bottleneck> bottleneck{};
  /// The autoscaler's latest, oldest first.
  std::vector<ScalingStep> scaling{};
};

/// One moment of one component, for charts.
struct ChartPoint {
  Moment time;
  Rates rates{};
  /// Of trees for a spout, and of `execute` for a bolt.
  std::optional<Percentiles> latency{};
  double busy = 0;
  double blocked = 0;
  std::uint64_t queueBytes = 0;
  int executorCount = 0;
  std::optional<SamplingView> sampling{};
};

struct EstimatePoint {
  /// When the row was first heard of.
  Moment time;
  std::optional<Moment> windowEnd{};
  double value = 0;
  /// Unset where the interval is open.
  std::optional<double> low{};
  std::optional<double> high{};
  bool isReliable = true;
};

/// One aggregate of one of an estimator's largest groups.
struct EstimateSeries {
  /// The name of its field: "mean_price".
  std::string aggregate;
  /// The group's values, as text. Empty if the estimator has no groups.
  std::string group;
  std::vector<EstimatePoint> points{};
};

/// Oldest first.
struct ComponentHistory {
  std::string id;
  std::vector<ChartPoint> points{};
  std::vector<EstimateSeries> estimates{};
};

}  // namespace bora::internal
