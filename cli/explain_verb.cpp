// `bora explain`: a topology's graph as it runs, and what its planners chose.
#include "cli/explain_verb.hpp"

#include <unistd.h>

#include <cstdio>
#include <iostream>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_board.hpp"
#include "cli/goal_report.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/table.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/topology_code.hpp"
#include "cli/verbs.hpp"
#include "connectors/terminal_text.hpp"
#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using internal::Explanation;
using internal::forTerminal;

/// While it lasts, standard output goes to standard error, so that what the user's code prints is not among the
/// results.
class DivertedOutput {
 public:
  DivertedOutput() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  DivertedOutput(const DivertedOutput&) = delete;
  DivertedOutput& operator=(const DivertedOutput&) = delete;
  ~DivertedOutput() {
    std::cout.flush();
    std::fflush(stdout);
    dup2(original_.get(), STDOUT_FILENO);
  }

 private:
  internal::Descriptor original_{dup(STDOUT_FILENO)};
};

std::string inputText(const internal::ExplainedInput& input) {
  std::string grouping = input.grouping;
  for (std::size_t i = 0; i < input.fields.size(); ++i) grouping += (i == 0 ? ": " : ", ") + input.fields[i];
  return fmt::format("{} ({}{})", input.source, input.stream == kDefaultStream ? "" : "stream " + input.stream + ", ",
                     grouping);
}

void printGraph(const Explanation& explanation) {
  std::vector<Row> rows{{"COMPONENT", "KIND", "EXECUTORS", "TASKS", "INPUTS"}};
  for (const internal::ExplainedComponent& component : explanation.components) {
    std::string inputs;
    for (const internal::ExplainedInput& input : component.inputs)
      inputs += (inputs.empty() ? "" : ", ") + inputText(input);
    rows.push_back({component.id, component.isSpout ? "spout" : "bolt", std::to_string(component.executors),
                    std::to_string(component.tasks), inputs});
  }
  printTable("<<>><", rows);
}

void printDecisions(const Explanation& explanation) {
  if (explanation.decisions.empty()) return fmt::print("\nIt runs as it was written.\n");
  for (const internal::ExplainedComponent& component : explanation.components) {
    std::vector<Row> rows;
    for (const internal::Decision& decision : explanation.decisions) {
      if (decision.component != component.id) continue;
      rows.push_back({"", decision.subject + ':', decision.choice});
      if (!decision.reason.empty()) rows.push_back({"", "", "why: " + decision.reason});
    }
    if (rows.empty()) continue;
    fmt::print("\nPlan for {}:\n", forTerminal(component.id).text);
    printTable("<<<", rows);
  }
}

ExitStatus show(const Arguments& arguments, const Explanation& explanation, const std::optional<GoalStatuses>& goals) {
  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", explanationJson(explanation, goals));
    return ExitStatus::Done;
  }
  printExplanation(explanation);
  for (const auto& [component, status] : goals.value_or(GoalStatuses{})) {
    fmt::print("\nStatus of {}:{}\n", forTerminal(component).text, status ? "" : " none yet");
    if (status) printGoalStatus(*status);
  }
  return ExitStatus::Done;
}

Explanation explanationOfCode(const Arguments& arguments) {
  const Config overrides = configOverrides(arguments);
  const std::filesystem::path file = locateTopology(arguments.operands[0]);
  const DivertedOutput diverted;
  return internal::explanationOf(*loadLocalCode(file)->build(arguments.topologyArgs, overrides, {}));
}

ExitStatus explainRunning(const Arguments& arguments, NimbusClient& nimbus, const internal::TopologyReport& topology) {
  const Explanation explanation = explanationOf(nimbus, topology);
  GoalStatuses goals;
  for (const std::string& component : componentsWithGoals(explanation)) goals[component];
  try {
    const ClusterBoard board{nimbus, topology};
    for (auto& [component, status] : goals) status = goalStatus(board, component);
  } catch (const Error& error) {
    tell(fmt::format("the status of its goals is missing: {}", error.what()));
  }
  tell(fmt::format("'{}' is {} on the cluster", topology.name, topology.status));
  return show(arguments, explanation, goals);
}

bool isCode(const std::string& operand) {
  try {
    std::ignore = locateTopology(operand);
    return true;
  } catch (const NoSuchTopology&) {
    return false;
  }
}

bool isName(const std::string& operand) {
  try {
    internal::checkTopologyName(operand);
    return true;
  } catch (const Error&) {
    return false;
  }
}

ExitStatus explain(const Arguments& arguments) {
  const std::string& operand = arguments.operands[0];
  if (!isName(operand) || arguments.has(kSetOption.name) || !arguments.topologyArgs.empty()) {
    return show(arguments, explanationOfCode(arguments), std::nullopt);
  }
  const bool namesCluster = arguments.has(kConfigFileOption.name);
  std::optional<NimbusClient> nimbus;
  internal::TopologyReport topology;
  try {
    topology = nimbus.emplace(arguments).describe(operand);
  } catch (const Error&) {
    // With no cluster at all, a name can only be that of some code.
    if (namesCluster || (nimbus && !isCode(operand))) throw;
    return show(arguments, explanationOfCode(arguments), std::nullopt);
  }
  if (topology.workers.empty() && !namesCluster && isCode(operand)) {
    return show(arguments, explanationOfCode(arguments), std::nullopt);
  }
  return explainRunning(arguments, *nimbus, topology);
}

std::string explainDetails() {
  return "Shows the graph with the components that Bora adds, and what it chose for goals, samplers and\n"
         "sketches, and why. TOPOLOGY is a shared object, a .yaml or .sql file or an example, which is built\n"
         "but not run, or the name of a running topology, whose goals are shown as they stand. A running\n"
         "topology comes before an example of its name, unless -c or args are given.\n";
}

}  // namespace

void printExplanation(const Explanation& explanation) {
  printGraph(explanation);
  printDecisions(explanation);
}

Verb explainVerb() {
  return {.name = "explain",
          .summary = "Show how a topology is planned, and why",
          .operands = {"TOPOLOGY"},
          .options = {kSetOption, kJsonOption, kConfigFileOption},
          .takesTopologyArgs = true,
          .details = explainDetails,
          .run = explain};
}

}  // namespace bora::cli
