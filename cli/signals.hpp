// How a command that runs for long is stopped from outside.
#pragma once

namespace bora::cli {

/// From now on, the first SIGINT or SIGTERM is only noted, and the second ends the process with status 1.
/// SIGPIPE ends it, quietly, only if standard output has lost its reader: a bolt that writes to a
/// closed socket gets `EPIPE`.
void handleStopSignals();

/// Whether the first has come.
bool stopRequested();

}  // namespace bora::cli
