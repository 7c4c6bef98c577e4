#include "operators/patterns/sequence.hpp"

#include "operators/joins/support.hpp"
#include "operators/saved_state.hpp"

namespace bora {
namespace internal {
namespace {

constexpr auto kIsLater = [](const WaitingEvent& a, const WaitingEvent& b) { return a.time() > b.time(); };

template <class T>
void trimCapacity(std::vector<T>& items) {
  if (items.capacity() > 4 * items.size() + 4) items.shrink_to_fit();
}

void writeTakenEvents(Encoder& out, const Sequence& sequence) {
  std::map<std::uint64_t, StoredTuple> live;
  for (const PartialMatch& partial : sequence.partials) {
    for (std::size_t i = 0; i < partial.events.size(); ++i) {
      const auto [entry, isNew] = live.try_emplace(partial.places[i].event.number);
      if (isNew) entry->second = StoredTuple::of(partial.events[i]);
    }
  }
  const auto& events = sequence.dormant.empty() ? live : sequence.dormant;
  out.beginMap(events.size());
  for (const auto& [number, event] : events) {
    out.writeUnsigned(number);
    Codec<StoredTuple>::encode(out, event);
  }
}

void writePartial(Encoder& out, const PartialMatch& partial) {
  out.beginList(3);
  out.writeUnsigned(partial.awaited);
  out.writeBool(partial.mayTimeOut);
  out.beginList(partial.places.size());
  for (const PartialMatch::Place& place : partial.places) {
    out.beginList(3);
    out.writeUnsigned(place.event.number);
    out.writeUnsigned(place.event.input);
    out.writeUnsigned(place.step);
  }
}

PartialMatch readPartial(Decoder& in) {
  PartialMatch partial;
  expectList(in, 3);
  partial.awaited = in.readUnsigned();
  partial.mayTimeOut = in.readBool();
  for (std::size_t left = in.readListSize(); left > 0; --left) {
    expectList(in, 3);
    partial.places.push_back({{in.readUnsigned(), Codec<std::uint32_t>::decode(in)}, Codec<std::uint32_t>::decode(in)});
  }
  if (partial.places.empty()) in.reject("holds a partial match with no event");
  return partial;
}

}  // namespace

void EventBuffer::add(WaitingEvent event) {
  heap_.push_back(std::move(event));
  std::ranges::push_heap(heap_, kIsLater);
}

void EventBuffer::takeEarliest(std::vector<WaitingEvent>& events) {
  events.clear();
  for (const Time time = earliest(); !empty() && earliest() == time; heap_.pop_back()) {
    std::ranges::pop_heap(heap_, kIsLater);
    events.push_back(std::move(heap_.back()));
  }
}

void EventBuffer::trim() {
  trimCapacity(heap_);
}

void Sequence::trim() {
  buffer.trim();
  trimCapacity(partials);
}

void Sequence::revive(const InputSchemas& schemas, std::size_t steps) {
  if (dormant.empty()) return;
  std::map<std::uint64_t, Tuple> revived;
  for (PartialMatch& partial : partials) {
    partial.events.reserve(partial.places.size());
    if ((partial.awaited & ~kPatternEnd) >> steps != 0) rejectSavedState("a match awaits a step that there is not");
    for (const auto& [event, step] : partial.places) {
      if (step >= steps || event.input >= schemas.size()) rejectSavedState("an event is of an unknown step or input");
      const auto [entry, isNew] = revived.try_emplace(event.number);
      if (isNew) entry->second = dormant.at(event.number).rebuild(schemas[event.input]);
      partial.events.push_back(entry->second);
    }
  }
  dormant.clear();
}

}  // namespace internal

void Codec<internal::Sequence>::encode(Encoder& out, const internal::Sequence& sequence) {
  out.beginList(7);
  out.writeUnsigned(sequence.nextNumber);
  out.writeTime(sequence.matchedUpTo);
  Codec<std::optional<Time>>::encode(out, sequence.due);
  Codec<std::optional<Time>>::encode(out, sequence.expiry);
  out.beginList(sequence.buffer.all().size());
  for (const internal::WaitingEvent& event : sequence.buffer.all()) {
    out.beginList(2);
    Codec<internal::StoredTuple>::encode(out, event.tuple);
    out.writeUnsigned(event.input);
  }
  internal::writeTakenEvents(out, sequence);
  out.beginList(sequence.partials.size());
  for (const internal::PartialMatch& partial : sequence.partials) internal::writePartial(out, partial);
}

internal::Sequence Codec<internal::Sequence>::decode(Decoder& in) {
  internal::Sequence sequence;
  internal::expectList(in, 7);
  sequence.nextNumber = in.readUnsigned();
  sequence.matchedUpTo = in.readTime();
  sequence.due = Codec<std::optional<Time>>::decode(in);
  sequence.expiry = Codec<std::optional<Time>>::decode(in);
  for (std::size_t left = in.readListSize(); left > 0; --left) {
    internal::expectList(in, 2);
    sequence.buffer.add({Codec<internal::StoredTuple>::decode(in), Codec<std::uint32_t>::decode(in)});
  }
  sequence.dormant = Codec<decltype(sequence.dormant)>::decode(in);
  for (std::size_t left = in.readListSize(); left > 0; --left) {
    for (const auto& [event, step] : sequence.partials.emplace_back(internal::readPartial(in)).places) {
      if (!sequence.dormant.contains(event.number)) in.reject("holds a partial match without its events");
    }
  }
  return sequence;
}

}  // namespace bora
