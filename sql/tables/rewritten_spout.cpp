#include "sql/tables/rewritten_spout.hpp"

#include "streams/stages/forwarding_declarer.hpp"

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

class OpenCollector : public SpoutCollector {
 public:
  explicit OpenCollector(const SpoutCollector& out) : SpoutCollector(out) {}
  using SpoutCollector::output;
};

class RewrittenSpout final : public Spout, private detail::SpoutOutput {
 public:
  RewrittenSpout(std::unique_ptr<Spout> spout, Fields fields, RewriterFactory makeRewriter)
      : fields_(std::move(fields)), makeRewriter_(std::move(makeRewriter)), spout_(std::move(spout)) {}

  void declareOutputFields(OutputDeclarer& out) override {
    RenamingDeclarer renaming{out, fields_};
    spout_->declareOutputFields(renaming);
  }

  void open(TaskContext& context) override {
    rewriter_ = makeRewriter_(context);
    spout_->open(context);
  }

  void nextTuple(SpoutCollector& out) override {
    out_ = &OpenCollector{out}.output();
    spout_->nextTuple(collector_);
    if (leftOut_.empty()) return;
    for (const MessageId id : std::exchange(leftOut_, {})) spout_->ack(id);
    out_->wakeAfter({});  // or the engine would take it for an empty spout, and pause
  }

  void ack(MessageId id) override { spout_->ack(id); }
  void fail(MessageId id) override { spout_->fail(id); }
  void tick() override { spout_->tick(); }
  void activate() override { spout_->activate(); }
  void deactivate() override { spout_->deactivate(); }
  void saveProgress(SplitProgress& changes) override { spout_->saveProgress(changes); }
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return spout_->acksAwaitCheckpoint(); }
  void snapshot(const Checkpoint& checkpoint) override { spout_->snapshot(checkpoint); }
  void commit(CheckpointId id) override { spout_->commit(id); }
  void close() override { spout_->close(); }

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
  std::unique_ptr<Spout> spout_;
};

}  // namespace

detail::Factory<Spout> rewritten(detail::Factory<Spout> spout, Fields fields, RewriterFactory rewriter) {
  return [spout = std::move(spout), fields = std::move(fields), rewriter = std::move(rewriter)] {
    return std::make_unique<RewrittenSpout>(spout(), fields, rewriter);
  };
}

}  // namespace bora::sql
