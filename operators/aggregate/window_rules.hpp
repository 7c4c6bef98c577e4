// The Dataflow model for one group at a time: where a tuple goes, when a window gives a pane, and when it closes.
// It is handed time, and knows nothing of clocks, timers or stores.
#pragma once

#include "operators/aggregate/pane_writer.hpp"

namespace bora::internal {

class WindowRules {
 public:
  enum class Outcome : std::uint8_t {
    Added,
    /// Some of its windows had closed.
    PartlyLate,
    Late,
    /// It has no window.
    Outside,
  };

  WindowRules(const detail::WindowQuery& query, Aggregates& aggregates, PaneWriter& writer);

  /// Adds the tuple that the aggregates have read, and gives the panes that it triggers.
  Outcome add(GroupWindows& group, const Tuple& tuple, Time time);
  /// When a window of the group next completes or closes. It must have some.
  [[nodiscard]] Time deadline(const GroupWindows& group) const {
    const Time time = group.open.empty() ? Time::max() : deadlineOfOpen(group);
    if (!grid_ || group.slices.empty()) return time;
    return std::min(time, clampedTime(group.slices.nextEnd(*grid_, nanosOf(group.progress))));
  }
  /// Gives the panes that are due by `time`, and closes windows.
  void advance(GroupWindows& group, Time time);

  /// Whether the end of a period would give a pane.
  [[nodiscard]] bool awaitsEarlyPeriod(const GroupWindows& group) const;
  [[nodiscard]] bool awaitsLatePeriod(const GroupWindows& group) const;
  void endEarlyPeriod(GroupWindows& group);
  void endLatePeriod(GroupWindows& group);

  /// How far to advance a group when input has ended.
  [[nodiscard]] Time lastDeadline(const GroupWindows& group) const;

 private:
  using Timing = EmittedPane::Timing;
  using Place = GroupWindows::OpenWindows::iterator;

  Outcome addOnGrid(const Grid& grid, GroupWindows& group, Time time);
  Outcome addToEach(GroupWindows& group, const std::vector<Window>& windows);
  Outcome addMerging(GroupWindows& group, Window window, Time time);
  void addTo(GroupWindows& group, Place place);
  void noteTuples(GroupWindows& group, Place place, std::int64_t tuples) const;
  void takeSlices(const Grid& grid, GroupWindows& group, Time until, bool complete);
  void step(GroupWindows& group, Time time);
  /// May erase the window.
  void fire(GroupWindows& group, Place place, Timing timing);
  /// There must be open windows.
  [[nodiscard]] Time deadlineOfOpen(const GroupWindows& group) const;
  [[nodiscard]] Time closingOf(const Window& window) const { return clampedSum(window.end, lateness_); }

  Aggregates& aggregates_;
  PaneWriter& writer_;
  Trigger trigger_;
  Refinement refinement_;
  std::chrono::nanoseconds lateness_;
  bool merges_;
  bool isByCount_;
  Windows shape_;             // with counts as nanoseconds
  std::optional<Grid> grid_;  // set if slices are used
  WindowFinder finder_;
  Partial spare_;
};

}  // namespace bora::internal
