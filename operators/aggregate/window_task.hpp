// One task of a `WindowAggregate`: it joins `WindowRules` to keys, managed state, clocks and timers.
#pragma once

#include "operators/aggregate/window_rules.hpp"

namespace bora::internal {

/// Saves what the task's state is the state of. Throws `StateError` if it was restored from that of another query.
void checkSavedQuery(const detail::WindowQuery& query, const WindowHost& host, TaskContext& context);

class WindowTask {
 public:
  WindowTask(const detail::WindowQuery& query, TaskContext& context, WindowHost host = {});

  void execute(const Tuple& in, Collector& out);
  void onTimer(const Timer& timer, Collector& out);
  void onWatermark(Time watermark) { writer_.noteWatermark(watermark); }
  void finish(Collector& out);
  /// For a global window: gives each group's pane so far, in an order that depends only on the keys, and changes
  /// nothing. With no `out`, only the aggregators see them. Returns whether there was a group.
  bool showGroups(Collector* out);
  /// Like `showGroups` with no `out`, but it breaks off at `deadline`. Returns whether it came to the end.
  bool previewGroups(std::chrono::steady_clock::time_point deadline);

 private:
  /// The fields of a key, where one that is unset is always null.
  using KeyLayout = std::vector<std::optional<std::string>>;

  /// Where the tuples of one input stream have what is needed.
  struct Input {
    const Fields* fields = nullptr;
    std::vector<std::optional<std::size_t>> key;
    std::vector<std::size_t> values;
    std::string lateStream;
  };

  static KeyLayout layOutKey(const Fields& groupBy, const Fields& groupedBy);
  const Input& inputOf(const Tuple& tuple, const Collector& out);
  /// The one place where a tuple at `time` belongs, if adding it there needs nothing else done.
  [[nodiscard]] Partial* shortcut(GroupWindows& group, Time time, Time now) const;
  void addSlowly(GroupWindows& group, const Input& input, const Tuple& in, Time time, Collector& out);
  /// Brings the group's timers up to date, and erases it if nothing is left.
  void settle(const Key& key, GroupWindows& group);
  void erase(const Key& key, const GroupWindows& group);
  void showGroup(const Key& key, const GroupWindows& group, Collector* out);
  /// Advances a group to its next deadline, and returns the one after, or else erases the group.
  std::optional<Time> finishStep(const Key& key, Collector& out);

  TaskContext& context_;
  WindowHost host_;
  WindowMeasure measure_;
  Trigger trigger_;
  KeyLayout keyLayout_;
  Aggregates aggregates_;
  PaneWriter writer_;
  WindowRules rules_;
  ValueState<GroupWindows> groups_;
  std::optional<Timers> deadlines_;  // unset if windows have no end in time
  Timers earlyPeriods_;
  Timers latePeriods_;
  Counter& partlyLate_;
  Counter& outside_;
  std::vector<Input> inputs_;
  Key key_;
  Time clock_ = Time::min();  // the machine's, but never going back
};

}  // namespace bora::internal
