#include "operators/joins/stored_tuple.hpp"

namespace bora {
namespace {

using detail::Heritage;

constexpr int kDoubts = Heritage::kReplayed | Heritage::kWeightLost;

bool isSampled(const Heritage& heritage) {
  return (heritage.flags & (Heritage::kWeighted | Heritage::kHasUnit | Heritage::kDrawn)) != 0;
}

bool isDrawn(const Heritage& heritage) {
  return (heritage.flags & Heritage::kDrawn) != 0;
}

bool isCertain(const Heritage& heritage) {
  return heritage.weight == 1 && heritage.stratum.design != Stratum::Design::NotRandom;
}

bool haveOneKeyDraw(const Heritage& left, const Heritage& right) {
  return left.stratum.design == Stratum::Design::ByKey && left.stratum == right.stratum && left.unit == right.unit;
}

BasicCollector inheriting(const BasicCollector& out, const Heritage& parent) {
  return out.weight(parent.weight).lineage({.unit = parent.unit, .stratum = parent.stratum});
}

std::size_t storedParts(const Heritage& heritage) {
  if (isDrawn(heritage)) return 9;
  return isSampled(heritage) ? 6 : 4;
}

BasicCollector withFlags(const BasicCollector& out, int flags) {
  struct Flagger : BasicCollector {
    explicit Flagger(const BasicCollector& base) : BasicCollector(base) {}
    using BasicCollector::with;
  };
  return Flagger{out}.with(
      [&](detail::EmitOptions& options) { options.overrides.flags |= static_cast<std::uint8_t>(flags); });
}

}  // namespace

namespace internal {

StoredTuple StoredTuple::of(const Tuple& tuple) {
  StoredTuple stored;
  stored.assign(tuple);
  return stored;
}

void StoredTuple::assign(const Tuple& tuple) {
  payload = detail::TupleAccess::payload(tuple);
  sourceTask = tuple.sourceTask();
  heritage = detail::TupleAccess::envelope(tuple).heritage;
}

Tuple StoredTuple::rebuild(const std::shared_ptr<const StreamSchema>& schema) const {
  return TupleView{*this, schema}.get();  // a copy, which owns its data
}

TupleView::TupleView(const StoredTuple& stored, const std::shared_ptr<const StreamSchema>& schema)
    : envelope_{&schema, schema.get(), stored.sourceTask, {}, stored.heritage} {
  detail::TupleAccess::view(tuple_, envelope_, stored.payload, 0);
}

BasicCollector unanchored(const Collector& out) {
  struct Opened : Collector {
    using Collector::output;
  };
  return BasicCollector{&(out.*&Opened::output)()};
}

void emitPayload(const BasicCollector& out, std::string_view payload, std::size_t count) {
  struct Opened : BasicCollector {
    using BasicCollector::options;
    using BasicCollector::output;
  };
  (out.*&Opened::output)().emit((out.*&Opened::options)(), payload, count);
}

BasicCollector withLostUnit(const BasicCollector& out, double weight) {
  return withFlags(out.weight(weight), Heritage::kWeightLost);
}

BasicCollector descendingFrom(const BasicCollector& out, const Heritage& left, const Heritage& right,
                              bool dependsOnOthers) {
  const int flags = left.flags | right.flags;
  BasicCollector marked = withFlags(out, flags & kDoubts);
  if ((flags & Heritage::kWeighted) == 0) return marked;
  // One draw was held against both rates, so the pair had the chance of the lower.
  if (haveOneKeyDraw(left, right)) return inheriting(marked, left.weight > right.weight ? left : right);
  // With a partner that was sure to come, the row is one more child of the sampled tuple.
  const bool leftDecides = isCertain(right) && (left.flags & Heritage::kWeighted) != 0;
  if (!dependsOnOthers && (leftDecides || isCertain(left))) return inheriting(marked, leftDecides ? left : right);
  return withLostUnit(marked, left.weight * right.weight);
}

BasicCollector descendingFrom(const BasicCollector& out, const Heritage& unmatched, bool isBelowSampler) {
  BasicCollector marked = withFlags(out, unmatched.flags & kDoubts);
  if (!isBelowSampler && (unmatched.flags & Heritage::kWeighted) == 0) return marked;
  return withLostUnit(marked, unmatched.weight);
}

void encodeAsStored(Encoder& out, std::string_view payload, TaskId sourceTask, const Heritage& heritage) {
  out.beginList(storedParts(heritage));
  out.writeBytes(std::as_bytes(std::span{payload}));
  out.writeInt(sourceTask);
  out.writeInt(heritage.flags);
  out.writeTime(heritage.time);
  if (!isSampled(heritage)) return;
  out.writeDouble(heritage.weight);
  out.writeUnsigned(heritage.unit);
  if (!isDrawn(heritage)) return;
  out.writeUnsigned(heritage.stratum.id);
  out.writeUnsigned(heritage.stratum.size);
  out.writeUnsigned(static_cast<std::uint32_t>(heritage.stratum.design));
}

}  // namespace internal

void Codec<internal::StoredTuple>::encode(Encoder& out, const internal::StoredTuple& tuple) {
  internal::encodeAsStored(out, tuple.payload, tuple.sourceTask, tuple.heritage);
}

internal::StoredTuple Codec<internal::StoredTuple>::decode(Decoder& in) {
  const std::size_t size = in.readListSize();
  const std::span<const std::byte> payload = in.readBytes();
  internal::StoredTuple tuple;
  tuple.payload.assign(reinterpret_cast<const char*>(payload.data()), payload.size());
  tuple.sourceTask = Codec<TaskId>::decode(in);
  tuple.heritage.flags = Codec<std::uint8_t>::decode(in);
  tuple.heritage.time = in.readTime();
  if (size != storedParts(tuple.heritage)) in.reject("holds no stored tuple");
  if (!isSampled(tuple.heritage)) return tuple;
  tuple.heritage.weight = in.readDouble();
  tuple.heritage.unit = in.readUnsigned();
  if (!isDrawn(tuple.heritage)) return tuple;
  Stratum& stratum = tuple.heritage.stratum;
  stratum.id = in.readUnsigned();
  stratum.size = Codec<std::uint32_t>::decode(in);
  stratum.design = static_cast<Stratum::Design>(Codec<std::uint32_t>::decode(in));
  if (stratum.design > Stratum::Design::NotRandom) in.reject("holds an unknown sampling design");
  return tuple;
}

}  // namespace bora
