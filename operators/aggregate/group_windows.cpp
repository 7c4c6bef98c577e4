#include "operators/aggregate/group_windows.hpp"

namespace bora {

void Codec<internal::GroupWindows>::encode(Encoder& out, const internal::GroupWindows& group) {
  out.beginList(1 + group.open.size());
  internal::encodeRecord(out, group.progress, group.due, group.earlyDue, group.lateDue, group.latest, group.slices);
  for (const auto& [window, content] : group.open) {
    internal::encodeRecord(out, window.start, window.end, group.changed.contains(window), content);
  }
}

internal::GroupWindows Codec<internal::GroupWindows>::decode(Decoder& in) {
  internal::GroupWindows group;
  const std::size_t records = in.readListSize();
  internal::decodeRecord(in, group.progress, group.due, group.earlyDue, group.lateDue, group.latest, group.slices);
  for (std::size_t i = 1; i < records; ++i) {
    Window window{};
    bool isChanged = false;
    internal::OpenWindow content;
    internal::decodeRecord(in, window.start, window.end, isChanged, content);
    if (window.end == Time::min()) in.reject("holds a window with no instant in it");
    group.open.emplace_hint(group.open.end(), window, std::move(content));
    if (isChanged) group.changed.insert(group.changed.end(), window);
  }
  return group;
}

}  // namespace bora
