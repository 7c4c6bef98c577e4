// A bolt, and a stage that takes its default stream.
#include <bora/state.hpp>

#include "streams/stages/declarers.hpp"
#include "streams/stages/inner_context.hpp"
#include "streams/stages/stage_runner.hpp"

namespace bora::internal {
namespace {

using detail::Factory;
using detail::Stage;

bool hasTrackedAnchor(const EmitOptions& options) {
  return options.anchor != nullptr &&
         (isTracked(*options.anchor) ||
          std::ranges::any_of(options.furtherAnchors, [](const Tuple* anchor) { return isTracked(*anchor); }));
}

/// The bolt does its own acking, so what it anchors to a tree is drained before its `emit` returns.
class FusedBolt final : public Bolt, private detail::BoltOutput {
 public:
  FusedBolt(std::unique_ptr<Bolt> bolt, Factory<Stage> makeStage, std::shared_ptr<Seam> seam)
      : makeStage_(std::move(makeStage)), seam_(std::move(seam)), bolt_(std::move(bolt)) {}

  void declareOutputFields(OutputDeclarer& out) override { seam_->declare(*bolt_, *makeStage_(), out); }

  void prepare(TaskContext& context) override {
    const std::shared_ptr<const StreamSchema> schema = seam_->schemaIn(context);
    view_.emplace(schema, context.taskId());
    runner_.emplace(makeStage_, schema->fields, context);
    bolt_->prepare(context_.emplace(context, makeStage_, schema));
  }

  void execute(const Tuple& in, Collector& out) override {
    enter(out, &in);
    bolt_->execute(in, collector_);
  }
  void onTimer(const Timer& timer, Collector& out) override {
    enter(out);
    if (timer.time <= context_->watermark()) timerTime_ = timer.time;  // as only an event timer is
    bolt_->onTimer(timer, collector_);
  }
  void onWatermark(Time watermark, Collector& out) override {
    enter(out);
    bolt_->onWatermark(watermark, collector_);
    drain();
  }
  void tick(Collector& out) override { callAndDrain(&Bolt::tick, out); }
  void idle(Collector& out) override { callAndDrain(&Bolt::idle, out); }
  void flush(Collector& out) override { callAndDrain(&Bolt::flush, out); }
  void finish(Collector& out) override { callAndDrain(&Bolt::finish, out); }
  void snapshot(const Checkpoint& checkpoint) override { bolt_->snapshot(checkpoint); }
  void commit(CheckpointId id) override { bolt_->commit(id); }
  void cleanup() override { bolt_->cleanup(); }

 private:
  [[nodiscard]] std::size_t findStream(std::string_view name) const override {
    return name == kDefaultStream ? 0 : out_->findStream(name);
  }
  void ack(const Tuple& tuple) override { out_->ack(tuple); }
  void fail(const Tuple& tuple) override { out_->fail(tuple); }
  void resetTimeout(const Tuple& tuple) override { out_->resetTimeout(tuple); }

  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (options.stream != 0) return out_->emit(options, payload, count);
    const bool drainsAtOnce = runner_->gathers() && hasTrackedAnchor(options);
    if (drainsAtOnce) drain();
    inherit(options, view_->heritage());
    const Tuple& in = view_->show(payload, count);
    runner_->push(in, options, *out_);
    if (drainsAtOnce || runner_->isDue()) runner_->drain(options, &in, *out_);
  }

  /// What the engine would give the tuple.
  void inherit(const EmitOptions& options, Heritage& heritage) const {
    const Tuple* const parent = executing_ != nullptr || !options.furtherAnchors.empty() ? executing_ : options.anchor;
    heritage = parent != nullptr ? TupleAccess::envelope(*parent).heritage : Heritage{};
    if (timerTime_) {
      heritage.flags |= Heritage::kTimed;
      heritage.time = *timerTime_;
    }
    heritage.take(options.overrides);
  }

  void enter(const Collector& out, const Tuple* executing = nullptr) {
    out_ = &outputOf(out);
    executing_ = executing;
    timerTime_.reset();
  }
  void callAndDrain(void (Bolt::*callback)(Collector&), const Collector& out) {
    enter(out);
    (*bolt_.*callback)(collector_);
    drain();
  }
  void drain() { runner_->drain({}, executing_, *out_); }

  Factory<Stage> makeStage_;
  std::shared_ptr<Seam> seam_;
  std::optional<InnerContext> context_;
  std::optional<InputView> view_;
  std::optional<StageRunner> runner_;
  Collector collector_{this};
  detail::BoltOutput* out_ = nullptr;
  const Tuple* executing_ = nullptr;
  std::optional<Time> timerTime_;
  std::unique_ptr<Bolt> bolt_;  // last, so that its threads end before the rest goes
};

}  // namespace
}  // namespace bora::internal

namespace bora::detail {

Factory<Bolt> fuseIntoBolt(Factory<Bolt> bolt, Factory<Stage> stage) {
  return [bolt = std::move(bolt), stage = std::move(stage), seam = std::make_shared<internal::Seam>()] {
    return std::make_unique<internal::FusedBolt>(bolt(), stage, seam);
  };
}

}  // namespace bora::detail
