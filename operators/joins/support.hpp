// Small things that the joins and windowed bolts share.
#pragma once

#include <bora/component.hpp>
#include <bora/windows.hpp>

namespace bora::internal {

using Inputs = std::vector<Subscription>;

/// For messages: "'orders'", or "stream 'big' of 'orders'".
std::string originOf(std::string_view component, std::string_view stream);
/// For messages and settings: "(a, b)".
std::string listOf(const Fields& fields);

/// Saves `settings` with the task's state, and tells whether that was restored. Throws `StateError` if it was saved
/// under other settings.
bool keepSettings(TaskContext& context, const std::string& settings);

/// Throws `TopologyError` if the tuple has no event time, and `ValueError` if that is within `margin` of the first or
/// last `Time`. So the margin can be added and subtracted.
Time eventTimeOf(const Tuple& tuple, std::chrono::nanoseconds margin = {});

/// Counts a late tuple, and emits it on `stream`.
void divertLate(TaskContext& context, const Tuple& tuple, std::string_view stream, Collector& out);

/// The first window that ends after `time`, cut off at the first and last `Time`.
Window firstWindowEndingAfter(const Sliding& shape, Time time);

/// Reads the start of a list that must have `size` members.
void expectList(Decoder& in, std::size_t size);

}  // namespace bora::internal
