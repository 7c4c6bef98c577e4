#include "streams/stages/inner_context.hpp"

#include "streams/stages/stage_runner.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {

/// Other threads share an instance of the stage of their own, which is drained at once, as no callback follows them.
class InnerContext::AsyncStage final : public detail::BoltOutput {
 public:
  explicit AsyncStage(InnerContext& owner)
      : task_(owner.task_), collector_(task_.asyncCollector()), view_(owner.schema_, task_.taskId()) {
    runner_.emplace(owner.makeStage_, view_.fields(), task_);
  }

  void close() {
    const std::lock_guard lock{mutex_};
    runner_.reset();
  }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override {
    return name == kDefaultStream ? 0 : out().findStream(name);
  }
  void ack(const Tuple& tuple) override { out().ack(tuple); }
  void fail(const Tuple& tuple) override { out().fail(tuple); }
  void resetTimeout(const Tuple& tuple) override { out().resetTimeout(tuple); }

  void emit(const EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (options.stream != 0) return out().emit(options, payload, count);
    const std::lock_guard lock{mutex_};
    if (!runner_) return;
    const bool hasOneParent = options.anchor != nullptr && options.furtherAnchors.empty();
    view_.heritage() = hasOneParent ? TupleAccess::envelope(*options.anchor).heritage : Heritage{};
    view_.heritage().take(options.overrides);
    try {
      const Tuple& in = view_.show(payload, count);
      runner_->push(in, options, out());
      runner_->drain(options, &in, out());
    } catch (const FailedException&) {
      failAnchors(options);
    } catch (const Error& error) {
      task_.escalate(error.what());
      failAnchors(options);
    } catch (...) {
      task_.reportError(currentExceptionText());
      failAnchors(options);
    }
  }

 private:
  [[nodiscard]] detail::BoltOutput& out() const { return outputOf<Collector>(collector_); }

  void failAnchors(const EmitOptions& options) {
    if (options.anchor == nullptr) return task_.escalate("a tuple from its async collector failed, and has no anchor");
    fail(*options.anchor);
    for (const Tuple* anchor : options.furtherAnchors) fail(*anchor);
  }

  TaskContext& task_;  // only while there is a runner
  AsyncCollector collector_;
  std::mutex mutex_;
  InputView view_;
  std::optional<StageRunner> runner_;
};

InnerContext::~InnerContext() {
  if (asyncStage_) asyncStage_->close();
}

void InnerContext::escalate(std::string_view text) {
  std::string whole{text};
  {
    const std::lock_guard lock{mutex_};
    if (!stageError_.empty()) whole += "; the last error of its steps was: " + stageError_;
  }
  task_.escalate(whole);
}

void InnerContext::noteStageError(std::string text) {
  const std::lock_guard lock{mutex_};
  stageError_ = std::move(text);
}

AsyncCollector& InnerContext::asyncCollector() {
  const std::lock_guard lock{mutex_};
  if (!asyncStage_) {
    asyncStage_ = std::make_shared<AsyncStage>(*this);
    asyncCollector_ = AsyncCollector{asyncStage_};
  }
  return asyncCollector_;
}

}  // namespace bora::internal
