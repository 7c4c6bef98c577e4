// The order of the tuples in a bucket of an `IntervalJoin`.
#pragma once

#include <absl/container/btree_map.h>

#include <bora/tuple.hpp>

namespace bora::internal {

/// Items by time, and then in the order of adding. Most have just one, which then needs no allocation.
template <class Item>
class ByTime {
 public:
  [[nodiscard]] std::size_t size() const { return lone_ ? 1 : several_.size(); }
  /// There must be one.
  [[nodiscard]] Time firstTime() const { return lone_ ? lone_->first : several_.begin()->first; }

  void add(Time time, const Item& item) {
    if (size() == 0) {
      lone_.emplace(time, item);
      return;
    }
    if (lone_) several_.insert(*std::exchange(lone_, std::nullopt));
    several_.insert(several_.end(), {time, item});
  }
  /// Fewer than all.
  void dropFirst(std::ptrdiff_t count) { several_.erase(several_.begin(), std::next(several_.begin(), count)); }

  /// Calls `visit` with the time and the item of each from `from` on, for as long as it returns true.
  void visitFrom(Time from, const auto& visit) const { visitIn(*this, from, visit); }
  void visitFrom(Time from, const auto& visit) { visitIn(*this, from, visit); }

 private:
  static void visitIn(auto& self, Time from, const auto& visit) {
    if (self.lone_) {
      if (self.lone_->first >= from) visit(self.lone_->first, self.lone_->second);
      return;
    }
    auto next = self.several_.lower_bound(from);
    while (next != self.several_.end() && visit(next->first, next->second)) ++next;
  }

  std::optional<std::pair<Time, Item>> lone_;
  absl::btree_multimap<Time, Item> several_;  // empty while there is a lone one
};

}  // namespace bora::internal
