// What the listings write under `--json`. Scripts rely on it, so it is kept apart from the RPC bodies.
// Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <bora/field_summary.hpp>
#include <bora/goal.hpp>

#include "coordination/protocol.hpp"
#include "topology-api/log_levels.hpp"

namespace bora::cli {

std::string listJson(const std::vector<internal::TopologyReport>& topologies);
std::string describeJson(const internal::TopologyReport& topology);
std::string errorsJson(const std::vector<internal::ErrorReport>& errors);
/// On one line.
std::string logLineJson(const internal::Address& worker, std::string_view line);
std::string peekedJson(const std::vector<internal::PeekedTuple>& tuples);
std::string logLevelsJson(const internal::LogLevels& levels);
/// Takes a well-formed `LiveView` as the REST API has it, and spells its members' names as the other listings do.
std::string topJson(std::string_view liveJson);
std::string signInJson(const std::string& url, const std::string& token, const std::string& link);

/// By estimator. One that has not reported has none.
using GoalStatuses = std::map<std::string, std::optional<GoalStatus>>;

std::string goalStatusJson(const GoalStatus& status);
/// Only a running topology has `goals`.
std::string explanationJson(const internal::Explanation& explanation, const std::optional<GoalStatuses>& goals);
std::string summariesJson(const std::vector<FieldSummary>& summaries);

}  // namespace bora::cli
