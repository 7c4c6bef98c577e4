// One slot: carries out what its `SlotMachine` decides, with a real process and its files.
#pragma once

#include <bora/task_context.hpp>

#include "coordination/cluster_config.hpp"
#include "os/occasionally.hpp"
#include "supervisor/code_cache.hpp"
#include "supervisor/detached_process.hpp"
#include "supervisor/log_archive.hpp"
#include "supervisor/slot_machine.hpp"

namespace bora::internal {

/// Not thread-safe. Destroying it leaves its worker running.
class WorkerSlot {
 public:
  /// Adopts the worker that an earlier supervisor left here, or clears up after it if it has died.
  WorkerSlot(const ClusterConfig& config, const LocalFolder& local, std::uint16_t port);

  [[nodiscard]] const Address& address() const { return address_; }
  /// What should run here.
  [[nodiscard]] const std::optional<Launch>& assigned() const { return assigned_; }
  /// What the process, if there is one, runs.
  [[nodiscard]] const std::optional<Launch>& launched() const { return launched_; }
  /// What was started here last, even if before the machine was. It reads the disk.
  [[nodiscard]] std::optional<Launch> lastLaunch() const;
  [[nodiscard]] bool occupied() const { return process_.has_value(); }
  /// Readable when the worker exits. It is -1 if there is none, or if only its descendants are left.
  [[nodiscard]] int exitDescriptor() const { return process_ && !clearing_ ? process_->descriptor() : -1; }

  void assign(std::optional<Launch> launch);
  /// Never waits. `code` is that of `assigned()`.
  void step(const CodeCache::Status& code);

 private:
  void watch();
  void start();
  void writeLaunch(const Launch& launch);
  /// After the process and its descendants have gone. It works on a full disk.
  void clearUp();
  void explainExit(const Launch& launch, std::optional<int> waitStatus);
  void recordError(const Launch& launch, const std::string& message, const std::string& signal = {}) const;

  const LocalFolder& local_;
  const Address address_;
  const Logger log_;
  SlotMachine machine_;
  std::optional<Launch> assigned_;
  std::optional<Launch> launched_;
  std::optional<DetachedProcess> process_;
  bool clearing_ = false;
  /// Whether the launch file may be behind `assigned_`.
  bool launchIsStale_ = false;
  std::filesystem::file_time_type lastLife_{};
  /// An adopted worker has exited, with a status that we cannot know. It is an error if it is still assigned.
  bool exitIsUnexplained_ = false;
  Occasionally codeProblems_;
};

/// What a process that loads a topology needs in its environment, if `resources` is its working directory.
std::map<std::string, std::string> environmentForCode(const std::filesystem::path& resources);

/// Stops the workers of supervisors that have gone, and their descendants. Returns how many were running.
std::size_t stopWorkers(std::span<const LocalFolder> folders, std::chrono::milliseconds grace);

}  // namespace bora::internal
