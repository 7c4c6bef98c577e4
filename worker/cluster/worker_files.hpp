// What a worker leaves on disk for its supervisor: its log, its errors, and signs of life.
#pragma once

#include <memory>

#include "coordination/cluster_config.hpp"
#include "coordination/protocol.hpp"

namespace bora::internal {

/// One for the process. Thread-safe. Once made it throws nothing, so a full disk stops no worker.
class WorkerFiles {
 public:
  /// Also has a fatal signal, in any thread, recorded with its stack and with `currentComponent()`.
  WorkerFiles(const Launch& launch, const std::filesystem::path& launchFile, const ClusterConfig& config);
  ~WorkerFiles();

  /// Call it a few times a second. It shows the supervisor that the process lives, and rotates the log.
  void showLife();

  /// Gives the calling thread a second stack for as long as it lives, so that an overflow of its own is recorded too.
  static void guardThread();

  /// `component` may be empty. Past a burst, one error a second is kept for each component, and the rest are counted.
  void recordError(std::string_view component, std::string_view message);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bora::internal
