#include "operators/joins/join_bolt.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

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

void split(const StoredTuple& tuple, std::span<Encoded> values) {
  Decoder in{tuple.payload};
  for (Encoded& value : values) value = {in.readEncoded()};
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
  for (const Side side : kSides) schemas_[side] = std::make_shared<const StreamSchema>(layout_.streams[side]);
  const Fields& groupedBy = context.state().keyFields();
  layout_.putFirst(groupedBy);
  // A single task may be grouped by anything, and state wants a value for each of those fields.
  keySize_ = std::max({layout_.keys.size(), groupedBy.size(), std::size_t{1}});
  keyTypes_.resize(layout_.keys.size());
  row_.resize(layout_.fields.size());
  rightValues_.resize(layout_.streams[kRight].fields.size());
  keepSettings(context, layout_.describe() + " " + describeSettings());
  openState(context);
}

void JoinBolt::execute(const Tuple& in, Collector& out) {
  const auto isFrom = [&](const StreamSchema& stream) {
    return in.sourceComponent() == stream.component && in.sourceStream() == stream.name;
  };
  const Side side = isFrom(layout_.streams[kLeft]) ? kLeft : kRight;
  if (!isFrom(layout_.streams[side])) {
    hear(in, unanchored(out));
    return out.ack(in);
  }
  arrived_.assign(in);
  if (!absorb({side, in, makeKey(side, in) ? &key_ : nullptr, arrived_}, unanchored(out))) {
    divertLate(*context_, in, kLateStreams[side], out);
  }
  out.ack(in);
}

void JoinBolt::hear(const Tuple& signal, const BasicCollector& /*out*/) {
  throw TopologyError{fmt::format("a join takes two inputs, and {} closes a cycle as a third",
                                  originOf(signal.sourceComponent(), signal.sourceStream()))};
}

bool JoinBolt::makeKey(Side side, const Tuple& tuple) {
  key_.clear();
  for (std::size_t part = 0; part < layout_.keys.size(); ++part) {
    const auto value = tuple.get<Encoded>(layout_.keys[part][side]);
    if (value == kNull) return false;
    noteType(side, part, value.type());
    key_.append(value);
  }
  for (std::size_t part = layout_.keys.size(); part < keySize_; ++part) key_.append(nullptr);
  return true;
}

void JoinBolt::noteType(Side side, std::size_t part, ValueType type) {
  std::array<unsigned, 2>& seen = keyTypes_[part];
  const bool isFirst = seen[side] == 0;
  seen[side] |= 1U << static_cast<unsigned>(type);
  if (!isFirst || seen[otherThan(side)] == 0 || (seen[kLeft] & seen[kRight]) != 0) return;
  const auto account = [&](Side of) {
    const StreamSchema& stream = layout_.streams[of];
    return fmt::format("{} of {} has had {}", internal::quoted(stream.fields[layout_.keys[part][of]]),
                       originOf(stream.component, stream.name), namesOfTypes(seen[of]));
  };
  context_->reportError(fmt::format("the key {}, but {}, and those are never equal; give both one type above the join",
                                    account(kLeft), account(kRight)));
}

void JoinBolt::fillRow(Side side, const StoredTuple& tuple) {
  const std::size_t leftSize = layout_.streams[kLeft].fields.size();
  if (side == kLeft) return split(tuple, std::span{row_}.first(leftSize));
  split(tuple, rightValues_);
  std::size_t next = leftSize;
  for (const std::size_t position : layout_.rightPositions) row_[next++] = rightValues_[position];
  for (const auto& key : layout_.sharedKeys) row_[key[kLeft]] = rightValues_[key[kRight]];
}

void JoinBolt::emitRow(const BasicCollector& out) {
  std::size_t next = row_.size() - added_.size();
  for (const Value& value : added_) row_[next++] = value.encoded();
  out.emitValues(row_);
}

bool JoinBolt::emitPair(const StoredTuple& left, const StoredTuple& right, const BasicCollector& out) {
  if (query_.condition &&
      !query_.condition(TupleView{left, schemas_[kLeft]}.get(), TupleView{right, schemas_[kRight]}.get())) {
    return false;
  }
  fillRow(kLeft, left);
  fillRow(kRight, right);
  emitRow(descendingFrom(out, left, right, pairsDependOnOthers()));
  return true;
}

void JoinBolt::emitUnmatched(Side side, const StoredTuple& tuple, const BasicCollector& out) {
  std::ranges::fill(row_, kNull);
  fillRow(side, tuple);
  emitRow(seesAllPartners() ? descendingFrom(out, tuple, StoredTuple{}, false)
                            : descendingFrom(out, tuple, context_->isBelowSampler()));
}

}  // namespace bora::internal
