// What Nimbus and supervisors report, worked into what the listings show.
#pragma once

#include "coordination/protocol.hpp"

namespace bora::cli {

struct ExecutorView {
  std::string component;
  std::vector<TaskId> tasks;
};

/// By executor id.
std::vector<ExecutorView> executorsOf(const internal::Graph& graph);

Counts countsOf(const internal::TopologyReport& report, const std::string& component);
/// Summed over the spouts, but for `executed`, `errors` and `late`, which are summed over all components.
Counts spoutCounts(const internal::TopologyReport& report);

/// One line: the worker, the component, the signal and the message. Not yet made printable.
std::string headline(const internal::ErrorReport& error);

/// "2030-01-31T23:59:59.120Z"
std::string utcText(std::chrono::sys_time<std::chrono::milliseconds> time);

/// "1 worker", "2 workers"
std::string counted(std::integral auto count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace bora::cli
