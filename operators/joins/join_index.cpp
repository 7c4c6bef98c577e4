#include "operators/joins/join_index.hpp"

#include "operators/saved_state.hpp"

namespace bora {
namespace internal {
namespace {

template <class Panes>
auto firstEndingAfter(Panes& panes, Time time) {
  return panes.upper_bound(time);
}

}  // namespace

Window JoinIndex::first() const {
  if (panes[kLeft].empty()) return panes[kRight].begin()->first;
  if (panes[kRight].empty()) return panes[kLeft].begin()->first;
  return std::min(panes[kLeft].begin()->first, panes[kRight].begin()->first, ByEnd{});
}

std::int64_t JoinIndex::listFor(Side side, const Window& pane) {
  ListNumbers& lists = panes[side][pane];
  if (lists.empty()) lists.push_back(nextList++);
  return lists.back();
}

ListNumbers JoinIndex::take(Side side, const Window& pane) {
  auto node = panes[side].extract(pane);
  return node ? std::move(node.mapped()) : ListNumbers{};
}

bool JoinIndex::hasSessionAt(Time time) const {
  return std::ranges::any_of(panes, [&](const Panes& side) {
    const auto next = firstEndingAfter(side, time);
    return next != side.end() && next->first.start <= time;
  });
}

Window JoinIndex::merge(const Window& window) {
  Window session = window;
  for (const Panes& side : panes) {
    for (auto next = firstEndingAfter(side, window.start); next != side.end() && next->first.start < window.end;
         ++next) {
      session = {std::min(session.start, next->first.start), std::max(session.end, next->first.end)};
    }
  }
  for (Panes& side : panes) {
    Panes::node_type merged;
    for (auto next = firstEndingAfter(side, session.start); next != side.end() && next->first.start < session.end;) {
      Panes::node_type node = side.extract(next++);
      // The shorter is copied, or a session that grows backwards would take quadratic time.
      if (!merged || merged.mapped().size() < node.mapped().size()) merged.swap(node);
      if (node) append(merged.mapped(), node.mapped());
    }
    if (!merged) continue;
    merged.key() = session;
    side.insert(std::move(merged));
  }
  return session;
}

}  // namespace internal

void Codec<internal::JoinIndex>::encode(Encoder& out, const internal::JoinIndex& index) {
  out.beginList(4);
  Codec<std::optional<Time>>::encode(out, index.due);
  out.writeInt(index.nextList);
  for (const auto& side : index.panes) {
    out.beginList(side.size());
    for (const auto& [pane, lists] : side) {
      out.beginList(3);
      out.writeTime(pane.start);
      out.writeTime(pane.end);
      Codec<internal::ListNumbers>::encode(out, lists);
    }
  }
}

internal::JoinIndex Codec<internal::JoinIndex>::decode(Decoder& in) {
  internal::JoinIndex index;
  internal::expectList(in, 4);
  index.due = Codec<std::optional<Time>>::decode(in);
  index.nextList = in.readInt(0, internal::kMaxSavedCount);
  for (auto& side : index.panes) {
    for (std::size_t left = in.readListSize(); left > 0; --left) {
      internal::expectList(in, 3);
      const Window pane{in.readTime(), in.readTime()};
      if (pane.start > pane.end || pane.end == Time::min()) in.reject("holds a window that ends before it starts");
      side.emplace_hint(side.end(), pane, Codec<internal::ListNumbers>::decode(in));
    }
  }
  return index;
}

}  // namespace bora
