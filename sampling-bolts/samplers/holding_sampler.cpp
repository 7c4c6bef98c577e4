// The bolt of the samplers with a size. It keeps a pane for each open window, and a `SamplingMethod` chooses within
// each.
//
// A pane is a population of its own, wherever its tuples came from. So panes are never merged: after a rescale a task
// may have several of one window, of which it adds to the first.
#include "sampling-bolts/samplers/holding_sampler.hpp"

#include <fmt/core.h>

#include <bora/state.hpp>

#include "operators/joins/support.hpp"
#include "operators/window_shapes.hpp"
#include "sampling-bolts/mix.hpp"
#include "sampling-bolts/samplers/method.hpp"
#include "sampling-bolts/samplers/slicing.hpp"
#include "sampling-bolts/samplers/support.hpp"

namespace bora {
namespace internal {
namespace {

using Kind = SampleSpec::Kind;

constexpr std::size_t kMaxOpenPanes = 1'000'000;

Time endOf(const Pane& pane) {
  return pane.window.end;
}

class HoldingBolt final : public Bolt {
 public:
  explicit HoldingBolt(SampleSpec spec)
      : spec_(std::move(spec)), isWindowed_(!std::holds_alternative<GlobalWindow>(spec_.windows)) {}

  [[nodiscard]] const Windows& windows() const { return spec_.windows; }

  void declareOutputFields(OutputDeclarer& out) override {
    checkSamplerWindows(spec_.windows);
    Fields needed = spec_.keys;
    if (hasMeasure()) needed.push_back(spec_.measure);
    declareSampling(out, needed);
    out.declareStream(kLateStream, out.inputFields());
  }

  void prepare(TaskContext& context) override {
    context_ = &context;
    const StreamSchema& input = context.inputs().front().stream;
    keepSettings(context, describeSettings(input.fields));
    const std::uint64_t salt = saltOf(context);
    taskSalt_ = mixBits(salt + static_cast<std::uint64_t>(context.taskIndex()));
    method_ = spec_.kind == Kind::Quota      ? quotaMethod()
              : spec_.kind == Kind::Priority ? priorityMethod(spec_, salt)
                                             : uniformMethod(spec_, salt);
    keys_ = KeyReader{spec_.keys, context};
    if (hasMeasure()) measure_ = input.positionOf(spec_.measure);
    finder_.emplace(slicesOf(spec_.windows));
    paneSize_ = sizeOfPanes(spec_, context);
    isBelowSampler_ = context.isBelowSampler();
    isAtLeastOnce_ = context.config().get<std::string_view>("topology.guarantee") == "at-least-once";
    watermark_ = context.watermark();
    values_.resize(input.fields.size());

    panes_ = context.state().byTask<Pane>("bora.panes");
    std::ranges::stable_sort(*panes_, {}, endOf);
    for (Pane& pane : *panes_) {
      pane.size = std::min(pane.size, paneSize_);
      pane.isReplayed = pane.isReplayed || pane.mayRepeat;
    }
  }

  void execute(const Tuple& in, Collector& out) override {
    // First, so that a value that is no number changes nothing.
    const std::optional<double> measure = measure_ ? in.get<std::optional<double>>(*measure_) : std::nullopt;
    if (Pane* const pane = paneOf(in)) {
      Pool& pool = pane->count(keys_.of(in));
      pane->hasSampledInput = pane->hasSampledInput || isBelowSampler_ || in.weight() != 1;
      pane->isReplayed = pane->isReplayed || in.lineage().replayed;
      method_->offer(*pane, {in, measure.value_or(std::numeric_limits<double>::quiet_NaN()), pool});
    } else {
      divertLate(*context_, in, kLateStream, out);
    }
    out.ack(in);
  }

  void onWatermark(Time watermark, Collector& out) override {
    watermark_ = watermark;
    if (isWindowed_) closeUpTo(watermark, out);
  }

  void finish(Collector& out) override { closeUpTo(Time::max(), out); }

  // Before the last checkpoint of a run, the spouts have waited for their acks.
  void snapshot(const Checkpoint& checkpoint) override {
    for (Pane& pane : *panes_) pane.mayRepeat = isAtLeastOnce_ && !checkpoint.isLast;
  }

 private:
  [[nodiscard]] bool hasMeasure() const { return spec_.kind == Kind::Neyman || spec_.kind == Kind::Priority; }

