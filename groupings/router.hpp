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
    if (choosesOne()) return deliver(choose(payload, load));
    if (grouping_ == Grouping::Custom) askCustom(tuple());
    for (const std::size_t target : candidates_) deliver(target);
  }

  /// Whether every tuple has exactly one receiver.
  [[nodiscard]] bool choosesOne() const {
    return grouping_ == Grouping::Fields || grouping_ == Grouping::Shuffle || grouping_ == Grouping::PartialKey ||
           (grouping_ == Grouping::All && candidates_.size() == 1);
  }
  /// That receiver.
  [[gnu::always_inline]] std::size_t choose(std::string_view payload, const TargetLoad& load) {
    if (grouping_ == Grouping::Fields) return ownerOfKeyGroup(keyGroupOf(hasher_(payload)), targets_.size());
    if (grouping_ == Grouping::PartialKey) return lessUsedOfTwo(hasher_(payload));
    if (grouping_ == Grouping::Shuffle) {
      if (runLeft_ == 0) startRun(load);
      --runLeft_;
    }
    return candidates_[turn_];
  }

  /// Whether that is just the owner of the whole tuple as a key.
  [[nodiscard]] bool goesByWholeTuple() const { return grouping_ == Grouping::Fields && hasher_.keyIsWholeTuple(); }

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
