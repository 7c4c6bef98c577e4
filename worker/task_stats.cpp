#include "worker/task_stats.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "topology-api/topology.hpp"

namespace bora {

Counts& Counts::operator+=(const Counts& other) {
  emitted += other.emitted;
  executed += other.executed;
  acked += other.acked;
  failed += other.failed;
  timedOut += other.timedOut;
  errors += other.errors;
  late += other.late;
  return *this;
}

namespace internal {

void SharedHistogram::record(double value) {
  const std::lock_guard lock{mutex_};
  values_.add(value);
}

Distribution SharedHistogram::read() const {
  const std::lock_guard lock{mutex_};
  return values_;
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

void TaskStats::addTo(ComponentStats& total) const {
  total += Counts{emitted.value(),  executed.value(), acked.value(), failed.value(),
                  timedOut.value(), errors.load(),    late.load()};
  const std::lock_guard lock{mutex_};
  for (const auto& [name, counter] : counters_) total.metrics[name] += static_cast<double>(counter.value());
  for (const auto& [name, gauge] : gauges_) total.metrics[name] += gauge.value();
}

}  // namespace internal
}  // namespace bora
