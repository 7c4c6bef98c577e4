#include "operators/joins/join_bolt.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::Heritage;
using detail::TupleAccess;

constexpr Encoded kNull{"\xc0"};
constexpr std::array<std::string_view, 2> kLateStreams{kLateLeftStream, kLateRightStream};

std::string namesOfTypes(unsigned bits) {
  static constexpr std::array<std::string_view, 9> kNames{"nulls", "bools", "integers", "doubles", "strings",
                                                          "bytes", "times", "lists",    "maps"};
  std::string text;
  for (std::size_t type = 0; type < kNames.size(); ++type) {
    if ((bits >> type & 1U) != 0) text.append(text.empty() ? "" : " and ").append(kNames[type]);
  }
  return text;
}

const Heritage& heritageOf(const Tuple& tuple) {
  return TupleAccess::envelope(tuple).heritage;
}

}  // namespace

JoinBolt::JoinBolt(detail::JoinQuery query, Fields added) : query_(std::move(query)), addedFields_(std::move(added)) {}

void JoinBolt::declareOutputFields(OutputDeclarer& out) {
  checkSettings();
  const JoinLayout layout = JoinLayout::of(query_, sidesAmong(out.inputs()), addedFields_);
  out.declare(layout.fields);
  for (const Side side : kSides) out.declareStream(kLateStreams[side], layout.streams[side].fields);
}

void JoinBolt::prepare(TaskContext& context) {
  context_ = &context;
  layout_ = JoinLayout::of(query_, sidesAmong(context.inputs()), addedFields_);
  for (const Side side : kSides) viewers_[side].emplace(layout_.streams[side]);
  const Fields& groupedBy = context.state().keyFields();
  layout_.putFirst(groupedBy);
  // A single task may be grouped by anything, and state wants a value for each of those fields.
  keySize_ = std::max({layout_.keys.size(), groupedBy.size(), std::size_t{1}});
  keyTypes_.resize(layout_.keys.size());
  rightValues_.resize(layout_.streams[kRight].fields.size());
  isRestored_ = keepSettings(context, layout_.describe() + " " + describeSettings());
  openState(context);
}

void JoinBolt::execute(const Tuple& in, Collector& out) {
  const StreamSchema* const schema = TupleAccess::envelope(in).schema;
  if (schema != lastSchemas_[kLeft].get() && schema != lastSchemas_[kRight].get()) noteSchema(in);
  const Side side = schema == lastSchemas_[kLeft].get() ? kLeft : kRight;
  if (schema != lastSchemas_[side].get()) {
    hear(in, unanchored(out));
  } else if (!absorb({side, in, keyOf(side, in)}, unanchored(out))) {
    divertLate(*context_, in, kLateStreams[side], out);
  }
  out.ack(in);
}

void JoinBolt::noteSchema(const Tuple& tuple) {
  for (const Side side : kSides) {
    const StreamSchema& stream = layout_.streams[side];
    if (tuple.sourceComponent() != stream.component || tuple.sourceStream() != stream.name) continue;
    lastSchemas_[side] = *TupleAccess::envelope(tuple).owningSchema;
  }
}

void JoinBolt::hear(const Tuple& signal, const BasicCollector& /*out*/) {
  throw TopologyError{fmt::format("a join takes two inputs, and {} closes a cycle as a third",
                                  originOf(signal.sourceComponent(), signal.sourceStream()))};
}

std::optional<Encoded> JoinBolt::keyOf(Side side, const Tuple& tuple) {
  key_.clear();
  Decoder values{TupleAccess::payload(tuple)};
  for (std::size_t part = 0, passed = 0; part < layout_.keys.size(); ++part) {
    const std::size_t position = layout_.keys[part][side];
    if (position < passed) {
      values = Decoder{TupleAccess::payload(tuple)};
      passed = 0;
    }
    if (position > passed) values.readEncoded(position - passed);
    const Encoded value{values.readEncoded()};
    passed = position + 1;
    if (value.bytes.front() == kNull.bytes.front()) return std::nullopt;
    if (value.bytes.front() != keyTypes_[part][side].lastTag) noteType(side, part, value);
    if (keySize_ == 1) return value;
    key_ += value.bytes;
  }
  for (std::size_t part = layout_.keys.size(); part < keySize_; ++part) key_ += kNull.bytes;
  return Encoded{key_};
}

