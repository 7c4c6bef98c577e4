#include "sampling-bolts/manager/managed_sampler.hpp"

#include <cmath>

#include <bora/source_gate.hpp>

#include "sampling-bolts/manager/allocator.hpp"
#include "sampling-bolts/manager/status.hpp"
#include "sampling-bolts/mix.hpp"
#include "sampling-bolts/samplers/support.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

/// For merging the sketches, which is costly.
constexpr auto kSketchPeriod = 200ms;
/// For working out the gate's rate while no news comes, which takes a pass over the groups.
constexpr auto kGatePeriod = 20ms;

/// Says when to look at the board again. It is asked for each tuple, and seldom reads the clock.
class Poll {
 public:
  bool isDue() {
    if (--untilClockRead_ > 0) return false;
    const SteadyClock::time_point now = SteadyClock::now();
    stride_ = now - std::exchange(readAt_, now) < kPeriod ? std::min(2 * stride_, kLongestStride) : stride_ / 4 + 1;
    untilClockRead_ = stride_;
    if (now < dueAt_) return false;
    dueAt_ = now + kPeriod;
    return true;
  }

 private:
  static constexpr auto kPeriod = 2ms;
  static constexpr int kLongestStride = 256;

  int stride_ = 1;
  int untilClockRead_ = 0;
  SteadyClock::time_point readAt_;
  SteadyClock::time_point dueAt_;
};

std::optional<double> finiteNumberIn(Encoded encoded) {
  Decoder value{encoded.bytes};
  if (const ValueType type = value.nextType(); type != ValueType::Int && type != ValueType::Double) return std::nullopt;
  const double number = value.readDouble();
  return std::isfinite(number) ? std::optional{number} : std::nullopt;
}

/// A first stage with coins of its own. It follows the monitor directly, since under overload the sampler hears late
/// of what the source has.
class Gate final : public SourceGate {
 public:
  Gate(TaskContext& spout, const std::string& sampler, const std::string& estimator)
      : board_(spout.board()), reports_(estimator), rates_(sampler), salt_(saltOf(spout)) {}

  double admit(std::uint64_t identity) override {
    if (poll_.isDue()) listen();
    return weight_ == 1 || uniformDraw(mixBits(identity), salt_) * weight_ < 1 ? weight_ : 0;
  }

 private:
  void listen() {
    const std::vector<TaskReport> reports = reports_.read(board_);
    const Verdict* const verdict = verdictAmong(reports);
    if (verdict == nullptr) return;
    const std::vector<GateRate> rates = rates_.read(board_);
    const bool isSampling = verdict->goal.error && !rates.empty();
    weight_ = 1 / (verdict->share * (isSampling ? std::ranges::max(rates, {}, &GateRate::rate).rate : 1));
  }

  Board& board_;
  Topic<TaskReport> reports_;
  Topic<GateRate> rates_;
  std::uint64_t salt_;
  Poll poll_;
  double weight_ = 1;
};

