// The ids of the topologies that were killed last. A supervisor that was down at the time learns here that their state
// may go, which it cannot tell from a missing record: ZooKeeper may have lost its data.
#pragma once

#include "coordination/layout.hpp"

namespace bora::internal::zk {

inline constexpr std::size_t kMaxKilledIds = 1'000;

/// Oldest first. None if the node is missing or of another format.
std::vector<std::string> loadKilled(Session& session, const Layout& layout);

/// For the leader, whose `fence` it is. Throws `StoreConflict` if that fails.
void noteKilled(Session& session, const Layout& layout, const Operation& fence, const std::string& id);

}  // namespace bora::internal::zk
