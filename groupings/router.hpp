// Chooses the receivers of a tuple on one edge. Knows nothing of queues or threads.
#pragma once

#include "groupings/key_hash.hpp"

namespace bora::internal {

/// Tells a shuffle how its targets are doing. A target is a position among the subscriber's tasks.
class TargetLoad {
 public:
  virtual ~TargetLoad() = default;
  /// How many tuples the target should get in a row, or 0 if it is behind.
  [[nodiscard]] virtual std::uint32_t runLength(std::size_t target) const = 0;
};

/// One for each sending task and edge. Not thread-safe.
class Router {
 public:
  /// `nearby` are the targets in the sender's worker. `senderIndex` staggers where senders start.
  Router(const Edge& edge, const StreamSchema& stream, std::vector<TaskId> targets, std::vector<std::size_t> nearby,
         std::size_t senderIndex);

  /// Calls `deliver(target)` for each receiver. Custom groupings see `tuple()`, which is called
  /// for no others. Not for direct edges.
  template <class MakeTuple, class Deliver>
  void route(std::string_view payload, const TargetLoad& load, const MakeTuple& tuple, const Deliver& deliver) {
    std::size_t first = 0;
    const std::size_t* chosen = &first;
    std::size_t count = 1;
    if (grouping_ == Grouping::Fields) {
      first = ownerOfKeyGroup(keyGroupOf(hasher_(payload)), targets_.size());
    } else if (grouping_ == Grouping::Shuffle) {
      if (runLeft_ == 0) startRun(load);
      --runLeft_;
      first = candidates_[turn_];
    } else if (grouping_ == Grouping::PartialKey) {
      first = lessUsedOfTwo(hasher_(payload));
    } else {
      if (grouping_ == Grouping::Custom) askCustom(tuple());
      chosen = candidates_.data();
      count = candidates_.size();
    }
    for (std::size_t i = 0; i < count; ++i) deliver(chosen[i]);
  }

  /// Whether any of `candidates()` will do for any tuple.
  [[nodiscard]] bool shuffles() const { return grouping_ == Grouping::Shuffle; }
  [[nodiscard]] const std::vector<std::size_t>& candidates() const { return candidates_; }

 private:
  void startRun(const TargetLoad& load);
  std::size_t lessUsedOfTwo(std::uint64_t keyHash);
  void askCustom(const Tuple& tuple);

  Grouping grouping_;  // reduced to the simplest that routes alike
  std::vector<TaskId> targets_;
  std::vector<std::size_t> candidates_;
  KeyHasher hasher_;
  std::size_t turn_ = 0;
  std::uint32_t runLeft_ = 0;
  std::vector<std::uint64_t> sent_;
  std::unique_ptr<CustomGrouping> custom_;
  std::vector<TaskId> chosen_;
};

}  // namespace bora::internal
