// What makes a record or a message fit to use. Decoding applies these, so consumers need not.
#pragma once

#include <charconv>

#include "coordination/protocol.hpp"

namespace bora::internal {

inline constexpr int kMaxWorkers = 10'000;
inline constexpr std::size_t kMaxSlotsPerSupervisor = 1'024;

/// Nothing unless all of `text` is a number from `min` to `max`.
template <class Number>
std::optional<Number> numberWithin(std::string_view text, Number min, Number max) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= min && number <= max) return number;
  return std::nullopt;
}

/// Whether it could be a host's name or an IPv4 address.
bool isHostName(std::string_view text);

// Each throws `Error`, and covers the parts of its argument too.
void validate(const Graph& graph);
void validate(const OperatorNotes& notes);
void validate(const TopologyRecord& record);
void validate(const SupervisorRecord& record);
void validate(const CandidateRecord& record);
void validate(const ProgressRecord& record);
void validate(const PointerRecord& record);
void validate(const Launch& launch);
void validate(const Submission& submission);
void validate(const ChangeRequest& request);
void validate(const SavepointRequest& request);
void validate(const Heartbeat& heartbeat);
void validate(const TopologyReport& report);
void validate(const ClusterReport& report);
void validate(const TopologyId& request);
void validate(const LogRequest& request);
void validate(const WorkerQuery& query);

}  // namespace bora::internal
