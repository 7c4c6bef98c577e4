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
    if (arrival.key == nullptr) return true;
    tuples_[otherThan(arrival.side)].forEach(*arrival.key,
                                             [&](const StoredTuple& partner) { emitPair(arrival, partner, out); });
    tuples_[arrival.side].add(*arrival.key, arrival.stored);
    return true;
  }

  std::array<ListState<StoredTuple>, 2> tuples_;
};

class LookupJoin final : public JoinBolt {
 public:
  LookupJoin(detail::JoinQuery query, Side table) : JoinBolt(std::move(query), {}), stream_(otherThan(table)) {}

 private:
  using Rows = std::vector<StoredTuple>;

  void checkSettings() const override {
    if (isOuter(otherThan(stream_))) throw TopologyError{"the table of a lookup cannot be its outer side"};
  }
  [[nodiscard]] std::string describeSettings() const override {
    return stream_ == kLeft ? "with the right as a table" : "with the left as a table";
  }
  [[nodiscard]] bool seesAllPartners() const override { return true; }

  [[nodiscard]] Inputs sidesAmong(Inputs inputs) const override { return TableEnd::sidesAmong(std::move(inputs)); }

  void openState(TaskContext& context) override {
    table_ = context.state().value<Rows>("bora.table");
    waiting_ = context.state().list<StoredTuple>("bora.waiting");
    tableEnd_.open(context);
  }

  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    if (arrival.side != stream_) {
      if (arrival.key != nullptr) table_[*arrival.key].push_back(arrival.stored);
    } else if (arrival.key == nullptr || tableEnd_.hasCome()) {
      lookUp(arrival.key, arrival.stored, out);
    } else {
      waiting_.add(*arrival.key, arrival.stored);
    }
    return true;
  }

  /// The table has ended. This may come again after a restore.
  void hear(const Tuple& /*signal*/, const BasicCollector& out) override {
    tableEnd_.hear();
    waiting_.forEachKey([&](const Key& key) {
      waiting_.forEach(key, [&](const StoredTuple& tuple) {
        const bool isTimed = (tuple.heritage.flags & detail::Heritage::kTimed) != 0;
        lookUp(&key, tuple, isTimed ? out.at(tuple.heritage.time) : out);
      });
      waiting_.clear(key);
    });
  }

  void lookUp(const Key* key, const StoredTuple& tuple, const BasicCollector& out) {
    bool isMatched = false;
    if (const Rows* const rows = key != nullptr ? table_.find(*key) : nullptr) {
      for (const StoredTuple& row : *rows) {
        if (stream_ == kLeft ? emitPair(tuple, row, out) : emitPair(row, tuple, out)) isMatched = true;
      }
    }
    if (!isMatched && isOuter(stream_)) emitUnmatched(stream_, tuple, out);
  }

  Side stream_;
  ValueState<Rows> table_;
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

Inputs TableEnd::sidesAmong(Inputs inputs) {
  std::erase_if(inputs, [](const Subscription& input) { return input.stream.name == kTableEndStream; });
  return inputs;
}

void TableEnd::open(TaskContext& context) {
  context_ = &context;
  hasCome_ = context.state().broadcast<bool>("bora.is-table-whole");
  // A restart forgets the board, and a feeder that had finished says no more.
  if (*hasCome_) hear();
}

void TableEnd::hear() {
  *hasCome_ = true;
  for (const Subscription& input : context_->inputs()) {
    if (input.stream.name == kTableEndStream) context_->board().post(tableEndTopic(input.stream.component), "ended");
  }
}

}  // namespace bora::internal
