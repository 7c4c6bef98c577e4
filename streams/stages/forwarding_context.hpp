// The base of contexts that differ from their task's in a few calls.
#pragma once

#include <bora/task_context.hpp>

namespace bora::internal {

class ForwardingContext : public TaskContext {
 public:
  explicit ForwardingContext(TaskContext& task) : task_(task) {}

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
  void escalate(std::string_view text) override { task_.escalate(text); }
  [[nodiscard]] bool hasSubscribers(std::string_view stream) const override { return task_.hasSubscribers(stream); }
  AsyncCollector& asyncCollector() override { return task_.asyncCollector(); }

 protected:
  TaskContext& task_;
};

}  // namespace bora::internal
