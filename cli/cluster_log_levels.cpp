#include "cli/cluster_log_levels.hpp"

#include <fmt/core.h>

namespace bora::cli {

using internal::kLogLevelsTopic;
using internal::OperatorNote;

internal::LogLevels postedLogLevels(NimbusClient& nimbus, const std::string& topology) {
  internal::OperatorNotes notes = nimbus.call(internal::nimbus_rpc::kNotes, {topology});
  return levelsInForce(internal::decodeLogLevels(notes[std::string{kLogLevelsTopic}].bytes));
}

void postLogLevels(NimbusClient& nimbus, const std::string& topology, const internal::LogLevels& levels) {
  std::string bytes = encodeLogLevels(levels);
  if (bytes.size() > OperatorNote::kMaxBytes) {
    throw Error{fmt::format("the log levels would take {} bytes, and a topology keeps {}; remove some first",
                            bytes.size(), OperatorNote::kMaxBytes)};
  }
  nimbus.call(internal::nimbus_rpc::kPost, {topology, std::string{kLogLevelsTopic}, std::move(bytes)}, kWriteTimeout);
}

}  // namespace bora::cli
