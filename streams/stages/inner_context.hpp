// The context of a component that has a stage fused into it.
#pragma once

#include <mutex>

#include "streams/stages/plumbing.hpp"

namespace bora::internal {

/// The task's own, but that the default stream leads to the stage, also from the async collector.
class InnerContext final : public TaskContext {
 public:
  InnerContext(TaskContext& task, detail::Factory<detail::Stage> makeStage, std::shared_ptr<const StreamSchema> schema)
      : task_(task), makeStage_(std::move(makeStage)), schema_(std::move(schema)) {}
  ~InnerContext() override;

  [[nodiscard]] bool hasSubscribers(std::string_view stream) const override {
    return stream == kDefaultStream || task_.hasSubscribers(stream);
  }
  AsyncCollector& asyncCollector() override;
  /// A spout knows that a tuple keeps failing but not why, so this adds the last error of the stage.
  void escalate(std::string_view text) override;
  void noteStageError(std::string text);

  [[nodiscard]] const std::string& componentId() const override { return task_.componentId(); }
  [[nodiscard]] TaskId taskId() const override { return task_.taskId(); }
  [[nodiscard]] int taskIndex() const override { return task_.taskIndex(); }
  [[nodiscard]] int taskCount() const override { return task_.taskCount(); }
  [[nodiscard]] std::vector<TaskId> tasksOf(std::string_view component) const override {
    return task_.tasksOf(component);
  }
  [[nodiscard]] const std::vector<Subscription>& inputs() const override { return task_.inputs(); }
  [[nodiscard]] Wiring wiring() const override { return task_.wiring(); }
  [[nodiscard]] bool isBelowSampler() const override { return task_.isBelowSampler(); }
  [[nodiscard]] const Config& config() const override { return task_.config(); }
  [[nodiscard]] const Logger& log() const override { return task_.log(); }
  Metrics& metrics() override { return task_.metrics(); }
  Board& board() override { return task_.board(); }
  State& state() override { return task_.state(); }
  const SplitProgress& savedProgress() override { return task_.savedProgress(); }
  [[nodiscard]] Time watermark() const override { return task_.watermark(); }
  void reportLate(const Tuple& input) override { task_.reportLate(input); }
  void reportError(std::string_view text) override { task_.reportError(text); }

 private:
  class AsyncStage;

  TaskContext& task_;
  detail::Factory<detail::Stage> makeStage_;
  std::shared_ptr<const StreamSchema> schema_;
  std::mutex mutex_;
  std::string stageError_;
  std::shared_ptr<AsyncStage> asyncStage_;
  AsyncCollector asyncCollector_;
};

}  // namespace bora::internal
