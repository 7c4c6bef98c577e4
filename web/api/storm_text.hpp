// The figures and names that Storm's API gives as strings.
#pragma once

#include "monitor/live_view.hpp"

namespace bora::internal::api {

/// "0.048".
std::string decimalText(double number);
/// The mean, or 0 if nothing was timed.
double meanMilliseconds(const std::optional<Percentiles>& latency);
std::string latencyText(const std::optional<Percentiles>& latency);

/// Rounded down, and never below 0.
std::int64_t wholeSeconds(double seconds);
/// "3h 0m 12s".
std::string uptimeText(double seconds);

/// Fit to be one segment of a path.
std::string urlEncoded(std::string_view text);
/// A stream's name as the key of a visualization. Two names may give the same.
std::string sanitizedStream(std::string_view name);

}  // namespace bora::internal::api
