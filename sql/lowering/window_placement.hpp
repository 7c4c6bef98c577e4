// Lays a query's windows over the event time of a flow, which may run ahead of the column that the query names.
#pragma once

#include <bora/windows.hpp>

#include "sql/lowering/flow.hpp"

namespace bora::sql {

/// Every bound of these windows is a multiple of this from the epoch.
[[nodiscard]] std::chrono::nanoseconds grainOf(const Windows& windows);

class WindowPlacement {
 public:
  /// `windows` are tumbling, sliding or sessions, of a column with that `timing`.
  WindowPlacement(const Windows& windows, const Timing& timing);

  /// For the bolt.
  [[nodiscard]] const Windows& windows() const { return windows_; }
  /// The bound that the query means, given the column in which the bolt emits it.
  [[nodiscard]] Expression bound(std::size_t column, Position position) const;
  /// Of those bounds, in rows that are stamped a nanosecond before the end of the bolt's window.
  [[nodiscard]] std::optional<Timing> startTiming() const;
  [[nodiscard]] Timing endTiming() const;

 private:
  Windows windows_;
  std::chrono::nanoseconds shift_;
  std::chrono::nanoseconds grain_;
};

}  // namespace bora::sql
