// What one task counts. Any thread may read it at any time.
#pragma once

#include <map>
#include <mutex>

#include <bora/metrics.hpp>
#include <bora/stats.hpp>

#include "metrics/distribution.hpp"

namespace bora::internal {

/// A count with one writer at a time, which makes adding as cheap as for a plain integer.
class Tally {
 public:
  void increment() { value_.store(value() + 1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

class SharedHistogram final : public Histogram {
 public:
  void record(double value) override;
  [[nodiscard]] Distribution read() const;

 private:
  mutable std::mutex mutex_;
  Distribution values_;
};

class TaskStats final : public Metrics {
 public:
  Counter& counter(std::string_view name) override;
  Gauge& gauge(std::string_view name) override;
  Histogram& histogram(std::string_view name) override;

  void addTo(ComponentStats& total) const;

  Tally emitted;
  Tally executed;
  Tally acked;
  Tally failed;
  Tally timedOut;
  std::atomic<std::uint64_t> errors{0};
  std::atomic<std::uint64_t> late{0};

 private:
  template <class Metric>
  using ByName = std::map<std::string, Metric, std::less<>>;

  template <class Metric>
  Metric& find(ByName<Metric>& metrics, std::string_view name);

  mutable std::mutex mutex_;
  ByName<Counter> counters_;
  ByName<Gauge> gauges_;
  ByName<SharedHistogram> histograms_;
};

}  // namespace bora::internal
