#include "sql/tables/rewritten_spout.hpp"

#include "streams/stages/forwarding_declarer.hpp"
#include "streams/stages/forwarding_spout.hpp"
#include "streams/stages/plumbing.hpp"

namespace bora::sql {
namespace {

using detail::EmitOptions;

class RenamingDeclarer final : public internal::ForwardingDeclarer {
 public:
  RenamingDeclarer(OutputDeclarer& out, const Fields& fields) : ForwardingDeclarer(out), fields_(fields) {}

  void declareStream(std::string_view name, Fields fields) override {
    ForwardingDeclarer::declareStream(name, name == kDefaultStream ? fields_ : fields);
  }

 private:
  const Fields& fields_;
};

class RewrittenSpout final : public internal::ForwardingSpout, private detail::SpoutOutput {
 public:
  RewrittenSpout(std::unique_ptr<Spout> spout, Fields fields, RewriterFactory makeRewriter)
      : ForwardingSpout(std::move(spout)), fields_(std::move(fields)), makeRewriter_(std::move(makeRewriter)) {}
  ~RewrittenSpout() override { spout_.reset(); }

  void declareOutputFields(OutputDeclarer& out) override {
    RenamingDeclarer renaming{out, fields_};
    spout_->declareOutputFields(renaming);
  }

  void open(TaskContext& context) override {
    rewriter_ = makeRewriter_(context);
    spout_->open(context);
  }

  void nextTuple(SpoutCollector& out) override {
    out_ = &internal::outputOf(out);
    spout_->nextTuple(collector_);
    if (leftOut_.empty()) return;
    for (const MessageId id : std::exchange(leftOut_, {})) spout_->ack(id);
    out_->wakeAfter({});  // or the engine would take it for an empty spout, and pause
  }

 private:
  /// False if the row is to be left out.
  bool rewrite(EmitOptions& options, std::string_view& payload, std::size_t& count) {
    if (options.stream != 0) return true;
    const std::optional<internal::Row> row = rewriter_->rewrite(payload);
    if (!row) return false;
    if (row->time) options.overrides.take({.flags = detail::Heritage::kTimed, .time = *row->time, .stratum = {}});
    payload = row->values;
    count = fields_.size();
    return true;
  }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return out_->findStream(name); }

  void emit(const EmitOptions& given, std::string_view payload, std::size_t count) override {
    if (EmitOptions options = given; rewrite(options, payload, count)) out_->emit(options, payload, count);
  }

  void emitReliable(MessageId id, const EmitOptions& given, std::string_view payload, std::size_t count) override {
    EmitOptions options = given;
    rewrite(options, payload, count) ? out_->emitReliable(id, options, payload, count) : leftOut_.push_back(id);
  }

  void finish() override { out_->finish(); }
  void wakeAfter(std::chrono::nanoseconds delay) override { out_->wakeAfter(delay); }
  void watermark(Time time) override { out_->watermark(time); }
  void markIdle() override { out_->markIdle(); }

  Fields fields_;
  RewriterFactory makeRewriter_;
  std::unique_ptr<RowRewriter> rewriter_;
  detail::SpoutOutput* out_ = nullptr;
  SpoutCollector collector_{this};
  /// An ack must not come inside the emit.
  std::vector<MessageId> leftOut_;
};

}  // namespace

detail::Factory<Spout> rewritten(detail::Factory<Spout> spout, Fields fields, RewriterFactory rewriter) {
  return [spout = std::move(spout), fields = std::move(fields), rewriter = std::move(rewriter)] {
    return std::make_unique<RewrittenSpout>(spout(), fields, rewriter);
  };
}

}  // namespace bora::sql
