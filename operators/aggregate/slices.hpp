// Lets windows on a regular grid share their work. Time is cut wherever a window starts or ends, a tuple is added to
// its one slice, and a window is put together from slices in amortised O(1) merges, with two stacks.
#pragma once

#include <map>

#include "operators/aggregate/aggregates.hpp"

namespace bora::internal {

inline std::int64_t nanosOf(Time time) {
  return time.time_since_epoch().count();
}

/// Windows are known by their ends, which are wide so that those beyond `Time::max()` stay distinct.
class Grid {
 public:
  explicit Grid(const Sliding& shape);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t slide() const { return slide_; }
  [[nodiscard]] WideInt firstEndAfter(WideInt time) const {
    return (floorDivide(time - someEnd_, slide_) + 1) * slide_ + someEnd_;
  }
  /// Of the last window that starts at or before `time`. If that is not after `time`, no window holds it.
  [[nodiscard]] WideInt lastEndFor(Time time) const { return firstEndAfter(WideInt{nanosOf(time)} + size_) - slide_; }
  [[nodiscard]] Window windowEndingAt(WideInt end) const { return {clampedTime(end - size_), clampedTime(end)}; }
  /// Of the window after the one that ends at `end`.
  [[nodiscard]] WideInt nextStart(WideInt end) const { return end + slide_ - size_; }
  [[nodiscard]] Window sliceOf(Time time) const;

 private:
  std::int64_t size_;
  std::int64_t slide_;
  std::int64_t someEnd_;
};

/// One group's tuples that some window has yet to take. Windows take them in the order of their ends, leaving none out.
///
/// A short-lived group has a single slice, which serves all its windows as it is. Only a second one brings the stacks.
class Slices {
 public:
  [[nodiscard]] bool empty() const { return lone_.partial.tuples == 0 && !several_; }
  /// The slice that was added to last, if it holds `time`.
  [[nodiscard]] Partial* recent(Time time) {
    if (time < recentSpan_.start || time >= recentSpan_.end) return nullptr;
    return several_ ? several_->recent : &lone_.partial;
  }
  /// Adds the tuple that `aggregates` has read. A window that is yet to be taken must hold `time`.
  void add(const Grid& grid, Aggregates& aggregates, Time time);
  /// The end of the first window after `after` that has tuples. There must be slices.
  [[nodiscard]] WideInt nextEnd(const Grid& grid, WideInt after) const {
    const bool followsTaken = after < INT64_MAX && loneLimit_ == after;
    return followsTaken ? after + grid.slide() : findNextEnd(grid, after);
  }
  /// Gives that window's tuples, and forgets the slices that no later one has. The result is `spare`, unless the same
  /// tuples are kept here anyway, and lasts until the next change.
  const Partial& take(const Grid& grid, Aggregates& aggregates, WideInt end, Partial& spare);

 private:
  friend struct Codec<Slices>;

  struct Slice {
    using IsWindowRecord = void;
    static void members(auto& self, const auto& visit) { visit(self.start, self.partial); }

    std::int64_t start = 0;
    Partial partial;
  };

  /// What the window that was taken last shares with the next. Never empty.
  struct Stacks {
    using IsWindowRecord = void;
    static void members(auto& self, const auto& visit) { visit(self.limit, self.older, self.newer, self.newerTotal); }

    void add(Aggregates& aggregates, std::int64_t start);
    /// Like `Slices::take`, of a window that has all that is here, and whose successor starts at `nextStart`.
    const Partial& take(Aggregates& aggregates, WideInt nextStart, Partial& spare);
    void dropBefore(Aggregates& aggregates, WideInt start);
    [[nodiscard]] bool isSound() const;

    /// Slices that start before this are here, and the others are waiting.
    std::int64_t limit = 0;
    /// The oldest is last, and each has the tuples of those before it too.
    std::vector<Slice> older;
    /// The oldest is first.
    std::vector<Slice> newer;
    Partial newerTotal;
  };

  /// Never empty.
  struct Several {
    const Partial& take(const Grid& grid, Aggregates& aggregates, WideInt end, Partial& spare);
    Slice takeFirst();

    Partial* recent = nullptr;  // in `waiting`
    std::map<std::int64_t, Partial> waiting;
    std::optional<Stacks> stacks;
  };

  void makeRoomForSeveral();
  [[nodiscard]] WideInt findNextEnd(const Grid& grid, WideInt after) const;

  Window recentSpan_{};
  std::unique_ptr<Several> several_;
  /// Set once a window has taken `lone_`, to what `Stacks::limit` would be.
  std::optional<std::int64_t> loneLimit_;
  /// It has no tuples while there are several.
  Slice lone_;
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::Slices> {
  static void encode(Encoder& out, const internal::Slices& slices);
  static internal::Slices decode(Decoder& in);
};
