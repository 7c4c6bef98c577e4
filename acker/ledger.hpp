// The XOR ledger of one spout task: a 64-bit value for each pending tree.
//
// Every tuple of a tree has a random edge id, which is XORed into the value once when the tuple is
// emitted and once when it is acked. Zero therefore means complete, whatever the order of updates,
// provided that an edge is added no later than its anchor's ack. A lost or repeated update leaves
// the value non-zero, and the tree times out.
//
// A plain state machine: no threads, and no clock but calls of `sweep`.
#pragma once

#include <optional>
#include <vector>

#include <bora/collector.hpp>

namespace bora::internal {

/// Names a tree: spout task (16 bits), slot (21) and the slot's generation (27).
using RootId = std::uint64_t;

constexpr TaskId spoutTaskOf(RootId root) {
  return static_cast<TaskId>(root >> 48U);
}

/// What a spout notes about a tree, for its metrics. It fits the room that a tree has to spare.
struct TreeLabel {
  TreeLabel() = default;
  TreeLabel(std::size_t position, bool timed) : stream(position & 0x7fffU), isTimed(timed) {}

  std::uint16_t stream : 15 = 0;
  bool isTimed : 1 = false;
};

struct ClosedTree {
  MessageId id = 0;
  std::uint32_t slot = 0;
  TreeLabel label{};
};

class Ledger {
 public:
  static constexpr std::size_t kMaxPending = std::size_t{1} << 21U;
  /// A tree expires in the first sweep that finds it this many sweeps old.
  static constexpr std::uint8_t kSweepsPerTimeout = 8;

  /// Generations start at `incarnation`, which should be random, so that updates meant for an
  /// earlier life of the task match no tree.
  Ledger(TaskId task, std::uint32_t incarnation) : task_(task), incarnation_(incarnation) {}

  /// Starts a tree. Its first `update` must add the edges of the root tuple.
  RootId open(MessageId id, Time eventTime = Time::max(), TreeLabel label = {}) {
    if (nextSlot_ == trees_.size() || trees_[nextSlot_].open) [[unlikely]]
      findFreeSlot();
    const std::size_t slot = nextSlot_++;
    ++pending_;
    if (slot + kSlotsAhead < trees_.size()) __builtin_prefetch(&trees_[slot + kSlotsAhead]);
    Tree& tree = trees_[slot];
    const std::uint32_t generation = (tree.generation + 1) & kGenerationMask;
    tree = {.id = id, .eventTime = eventTime, .generation = generation, .open = true, .label = label};
    return static_cast<RootId>(task_) << 48U | RootId{slot} << kGenerationBits | generation;
  }
  /// No two pending trees have the same.
  static std::uint32_t slotOf(RootId root) { return (root >> kGenerationBits) % kMaxPending; }

  /// Each returns the tree if this call closed it. An unknown root is ignored.
  std::optional<ClosedTree> update(RootId root, std::uint64_t edges) {
    Tree* const tree = find(root);
    if (tree == nullptr) return std::nullopt;
    tree->value ^= edges;
    if (tree->value != 0) return std::nullopt;
    return close(*tree);
  }
  std::optional<ClosedTree> fail(RootId root);
  /// For a tree that is about to be updated. Inlined, or GCC takes the call for one with no effect and drops it.
  [[gnu::always_inline]] void prefetch(RootId root) const {
    if (slotOf(root) < trees_.size()) __builtin_prefetch(&trees_[slotOf(root)]);
  }

  void resetTimeout(RootId root);
  /// Ages every tree, and closes and returns those that expire.
  std::vector<ClosedTree> sweep();
  std::vector<ClosedTree> failAll();

  [[nodiscard]] std::size_t pending() const { return pending_; }
  /// The earliest event time of a pending tree. It looks at every slot.
  [[nodiscard]] Time earliest() const;
  /// The trees with an event time that have failed or expired since the last call.
  std::vector<std::pair<MessageId, Time>> takeFailedTimes() { return std::exchange(failedTimes_, {}); }

 private:
  static constexpr std::size_t kSlotsAhead = 8;
  static constexpr unsigned kGenerationBits = 27;
  static constexpr std::uint32_t kGenerationMask = (1U << kGenerationBits) - 1;

  struct Tree {
    std::uint64_t value = 0;
    MessageId id = 0;
    Time eventTime{};
    std::uint32_t generation = 0;
    std::uint8_t age = 0;
    bool open = false;
    TreeLabel label{};
  };

  Tree* find(RootId root) {
    const std::size_t slot = slotOf(root);
    if (slot >= trees_.size()) return nullptr;
    Tree& tree = trees_[slot];
    return tree.open && tree.generation == (root & kGenerationMask) ? &tree : nullptr;
  }
  void findFreeSlot();
  ClosedTree close(Tree& tree) {
    tree.open = false;
    --pending_;
    return {tree.id, static_cast<std::uint32_t>(&tree - trees_.data()), tree.label};
  }
  ClosedTree closeAsFailed(Tree& tree);

  TaskId task_;
  std::uint32_t incarnation_;
  std::vector<Tree> trees_;
  /// Slots are taken in turn. Trees mostly close in the order of their birth, so both walk through memory in order.
  std::size_t nextSlot_ = 0;
  std::size_t pending_ = 0;
  std::vector<std::pair<MessageId, Time>> failedTimes_;
};

}  // namespace bora::internal
