// What the listings write under `--json`. Scripts rely on it, so it is kept apart from the RPC bodies.
// Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include "coordination/protocol.hpp"

namespace bora::cli {

std::string listJson(const std::vector<internal::TopologyReport>& topologies);
std::string describeJson(const internal::TopologyReport& topology);
std::string errorsJson(const std::vector<internal::ErrorReport>& errors);
/// On one line.
std::string logLineJson(const internal::Address& worker, std::string_view line);

}  // namespace bora::cli
