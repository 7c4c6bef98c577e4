// The tuples that a bolt's child has been sent, and has not yet settled.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include <bora/tuple.hpp>

namespace bora::internal {

/// How many tuples ahead of their use `prefetch` is called.
inline constexpr std::size_t kPrefetchDistance = 4;

/// A tuple is copied on another thread, and is settled long after it was sent, so it is rarely in the cache.
inline void prefetch(const Tuple& tuple) {
  const detail::Envelope& envelope = detail::TupleAccess::envelope(tuple);
  __builtin_prefetch(&envelope);
  __builtin_prefetch(&envelope.heritage);
  __builtin_prefetch(detail::TupleAccess::payload(tuple).data());
}

/// Children mostly settle tuples in order, so this is a queue with gaps, which costs far less than a map.
class HeldTuples {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// The memory that they take, roughly.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// It must not be empty.
  [[nodiscard]] std::int64_t oldestNumber() const { return slots_.front().number; }

  /// Numbers must rise.
  void add(std::int64_t number, const Tuple& tuple) {
    slots_.emplace_back(number, tuple);
    bytes_ += bytesOf(tuple);
    ++size_;
  }

  /// Null if it is not held. It lasts until the next `remove`.
  [[nodiscard]] const Tuple* find(std::int64_t number) const {
    const auto slot = firstFrom(slots_, number);
    if (slot == slots_.end() || slot->number != number) return nullptr;
    const std::optional<Tuple>& tuple = slot->tuple;
    return tuple ? &*tuple : nullptr;
  }

  /// It must be held.
  void remove(std::int64_t number) {
    std::optional<Tuple>& tuple = firstFrom(slots_, number)->tuple;
    if (tuple) bytes_ -= bytesOf(*tuple);
    tuple.reset();
    --size_;
    while (!slots_.empty() && !slots_.front().tuple) slots_.pop_front();
    if (slots_.size() > kPrefetchDistance) {
      if (const std::optional<Tuple>& coming = slots_[kPrefetchDistance].tuple) prefetch(*coming);
    }
    if (slots_.size() > 2 * size_ + kSpareGaps) std::erase_if(slots_, [](const Slot& slot) { return !slot.tuple; });
  }

  template <class Visit>
  void forEachFrom(std::int64_t number, const Visit& visit) const {
    for (auto slot = firstFrom(slots_, number); slot != slots_.end(); ++slot) {
      if (const std::optional<Tuple>& tuple = slot->tuple) visit(*tuple);
    }
  }

 private:
  static constexpr std::size_t kOverheadBytes = 320;
  static constexpr std::size_t kSpareGaps = 1'024;

  struct Slot {
    std::int64_t number;
    std::optional<Tuple> tuple;
  };

  static std::size_t bytesOf(const Tuple& tuple) { return kOverheadBytes + detail::TupleAccess::payload(tuple).size(); }

  template <class Slots>
  static std::ranges::iterator_t<Slots> firstFrom(Slots& slots, std::int64_t number) {
    if (slots.empty() || number <= slots.front().number) return slots.begin();
    return std::ranges::lower_bound(slots, number, {}, &Slot::number);
  }

  /// In ascending order. The first is no gap.
  std::deque<Slot> slots_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace bora::internal
