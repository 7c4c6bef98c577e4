// A bolt that is nothing but a stage.
#include <deque>

#include "streams/stages/stage_runner.hpp"

namespace bora::internal {
namespace {

/// Each tuple of a drain is anchored to every tracked input, at a cost of their product. So tracked inputs are gathered
/// only for as long as they yield very few tuples, and otherwise drained one by one.
constexpr std::size_t kMostHeld = 256;
constexpr std::size_t kFewTuples = 2;

class StageBolt final : public Bolt, private detail::Output {
 public:
  explicit StageBolt(detail::Factory<detail::Stage> make) : make_(std::move(make)) {}

  void declareOutputFields(OutputDeclarer& out) override { make_()->declare(out.inputFields(), out); }
  void prepare(TaskContext& context) override {
    runner_.emplace(make_, context.inputs().front().stream.fields, context);
  }

  void execute(const Tuple& in, Collector& out) override {
    out_ = &outputOf(out);
    if (!runner_->gathers()) {
      anchors_.anchor = isTracked(in) ? &in : nullptr;
      runner_->push(in, anchors_, *out_);
      return out_->ack(in);
    }
    // A failure can be blamed on a tuple only if it is by itself, and that of an untracked one must not go unnoticed.
    const bool isAlone = in.lineage().replayed;
    if (std::exchange(gathersTracked_, isTracked(in)) != isTracked(in) || isAlone) drain(nullptr, &in);
    gather(in, isAlone);
  }

  void idle(Collector& /*out*/) override { drain(nullptr, nullptr); }
  void onWatermark(Time /*watermark*/, Collector& /*out*/) override { drain(nullptr, nullptr); }
  void flush(Collector& /*out*/) override { drain(nullptr, nullptr); }
  void finish(Collector& /*out*/) override { drain(nullptr, nullptr); }
  void cleanup() override { runner_.reset(); }

 private:
  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return out_->findStream(name); }
  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override {
    ++emitted_;
    out_->emit(options, payload, count);
  }

  void gather(const Tuple& in, bool isAlone) {
    // An untracked input needs no holding: a drain comes before each watermark and barrier.
    anchors_.anchor = gathersTracked_ ? &in : nullptr;
    runner_->push(in, anchors_, *this);
    if (runner_->isDue() || isAlone || (gathersTracked_ && held_.size() + 1 >= heldLimit_)) {
      drain(anchors_.anchor, &in);
    } else if (gathersTracked_) {
      return anchors_.furtherAnchors.push_back(&held_.emplace_back(in));
    }
    out_->ack(in);
  }

  /// `unheld` is a tracked input that was pushed, and that the caller settles.
  void drain(const Tuple* unheld, const Tuple* executing) {
    if (!runner_->holds()) return;
    anchors_.anchor = unheld == nullptr && !held_.empty() ? &held_.front() : unheld;
    const bool wasTracked = anchors_.anchor != nullptr;
    try {
      runner_->drain(anchors_, executing, *this);
    } catch (...) {
      // Untracked inputs are lost with it, which must not pass for the failure of a tracked one.
      if (!wasTracked && executing != nullptr && isTracked(*executing)) failUntracked(*executing);
      release(&detail::BoltOutput::fail);
      throw;
    }
    if (wasTracked) {
      heldLimit_ = std::clamp<std::size_t>(emitted_ <= kFewTuples ? 2 * heldLimit_ : heldLimit_ / 2, 1, kMostHeld);
    }
    release(&detail::BoltOutput::ack);
  }

  void failUntracked(const Tuple& like) {
    detail::Envelope envelope = TupleAccess::envelope(like);
    envelope.roots = {};
    Tuple untracked;
    TupleAccess::view(untracked, envelope, TupleAccess::payload(like), 0);
    out_->fail(untracked);
  }

  void release(void (detail::BoltOutput::*settle)(const Tuple&)) {
    for (const Tuple& input : held_) (out_->*settle)(input);
    held_.clear();
    anchors_.furtherAnchors.clear();
    emitted_ = 0;
  }

  detail::Factory<detail::Stage> make_;
  std::optional<StageRunner> runner_;
  detail::BoltOutput* out_ = nullptr;
  EmitOptions anchors_;
  bool gathersTracked_ = false;
  std::deque<Tuple> held_;
  std::size_t heldLimit_ = 1;
  /// Since the last drain.
  std::size_t emitted_ = 0;
};

}  // namespace
}  // namespace bora::internal

namespace bora::detail {

Factory<Bolt> hostInBolt(Factory<Stage> stage) {
  return [stage = std::move(stage)] { return std::make_unique<internal::StageBolt>(stage); };
}

}  // namespace bora::detail
