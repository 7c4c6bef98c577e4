#include "operators/joins/packed_tuples.hpp"

namespace bora {

using internal::PackedTuples;

PackedTuples::Place PackedTuples::add(std::string_view payload, TaskId sourceTask, const detail::Heritage& heritage) {
  const Head head{heritage.time.time_since_epoch().count(), static_cast<std::uint32_t>(payload.size()), sourceTask,
                  heritage.flags};
  const Place place = end();
  bytes_.resize(place + sizeOf(head));
  std::memcpy(&bytes_[place], &head, sizeof head);
  char* const rest = std::ranges::copy(payload, bytes_.data() + place + sizeof head).out;
  if (hasHeritage(head)) std::memcpy(rest, &heritage, sizeof heritage);
  return place;
}

void PackedTuples::encode(Place place, Encoder& out) const {
  const Head head = headAt(place);
  encodeAsStored(out, payloadAt(place, head), head.sourceTask, heritageAt(place, head));
}

void Codec<PackedTuples>::encode(Encoder& out, const PackedTuples& tuples) {
  std::size_t count = 0;
  for (PackedTuples::Place place = 0; place != tuples.end(); place = tuples.after(place)) ++count;
  out.beginList(count);
  for (PackedTuples::Place place = 0; place != tuples.end(); place = tuples.after(place)) tuples.encode(place, out);
}

PackedTuples Codec<PackedTuples>::decode(Decoder& in) {
  PackedTuples tuples;
  for (std::size_t left = in.readListSize(); left > 0; --left) tuples.add(Codec<internal::StoredTuple>::decode(in));
  return tuples;
}

}  // namespace bora
