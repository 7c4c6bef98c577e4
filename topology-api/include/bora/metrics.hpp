// A task's own measurements. Everything here may be used from any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace bora {

class Counter {
 public:
  void add(std::int64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  [[nodiscard]] std::int64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_{0};
};

class Gauge {
 public:
  void set(double value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] double value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_{0};
};

/// Keeps the count and the sum of its values, and their percentiles to within 5%. NaN and infinities are left out.
class Histogram {
 public:
  virtual ~Histogram() = default;
  virtual void record(double value) = 0;
};

/// Finds a metric by name, or makes it. Keep the reference, which lasts as long as the task.
/// A task may have 1,000 metrics.
class Metrics {
 public:
  virtual ~Metrics() = default;
  virtual Counter& counter(std::string_view name) = 0;
  virtual Gauge& gauge(std::string_view name) = 0;
  virtual Histogram& histogram(std::string_view name) = 0;
};

}  // namespace bora
