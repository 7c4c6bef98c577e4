// Behind `AsyncCollector`: lets any thread write straight into a task's outbox.
#pragma once

#include <atomic>
#include <shared_mutex>

#include <bora/collector.hpp>

namespace bora::internal {

class Task;

/// Thread-safe, and may outlive its task.
class AsyncOutput final : public detail::BoltOutput {
 public:
  explicit AsyncOutput(Task& task) : task_(task) {}

  [[nodiscard]] std::size_t findStream(std::string_view name) const override;
  void emit(const detail::EmitOptions& options, std::string_view payload, std::size_t count) override;
  void ack(const Tuple& tuple) override;
  void fail(const Tuple& tuple) override;
  void resetTimeout(const Tuple& tuple) override;

  /// Waits for the calls under way. The task is not touched again.
  void close();

 private:
  template <class Call>
  void whileOpen(const Call& call) const;

  Task& task_;
  std::atomic<bool> closed_{false};
  mutable std::shared_mutex inUse_;
};

}  // namespace bora::internal
