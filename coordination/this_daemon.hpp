// What a daemon tells the cluster about its own process and machine.
#pragma once

#include "coordination/records.hpp"

namespace bora::internal {

/// The same for as long as the process lives, whatever becomes of its sessions.
DaemonFacts thisDaemon();
MachineFacts thisMachine();

}  // namespace bora::internal
