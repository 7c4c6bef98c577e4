#include "operators/joins/untimed_joins.hpp"

#include <bora/board.hpp>

#include "operators/joins/join_bolt.hpp"

namespace bora::internal {
namespace {

class RunningJoin final : public JoinBolt {
 public:
  explicit RunningJoin(detail::JoinQuery query) : JoinBolt(std::move(query), {}) {}

 private:
  void checkSettings() const override {
    if (isOuter(kLeft) || isOuter(kRight)) throw TopologyError{"a join with no bound in time cannot be an outer join"};
  }
  [[nodiscard]] std::string describeSettings() const override { return "for all time"; }

  void openState(TaskContext& context) override {
    tuples_ = {context.state().list<StoredTuple>("bora.left"), context.state().list<StoredTuple>("bora.right")};
  }

  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    if (!arrival.key) return true;
    const Side other = otherThan(arrival.side);
    tuples_[other].forEach(*arrival.key, [&](const StoredTuple& partner) {
      emitPair(arrival.side, arrival.tuple, viewer(other).show(partner), out);
    });
    tuples_[arrival.side].add(*arrival.key, stored(arrival.tuple));
    return true;
  }

  std::array<ListState<StoredTuple>, 2> tuples_;
};

class LookupJoin final : public JoinBolt {
 public:
  LookupJoin(detail::JoinQuery query, Side table) : JoinBolt(std::move(query), {}), stream_(otherThan(table)) {}

 private:
  void checkSettings() const override {
    if (isOuter(otherThan(stream_))) throw TopologyError{"the table of a lookup cannot be its outer side"};
  }
  [[nodiscard]] std::string describeSettings() const override {
    return stream_ == kLeft ? "with the right as a table" : "with the left as a table";
  }
  [[nodiscard]] bool seesAllPartners() const override { return true; }

  [[nodiscard]] Inputs sidesAmong(Inputs inputs) const override { return TableEnd::sidesAmong(std::move(inputs)); }

  void openState(TaskContext& context) override {
    table_ = context.state().value<PackedTuples>("bora.table");
    waiting_ = context.state().list<StoredTuple>("bora.waiting");
    tableEnd_.open(context, isRestored());
  }

  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    if (arrival.side != stream_) {
      if (arrival.key && table_[*arrival.key].add(arrival.tuple) == 0) tableEnd_.noteKey(*arrival.key);
    } else if (!arrival.key || tableEnd_.hasCome()) {
      lookUp(arrival.key, arrival.tuple, out);
    } else {
      waiting_.add(*arrival.key, stored(arrival.tuple));
    }
    return true;
  }

  /// The table has ended. This may come again after a restore.
  void hear(const Tuple& /*signal*/, const BasicCollector& out) override {
    tableEnd_.hear();
    waiting_.forEachKey([&](const Key& key) {
      waiting_.forEach(key, [&](const StoredTuple& tuple) {
        const bool isTimed = (tuple.heritage.flags & detail::Heritage::kTimed) != 0;
        lookUp(Encoded{key.encoded()}, viewer(stream_).show(tuple), isTimed ? out.at(tuple.heritage.time) : out);
      });
      waiting_.clear(key);
    });
  }

  void lookUp(const std::optional<Encoded>& key, const Tuple& tuple, const BasicCollector& out) {
    bool isMatched = false;
    if (const PackedTuples* const rows = key ? table_.find(*key) : nullptr) {
      for (PackedTuples::Place place = 0; place != rows->end(); place = rows->after(place)) {
        if (emitPair(stream_, tuple, rows->show(place, viewer(otherThan(stream_))), out)) isMatched = true;
      }
    }
    if (!isMatched && isOuter(stream_)) emitUnmatched(stream_, tuple, out);
  }

  Side stream_;
  ValueState<PackedTuples> table_;
  ListState<StoredTuple> waiting_;
  TableEnd tableEnd_;
};

class TableFeeder final : public BasicBolt {
 public:
  explicit TableFeeder(bool keepsTimes) : keepsTimes_(keepsTimes) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare(out.inputFields());
    out.declareStream(kTableEndStream, {"end"});
  }

  void prepare(TaskContext& context) override { isSampled_ = context.isBelowSampler(); }

  // The task's watermark follows the times that it emits.
  void execute(const Tuple& in, BasicCollector& out) override {
    (keepsTimes_ ? out : out.at(Time::min())).emitValues(in);
  }

  // The rows that this releases descend from it. Below a sampler they must not count as having lost their weight, and
  // elsewhere they must not count as one sampled unit.
  void finish(BasicCollector& out) override { (isSampled_ ? out.weight(1) : out).stream(kTableEndStream).emit(true); }

 private:
  bool keepsTimes_;
  bool isSampled_ = false;
};

}  // namespace

std::unique_ptr<Bolt> makeRunningJoin(detail::JoinQuery query) {
  return std::make_unique<RunningJoin>(std::move(query));
}

std::unique_ptr<Bolt> makeLookupJoin(detail::JoinQuery query, Side table) {
  return std::make_unique<LookupJoin>(std::move(query), table);
}

BoltDeclarer addTableFeeder(TopologyBuilder& builder, std::string_view id, bool keepsTimes) {
  BoltDeclarer feeder = builder.setBolt(id, TableFeeder{keepsTimes}).setNumTasks(1);
  if (!keepsTimes) feeder.setWatermarkDelay(std::chrono::milliseconds{0});
  return feeder;
}

std::string tableEndTopic(std::string_view feeder) {
  return std::string{feeder} + " has ended";
}

std::string tableKeysTopic(std::string_view feeder) {
  return std::string{feeder} + " has keys";
}

Inputs TableEnd::sidesAmong(Inputs inputs) {
  std::erase_if(inputs, [](const Subscription& input) { return input.stream.name == kTableEndStream; });
  return inputs;
}

void TableEnd::open(TaskContext& context, bool isRestored) {
  if (isRestored) keys_.giveUp();
  board_ = &context.board();
  for (const Subscription& input : context.inputs()) {
    if (input.stream.name == kTableEndStream) feeder_ = input.stream.component;
  }
  hasCome_ = context.state().broadcast<bool>("bora.is-table-whole");
  // A restart may forget the board, and a feeder that had finished says no more. Or it may leave the keys of a table
  // that is now read anew.
  *hasCome_ ? hear() : board_->post(tableKeysTopic(feeder_), {});
}

void TableEnd::hear() {
  *hasCome_ = true;
  board_->post(tableKeysTopic(feeder_), keys_.note());
  board_->post(tableEndTopic(feeder_), "ended");
}

}  // namespace bora::internal