void JoinBolt::noteType(Side side, std::size_t part, Encoded value) {
  std::array<SeenTypes, 2>& seen = keyTypes_[part];
  const bool isFirst = seen[side].bits == 0;
  seen[side].bits |= 1U << static_cast<unsigned>(value.type());
  seen[side].lastTag = value.bytes.front();
  if (!isFirst || seen[otherThan(side)].bits == 0 || (seen[kLeft].bits & seen[kRight].bits) != 0) return;
  const auto account = [&](Side of) {
    const StreamSchema& stream = layout_.streams[of];
    return fmt::format("{} of {} has had {}", internal::quoted(stream.fields[layout_.keys[part][of]]),
                       originOf(stream.component, stream.name), namesOfTypes(seen[of].bits));
  };
  context_->reportError(fmt::format("the key {}, but {}, and those are never equal; give both one type above the join",
                                    account(kLeft), account(kRight)));
}

void JoinBolt::setAdded(const Values& values) {
  added_.clear();
  for (const Value& value : values) added_ += value.encoded().bytes;
}

void JoinBolt::splitRight(const Tuple& right) {
  Decoder in{TupleAccess::payload(right)};
  for (Encoded& value : rightValues_) value = {in.readEncoded()};
}

void JoinBolt::emitRow(Encoder& row, const BasicCollector& out) const {
  row.writeEncoded(added_);
  emitPayload(out, row.bytes(), layout_.fields.size());
}

bool JoinBolt::emitPair(Side side, const Tuple& tuple, const Tuple& partner, const BasicCollector& out,
                        const std::optional<Time>& time) {
  const Tuple& left = side == kLeft ? tuple : partner;
  const Tuple& right = side == kLeft ? partner : tuple;
  if (query_.condition && !query_.condition(left, right)) return false;
  Encoder row;
  row.writeEncoded(TupleAccess::payload(left));
  if (layout_.sharedKeys.empty()) {
    row.writeEncoded(TupleAccess::payload(right));
  } else {
    splitRight(right);
    for (const std::size_t position : layout_.rightPositions) row.writeEncoded(rightValues_[position].bytes);
  }
  const auto emit = [&](const BasicCollector& to) { time ? emitRow(row, to.at(*time)) : emitRow(row, to); };
  const bool haveOnlyTimes = ((heritageOf(left).flags | heritageOf(right).flags) & ~Heritage::kTimed) == 0;
  haveOnlyTimes ? emit(out) : emit(descendingFrom(out, heritageOf(left), heritageOf(right), pairsDependOnOthers()));
  return true;
}

void JoinBolt::emitUnmatched(Side side, const Tuple& tuple, const BasicCollector& out) {
  Encoder row;
  if (side == kLeft) {
    row.writeEncoded(TupleAccess::payload(tuple));
    for (std::size_t count = layout_.rightPositions.size(); count > 0; --count) row.writeNull();
  } else {
    splitRight(tuple);
    for (std::size_t position = 0; position < layout_.streams[kLeft].fields.size(); ++position) {
      const auto key = std::ranges::find(layout_.sharedKeys, position, [](const auto& each) { return each[kLeft]; });
      row.writeEncoded((key != layout_.sharedKeys.end() ? rightValues_[(*key)[kRight]] : kNull).bytes);
    }
    for (const std::size_t position : layout_.rightPositions) row.writeEncoded(rightValues_[position].bytes);
  }
  emitRow(row, seesAllPartners() ? descendingFrom(out, heritageOf(tuple), Heritage{}, false)
                                 : descendingFrom(out, heritageOf(tuple), context_->isBelowSampler()));
}

}  // namespace bora::internal
