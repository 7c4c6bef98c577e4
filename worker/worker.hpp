// Runs a topology's executors, one thread each, and carries messages between them.
#pragma once

#include <memory>

#include <bora/stats.hpp>

#include "worker/clock.hpp"
#include "worker/flusher.hpp"
#include "worker/host.hpp"

namespace bora::internal {

class Executor;

/// Thread-safe. See `LocalCluster` for the meaning of each call.
class Worker final : private Host {
 public:
  /// Starts the threads. Throws `Error`.
  explicit Worker(std::shared_ptr<const Topology> topology);
  /// Kills the executors, and waits for their threads.
  ~Worker() override;

  void activate();
  void deactivate();
  void drain();
  void kill();

  /// Whether every executor ended within `limit`. After a failure, one that is stuck in user code may never.
  bool waitFor(std::chrono::nanoseconds limit);
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] TopologyStats stats() const;

 private:
  [[nodiscard]] const Topology& topology() const override { return *topology_; }
  [[nodiscard]] const Config& configOf(const ComponentSpec& component) const override;
  [[nodiscard]] bool runs(ExecutorId /*executor*/) const override { return true; }
  void send(Message message, Urgency urgency) override;
  void giveCredit(ExecutorId sender, ExecutorId receiver, const Credit& credit) override;
  void watchOutboxes() override { flusher_.arm(); }
  void executorReady() override;
  void reportError(const ComponentSpec& component, std::string_view text) override;
  void escalate(const ComponentSpec& component, std::string_view text) override;
  void fail(const ComponentSpec& component, std::string_view text) override;

  void startThreads();
  void joinThreads();
  /// Needs `mutex_`. Spouts hear nothing until every executor is ready.
  void commandSpouts();

  std::shared_ptr<const Topology> topology_;
  std::vector<Config> configs_;                       // by component
  std::vector<std::unique_ptr<Executor>> executors_;  // by id
  std::vector<std::thread> threads_;
  Flusher flusher_;
  TimePoint startedAt_ = Clock::now();

  mutable std::mutex mutex_;
  std::condition_variable allEnded_;
  std::size_t unready_ = 0;
  std::size_t running_ = 0;
  TimePoint endedAt_ = kNever;
  bool active_ = true;
  bool draining_ = false;
  std::optional<std::string> failure_;
  std::string lastBoltError_;
  TimePoint logWindowEnd_;
  int errorsLogged_ = 0;
};

}  // namespace bora::internal
