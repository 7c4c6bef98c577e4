#include "sql/lowering/limit.hpp"

#include <fmt/core.h>

#include <bora/board.hpp>
#include <bora/state.hpp>

namespace bora::sql {
namespace {

constexpr std::chrono::milliseconds kLookPeriod{5};

std::string fullTopic(std::string_view limit) {
  return fmt::format("{} is full", limit);
}

class LimitBolt final : public Bolt {
 public:
  LimitBolt(std::optional<std::int64_t> limit, std::int64_t offset) : limit_(limit), offset_(offset) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare(out.inputFields()); }

  void prepare(TaskContext& context) override {
    context_ = &context;
    checkSavedWork(context, fmt::format("LIMIT {} OFFSET {}", limit_ ? std::to_string(*limit_) : "ALL", offset_));
    seen_ = context.state().value<std::int64_t>("seen");
    if (isFull()) announce();
  }

  void execute(const Tuple& in, Collector& out) override {
    if (!isFull()) {
      // Not anchored: were it replayed, it would be counted again and take the place of another.
      if (seen_[Key{}]++ >= offset_) out.emitValues(in);
      if (isFull() && !context_->state().isDurable()) announce();
    }
    out.ack(in);
  }

  // With checkpoints the spouts go on until no rollback can make room again.
  void snapshot(const Checkpoint& checkpoint) override {
    if (!fullAt_ && isFull()) fullAt_ = checkpoint.id;
  }
  void commit(CheckpointId id) override {
    if (fullAt_ && *fullAt_ <= id) announce();
  }

 private:
  [[nodiscard]] bool isFull() const {
    if (!limit_ || context_->taskIndex() != 0) return false;
    const std::int64_t* seen = seen_.find(Key{});
    return *limit_ == 0 || (seen != nullptr && *seen - offset_ >= *limit_);
  }

  void announce() const { context_->board().post(fullTopic(context_->componentId()), "full"); }

  std::optional<std::int64_t> limit_;
  std::int64_t offset_;
  TaskContext* context_ = nullptr;
  ValueState<std::int64_t> seen_;
  std::optional<CheckpointId> fullAt_;
};

class LimitedSpout final : public Spout {
 public:
  LimitedSpout(std::unique_ptr<Spout> spout, const std::vector<std::string>& limits) : spout_(std::move(spout)) {
    std::ranges::transform(limits, std::back_inserter(topics_), fullTopic);
  }

  void open(TaskContext& context) override {
    board_ = &context.board();
    spout_->open(context);
  }
  void nextTuple(SpoutCollector& out) override { isUnwanted() ? out.finish() : spout_->nextTuple(out); }

  void declareOutputFields(OutputDeclarer& out) override { spout_->declareOutputFields(out); }
  void snapshot(const Checkpoint& checkpoint) override { spout_->snapshot(checkpoint); }
  void commit(CheckpointId id) override { spout_->commit(id); }
  void ack(MessageId id) override { spout_->ack(id); }
  void fail(MessageId id) override { spout_->fail(id); }
  void saveProgress(SplitProgress& changes) override { spout_->saveProgress(changes); }
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return spout_->acksAwaitCheckpoint(); }
  void tick() override { spout_->tick(); }
  void activate() override { spout_->activate(); }
  void deactivate() override { spout_->deactivate(); }
  void close() override { spout_->close(); }

 private:
  bool isUnwanted() {
    const auto now = std::chrono::steady_clock::now();
    if (isUnwanted_ || now < nextLook_) return isUnwanted_;
    nextLook_ = now + kLookPeriod;
    isUnwanted_ = std::ranges::any_of(topics_, [&](const std::string& topic) { return !board_->read(topic).empty(); });
    return isUnwanted_;
  }

  std::unique_ptr<Spout> spout_;
  std::vector<std::string> topics_;
  Board* board_ = nullptr;
  std::chrono::steady_clock::time_point nextLook_;
  bool isUnwanted_ = false;
};

}  // namespace

Flow lowerLimit(Lowering& lowering, const Relation& relation) {
  const auto& sort = std::get<Sort>(relation.operation);
  const std::string id = lowering.newId("limit");
  Flow input = sort.limit ? lowering.lowerUntilFull(relation.inputs.at(0), id) : lowering.lower(relation.inputs.at(0));
  input.refuseUpdates(relation.position, sort.limit ? "LIMIT" : "OFFSET");

  Flow::Traits traits = input.traits();
  traits.isBounded |= sort.limit.has_value();
  const Timings timings = input.timings();

  const auto subscribe = [inputs = std::move(input).add(lowering)](BoltDeclarer& bolt) {
    for (const std::string& component : inputs) bolt.globalGrouping(component);
  };
  const auto bolt = [limit = sort.limit, offset = sort.offset] { return std::make_unique<LimitBolt>(limit, offset); };
  Flow flow = Flow::ofBolt(id, bolt, 1, subscribe, relation.schema, traits);
  flow.setTimings(timings);
  return flow;
}

detail::Factory<Spout> endingWhenFull(detail::Factory<Spout> spout, std::vector<std::string> limits) {
  return [spout = std::move(spout), limits = std::move(limits)] {
    return std::make_unique<LimitedSpout>(spout(), limits);
  };
}

}  // namespace bora::sql
