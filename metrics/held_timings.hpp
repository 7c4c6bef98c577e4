// The timed inputs that a bolt has yet to ack, in a table of fixed size. A plain state machine.
//
// Of the inputs that meet in one slot, one stays, by a draw in proportion to their weights, and stands for them all.
// So a bolt that holds many, as a window does, is still timed without bias.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

namespace bora::internal {

/// The start of something that stands for `weight` of its kind.
struct Timing {
  std::chrono::steady_clock::time_point start;
  std::uint64_t weight = 0;
};

class HeldTimings {
 public:
  /// `key` is random, and not zero.
  void hold(std::uint64_t key, Timing timing) {
    slots_.resize(kSlots);
    Slot& slot = slots_[key % kSlots];
    if (slot.key == 0) ++held_;
    if (slot.key == 0 || timing.start - slot.timing.start > kGivenUpAfter) slot.timing.weight = 0;
    slot.timing.weight += timing.weight;
    if (std::uniform_int_distribution<std::uint64_t>{1, slot.timing.weight}(random_) > timing.weight) return;
    slot.key = key;
    slot.timing.start = timing.start;
  }

  /// For any input, timed or not.
  std::optional<Timing> release(std::uint64_t key) {
    if (held_ == 0 || key == 0 || slots_[key % kSlots].key != key) [[likely]]
      return std::nullopt;
    --held_;
    return std::exchange(slots_[key % kSlots], {}).timing;
  }

 private:
  static constexpr std::size_t kSlots = 256;
  /// Inputs that are never acked must not pass their weight on without end.
  static constexpr std::chrono::minutes kGivenUpAfter{10};

  struct Slot {
    std::uint64_t key = 0;
    Timing timing{};
  };

  std::size_t held_ = 0;
  std::vector<Slot> slots_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the keys are random already
};

}  // namespace bora::internal
