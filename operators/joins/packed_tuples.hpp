// The tuples that a join keeps under one key, in one piece of memory.
#pragma once

#include <absl/container/inlined_vector.h>

#include "operators/joins/stored_tuple.hpp"

namespace bora::internal {

/// Shows kept tuples of one stream as a `Tuple`, one at a time and without a copy.
class TupleViewer {
 public:
  explicit TupleViewer(const StreamSchema& stream)
      : schema_(std::make_shared<const StreamSchema>(stream)), envelope_{&schema_, schema_.get(), 0, {}, {}} {}
  TupleViewer(const TupleViewer&) = delete;
  TupleViewer& operator=(const TupleViewer&) = delete;

  /// The result lasts until the next call, and no longer than the payload.
  const Tuple& show(std::string_view payload, TaskId sourceTask, const detail::Heritage& heritage) {
    envelope_.sourceTask = sourceTask;
    envelope_.heritage = {};
    envelope_.heritage.take(heritage);
    detail::TupleAccess::view(tuple_, envelope_, payload, 0);
    return tuple_;
  }
  const Tuple& show(const StoredTuple& stored) { return show(stored.payload, stored.sourceTask, stored.heritage); }

 private:
  std::shared_ptr<const StreamSchema> schema_;
  detail::Envelope envelope_;
  Tuple tuple_;
};

/// Most keys have one short tuple, which then needs no allocation. More cost one for each doubling.
class PackedTuples {
 public:
  /// Of a tuple, for good. The first is at 0.
  using Place = std::size_t;

  Place add(const Tuple& tuple) {
    return add(detail::TupleAccess::payload(tuple), tuple.sourceTask(), detail::TupleAccess::envelope(tuple).heritage);
  }
  Place add(const StoredTuple& tuple) { return add(tuple.payload, tuple.sourceTask, tuple.heritage); }

  /// The place of the next tuple to be added.
  [[nodiscard]] Place end() const { return bytes_.size(); }
  [[nodiscard]] Place after(Place place) const { return place + sizeOf(headAt(place)); }

  /// The result lasts no longer than until the next `add`.
  const Tuple& show(Place place, TupleViewer& viewer) const {
    const Head head = headAt(place);
    return viewer.show(payloadAt(place, head), head.sourceTask, heritageAt(place, head));
  }
  /// As a `StoredTuple`.
  void encode(Place place, Encoder& out) const;

 private:
  /// The payload follows, and then the whole `Heritage` if it has more than a time.
  struct [[gnu::packed]] Head {
    Time::rep time;
    std::uint32_t payloadSize;
    TaskId sourceTask;
    std::uint8_t flags;
  };

  static bool hasHeritage(const Head& head) { return (head.flags & ~detail::Heritage::kTimed) != 0; }
  static std::size_t sizeOf(const Head& head) {
    return sizeof head + head.payloadSize + (hasHeritage(head) ? sizeof(detail::Heritage) : 0);
  }

  Place add(std::string_view payload, TaskId sourceTask, const detail::Heritage& heritage);

  [[nodiscard]] Head headAt(Place place) const {
    Head head;
    std::memcpy(&head, &bytes_[place], sizeof head);
    return head;
  }
  [[nodiscard]] std::string_view payloadAt(Place place, const Head& head) const {
    return {bytes_.data() + place + sizeof head, head.payloadSize};
  }
  [[nodiscard]] detail::Heritage heritageAt(Place place, const Head& head) const {
    detail::Heritage heritage;
    heritage.flags = head.flags;
    heritage.time = Time{Time::duration{Time::rep{head.time}}};
    if (hasHeritage(head)) std::memcpy(&heritage, &bytes_[place + sizeof head + head.payloadSize], sizeof heritage);
    return heritage;
  }

  absl::InlinedVector<char, 56> bytes_;
};

}  // namespace bora::internal

/// Stored as a `std::vector<StoredTuple>` is.
template <>
struct bora::Codec<bora::internal::PackedTuples> {
  static constexpr std::string_view kStateType = "list<bora.tuple.1>";
  static void encode(Encoder& out, const internal::PackedTuples& tuples);
  static internal::PackedTuples decode(Decoder& in);
};
