// Where a `WindowJoin` keeps the tuples of one key. They are in numbered lists, and the index only names those, so it
// stays small however many tuples there are, and merging sessions moves none.
#pragma once

#include <bora/key.hpp>

#include "operators/joins/join_layout.hpp"
#include "operators/window_shapes.hpp"

namespace bora::internal {

using ListNumbers = std::vector<std::int64_t>;

inline void append(ListNumbers& lists, const ListNumbers& more) {
  lists.insert(lists.end(), more.begin(), more.end());
}

struct JoinIndex {
  /// By window. For sliding windows, where tuples are kept once, by the ends of the first and the last window that
  /// they are in. Either way the lists go when the watermark reaches `end`.
  using Panes = std::map<Window, ListNumbers, ByEnd>;

  [[nodiscard]] bool empty() const { return panes[kLeft].empty() && panes[kRight].empty(); }
  /// The pane that ends first. There must be one.
  [[nodiscard]] Window first() const;
  /// The list to add a tuple of that pane to.
  std::int64_t listFor(Side side, const Window& pane);
  /// Removes a pane, and returns its lists, if that side has any.
  ListNumbers take(Side side, const Window& pane);

  // For an index of sessions, which never overlap.
  [[nodiscard]] bool hasSessionAt(Time time) const;
  /// Makes one session of `window` and those that it overlaps, and returns it.
  Window merge(const Window& window);

  /// The time of the key's one timer.
  std::optional<Time> due;
  std::int64_t nextList = 0;
  std::array<Panes, 2> panes;
};

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::JoinIndex> {
  static constexpr std::string_view kStateType = "bora.window-join.index.1";
  static void encode(Encoder& out, const internal::JoinIndex& index);
  static internal::JoinIndex decode(Decoder& in);
};
