// The context of a component that has a stage fused into it.
#pragma once

#include <mutex>

#include "streams/stages/forwarding_context.hpp"
#include "streams/stages/plumbing.hpp"

namespace bora::internal {

/// The task's own, but that the default stream leads to the stage, also from the async collector.
class InnerContext final : public ForwardingContext {
 public:
  InnerContext(TaskContext& task, detail::Factory<detail::Stage> makeStage, std::shared_ptr<const StreamSchema> schema)
      : ForwardingContext(task), makeStage_(std::move(makeStage)), schema_(std::move(schema)) {}
  ~InnerContext() override;

  [[nodiscard]] bool hasSubscribers(std::string_view stream) const override {
    return stream == kDefaultStream || task_.hasSubscribers(stream);
  }
  AsyncCollector& asyncCollector() override;
  /// A spout knows that a tuple keeps failing but not why, so this adds the last error of the stage.
  void escalate(std::string_view text) override;
  void noteStageError(std::string text);

 private:
  class AsyncStage;

  detail::Factory<detail::Stage> makeStage_;
  std::shared_ptr<const StreamSchema> schema_;
  std::mutex mutex_;
  std::string stageError_;
  std::shared_ptr<AsyncStage> asyncStage_;
  AsyncCollector asyncCollector_;
};

}  // namespace bora::internal
