#include "streams/stages/fused_spout.hpp"

#include <bit>

#include <bora/metrics_spout.hpp>
#include <bora/streams/event_clock.hpp>

#include "streams/stages/declarers.hpp"
#include "streams/stages/forwarding_spout.hpp"
#include "streams/stages/inner_context.hpp"
#include "topology-api/text.hpp"
#include "worker/bundler.hpp"

namespace bora::internal {
namespace {

using detail::Factory;
using detail::Stage;

/// A drain of many keys is costly, and more so for those who receive it. So a spout that always has more ready gathers
/// for a multiple of what its last drain took. Its input is waiting anyway, and fewer drains get through it sooner.
constexpr int kGatheringPerDrain = 64;
constexpr std::chrono::milliseconds kLongestGathering{100};

/// Nothing stays gathered once a callback has returned, so checkpoints and the end need no care. Watermarks wait for
/// the drain. That goes for those of a delay too, which is why they are worked out here and not by the engine.
///
/// It is no `GatedSource`, whatever its spout is: a sampler below it draws from what the stage emits.
class FusedSpout final : public ForwardingSpout,
                         public RunOutput,
                         public detail::SpoutOutput,
                         private detail::EventClock {
 public:
  FusedSpout(std::unique_ptr<Spout> spout, Factory<Stage> makeStage, RunSieve sieve, std::shared_ptr<Seam> seam)
      : ForwardingSpout(std::move(spout)),
        makeStage_(std::move(makeStage)),
        sieve_(std::move(sieve)),
        seam_(std::move(seam)) {}
  ~FusedSpout() override { spout_.reset(); }  // so that its threads end before the rest goes

  void declareOutputFields(OutputDeclarer& out) override {
    if (dynamic_cast<MetricsSpout*>(spout_.get()) != nullptr || dynamic_cast<FusedSpout*>(spout_.get()) != nullptr) {
      throw TopologyError{"steps cannot be fused into this spout; give them a bolt of their own"};
    }
    seam_->declare(*spout_, *makeStage_(), out);
  }

  void open(TaskContext& context) override {
    auto* const task = dynamic_cast<SpoutTask*>(&context);
    if (task == nullptr) throw TopologyError{"a spout with fused steps needs the context of a running topology"};
    bundler_ = &task->bundler();
    stageOut_.emplace(bundler_);
    fusedInputs_ = &context.metrics().counter("fused_inputs");
    const std::shared_ptr<const StreamSchema> schema = seam_->schemaIn(context);
    view_.emplace(schema, context.taskId());
    stage_ = startStage(makeStage_, schema->fields, context);
    gathers_ = stage_->gathers();
    if (auto* const clocked = dynamic_cast<detail::ClockedStage*>(stage_.get())) clocked->follow(*this);
    if (context.config().contains(kWatermarkDelayKey)) {
      ignoresSpoutsTime_ = stage_->setsTimes();
      if (ignoresSpoutsTime_ || !task->usesIngestionTime()) {
        delay_ = std::chrono::milliseconds{context.config().get<std::int64_t>(kWatermarkDelayKey)};
      }
    }
    holdsWatermark_ = ignoresSpoutsTime_ || (stage_->setsTimes() && !task->usesIngestionTime());
    spout_->open(context_.emplace(context, makeStage_, schema));
  }

  void nextTuple(SpoutCollector& out) override {
    if (std::exchange(out_, &outputOf(out)) == nullptr && delay_) out_->watermark(Time::min());
    isPolling_ = true;
    gathers_ ? gather() : spout_->nextTuple(collector_);
    isPolling_ = false;
    settle();
    fusedInputs_->add(std::exchange(inputs_, 0));
  }

  // A spout may keep its collector, and emit from any of these.
  void ack(MessageId id) override { call(&Spout::ack, id); }
  void fail(MessageId id) override { call(&Spout::fail, id); }
  void tick() override { call(&Spout::tick); }
  void activate() override { call(&Spout::activate); }
  void deactivate() override { call(&Spout::deactivate); }

 private:
  enum class Kind : std::uint8_t { None, Reliable, Unreliable };

  template <class... Arguments>
  void call(void (Spout::*callback)(Arguments...), Arguments... arguments) {
    (*spout_.*callback)(arguments...);
    if (!isPolling_ && (open_ != Kind::None || owesWatermark_)) settle();
  }

  /// Goes on until the spout has nothing ready, or the time is up.
  void gather() {
    timer_.start(
        std::clamp<std::chrono::nanoseconds>(kGatheringPerDrain * lastDrain_, GatherTimer::kUsual, kLongestGathering));
    std::int64_t before = 0;
    do {
      before = inputs_;
      spout_->nextTuple(collector_);
      bundler_->settleAtBirth();
    } while (inputs_ != before && !hasFinished_ && !bundler_->isFull() && !timer_.isDue());
  }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override {
    return name == kDefaultStream ? 0 : out_->findStream(name);
  }

  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (options.stream != 0) return out_->emit(options, payload, count);
    if (!bundler_->checkThread()) return;
    const Tuple& in = view_->show(payload, count);
    join(Kind::Unreliable, options);
    bundler_->admitUnreliable(options.overrides, view_->heritage());
    push(in, !gathers_);
  }

  void emitReliable(MessageId id, const EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (options.stream != 0) return out_->emitReliable(id, options, payload, count);
    if (!bundler_->checkThread()) return;
    const Tuple& in = view_->show(payload, count);
    // A replay travels alone, or one bad tuple would use up the replays of all that were gathered with it.
    const bool isAlone = !gathers_ || bundler_->isReplay(id);
    if (isAlone) settle();
    join(Kind::Reliable, options);
    bundler_->admit(id, options.overrides, view_->heritage());
    if (holdsWatermark_) bundler_->holdAt(givenWatermark_);
    push(in, isAlone);
  }

