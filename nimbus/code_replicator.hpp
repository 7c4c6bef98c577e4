// Keeps a copy of every topology's code on this Nimbus, so that it can take over, and removes the rest.
#pragma once

#include <mutex>
#include <thread>

#include "coordination/cluster_store.hpp"
#include "os/occasionally.hpp"
#include "transport/code_store.hpp"

namespace bora::internal {

/// Works on a thread of its own, from its making to its end.
class CodeReplicator {
 public:
  CodeReplicator(const Secret& secret, const ClusterStore& store, CodeStore& code, Address self);

  /// How many Nimbuses hold this bundle. Only the leader asks the others, every few seconds. Thread-safe.
  [[nodiscard]] std::size_t copiesOf(const std::string& hash) const;
  /// For each new view, since a topology may come and go between two looks of the thread. Thread-safe.
  void notice(const ClusterView& view);

 private:
  void catchUp(const std::stop_token& stop);
  void fetch(const std::string& hash, const std::vector<Address>& nimbuses, const std::stop_token& stop);
  void removeUnused();
  void countCopies(const std::stop_token& stop);

  Secret secret_;
  const ClusterStore& store_;
  CodeStore& code_;
  Address self_;
  std::chrono::steady_clock::time_point countAt_;
  Occasionally warnings_;
  mutable std::mutex mutex_;
  std::map<std::string, std::size_t> copiesElsewhere_;  // by hash, under `mutex_`
  std::set<std::string> noticed_;                       // hashes, since the last look; under `mutex_`
  std::jthread thread_;
};

}  // namespace bora::internal
