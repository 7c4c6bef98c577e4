#include "worker/task_stats.hpp"

#include <fmt/core.h>

#include "topology-api/grouping_names.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// Between the timings of one stream in one executor. Each costs under a thousandth of this.
constexpr Duration kTimingSpacing = std::chrono::milliseconds{5};

/// It is as long as a cheap bolt's whole `execute`.
Duration clockCost() {
  static const Duration cost = [] {
    Duration least = Duration::max();
    for (int trial = 0; trial < 32; ++trial) {
      const TimePoint start = Clock::now();
      least = std::min(least, Clock::now() - start);
    }
    return least;
  }();
  return cost;
}

/// `streams` has one for each meter with a schema.
void addUp(std::vector<StreamReading>& streams, const std::vector<StreamMeter>& meters) {
  auto stream = streams.begin();
  for (const StreamMeter& meter : meters) {
    if (meter.schema == nullptr) continue;
    auto& [component, name, grouping, traffic, latencies] = *stream++;
    // Fates first, so that they are not ahead of the tuples that had them.
    traffic.timedOut += meter.timedOut.value();
    traffic.failed += meter.failed.value();
    traffic.acked += meter.acked.value();
    traffic.executed += meter.executed.value();
    traffic.transferred += meter.transferred.value();
    traffic.emitted += meter.emitted.value();
    meter.complete.addTo(latencies.complete);
    meter.execute.addTo(latencies.execute);
    meter.process.addTo(latencies.process);
  }
}

}  // namespace

void SharedHistogram::record(const Timing& timing, TimePoint end) {
  const std::chrono::duration<double> time = std::max(end - timing.start - clockCost(), Duration::zero());
  add(time.count(), timing.weight);
}

void SharedHistogram::add(double value, std::uint64_t times) {
  const std::lock_guard lock{mutex_};
  values_.add(value, times);
}

void SharedHistogram::addTo(Distribution& total) const {
  const std::lock_guard lock{mutex_};
  total += values_;
}

TaskStats::TaskStats(const Topology& topology, TaskId task, const Config& config)
    : inputs_(topology.componentOfTask(task).inputs.size() + 1),
      outputs_(topology.componentOfTask(task).streams.size()) {
  const ComponentSpec& component = topology.componentOfTask(task);
  for (std::size_t i = 0; i < component.inputs.size(); ++i) inputs_[i].schema = &topology.streamOf(component.inputs[i]);
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i].schema = component.streams[i].get();
  if (!config.get<bool>("topology.metrics.latencies")) return;
  const Duration spacing = kTimingSpacing * (component.taskCount / component.executorCount);
  std::mt19937 seeds{static_cast<std::uint32_t>(task)};
  for (StreamMeter& meter : component.isSpout ? outputs_ : inputs_) {
    meter.pace = TimingPace{spacing, static_cast<std::uint32_t>(seeds()), Clock::now()};
  }
}

StreamMeter& TaskStats::inputOf(const StreamSchema* schema) {
  return *std::ranges::find(inputs_.begin(), inputs_.end() - 1, schema, &StreamMeter::schema);
}

void TaskStats::reviewPaces(TimePoint now) {
  for (StreamMeter& meter : inputs_) meter.pace.review(now);
  for (StreamMeter& meter : outputs_) meter.pace.review(now);
}

template <class Metric>
Metric& TaskStats::find(ByName<Metric>& metrics, std::string_view name) {
  constexpr std::size_t kMaxMetrics = 1'000;
  const std::lock_guard lock{mutex_};
  if (const auto found = metrics.find(name); found != metrics.end()) return found->second;
  checkName("metric name", name);
  if (counters_.contains(name) || gauges_.contains(name) || histograms_.contains(name)) {
    throw TopologyError{
        fmt::format("the metric {} can be only one of a counter, a gauge and a histogram", quoted(name))};
  }
  if (counters_.size() + gauges_.size() + histograms_.size() == kMaxMetrics) {
    throw TopologyError{fmt::format("a task cannot have more than {} metrics", kMaxMetrics)};
  }
  return metrics[std::string{name}];
}

Counter& TaskStats::counter(std::string_view name) {
  return find(counters_, name);
}

Gauge& TaskStats::gauge(std::string_view name) {
  return find(gauges_, name);
}

Histogram& TaskStats::histogram(std::string_view name) {
  return find(histograms_, name);
}

std::uint64_t TaskStats::emitted() const {
  std::uint64_t total = 0;
  for (const StreamMeter& meter : outputs_) total += meter.emitted.value();
  return total;
}

Counts TaskStats::counts() const {
  Counts total{.errors = errors.load(), .late = late.load()};
  for (const std::vector<StreamMeter>* meters : {&inputs_, &outputs_}) {
    for (const StreamMeter& meter : *meters) {
      total += Counts{meter.emitted.value(), meter.executed.value(), meter.acked.value(), meter.failed.value(),
                      meter.timedOut.value()};
    }
  }
  return total;
}

void TaskStats::addTo(OwnMetrics& total) const {
  const std::lock_guard lock{mutex_};
  for (const auto& [name, counter] : counters_) total.counters[name] += counter.value();
  for (const auto& [name, gauge] : gauges_) total.gauges[name] += gauge.value();
  for (const auto& [name, histogram] : histograms_) histogram.addTo(total.histograms[name]);
}

void TaskStats::addTo(ExecutorReading& total) const {
  addUp(total.inputs, inputs_);
  addUp(total.outputs, outputs_);
  const Counts all = counts();
  if (!total.isSpout) total.executedByTask.push_back(all.executed);
  total.errors += all.errors;
  total.late += all.late;
  addTo(total.own);
}

ExecutorReading blankReading(const Topology& topology, const ComponentSpec& component) {
  ExecutorReading reading{.component = component.id, .isSpout = component.isSpout};
  for (const Edge& edge : component.inputs) {
    const StreamSchema& stream = topology.streamOf(edge);
    reading.inputs.push_back({stream.component, stream.name, std::string{nameOf(edge.grouping)}});
  }
  for (const auto& stream : component.streams) {
    if (stream) reading.outputs.push_back({component.id, stream->name});
  }
  return reading;
}

std::map<std::string, double> flattened(const OwnMetrics& metrics) {
  std::map<std::string, double> flat = metrics.gauges;
  for (const auto& [name, value] : metrics.counters) flat[name] += static_cast<double>(value);
  for (const auto& [name, values] : metrics.histograms) {
    flat.emplace(name + ".count", static_cast<double>(values.count()));
    flat.emplace(name + ".sum", values.sum);
    for (const auto& [suffix, rank] : kPercentiles) flat.emplace(name + suffix, values.quantile(rank));
  }
  return flat;
}

}  // namespace bora::internal
