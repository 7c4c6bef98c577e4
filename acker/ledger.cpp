#include "acker/ledger.hpp"

#include <bora/error.hpp>

namespace bora::internal {

void Ledger::findFreeSlot() {
  if (pending_ == kMaxPending) {
    throw TopologyError{"more than 2,097,152 tuples are pending; emit fewer in one call of nextTuple"};
  }
  for (;; ++nextSlot_) {
    if (nextSlot_ == trees_.size()) {
      // A lap starts with over an eighth of the slots free, which bounds the search for each.
      if (trees_.size() - pending_ <= trees_.size() / 8 && trees_.size() < kMaxPending) {
        return trees_.push_back({.generation = incarnation_});
      }
      nextSlot_ = 0;
    }
    if (!trees_[nextSlot_].open) return;
  }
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
