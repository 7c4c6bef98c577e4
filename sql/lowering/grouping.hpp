// The two halves of a `GROUP BY`: a stage above the shuffle that combines rows, and the bolt below it.
//
// Between them a tuple has the keys, then `rows`, then a field for each call. If `rows` is null, the tuple is one row
// and those fields are its arguments. Otherwise they are the cells of that many rows, which have the same windows.
#pragma once

#include "sql/lowering/accumulation.hpp"
#include "sql/lowering/steps.hpp"

namespace bora::sql {

struct GroupPlan {
  [[nodiscard]] Fields keyFields() const;
  [[nodiscard]] Fields callFields() const;

  std::vector<Type> keys;
  /// The keys as the query wrote them, for messages.
  Fields keyNames{};
  std::vector<Accumulation> calls{};
  Windows windows = GlobalWindow{};
  /// With windows in time, the steps give a time after the keys and the arguments, and event time is that plus this.
  std::optional<std::chrono::nanoseconds> lead{};
  /// A row whose time is null is dropped, as it is in no window. Otherwise it counts as at the end of time.
  bool needsTime = false;
  /// Or else a task gives its windows in the order of their ends, across all groups.
  bool mayMixWindows = false;
  /// Tells this aggregate's state from that of another.
  std::string description{};
  Script script{};
};

/// `steps` give the keys, and then an argument for each call.
[[nodiscard]] std::unique_ptr<detail::Stage> combiningStage(const Steps& steps, GroupPlan plan);

/// Emits the keys, the window's bounds and a value for each call.
[[nodiscard]] detail::Factory<Bolt> groupBolt(GroupPlan plan);

/// Like `groupBolt` of the global window, but it emits the groups that have changed each `period`, with `kRetract`.
[[nodiscard]] detail::Factory<Bolt> updatingGroupBolt(GroupPlan plan, std::chrono::nanoseconds period);

/// Emits the first tuple of each key at once. There are no calls.
[[nodiscard]] detail::Factory<Bolt> distinctBolt(GroupPlan plan);

}  // namespace bora::sql
