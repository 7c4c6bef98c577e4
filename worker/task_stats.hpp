// What one task counts and times. Any thread may read it at any time.
#pragma once

#include <map>
#include <mutex>

#include <bora/metrics.hpp>
#include <bora/stats.hpp>

#include "metrics/held_timings.hpp"
#include "metrics/readings.hpp"
#include "metrics/timing_pace.hpp"
#include "topology-api/topology.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

/// A count with one writer at a time, which makes adding as cheap as for a plain integer.
class OwnedCount {
 public:
  void increment(std::uint64_t by = 1) { value_.store(value() + by, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

class SharedHistogram final : public Histogram {
 public:
  void record(double value) override { add(value, 1); }
  /// Adds the time from its start to `end`, in seconds, less what reading the clock takes.
  void record(const Timing& timing, TimePoint end);
  void addTo(Distribution& total) const;

 private:
  void add(double value, std::uint64_t times);

  mutable std::mutex mutex_;
  Distribution values_;
};

/// One task's share of a `StreamReading`.
struct StreamMeter {
  /// Null for the meter of strays, and for a default stream that is not declared.
  const StreamSchema* schema = nullptr;
  OwnedCount emitted;
  OwnedCount transferred;
  OwnedCount executed;
  OwnedCount acked;
  OwnedCount failed;
  OwnedCount timedOut;
  /// For the executor's thread.
  TimingPace pace;
  SharedHistogram complete;
  SharedHistogram execute;
  SharedHistogram process;
};

class TaskStats final : public Metrics {
 public:
  TaskStats(const Topology& topology, TaskId task, const Config& config);

  Counter& counter(std::string_view name) override;
  Gauge& gauge(std::string_view name) override;
  Histogram& histogram(std::string_view name) override;

  /// By position among the component's streams.
  [[nodiscard]] StreamMeter& output(std::size_t stream) { return outputs_[stream]; }
  /// A tuple of none of the task's inputs gets the meter of strays, which counts only towards `counts`.
  [[nodiscard]] StreamMeter& inputOf(const StreamSchema* schema);
  /// For the executor's thread: see `TimingPace::review`.
  void reviewPaces(TimePoint now);

  [[nodiscard]] std::uint64_t emitted() const;
  [[nodiscard]] Counts counts() const;
  void addTo(OwnMetrics& total) const;
  /// `total` must have come from `blankReading`.
  void addTo(ExecutorReading& total) const;

  std::atomic<std::uint64_t> errors{0};
  std::atomic<std::uint64_t> late{0};

 private:
  template <class Metric>
  using ByName = std::map<std::string, Metric, std::less<>>;

  template <class Metric>
  Metric& find(ByName<Metric>& metrics, std::string_view name);

  /// One for each of the component's inputs, and last that of strays.
  std::vector<StreamMeter> inputs_;
  std::vector<StreamMeter> outputs_;

  mutable std::mutex mutex_;
  ByName<Counter> counters_;
  ByName<Gauge> gauges_;
  ByName<SharedHistogram> histograms_;
};

/// Finds the meter of a tuple's stream, at once if the last tuple had the same. For one thread at a time.
class InputFinder {
 public:
  explicit InputFinder(TaskStats& stats) : stats_(stats), meter_(&stats.inputOf(nullptr)) {}

  StreamMeter& meterOf(const Tuple& input) {
    const StreamSchema* const schema = detail::TupleAccess::envelope(input).schema;
    if (schema != schema_) [[unlikely]]
      meter_ = &stats_.inputOf(schema_ = schema);
    return *meter_;
  }

 private:
  TaskStats& stats_;
  const StreamSchema* schema_ = nullptr;
  StreamMeter* meter_;
};

/// With its names and streams, and every figure zero.
ExecutorReading blankReading(const Topology& topology, const ComponentSpec& component);

/// Those that are given of a histogram: the end of the name, and the rank.
inline constexpr std::array kPercentiles{std::pair{".p50", 0.5}, std::pair{".p95", 0.95}, std::pair{".p99", 0.99}};

/// As in `ComponentStats::metrics`.
std::map<std::string, double> flattened(const OwnMetrics& metrics);

}  // namespace bora::internal
