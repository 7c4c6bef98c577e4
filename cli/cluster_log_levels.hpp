// A topology's log levels on a cluster. They are the operator's note in its record, so they outlive its workers.
#pragma once

#include "cli/nimbus_client.hpp"
#include "topology-api/log_levels.hpp"

namespace bora::cli {

/// Those in force.
internal::LogLevels postedLogLevels(NimbusClient& nimbus, const std::string& topology);
/// In place of the last. Throws `Error` if they do not fit a note.
void postLogLevels(NimbusClient& nimbus, const std::string& topology, const internal::LogLevels& levels);

}  // namespace bora::cli