class ManagedSampler final : public BasicBolt, public GatingSampler {
 public:
  explicit ManagedSampler(std::shared_ptr<const SamplerPlan> plan)
      : plan_(std::move(plan)), reports_(plan_->estimator), needs_(plan_->estimator) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declareSampler();
    out.declareStream(plan_->stream.name, plan_->stream.fields);
  }

  [[nodiscard]] SourceGateFactory gate(const std::string& id) const override {
    return
        [id, estimator = plan_->estimator](TaskContext& spout) { return std::make_unique<Gate>(spout, id, estimator); };
  }

  void prepare(TaskContext& context) override {
    context_ = &context;
    salt_ = saltOf(context);
    isOnDefaultStream_ = plan_->stream.name == kDefaultStream;
    allocator_.emplace(plan_->design, context.taskCount());
    for (const std::string& field : plan_->groupBy) keyPositions_.push_back(plan_->stream.positionOf(field));
    if (plan_->design.value != Design::Value::Unseen) valuePosition_ = plan_->stream.positionOf(plan_->valueField);
    if (context.taskIndex() == 0) Topic<Route>{plan_->estimator}.post(context.board(), plan_->route);

    const auto source = std::ranges::find(plan_->route.stages, plan_->stream.component, &Route::Stage::component);
    if (source->relief == Route::Relief::SkipsRows) gateRates_.emplace(context.componentId());
    listen();
  }

  void tick(BasicCollector& /*out*/) override { listen(); }

  void execute(const Tuple& in, BasicCollector& out) override {
    if (poll_.isDue()) listen();
    const Fate fate = fateOf(in);
    if (!fate.isKept) return;
    if (!isOnDefaultStream_) return pass(in, fate, out.stream(plan_->stream.name));
    pass(in, fate, out);
  }

 private:
  static void pass(const Tuple& in, const Fate& fate, const BasicCollector& out) {
    Lineage lineage = in.lineage();
    // A new weight, even an equal one, would hide how an earlier sampler drew the tuple.
    if (fate.weight == in.weight() && lineage.stratum.design != Stratum::Design::Independent) return out.emitValues(in);
    if (fate.stratum == Stratum{}) return out.weight(fate.weight).emitValues(in);
    lineage.stratum = fate.stratum;
    out.weight(fate.weight).lineage(lineage).emitValues(in);
  }

  [[nodiscard]] Fate fateOf(const Tuple& in) {
    const Lineage lineage = in.lineage();
    Arrival arrival{.weight = in.weight(),
                    .unit = lineage.unit,
                    .draw = uniformDraw(lineage.unit, salt_),
                    .isReplayed = lineage.replayed};
    if (!hasErrorGoal_) return toss(arrival, shedWeight_ * (plan_->design.isBelowSampler ? in.weight() : 1));
    arrival.group = groupOf(in);
    if (in.hasEventTime()) arrival.time = in.eventTime();
    if (valuePosition_) arrival.value = finiteNumberIn(in.get<Encoded>(*valuePosition_));
    return allocator_->decide(arrival, shedWeight_);
  }

  [[nodiscard]] std::uint64_t groupOf(const Tuple& in) const {
    if (keyPositions_.empty()) return 0;
    if (keyPositions_.size() == 1) return hashOfKey(in.get<Encoded>(keyPositions_.front()).bytes);
    Encoder key;
    for (const std::size_t position : keyPositions_) key.writeEncoded(in.get<Encoded>(position).bytes);
    return hashOfKey(key.bytes());
  }

  void listen() {
    const std::vector<TaskReport> reports = reports_.read(context_->board());
    if (const Verdict* const verdict = verdictAmong(reports)) {
      shedWeight_ = 1 / verdict->share;
      hasErrorGoal_ = verdict->goal.error.has_value();
      if (verdict->goal != goal_) allocator_->setPrecision(precisionOf(goal_ = verdict->goal));
    }
    if (!hasErrorGoal_) return;
    const bool hasNews = learnNeeds(reports);
    const SteadyClock::time_point now = SteadyClock::now();
    if (goal_.error && !plan_->sketched.empty() && !allocator_->hasLearnt() && now >= sketchesDueAt_) {
      sketchesDueAt_ = now + kSketchPeriod;
      const std::vector<FieldSummary> fields = summariseFields(context_->board(), plan_->sketched);
      if (auto prior = priorFrom(fields, plan_->groupBy, plan_->design.value, plan_->valueField)) {
        allocator_->assume(std::move(*prior));
      }
    }
    if (gateRates_ && allocator_->cellCount() > 0 && (hasNews || now >= gateDueAt_)) {
      gateDueAt_ = now + kGatePeriod;
      gateRates_->post(context_->board(), {allocator_->highestRate()});
    }
  }

  /// Whether there were new ones. From another worker, they may come after the report that tells of them.
  bool learnNeeds(std::span<const TaskReport> reports) {
    std::uint64_t announced = 0;
    for (const TaskReport& report : reports) announced += report.needsHash;
    if (announced == needsHash_) return false;

    const std::vector<Note> notes = context_->board().read(needs_.name());
    std::uint64_t found = 0;
    for (const Note& note : notes) found += hashOfKey(note.bytes);
    if (std::exchange(needsHash_, found) == found) return false;
    std::vector<Needs> needs;
    for (const Note& note : notes) {
      if (std::optional<Needs> decoded = Topic<Needs>::decode(note.bytes)) needs.push_back(std::move(*decoded));
    }
    allocator_->learn(needs);
    return true;
  }

  std::shared_ptr<const SamplerPlan> plan_;
  Topic<TaskReport> reports_;
  Topic<Needs> needs_;
  std::optional<Topic<GateRate>> gateRates_;

  TaskContext* context_ = nullptr;
  std::uint64_t salt_ = 0;
  bool isOnDefaultStream_ = true;
  std::vector<std::size_t> keyPositions_;
  std::optional<std::size_t> valuePosition_;

  Poll poll_;
  Goal goal_;
  bool hasErrorGoal_ = true;  // until the monitor says, so that the first window is counted from its start
  double shedWeight_ = 1;
  std::optional<Allocator> allocator_;
  std::uint64_t needsHash_ = 0;
  SteadyClock::time_point sketchesDueAt_;
  SteadyClock::time_point gateDueAt_;
};

}  // namespace

std::unique_ptr<Component> makeManagedSampler(std::shared_ptr<const SamplerPlan> plan) {
  return std::make_unique<ManagedSampler>(std::move(plan));
}

}  // namespace bora::internal
