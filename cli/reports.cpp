#include "cli/reports.hpp"

#include <ctime>

#include <fmt/core.h>

namespace bora::cli {

std::vector<ExecutorView> executorsOf(const internal::Graph& graph) {
  std::vector<ExecutorView> executors;
  TaskId nextTask = 1;
  for (const internal::GraphComponent& component : graph.components) {
    internal::ComponentSpec numbering;
    numbering.firstTask = nextTask;
    numbering.taskCount = component.tasks();
    numbering.firstExecutor = static_cast<internal::ExecutorId>(executors.size());
    numbering.executorCount = component.executors;
    executors.insert(executors.end(), static_cast<std::size_t>(component.executors), {component.id, {}});
    for (const TaskId task : numbering.tasks()) executors.at(numbering.executorOf(task)).tasks.push_back(task);
    nextTask += component.tasks();
  }
  return executors;
}

Counts countsOf(const internal::TopologyReport& report, const std::string& component) {
  const auto found = report.counts.find(component);
  return found == report.counts.end() ? Counts{} : found->second;
}

Counts spoutCounts(const internal::TopologyReport& report) {
  Counts sum;
  for (const internal::GraphComponent& component : report.graph.components) {
    const Counts own = countsOf(report, component.id);
    sum += component.isSpout ? own : Counts{.executed = own.executed, .errors = own.errors, .late = own.late};
  }
  return sum;
}

std::string headline(const internal::ErrorReport& error) {
  std::string text = "worker " + error.worker.text();
  if (!error.component.empty()) text += fmt::format(", component '{}'", error.component);
  if (!error.signal.empty() && error.message.find(error.signal) == std::string::npos) text += ": " + error.signal;
  return error.message.empty() ? text : text + ": " + error.message;
}

std::string utcText(std::chrono::sys_time<std::chrono::milliseconds> time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, (time - whole).count());
}

}  // namespace bora::cli
