// Keeps a worker's spout progress in ZooKeeper, without ever making a spout wait for a write.
#pragma once

#include <condition_variable>
#include <thread>

#include "coordination/cluster_store.hpp"

namespace bora::internal {

/// Whether `record` still gives the worker of `launched` at `index` its place.
bool holdsPlace(const TopologyRecord& record, const TopologyRecord& launched, std::size_t index);

/// Thread-safe. While ZooKeeper is away it holds one value for each split that has advanced.
class ProgressKeeper {
 public:
  /// `saved` is called on the keeper's thread after each write.
  ProgressKeeper(ClusterStore& store, TopologyRecord launched, std::size_t index, std::function<void()> saved);

  /// The first call waits until ZooKeeper has answered.
  const SplitProgress& load(const std::string& component);
  void save(const std::string& component, const SplitProgress& changes);
  [[nodiscard]] bool allSaved() const;
  /// Why progress can never be saved, if that is so.
  [[nodiscard]] std::optional<std::string> refusal() const;

 private:
  void run(const std::stop_token& stop);
  bool write(const SavedProgress& changes);

  ClusterStore& store_;
  TopologyRecord launched_;
  std::size_t index_;
  std::function<void()> saved_;

  std::mutex loadMutex_;
  std::optional<SavedProgress> loaded_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  SavedProgress latest_;
  /// What is not known to be in ZooKeeper: a part of `latest_`, and the splits that were forgotten.
  SavedProgress unsaved_;
  std::optional<std::string> refusal_;
  std::jthread thread_;
};

}  // namespace bora::internal
