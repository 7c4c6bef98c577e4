#include "monitor/exposition.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>

#include "monitor/views.hpp"
#include "os/json_text.hpp"

namespace bora::internal {

/// The series of one name must stand together, whatever the order in which they are made.
class MetricFamilies {
 public:
  prometheus::ClientMetric& add(const std::string& name, std::string_view help, prometheus::MetricType type) {
    const auto [position, isNew] = positions_.try_emplace(name, all_.size());
    if (isNew) all_.push_back({"bora_" + name, std::string{help}, type, {}});
    return all_[position->second].metric.emplace_back();
  }

  [[nodiscard]] const std::vector<prometheus::MetricFamily>& all() const { return all_; }

 private:
  std::vector<prometheus::MetricFamily> all_;
  std::map<std::string, std::size_t> positions_;
};

namespace {

using prometheus::MetricType;

/// The bounds of latency buckets are powers of 4 seconds, at which a `Distribution` is exact: about 1 µs to 64 s.
constexpr int kLeastBoundExponent = -20;
constexpr int kGreatestBoundExponent = 6;

/// Makes series that have the same labels.
class Series {
 public:
  explicit Series(MetricFamilies& families) : families_(&families) {}

  /// Prometheus refuses a whole scrape for one byte that is not UTF-8. Values that differ must also stay different.
  [[nodiscard]] Series with(std::string label, std::string_view value) const {
    Series more = *this;
    more.labels_.push_back({std::move(label), percentEscaped(value)});
    return more;
  }

  void counter(const std::string& name, std::string_view help, auto value) const {
    add(name + "_total", help, MetricType::Counter).counter.value = static_cast<double>(value);
  }

  void gauge(const std::string& name, std::string_view help, auto value) const {
    add(name, help, MetricType::Gauge).gauge.value = static_cast<double>(value);
  }

  void gauge(const std::string& name, std::string_view help, std::optional<double> value) const {
    if (value) gauge(name, help, *value);
  }

  void latencies(const std::string& name, std::string_view help, const PackedDistribution& packed) const {
    const Distribution values = packed.unpacked();
    prometheus::ClientMetric::Histogram histogram{values.count(), values.sum, {}};
    for (int exponent = kLeastBoundExponent; exponent <= kGreatestBoundExponent; exponent += 2) {
      const double bound = std::ldexp(1, exponent);
      histogram.bucket.push_back({values.countUpTo(bound), bound});
    }
    histogram.bucket.push_back({histogram.sample_count, HUGE_VAL});
    add(name, help, MetricType::Histogram).histogram = std::move(histogram);
  }

  /// For values of unknown scale, which no fixed buckets would suit.
  void summary(const std::string& name, std::string_view help, const Distribution& values) const {
    prometheus::ClientMetric::Summary summary{values.count(), values.sum, {}};
    for (const double rank : {0.5, 0.95, 0.99}) {
      summary.quantile.push_back({rank, values.empty() ? std::nan("") : values.quantile(rank)});
    }
    add(name, help, MetricType::Summary).summary = std::move(summary);
  }

 private:
  [[nodiscard]] prometheus::ClientMetric& add(const std::string& name, std::string_view help, MetricType type) const {
    prometheus::ClientMetric& metric = families_->add(name, help, type);
    metric.label = labels_;
    return metric;
  }

