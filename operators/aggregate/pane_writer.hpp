// Turns panes into output tuples.
#pragma once

#include "operators/aggregate/group_windows.hpp"
#include "operators/aggregate/window_host.hpp"

namespace bora::internal {

/// What a query's windows are measured in.
enum class WindowMeasure : std::uint8_t { EventTime, ProcessingTime, Count, None };

WindowMeasure measureOf(const detail::WindowQuery& query);

class PaneWriter {
 public:
  using Timing = EmittedPane::Timing;

  /// `placesInKey` tells where in a key each field of the group is.
  PaneWriter(const detail::WindowQuery& query, const WindowHost& host, Aggregates& aggregates, TaskContext& context,
             std::vector<std::size_t> placesInKey);

  /// Names the group of the next panes, and where they go. Both must last until then. With no `out`, their results
  /// are computed and dropped.
  void aim(const Key& key, Collector* out) {
    key_ = &key;
    out_ = out;
  }
  void noteWatermark(Time watermark);

  /// If `emitted` is given, it first retracts those panes, and leaves the new one there. A result that cannot be
  /// computed is escalated and gives no pane: no replay would mend it, and the tuples are absorbed already.
  void write(const GroupWindows& group, const Window& window, Timing timing, const Partial& partial,
             std::vector<EmittedPane>* emitted);

 private:
  void writeBounds(const Window& window, Encoder& out) const;
  /// The values of `groupBy`, until the next call.
  std::span<const Encoded> groupValues();
  /// Writes what comes before the results.
  void beginRow(const Window& window, Encoder& row);
  void emit(const Collector& out, Encoder& row, Timing timing, bool retract);
  void escalate(const Window& window, std::string_view cause);

  const WindowHost& host_;
  Aggregates& aggregates_;
  TaskContext& context_;
  WindowMeasure measure_;
  bool showsPanes_;
  bool weighsRows_;
  std::vector<std::size_t> placesInKey_;
  bool isKeyTheGroup_;
  Time watermark_;  // the last finite one
  const Key* key_ = nullptr;
  Collector* out_ = nullptr;
  std::vector<Encoded> keyValues_;
  std::vector<Encoded> groupValues_;
  /// The last window of a row, which is most likely that of the next, and its encoded bounds.
  std::optional<Window> bounded_;
  std::string bounds_;
  std::size_t fieldCount_;
};

}  // namespace bora::internal
