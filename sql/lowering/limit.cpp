#include "sql/lowering/limit.hpp"

#include <fmt/core.h>

#include <bora/board.hpp>
#include <bora/state.hpp>

#include "operators/saved_state.hpp"

namespace bora::sql {
namespace {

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
    seen_.forEach([](const Key& /*key*/, std::int64_t rows) {
      if (!internal::isCount(rows)) internal::rejectSavedState("LIMIT has counted an impossible number of rows");
    });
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

}  // namespace

Flow lowerLimit(Lowering& lowering, const Relation& relation) {
  const auto& sort = std::get<Sort>(relation.operation);
  const std::string id = lowering.newId("limit");
  Flow input =
      sort.limit ? lowering.lowerUntil(relation.inputs.at(0), fullTopic(id)) : lowering.lower(relation.inputs.at(0));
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

}  // namespace bora::sql
