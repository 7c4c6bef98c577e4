// Works out the event time, weight and sampling unit of each tuple that a task emits.
#pragma once

#include "worker/batch_format.hpp"

namespace bora::internal {

/// Used under the outbox's lock. The same parent and `birthOrder` always give the same unit, in
/// whichever task, so a replay is sampled as it was before.
class Inheritance {
 public:
  Inheritance(const ComponentSpec& component, TaskId task);

  /// `birthOrder` tells apart the children of one parent. The result lasts until the next call.
  const Heritage& of(const Heritage& parent, const Heritage& overrides, std::uint64_t birthOrder) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it saves a copy for each tuple, and is used at once
    return overrides.flags == 0 && !feedsSampler_ ? parent : derive(parent, overrides, birthOrder);
  }

  /// Whether a child that overrides nothing has no heritage at all.
  [[nodiscard]] bool givesNothing(const Heritage& parent) const { return parent.flags == 0 && !feedsSampler_; }

  /// For a child whose place among its siblings is not known, because its parent was held.
  const Heritage& ofLateChild(const Heritage& parent, const Heritage& overrides, std::string_view payload);

  /// For a tuple that no input led to.
  const Heritage& ofOrphan(const Heritage& overrides);

  /// For the root of a tree.
  const Heritage& ofMessage(MessageId id, bool replayed, const Heritage& overrides) {
    source_.flags = replayed ? Heritage::kReplayed : 0;
    return of(source_, overrides, id);
  }

 private:
  const Heritage& derive(const Heritage& parent, const Heritage& overrides, std::uint64_t birthOrder);

  bool feedsSampler_;
  bool isSampler_;
  bool belowSampler_;
  std::uint64_t componentSalt_;
  std::uint64_t taskSalt_;
  std::uint64_t orphans_ = 0;
  Heritage source_;
  Heritage result_;
};

}  // namespace bora::internal
