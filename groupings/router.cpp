#include "groupings/router.hpp"

#include <numeric>

#include <fmt/core.h>

namespace bora::internal {

Router::Router(const Edge& edge, const StreamSchema& stream, std::vector<TaskId> targets,
               std::vector<std::size_t> nearby, std::size_t senderIndex)
    : grouping_(edge.grouping),
      targets_(std::move(targets)),
      candidates_(targets_.size()),
      hasher_(edge.keyFields, stream.fields.size()) {
  std::iota(candidates_.begin(), candidates_.end(), 0);
  if (grouping_ == Grouping::LocalOrShuffle && !nearby.empty()) candidates_ = std::move(nearby);
  if (grouping_ == Grouping::LocalOrShuffle || grouping_ == Grouping::None) grouping_ = Grouping::Shuffle;
  if (grouping_ == Grouping::Global) candidates_.resize(1);
  if (grouping_ == Grouping::PartialKey) sent_.resize(targets_.size());
  if (grouping_ == Grouping::Custom) {
    custom_ = edge.custom();
    if (!custom_) throw TopologyError{"the factory of a custom grouping returned null"};
  } else if (candidates_.size() == 1) {
    grouping_ = Grouping::All;
  }
  turn_ = (senderIndex + candidates_.size() - 1) % candidates_.size();
}

void Router::startRun(const TargetLoad& load) {
  for (std::size_t tried = 0; tried < candidates_.size() && runLeft_ == 0; ++tried) {
    turn_ = (turn_ + 1) % candidates_.size();
    runLeft_ = load.runLength(candidates_[turn_]);
  }
  if (runLeft_ == 0) {  // all are behind, so they take turns
    turn_ = (turn_ + 1) % candidates_.size();
    runLeft_ = 1;
  }
}

std::size_t Router::lessUsedOfTwo(std::uint64_t keyHash) {
  const std::size_t count = targets_.size();
  const std::size_t first = ownerOfKeyGroup(keyGroupOf(keyHash), count);
  const std::size_t second = (first + 1 + (keyHash >> 32U) % (count - 1)) % count;
  const std::size_t chosen = sent_[second] < sent_[first] ? second : first;
  ++sent_[chosen];
  return chosen;
}

void Router::askCustom(const Tuple& tuple) {
  chosen_.clear();
  custom_->chooseTasks(tuple, targets_, chosen_);
  candidates_.clear();
  for (const TaskId task : chosen_) {
    if (task < targets_.front() || task > targets_.back()) {
      throw TopologyError{fmt::format("a custom grouping chose task {}, but its targets are tasks {} to {}", task,
                                      targets_.front(), targets_.back())};
    }
    candidates_.push_back(static_cast<std::size_t>(task - targets_.front()));
  }
}

}  // namespace bora::internal
