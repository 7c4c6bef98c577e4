// What the bolts of all joins do alike: telling the sides apart, making keys and emitting rows.
#pragma once

#include <bora/state.hpp>

#include "operators/joins/join_layout.hpp"
#include "operators/joins/packed_tuples.hpp"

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
    /// Its values, one after the other. Nothing if any of them is null.
    std::optional<Encoded> key;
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

  /// Returns false, and emits nothing, if the join's condition rejects the pair. `tuple` is from `side`, and the row
  /// gets `time` if that is set.
  bool emitPair(Side side, const Tuple& tuple, const Tuple& partner, const BasicCollector& out,
                const std::optional<Time>& time = {});
  void emitUnmatched(Side side, const Tuple& tuple, const BasicCollector& out);
  /// The values of the added fields, for the rows that follow.
  void setAdded(const Values& values);

  /// For the tuples that are kept of one side.
  [[nodiscard]] TupleViewer& viewer(Side side) { return *viewers_[side]; }
  /// Lasts until the next call.
  [[nodiscard]] const StoredTuple& stored(const Tuple& tuple) {
    stored_.assign(tuple);
    return stored_;
  }

  [[nodiscard]] bool isOuter(Side side) const { return isOuterIn(query_.kind, side); }
  [[nodiscard]] Time watermark() const { return context_->watermark(); }
  [[nodiscard]] bool isRestored() const { return isRestored_; }
  /// How many values an arrival's key has.
  [[nodiscard]] std::size_t keySize() const { return keySize_; }

 private:
  /// What has come for one part of the key from one side.
  struct SeenTypes {
    /// A bit for each type.
    unsigned bits = 0;
    /// The first byte of the last value, which tells its type.
    std::optional<char> lastTag;
  };

  void noteSchema(const Tuple& tuple);
  /// The result lasts until the next call, and no longer than the tuple.
  [[nodiscard]] std::optional<Encoded> keyOf(Side side, const Tuple& tuple);
  void noteType(Side side, std::size_t part, Encoded value);
  void splitRight(const Tuple& right);
  /// `row` has the values of both sides.
  void emitRow(Encoder& row, const BasicCollector& out) const;

  detail::JoinQuery query_;
  Fields addedFields_;
  JoinLayout layout_;
  std::array<std::optional<TupleViewer>, 2> viewers_;
  /// Of each side's last tuple, so that no names need be compared.
  std::array<std::shared_ptr<const StreamSchema>, 2> lastSchemas_;
  TaskContext* context_ = nullptr;
  bool isRestored_ = false;
  std::size_t keySize_ = 0;
  std::string key_;
  StoredTuple stored_;
  /// For each part of the key and each side.
  std::vector<std::array<SeenTypes, 2>> keyTypes_;
  std::string added_;  // encoded
  std::vector<Encoded> rightValues_;
};

}  // namespace bora::internal
