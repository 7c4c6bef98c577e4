// All the managed state of one group.
#pragma once

#include <set>

#include "operators/aggregate/slices.hpp"

namespace bora::internal {

/// A pane that was emitted, and that the next one will retract.
struct EmittedPane {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) {
    visit(self.window.start, self.window.end, self.timing, self.results);
  }
  enum class Timing : std::uint8_t { Early, OnTime, Late };

  [[nodiscard]] bool isSound() const { return timing <= Timing::Late; }

  Window window{};
  Timing timing = Timing::OnTime;
  std::string results;  // encoded
};

struct OpenWindow {
  using IsWindowRecord = void;
  static void members(auto& self, const auto& visit) { visit(self.partial, self.unreported, self.emitted); }

  [[nodiscard]] bool isSound() const { return isCount(unreported); }

  /// What the next pane will show, but for what slices still hold.
  Partial partial;
  /// How many of those tuples came since the last pane.
  std::int64_t unreported = 0;
  /// There are several after sessions have merged.
  std::vector<EmittedPane> emitted;
};

/// A window's tuples are those in its `OpenWindow`, if it has one, and those in its slices, if it is incomplete. So
/// windows on a grid need no state of their own until they have given a pane and stay open.
struct GroupWindows {
  using OpenWindows = std::map<Window, OpenWindow, ByEnd>;

  [[nodiscard]] bool hasWindows() const { return !slices.empty() || !open.empty(); }

  /// Windows that end at or before this are complete, and have given their panes. By count, it is the next ordinal.
  Time progress = Time::min();
  /// The time of the group's timer, which is at or before the next moment when a window completes or closes.
  std::optional<Time> due;
  Slices slices;
  OpenWindows open;
  /// Under a trigger by period, the open windows with unreported tuples.
  std::set<Window, ByEnd> changed;
  /// The times of the timers for those periods.
  std::optional<Time> earlyDue;
  std::optional<Time> lateDue;
  /// The latest event time, for the panes of windows that have no end in time.
  Time latest = Time::min();
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::GroupWindows> {
  static constexpr std::string_view kStateType = "bora.WindowAggregate.Group/1";
  static void encode(Encoder& out, const internal::GroupWindows& group);
  static internal::GroupWindows decode(Decoder& in);
};