  MetricFamilies* families_;
  std::vector<prometheus::ClientMetric::Label> labels_;
};

void addStream(const Series& component, bool isSpout, const StreamName& name, const StreamTally& tally) {
  const Traffic& traffic = tally.traffic;
  if (name.isInput) {
    const Series input = component.with("source", name.component).with("stream", name.stream);
    input.counter("tuples_executed", "Inputs given to a bolt.", traffic.executed);
    input.counter("tuples_acked", "Inputs that a bolt acked.", traffic.acked);
    input.counter("tuples_failed", "Inputs that a bolt failed.", traffic.failed);
    input.latencies("execute_latency_seconds", "Time in execute, less that held back.", tally.execute);
    input.latencies("process_latency_seconds", "Time from the start of execute to the ack.", tally.process);
    return;
  }
  const Series output = component.with("stream", name.stream);
  output.counter("tuples_emitted", "Tuples emitted, whatever the number of receivers.", traffic.emitted);
  output.counter("tuples_transferred", "Tuples sent, once for each receiver.", traffic.transferred);
  if (!isSpout) return;
  output.counter("trees_acked", "A spout's trees that were completed.", traffic.acked);
  output.counter("trees_failed", "A spout's trees that failed or timed out.", traffic.failed);
  output.counter("trees_timed_out", "A spout's trees that timed out.", traffic.timedOut);
  output.latencies("complete_latency_seconds", "Time from a spout's emit until the tree was complete.", tally.complete);
}

void addTimes(const Series& series, const std::string& level, const Tally& total) {
  for (const auto& [state, seconds] :
       {std::pair{"busy", total.busy}, {"blocked", total.blocked}, {"idle", total.idle}}) {
    series.with("state", state)
        .counter(level + "_time_seconds", "Executors' time at work, held back, and waiting for input.", seconds);
  }
  series.counter(level + "_cpu_seconds", "Processor time of executors' threads.", total.cpu);
}

void addSampling(const Series& series, const SamplingView& sampling) {
  series.gauge("sampling_rate_ratio", "The share of an estimator's input that is kept.", sampling.rate);
  series.gauge("sampling_error_ratio", "The worst relative error of an estimator's last rows.", sampling.error);
  if (!sampling.goal) return;
  const GoalView& goal = *sampling.goal;
  series.gauge("goal_error_limit_ratio", "The greatest relative error that the goal allows.", goal.errorGoal);
  series.gauge("goal_latency_limit_seconds", "The longest latency that the goal allows.", goal.latencyGoal);
  series.gauge("goal_cpu_limit_cores", "The cores that the goal allows.", goal.cpuGoal);
  series.gauge("goal_latency_seconds", "Latency from the source to the estimator.", goal.latency);
  series.gauge("goal_backlog_seconds", "How long the estimator's input waits at the source and in queues.",
               goal.backlog);
  series.gauge("goal_cpu_cores", "The cores in use, as the goal counts them.", goal.cpu);
  for (const auto& [kind, limit] :
       {std::pair{"error", goal.errorGoal}, {"latency", goal.latencyGoal}, {"cpu", goal.cpuGoal}}) {
    if (!limit) continue;
    series.with("goal", kind)
        .gauge("goal_missed", "1 while the goal is missed.", std::ranges::count(goal.missed, kind));
  }
}

void addOwnMetrics(const Series& series, const ComponentView& view, const OwnMetrics& totals) {
  for (const auto& [name, value] : totals.counters) {
    series.with("name", name).counter("user_events", "A component's own counter, summed over its tasks.", value);
  }
  for (const OwnMetricView& metric : view.metrics) {
    if (metric.kind != "gauge") continue;
    series.with("name", metric.name)
        .gauge("user_value", "A component's own gauge, summed over its tasks.", metric.value);
  }
  for (const auto& [name, values] : totals.histograms) {
    series.with("name", name).summary("user_observations", "A component's own histogram, of all time.", values);
  }
}

void addComponent(const Series& series, const ComponentView& view, const ComponentBook& book) {
  Tally total = book.timeline.total();
  total.streams.resize(book.streams.size());
  for (std::size_t i = 0; i < book.streams.size(); ++i) {
    addStream(series, view.isSpout, book.streams[i], total.streams[i]);
  }
  addTimes(series, "component", total);
  series.counter("component_errors", "Errors that a component threw or reported.", view.errors);
  series.gauge("component_executors", "The executors that a component is assigned.", view.executorCount);
  series.gauge("component_tasks", "A component's tasks.", view.taskCount);
  series.gauge("component_watermark_lag_seconds", "How far the earliest watermark is behind the clock.",
               view.watermarkLag);
  if (view.isSpout) {
    series.gauge("trees_pending", "A spout's trees that are not yet complete.", view.pending);
    series.gauge("source_lag_records", "Records that wait at a spout's source.", view.lagRecords);
    series.gauge("source_lag_bytes", "Bytes that wait at a spout's source.", view.lagBytes);
  } else {
    series.counter("tuples_late", "Inputs that came behind the watermark, and were not used.", view.late);
    series.gauge("component_capacity_ratio", "The capacity of the busiest executor, of late.", view.capacity);
    series.gauge("component_queue_bytes", "Input that waits for a bolt.", view.queueBytes);
    series.gauge("component_queue_delay_seconds", "How long a bolt's oldest input has waited.", view.queueDelay);
    series.gauge("component_skew_ratio", "Inputs of the busiest task over the mean of all, of late.", view.skew);
  }
  if (view.sampling) addSampling(series, *view.sampling);
  addOwnMetrics(series, view, book.own);
}

void addExecutor(const Series& series, bool isSpout, const ExecutorView& view, const ExecutorBook& book) {
  const Traffic& totals = view.totals;
  series.counter("executor_emitted", "Tuples that an executor emitted.", totals.emitted);
  series.counter("executor_transferred", "Tuples that an executor sent, once for each receiver.", totals.transferred);
  series.counter("executor_acked", "An executor's inputs, or a spout's trees, that were acked.", totals.acked);
  series.counter("executor_failed", "An executor's inputs, or a spout's trees, that failed.", totals.failed);
  addTimes(series, "executor", book.timeline.total());
  if (isSpout) {
    series.counter("executor_timed_out", "An executor's trees that timed out.", totals.timedOut);
    return;
  }
  series.counter("executor_executed", "Inputs given to an executor.", totals.executed);
  series.gauge("executor_capacity_ratio", "The share of its time that an executor was in execute, of late.",
               view.capacity);
  series.gauge("executor_queue_bytes", "Input that waits for an executor.", view.queueBytes);
}

void addWorker(const Series& series, const WorkerView& view, const Life& life) {
  series.counter("worker_cpu_seconds", "Processor time of a worker.", life.process.total().cpu);
  series.gauge("worker_resident_memory_bytes", "A worker's resident memory.", view.residentBytes);
  series.gauge("worker_uptime_seconds", "Time since a worker started.", view.uptime);
  series.gauge("worker_reading_age_seconds", "Time since a worker's last reading.", view.age);
}

void addCheckpoints(const Series& series, const CheckpointView& view) {
  series.counter("checkpoints_committed", "Checkpoints that were committed.", view.committed);
  series.counter("checkpoints_failed", "Checkpoints that failed.", view.failed);
  series.counter("rollbacks", "Returns to the last checkpoint.", view.rollbacks);
  if (!view.lastAt) return;
  series.gauge("last_checkpoint_size_bytes", "The size of the last checkpoint.", view.lastBytes);
  series.gauge("last_checkpoint_duration_seconds", "From the last checkpoint's start to its commit.", view.lastTime);
  series.gauge("last_checkpoint_timestamp_seconds", "When the last checkpoint was first heard of.",
               secondsOf(view.lastAt->time_since_epoch()));
}

}  // namespace

Exposition::Exposition() : families_(std::make_unique<MetricFamilies>()) {}
Exposition::~Exposition() = default;

void Exposition::addCluster(const Overview& overview) {
  const Series series{*families_};
  series.gauge("leader", "1 for the leading Nimbus, and for a local run. A standby has no other series.",
               overview.leads);
  if (!overview.leads) return;
  series.gauge("supervisors", "Supervisors that are up.", overview.cluster.supervisors.size());
  series.gauge("slots", "Their slots for workers.", overview.cluster.slotCount());
  series.gauge("slots_free", "Slots that have no worker.", overview.cluster.freeSlots);
  series.gauge("topologies", "Topologies, whatever their status.", overview.topologies.size());
}

void Exposition::addTopology(const TopologyBook& book, Moment now) {
  const LiveView view = viewOf(book, Horizon::Now, now);
  const Series topology = Series{*families_}.with("topology", view.name);
  topology.with("id", view.id).with("status", view.status).gauge("topology_info", "1, with its id and status.", 1);
  topology.gauge("topology_uptime_seconds", "Time since a topology was submitted.", view.uptime);
  topology.gauge("topology_stale", "1 while a worker that should be running sends no readings.", view.isStale);
  topology.counter("worker_restarts", "Workers that died or were lost.", view.restarts);
  if (view.checkpoints) addCheckpoints(topology, *view.checkpoints);

  const std::vector<const Life*> lives = book.runningLives();
  for (std::size_t index = 0; index < lives.size(); ++index) {
    if (lives[index] == nullptr) continue;
    const std::string address = book.report().workers[index].assignment.slot.address.text();
    addWorker(topology.with("worker", address), view.workers[index], *lives[index]);
  }
  const bool listsExecutors = book.report().graph.executorCount() <= kMaxExecutors;
  for (const ComponentView& component : view.components) {
    const Series series = topology.with("component", component.id);
    addComponent(series, component, book.component(component.id));
    series.gauge("component_bottleneck", "1 for the component that holds its topology back.",
                 view.bottleneck && view.bottleneck->component == component.id);
    if (!listsExecutors) continue;
    for (const ExecutorView& executor : component.executors) {
      const std::string tasks = std::to_string(executor.firstTask) + '-' + std::to_string(executor.lastTask);
      addExecutor(series.with("executor", tasks), component.isSpout, executor,
                  lives[executor.worker]->executors.at(executor.firstTask));
    }
  }
}

std::string Exposition::text() const {
  const prometheus::Serializer& serializer = prometheus::TextSerializer{};
  return serializer.Serialize(families_->all());
}

}  // namespace bora::internal
