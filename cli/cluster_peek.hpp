// A sample of what a component emits, from all the workers that run it.
#pragma once

#include "cli/cluster_cursor.hpp"
#include "cli/nimbus_client.hpp"

namespace bora::cli {

struct ClusterPeek {
  /// Oldest first.
  std::vector<internal::PeekedTuple> tuples{};
  /// A sentence for each worker that did not answer.
  std::vector<std::string> silences{};
  bool answered = false;
};

/// Asks the workers at once, for two seconds at most, and moves `cursor` on. `topology` must be from `describe`.
/// Throws `Error` if it has ended, or has no such component or stream. See `PeekQuery`.
ClusterPeek peekAtWorkers(NimbusClient& nimbus, const internal::TopologyReport& topology, const std::string& component,
                          const std::string& stream, ClusterCursor& cursor);

}  // namespace bora::cli
