// A worker's reading as the rows that a `MetricsSpout` emits. docs/metrics.md lists them.
#pragma once

#include <functional>
#include <variant>

#include "metrics/readings.hpp"

namespace bora::internal {

/// The component of the figures that are a whole worker's. Their task is the worker's index.
inline constexpr std::string_view kWorkerComponent = "__worker";

struct Figure {
  std::string_view component;
  std::int64_t task = 0;
  std::string_view stream;
  std::string_view name;
  std::variant<std::int64_t, double> value;
};

/// Percentiles are of what came after `earlier`, if that is of the same life.
void forEachFigure(const WorkerReading& reading, const WorkerReading& earlier, Time now,
                   const std::function<void(const Figure&)>& visit);

}  // namespace bora::internal
