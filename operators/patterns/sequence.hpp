// All that a matcher keeps for one key, and its stored form.
#pragma once

#include <map>

#include "operators/joins/stored_tuple.hpp"
#include "operators/patterns/partial_match.hpp"

namespace bora::internal {

/// Of a bolt's inputs, in their order.
using InputSchemas = std::vector<std::shared_ptr<const StreamSchema>>;

struct WaitingEvent {
  [[nodiscard]] Time time() const { return tuple.heritage.time; }

  StoredTuple tuple;
  std::uint32_t input = 0;
};

/// The events of a key that wait for the watermark.
class EventBuffer {
 public:
  void add(WaitingEvent event);
  /// Replaces `events` by all those of the earliest time, in no order.
  void takeEarliest(std::vector<WaitingEvent>& events);
  void trim();

  [[nodiscard]] bool empty() const { return heap_.empty(); }
  [[nodiscard]] Time earliest() const { return heap_.front().time(); }
  [[nodiscard]] std::span<const WaitingEvent> all() const { return heap_; }

 private:
  std::vector<WaitingEvent> heap_;
};

struct Sequence {
  /// Gives the partial matches their `events` after decoding, which knows no schemas, and checks them against the
  /// pattern's number of `steps`. Otherwise it does nothing.
  void revive(const InputSchemas& schemas, std::size_t steps);
  /// Gives back the room that a burst needed, since the key may now be quiet for long.
  void trim();

  EventBuffer buffer;
  PartialMatches partials;
  /// The events of the partial matches by number, until `revive`.
  std::map<std::uint64_t, StoredTuple> dormant;
  std::uint64_t nextNumber = 0;
  /// All before this has been matched. It is ahead of the watermark only if the buffer was full.
  Time matchedUpTo = Time::min();
  /// The times of the key's timers: one for its buffer, and one that comes no later than its next deadline. With only
  /// one, each event would move it away from the deadline and back.
  std::optional<Time> due;
  std::optional<Time> expiry;
};

}  // namespace bora::internal

/// Partial matches share their events, so each event is stored once, and they refer to it by number.
template <>
struct bora::Codec<bora::internal::Sequence> {
  static constexpr std::string_view kStateType = "bora.pattern.sequence.1";
  static void encode(Encoder& out, const internal::Sequence& sequence);
  static internal::Sequence decode(Decoder& in);
};
