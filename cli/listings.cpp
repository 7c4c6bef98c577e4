// `bora list`, `describe` and `errors`.
#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include "cli/cluster_arguments.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/quantities.hpp"
#include "cli/reports.hpp"
#include "cli/supervisor_clients.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "connectors/terminal_text.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using internal::forTerminal;
using internal::TopologyReport;
using std::to_string;

std::string age(const TopologyReport& topology) {
  if (topology.submittedAt == std::chrono::sys_seconds{}) return "-";
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return ageText(static_cast<double>((now - topology.submittedAt).count()));
}

void printTopologies(const std::vector<TopologyReport>& topologies) {
  std::vector<Row> rows{{"NAME", "STATUS", "WORKERS", "EXECUTORS", "EMITTED", "ACKED", "FAILED", "AGE", ""}};
  for (const TopologyReport& topology : topologies) {
    const Counts counts = spoutCounts(topology);
    if (!topology.problem.empty()) rows.front().back() = "PROBLEM";
    rows.push_back({topology.name, topology.status, to_string(topology.workers.size()),
                    to_string(topology.graph.executorCount()), to_string(counts.emitted), to_string(counts.acked),
                    to_string(counts.failed), age(topology), internal::abbreviated(topology.problem, 60)});
  }
  printTable("<<>>>>>><", rows);
}

void printComponents(const TopologyReport& topology) {
  std::vector<internal::GraphComponent> components = topology.graph.components;
  std::ranges::stable_sort(components, {}, &internal::GraphComponent::rank);
  std::vector<Row> rows{
      {"COMPONENT", "KIND", "EXECUTORS", "TASKS", "EXECUTED", "EMITTED", "ACKED", "FAILED", "ERRORS", "LATE"}};
  for (const internal::GraphComponent& component : components) {
    const Counts counts = countsOf(topology, component.id);
    rows.push_back({component.id, component.isSpout ? "spout" : "bolt", to_string(component.executors),
                    to_string(component.tasks()), component.isSpout ? "-" : to_string(counts.executed),
                    to_string(counts.emitted), to_string(counts.acked), to_string(counts.failed),
                    to_string(counts.errors), to_string(counts.late)});
  }
  printTable("<<>>>>>>>>", rows);
}

void printWorkers(const TopologyReport& topology) {
  const std::vector<ExecutorView> executors = executorsOf(topology.graph);
  std::vector<Row> rows{{"WORKER", "PID", "STATE", "EXECUTORS [TASKS]"}};
  for (const internal::WorkerReport& worker : topology.workers) {
    std::vector<std::string> shown;
    for (const internal::ExecutorId id : worker.assignment.executors) {
      const auto& [component, tasks] = executors.at(id);
      shown.push_back(tasks.size() > 1 ? fmt::format("{}[{}-{}]", component, tasks.front(), tasks.back())
                                       : fmt::format("{}[{}]", component, fmt::join(tasks, "")));
    }
    rows.push_back({worker.assignment.slot.address.text(), worker.pid > 0 ? to_string(worker.pid) : "-",
                    std::string{stateName(worker.state)}, to_string(fmt::join(shown, " "))});
  }
  printTable("<><<", rows);
  for (const internal::WorkerReport& worker : topology.workers) {
    if (worker.malformedFrames == 0) continue;
    fmt::print("The worker at {} has dropped {}.\n", forTerminal(worker.assignment.slot.address.text()).text,
               counted(worker.malformedFrames, "malformed frame"));
  }
}

/// "last 12 (5301 bytes in 4 ms); 12 committed, 0 failed, 1 rollback"
std::string checkpointSummary(const TopologyReport& topology) {
  const internal::CheckpointCounts& counts = topology.checkpoints;
  std::string last = counts.lastId == 0 ? "none seen yet" : fmt::format("last {}", counts.lastId);
  if (counts.lastTime.count() > 0)
    last += fmt::format(" ({} bytes in {} ms)", counts.lastBytes, counts.lastTime.count());
  return fmt::format("{}; {} committed, {} failed, {}", last, counts.committed, counts.failed,
                     counted(topology.rollbacks, "rollback"));
}

ExitStatus list(const Arguments& arguments) {
  NimbusClient nimbus{arguments};
  const std::vector<TopologyReport> topologies = nimbus.call(internal::nimbus_rpc::kList, {});
  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", listJson(topologies));
    return ExitStatus::Done;
  }
  const internal::ClusterReport cluster = nimbus.cluster();
  if (!topologies.empty()) printTopologies(topologies);
  std::fflush(stdout);
  std::string summary =
      fmt::format("{}{}, {}", topologies.empty() ? "no topologies; " : "",
                  counted(cluster.supervisors.size(), "supervisor"), counted(cluster.freeSlots, "free slot"));
  if (!cluster.nimbuses.empty()) summary += fmt::format("; the Nimbus at {} leads", cluster.nimbuses.front().text());
  if (cluster.nimbuses.size() > 1) summary += fmt::format(", with {} on standby", cluster.nimbuses.size() - 1);
  tell(summary);
  return ExitStatus::Done;
}

ExitStatus describe(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const TopologyReport topology = NimbusClient{arguments}.describe(name);
  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", describeJson(topology));
    return ExitStatus::Done;
  }
  std::vector<Row> facts{{"Name:", topology.name}, {"Status:", topology.status}, {"Age:", age(topology)}};
  if (!topology.problem.empty()) facts.push_back({"Problem:", topology.problem});
  if (topology.takesCheckpoints) facts.push_back({"Checkpoints:", checkpointSummary(topology)});
  if (!topology.refusal.empty()) facts.push_back({"Undone change:", topology.refusal});
  printTable("<<", facts);
  if (!topology.graph.components.empty()) {
    fmt::print("\n");
    printComponents(topology);
  }
  if (!topology.workers.empty()) {
    fmt::print("\n");
    printWorkers(topology);
  }
  return ExitStatus::Done;
}

ExitStatus errors(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  NimbusClient nimbus{arguments};
  const TopologyReport topology = nimbus.describe(name);
  if (topology.id.empty()) throw Error{fmt::format("'{}' is {}: {}", name, topology.status, topology.problem)};
  SupervisorClients supervisors{nimbus};
  supervisors.refresh(topology);
  const auto found = supervisors.errorsOf(topology.id);
  if (!found) throw Error{"no supervisor answered"};

  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", errorsJson(*found));
    return ExitStatus::Done;
  }
  if (found->empty()) tell(fmt::format("'{}' has reported no errors", name));
  for (const internal::ErrorReport& error : *found) {
    fmt::print("{} {}\n", utcText(error.time), forTerminal(headline(error)).text);
    for (const std::string& frame : error.stack) fmt::print("    {}\n", forTerminal(frame).text);
  }
  return ExitStatus::Done;
}

}  // namespace

Verb listVerb() {
  return {.name = "list",
          .summary = "List the cluster's topologies",
          .options = {kJsonOption, kConfigFileOption},
          .run = list};
}

Verb describeVerb() {
  return {.name = "describe",
          .summary = "Show a topology's status, counts and workers",
          .operands = {"NAME"},
          .options = {kJsonOption, kConfigFileOption},
          .run = describe};
}

Verb errorsVerb() {
  return {.name = "errors",
          .summary = "Show a topology's latest errors and crashes",
          .operands = {"NAME"},
          .options = {kJsonOption, kConfigFileOption},
          .run = errors};
}

}  // namespace bora::cli