  bool emitRun(const Run& run, std::size_t fields, bool isTimed) override {
    // A delay trails each record, whether or not the stage has a use for it.
    if (delay_ || !bundler_->needsNoIds()) return false;
    if (!gathers_) settle();
    bundler_->admitComplete(run.records.size());
    inputs_ += std::ssize(run.records);
    EmitOptions options;
    options.overrides.flags = isTimed ? Heritage::kTimed : 0;
    Heritage& heritage = view_->heritage() = options.overrides;
    join(Kind::Reliable, {});
    for (std::uint64_t rows = sieve_ ? sieve_(run) : run.all(); rows != 0; rows &= rows - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(rows));
      heritage.time = options.overrides.time = run.records[index].time;
      join(Kind::Reliable, options);
      if (!tryPush(view_->show(run.valuesOf(index), fields))) settle();
    }
    if (!gathers_) settle();
    return true;
  }

  void finish() override {
    hasFinished_ = true;
    out_->finish();
  }
  void wakeAfter(std::chrono::nanoseconds delay) override { out_->wakeAfter(delay); }
  void watermark(Time time) override {
    if (ignoresSpoutsTime_) return;
    delay_.reset();
    watermark_ = std::max(watermark_, time);
    owesWatermark_ = givesWatermarks_ = true;
  }
  void markIdle() override {
    settle();
    out_->markIdle();
  }

  /// Opens a bundle for the next message, unless it can go into the one that is open.
  void join(Kind kind, const EmitOptions& options) {
    if (open_ != kind && open_ != Kind::None) settle();
    if ((options.overrides.flags & Heritage::kTimed) != 0 && !ignoresSpoutsTime_) {
      const Time time = options.overrides.time;
      if (time < watermark_) [[unlikely]]
        precedeLateTuple(options);
      trail(time);
    }
    open_ = kind;
  }

  /// So that a tuple is late exactly when it would be without the stage.
  void precedeLateTuple(const EmitOptions& options) {
    if (watermark_ > givenWatermark_) settle();
    bundler_->checkIfLate(options);
  }

  /// The same in the middle of a message, where it is of no use if that has a tree to hold the watermark back.
  void precedeLateElement() override {
    if (watermark_ <= givenWatermark_ || bundler_->isTracked()) return;
    drain();
    giveWatermark();
  }

  void push(const Tuple& in, bool isAlone) {
    ++inputs_;
    if (!tryPush(in) || isAlone) settle();
  }

  [[gnu::always_inline]] bool tryPush(const Tuple& in) {
    bundler_->descendFrom(in);
    try {
      stage_->push(in, *stageOut_);
      return true;
    } catch (...) {
      context_->noteStageError(currentExceptionText());
      bundler_->rejectLast(in);
      return false;
    }
  }

  /// Drains the stage, closes the bundle, and lets the watermark follow.
  void settle() {
    if (std::exchange(open_, Kind::None) != Kind::None) {
      drain();
      bundler_->seal();
      trail(bundler_->latestEmitted());
      // Even one that has not moved tells the engine that the spout is not idle.
      owesWatermark_ = givesWatermarks_ || delay_;
    }
    if (std::exchange(owesWatermark_, false)) giveWatermark();
  }

  void drain() {
    if (!gathers_) return;
    const auto start = std::chrono::steady_clock::now();
    const Tuple* const parent = bundler_->exchangeParent(nullptr);
    try {
      stage_->drain(*stageOut_);
    } catch (...) {
      context_->noteStageError(currentExceptionText());
      bundler_->rejectAll();
    }
    bundler_->exchangeParent(parent);
    lastDrain_ = std::chrono::steady_clock::now() - start;
  }

  void giveWatermark() {
    givenWatermark_ = watermark_;
    out_->watermark(watermark_);
  }

  Factory<Stage> makeStage_;
  RunSieve sieve_;
  std::shared_ptr<Seam> seam_;
  Bundler* bundler_ = nullptr;
  detail::SpoutOutput* out_ = nullptr;
  std::optional<InnerContext> context_;
  SpoutCollector collector_{this};
  std::optional<InputView> view_;
  std::unique_ptr<Stage> stage_;
  std::optional<BasicCollector> stageOut_;
  bool gathers_ = false;

  /// What the open bundle is made of.
  Kind open_ = Kind::None;
  GatherTimer timer_;
  std::chrono::nanoseconds lastDrain_{0};
  bool isPolling_ = false;
  bool hasFinished_ = false;
  std::int64_t inputs_ = 0;
  Counter* fusedInputs_ = nullptr;

  bool ignoresSpoutsTime_ = false;
  /// The times in a message are unknown until the stage is through with it, and for ever if that throws.
  bool holdsWatermark_ = false;
  bool givesWatermarks_ = false;
  bool owesWatermark_ = false;
  Time givenWatermark_ = Time::min();
};

}  // namespace

Factory<Spout> fuseIntoSpout(Factory<Spout> spout, Factory<Stage> stage, RunSieve sieve) {
  return [spout = std::move(spout), stage = std::move(stage), sieve = std::move(sieve),
          seam = std::make_shared<Seam>()] { return std::make_unique<FusedSpout>(spout(), stage, sieve, seam); };
}

}  // namespace bora::internal

namespace bora::detail {

Factory<Spout> fuseIntoSpout(Factory<Spout> spout, Factory<Stage> stage) {
  return internal::fuseIntoSpout(std::move(spout), std::move(stage), nullptr);
}

}  // namespace bora::detail
