// What the bolts of all joins do alike: telling the sides apart, making keys and emitting rows.
#pragma once

#include <bora/state.hpp>

#include "operators/joins/join_layout.hpp"
#include "operators/joins/stored_tuple.hpp"

namespace bora::internal {

class JoinBolt : public Bolt {
 public:
  void declareOutputFields(OutputDeclarer& out) final;
  void prepare(TaskContext& context) final;
  void execute(const Tuple& in, Collector& out) final;

 protected:
  struct Arrival {
    Side side = kLeft;
    const Tuple& tuple;
    /// Null if any part of the key is.
    const Key* key = nullptr;
    const StoredTuple& stored;
  };

  /// `added` are the fields after those of the two sides.
  JoinBolt(detail::JoinQuery query, Fields added);

  /// Throws `TopologyError`.
  virtual void checkSettings() const = 0;
  /// Checkpoints hold this text, so it must not change.
  [[nodiscard]] virtual std::string describeSettings() const = 0;
  virtual void openState(TaskContext& context) = 0;
  /// Whether two tuples may be paired only thanks to others, as in a session.
  [[nodiscard]] virtual bool pairsDependOnOthers() const { return false; }
  /// Returns false if the tuple is late.
  virtual bool absorb(const Arrival& arrival, const BasicCollector& out) = 0;

  /// The inputs that are the join's two sides. An heir that leaves some out overrides `hear` too.
  [[nodiscard]] virtual Inputs sidesAmong(Inputs inputs) const { return inputs; }
  /// Takes a tuple from neither side.
  virtual void hear(const Tuple& signal, const BasicCollector& out);
  /// Whether no sampler can have dropped a partner of an unmatched tuple.
  [[nodiscard]] virtual bool seesAllPartners() const { return false; }

  /// Returns false, and emits nothing, if the join's condition rejects the pair.
  bool emitPair(const StoredTuple& left, const StoredTuple& right, const BasicCollector& out);
  bool emitPair(const Arrival& arrival, const StoredTuple& partner, const BasicCollector& out) {
    return arrival.side == kLeft ? emitPair(arrival.stored, partner, out) : emitPair(partner, arrival.stored, out);
  }
  void emitUnmatched(Side side, const StoredTuple& tuple, const BasicCollector& out);
  /// The values of the added fields, for the rows that follow.
  void setAdded(Values values) { added_ = std::move(values); }

  [[nodiscard]] bool isOuter(Side side) const { return isOuterIn(query_.kind, side); }
  [[nodiscard]] Time watermark() const { return context_->watermark(); }
  /// How many values an arrival's key has.
  [[nodiscard]] std::size_t keySize() const { return keySize_; }

 private:
  /// Returns false if a part is null.
  bool makeKey(Side side, const Tuple& tuple);
  void noteType(Side side, std::size_t part, ValueType type);
  void fillRow(Side side, const StoredTuple& tuple);
  void emitRow(const BasicCollector& out);

  detail::JoinQuery query_;
  Fields addedFields_;
  JoinLayout layout_;
  std::array<std::shared_ptr<const StreamSchema>, 2> schemas_;
  TaskContext* context_ = nullptr;
  std::size_t keySize_ = 0;
  Key key_;
  StoredTuple arrived_;  // a member, so that a tuple that is not kept costs no allocation
  /// For each part of the key and each side, a bit for each type that has come.
  std::vector<std::array<unsigned, 2>> keyTypes_;
  Values added_;
  std::vector<Encoded> row_;
  std::vector<Encoded> rightValues_;
};

}  // namespace bora::internal
