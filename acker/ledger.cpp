#include "acker/ledger.hpp"

#include <bora/error.hpp>

namespace bora::internal {

RootId Ledger::open(MessageId id, Time eventTime, TreeLabel label) {
  if (free_.empty()) {
    if (trees_.size() == kMaxPending) {
      throw TopologyError{"more than 2,097,152 tuples are pending; emit fewer in one call of nextTuple"};
    }
    free_.push_back(static_cast<std::uint32_t>(trees_.size()));
    trees_.push_back({.generation = incarnation_});
  }
  const std::uint32_t slot = free_.back();
  free_.pop_back();
  Tree& tree = trees_[slot];
  tree.value = 0;
  tree.id = id;
  tree.eventTime = eventTime;
  tree.generation = (tree.generation + 1) & kGenerationMask;
  tree.age = 0;
  tree.open = true;
  tree.label = label;
  return static_cast<RootId>(task_) << 48U | RootId{slot} << kGenerationBits | tree.generation;
}

ClosedTree Ledger::close(Tree& tree) {
  tree.open = false;
  free_.push_back(static_cast<std::uint32_t>(&tree - trees_.data()));
  return {tree.id, free_.back(), tree.label};
}

ClosedTree Ledger::closeAsFailed(Tree& tree) {
  if (tree.eventTime != Time::max()) failedTimes_.emplace_back(tree.id, tree.eventTime);
  return close(tree);
}

Time Ledger::earliest() const {
  Time earliest = Time::max();
  if (pending() == 0) return earliest;
  for (const Tree& tree : trees_) {
    if (tree.open) earliest = std::min(earliest, tree.eventTime);
  }
  return earliest;
}

std::optional<ClosedTree> Ledger::fail(RootId root) {
  Tree* const tree = find(root);
  if (tree == nullptr) return std::nullopt;
  return closeAsFailed(*tree);
}

void Ledger::resetTimeout(RootId root) {
  if (Tree* const tree = find(root)) tree->age = 0;
}

std::vector<ClosedTree> Ledger::sweep() {
  std::vector<ClosedTree> expired;
  for (Tree& tree : trees_) {
    if (tree.open && tree.age++ == kSweepsPerTimeout) expired.push_back(closeAsFailed(tree));
  }
  return expired;
}

std::vector<ClosedTree> Ledger::failAll() {
  std::vector<ClosedTree> failed;
  for (Tree& tree : trees_) {
    if (tree.open) failed.push_back(closeAsFailed(tree));
  }
  return failed;
}

}  // namespace bora::internal