  /// Checkpoints hold this text, so it must not change. The size may.
  [[nodiscard]] std::string describeSettings(const Fields& input) const {
    static constexpr std::array<std::string_view, 7> kKinds{"a reservoir",     "a proportional", "an equal", "a Neyman",
                                                            "a congressional", "a priority",     "a quota"};
    return fmt::format("{} sample of {} by {}{} in {}", kKinds.at(static_cast<std::size_t>(spec_.kind)), listOf(input),
                       listOf(spec_.keys), hasMeasure() ? " on " + spec_.measure : "", describe(spec_.windows));
  }

  /// Null if the tuple is late.
  Pane* paneOf(const Tuple& tuple) {
    const Time time = isWindowed_ ? eventTimeOf(tuple) : Time{};
    if (current_ != nullptr && time >= current_->window.start && time < current_->window.end) return current_;
    const Window window = finder_->find(tuple, time).front();
    if (isWindowed_ && window.end <= watermark_) return nullptr;
    auto pane = std::ranges::lower_bound(*panes_, window.end, {}, endOf);
    if (pane == panes_->end() || pane->window != window) {
      if (panes_->size() >= kMaxOpenPanes) {
        throw TopologyError{fmt::format(
            "a task has {} windows open, which is the limit; give the spout a delay, so that watermarks close them",
            kMaxOpenPanes)};
      }
      pane = panes_->emplace(pane);
      pane->window = window;
      pane->size = paneSize_;
    }
    return current_ = &*pane;
  }

  void closeUpTo(Time time, Collector& out) {
    const auto open = std::ranges::upper_bound(*panes_, time, {}, endOf);
    for (Pane& pane : std::span{panes_->begin(), open}) {
      if (pane.hasOverflowed()) noteOverflow(pane);
      method_->settle(pane);
      for (const Pool& pool : pane.pools) emit(pane, pool, out);
    }
    panes_->erase(panes_->begin(), open);
    current_ = nullptr;
  }

  void noteOverflow(const Pane& pane) {
    Counter& overflowed = context_->metrics().counter("beyond_strata");
    if (overflowed.value() == 0) {
      context_->log().warn(fmt::format("a window had over {} keys; the rest shared one stratum, so some may be missing",
                                       Pane::kMaxStrata));
    }
    overflowed.add(static_cast<std::int64_t>(pane.pools.back().seen));
  }

  [[nodiscard]] Stratum stratumOf(const Pane& pane, const Pool& pool) const {
    if (pool.design == Stratum::Design::Independent || pool.candidates.empty()) return {};
    // A member tells it from the other strata and panes of this task and window.
    const auto start = static_cast<std::uint64_t>(pane.window.start.time_since_epoch().count());
    const std::uint64_t id = mixBits(mixBits(taskSalt_ ^ start) ^ pool.candidates.front().tuple.heritage.unit);
    return {id, static_cast<std::uint32_t>(pool.candidates.size()), pool.design};
  }

  void emit(const Pane& pane, const Pool& pool, Collector& out) {
    const Stratum stratum = stratumOf(pane, pool);
    for (const Candidate& candidate : pool.candidates) {
      const detail::Heritage& past = candidate.tuple.heritage;
      const Lineage lineage{past.unit, pane.isReplayed, (past.flags & detail::Heritage::kWeightLost) != 0,
                            past.stratum.design == Stratum::Design::NotRandom ? past.stratum : stratum};
      const Collector sampled = out.weight(past.weight).lineage(lineage);
      // The first holds all the values, so that none is taken apart.
      if (!values_.empty()) values_.front().bytes = candidate.tuple.payload;
      ((past.flags & detail::Heritage::kTimed) != 0 ? sampled.at(past.time) : sampled).emitValues(values_);
    }
  }

  SampleSpec spec_;
  bool isWindowed_;
  TaskContext* context_ = nullptr;
  std::uint64_t taskSalt_ = 0;
  std::unique_ptr<SamplingMethod> method_;
  KeyReader keys_;
  std::optional<std::size_t> measure_;
  std::optional<WindowFinder> finder_;
  std::uint64_t paneSize_ = 0;
  bool isBelowSampler_ = false;
  bool isAtLeastOnce_ = false;

  /// By their ends. Each has seen a tuple.
  TaskState<std::vector<Pane>> panes_;
  /// Where the last tuple went.
  Pane* current_ = nullptr;
  Time watermark_;
  std::vector<Encoded> values_;
};

}  // namespace

std::optional<Windows> holdingWindowsOf(const Component& component) {
  const auto* const sampler = dynamic_cast<const HoldingBolt*>(&component);
  return sampler != nullptr ? std::optional{sampler->windows()} : std::nullopt;
}

}  // namespace internal

std::unique_ptr<Bolt> detail::makeHoldingSampler(const SampleSpec& spec) {
  return std::make_unique<internal::HoldingBolt>(spec);
}

}  // namespace bora
