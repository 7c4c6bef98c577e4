// Tuples in managed state. The only file of the operators that looks inside a collector.
#pragma once

#include <bora/collector.hpp>

namespace bora::internal {

/// All of a tuple but its stream and its trees.
struct StoredTuple {
  static StoredTuple of(const Tuple& tuple);
  void assign(const Tuple& tuple);
  /// `schema` must have the fields that the tuple had.
  [[nodiscard]] Tuple rebuild(const std::shared_ptr<const StreamSchema>& schema) const;

  /// The encoded values, one after the other.
  std::string payload;
  TaskId sourceTask = 0;
  detail::Heritage heritage;
};

/// Shows a stored tuple as a `Tuple`, without a copy. Both arguments must outlast it.
class TupleView {
 public:
  TupleView(const StoredTuple& stored, const std::shared_ptr<const StreamSchema>& schema);
  TupleView(const TupleView&) = delete;
  TupleView& operator=(const TupleView&) = delete;

  [[nodiscard]] const Tuple& get() const { return tuple_; }

 private:
  detail::Envelope envelope_;
  Tuple tuple_;
};

/// Writes what `Codec<StoredTuple>` would for a tuple of these parts.
void encodeAsStored(Encoder& out, std::string_view payload, TaskId sourceTask, const detail::Heritage& heritage);

/// Emits through `out`, and anchors nothing.
BasicCollector unanchored(const Collector& out);
/// Emits `count` values that are encoded one after the other.
void emitPayload(const BasicCollector& out, std::string_view payload, std::size_t count);
/// For what is made of several sampled tuples. No one sampling unit stands for it, so estimates are marked unreliable.
BasicCollector withLostUnit(const BasicCollector& out, double weight);
/// For a row that joins two tuples. If one sampling decision is all that it took to get both here, the row has its unit
/// and weight. `dependsOnOthers` says that dropping other tuples of their key could have parted the two.
BasicCollector descendingFrom(const BasicCollector& out, const detail::Heritage& left, const detail::Heritage& right,
                              bool dependsOnOthers);
/// For the row of a tuple that matched nothing. Below a sampler, its partner may only have been dropped.
BasicCollector descendingFrom(const BasicCollector& out, const detail::Heritage& unmatched, bool isBelowSampler);

}  // namespace bora::internal

template <>
struct bora::Codec<bora::internal::StoredTuple> {
  static constexpr std::string_view kStateType = "bora.tuple.1";
  static void encode(Encoder& out, const internal::StoredTuple& tuple);
  static internal::StoredTuple decode(Decoder& in);
};
