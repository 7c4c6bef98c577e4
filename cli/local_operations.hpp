// The web UI's way to a topology in this process.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "topology-api/config_keys.hpp"
#include "web/api/operations.hpp"
#include "worker/local_run.hpp"

namespace bora::cli {

/// The latest errors of a local run. Thread-safe.
class RecentErrors {
 public:
  static constexpr std::size_t kMaxErrors = 200;
  static constexpr std::size_t kMaxMessageBytes = 8'192;

  explicit RecentErrors(const internal::Topology& topology);

  /// Puts `${env:NAME}` back for each value that the topology's config takes from the environment.
  [[nodiscard]] std::string withoutSecrets(std::string_view text) const { return secrets_.hiddenIn(text); }
  void add(const std::string& component, std::string_view text);
  /// Oldest first.
  [[nodiscard]] std::vector<internal::ErrorReport> all() const;

 private:
  internal::EnvironmentValues secrets_;
  mutable std::mutex mutex_;
  std::deque<internal::ErrorReport> errors_;
};

class LocalOperations final : public internal::Operations {
 public:
  /// Both must outlive it.
  LocalOperations(internal::LocalRun& run, const RecentErrors& errors) : run_(run), errors_(errors) {}

  /// Stands for the run's one worker, which has no slot.
  static internal::Address workerAddress() { return {"localhost", 0}; }

  [[nodiscard]] bool isActive() const { return isActive_; }
  /// `kill` only notes it, for the owner of the run to stop it as for Ctrl-C.
  [[nodiscard]] bool isKilled() const { return isKilled_; }

  [[nodiscard]] bool isCluster() const override { return false; }
  Config::Entries configuration() override { return {}; }

  void setActive(const internal::TopologyReport& topology, bool active) override;
  void rebalance(const internal::TopologyReport&, const internal::Scale&, Wait) override;
  void kill(const internal::TopologyReport&, Wait) override { isKilled_ = true; }

  std::vector<internal::ErrorReport> errors(const internal::TopologyReport&) override { return errors_.all(); }
  internal::Page<internal::LogPiece> logs(const internal::TopologyReport&, const std::string& cursor) override;
  internal::Page<internal::PeekedTuple> peek(const internal::TopologyReport&, const std::string& component,
                                             const std::string& stream, const std::string& cursor) override;
  internal::LogLevels logLevels(const internal::TopologyReport&) override;
  void setLogLevels(const internal::TopologyReport&, const internal::LogLevels& levels) override;

 private:
  internal::LocalRun& run_;
  const RecentErrors& errors_;
  std::atomic<bool> isKilled_ = false;

  /// Keeps each of the rest in step with what it mirrors.
  std::mutex mutex_;
  std::atomic<bool> isActive_ = true;
  internal::LogLevels levels_;
};

}  // namespace bora::cli
