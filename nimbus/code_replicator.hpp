// Keeps a copy of every topology's code on this Nimbus, so that it can take over, and removes the rest.
#pragma once

#include <thread>

#include "coordination/cluster_store.hpp"
#include "transport/code_store.hpp"

namespace bora::internal {

/// Works on a thread of its own, from its making to its end.
class CodeReplicator {
 public:
  CodeReplicator(const Secret& secret, const ClusterStore& store, CodeStore& code, Address self);

 private:
  void catchUp(const std::stop_token& stop);

  Secret secret_;
  const ClusterStore& store_;
  CodeStore& code_;
  Address self_;
  std::jthread thread_;
};

}  // namespace bora::internal
