// `bora activate`, `deactivate`, `rebalance` and `kill`. Each returns when its effect is real.
#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/topology_watch.hpp"
#include "cli/verbs.hpp"
#include "coordination/validation.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using internal::Accepted;
using internal::TopologyReport;
using std::chrono::system_clock;
namespace rpc = internal::nimbus_rpc;

constexpr Option kWorkersOption{.name = "workers", .letter = 'n', .value = "WORKERS", .help = "Use so many workers"};
constexpr Option kExecutorsOption{.name = "executors",
                                  .letter = 'e',
                                  .value = "COMPONENT=EXECUTORS",
                                  .help = "Give a component so many executors",
                                  .repeats = true};

/// For workers to obey, or to be replaced if they do not.
constexpr std::chrono::seconds kObeyTime{60};

ExitStatus setActive(const Arguments& arguments, bool active) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  NimbusClient nimbus{arguments};
  const auto since = system_clock::now();
  const Accepted accepted = nimbus.call(active ? rpc::kActivate : rpc::kDeactivate, {name}, kWriteTimeout);
  const TopologyReport report = TopologyWatch{nimbus, name, accepted.id, since}.await(
      active ? "resumed" : "paused", kObeyTime, &TopologyReport::settled);
  tell(fmt::format("'{}' is {}", name, report.status));
  return ExitStatus::Done;
}

internal::ChangeRequest changeRequest(const Arguments& arguments) {
  internal::ChangeRequest request;
  request.name = checkedTopologyName(arguments.operands[0]);
  request.longestWait = longestDrain(arguments);
  return request;
}

internal::Scale scaleOf(const Arguments& arguments) {
  internal::Scale scale;
  for (const std::string& text : arguments.values(kWorkersOption.name))
    scale.workers = parseCount("-n", text, internal::kMaxWorkers);
  for (const std::string& text : arguments.values(kExecutorsOption.name)) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0) {
      throw UsageError{fmt::format("-e takes COMPONENT=EXECUTORS, not {}", internal::quoted(text))};
    }
    const std::string component = text.substr(0, equals);
    if (!scale.executors.emplace(component, parseCount("-e", text.substr(equals + 1), internal::kMaxTasks)).second) {
      throw UsageError{fmt::format("-e names {} twice", internal::quoted(component))};
    }
  }
  return scale;
}

ExitStatus rebalance(const Arguments& arguments) {
  internal::ChangeRequest request = changeRequest(arguments);
  request.scale = scaleOf(arguments);
  NimbusClient nimbus{arguments};
  const auto since = system_clock::now();
  const TopologyReport before = nimbus.describe(request.name);
  const Accepted accepted = nimbus.call(rpc::kRebalance, request, kWriteTimeout);
  const auto patience = request.longestWait.value_or(before.graph.messageTimeout) + nimbus.config().workerStartTimeout;
  const TopologyReport after = TopologyWatch{nimbus, request.name, accepted.id, since}.await(
      "been rebalanced", patience,
      [&](const TopologyReport& report) { return report.generation > accepted.generation && report.settled; });
  throwIfUndone(after, "rebalanced");
  if (after.status == "FINISHED") {
    tell(fmt::format("'{}' is FINISHED", request.name));
  } else {
    tell(fmt::format("'{}' is {}, with {} on {}", request.name, after.status,
                     counted(after.graph.executorCount(), "executor"), counted(after.workers.size(), "worker")));
  }
  return ExitStatus::Done;
}

ExitStatus kill(const Arguments& arguments) {
  const internal::ChangeRequest request = changeRequest(arguments);
  NimbusClient nimbus{arguments};
  const TopologyReport before = nimbus.describe(request.name);
  try {
    const Accepted accepted = nimbus.call(rpc::kKill, request, kWriteTimeout);
    TopologyWatch{nimbus, request.name, accepted.id, system_clock::now()}.awaitRemoval(
        request.longestWait.value_or(before.graph.messageTimeout) + kObeyTime);
  } catch (const NoSuchTopology&) {  // NOLINT(bugprone-empty-catch): a request whose reply was lost has removed it
  }
  tell(fmt::format("killed '{}'", request.name));
  return ExitStatus::Done;
}

std::string rebalanceDetails() {
  return "The spouts stop, tuples in flight are processed, and new workers resume where the old ones ended.\n"
         "Managed state moves with its keys.\n"
         "What is not named stays as it is. A component may get more executors than it has tasks,\n"
         "unless setNumTasks fixed their number.\n";
}

std::string killDetails() {
  return "The spouts stop and tuples in flight are processed. Then the workers exit, and the cluster\n"
         "forgets the topology, its progress and its checkpoints. Savepoints stay.\n";
}

}  // namespace

Verb activateVerb() {
  return {.name = "activate",
          .summary = "Let a topology's spouts emit again",
          .operands = {"NAME"},
          .options = {kConfigFileOption},
          .run = [](const Arguments& arguments) { return setActive(arguments, true); }};
}

Verb deactivateVerb() {
  return {.name = "deactivate",
          .summary = "Pause a topology's spouts",
          .operands = {"NAME"},
          .options = {kConfigFileOption},
          .run = [](const Arguments& arguments) { return setActive(arguments, false); }};
}

Verb rebalanceVerb() {
  return {.name = "rebalance",
          .summary = "Change a topology's workers and executors",
          .operands = {"NAME"},
          .options = {kWorkersOption, kExecutorsOption, kDrainOption, kConfigFileOption},
          .details = rebalanceDetails,
          .run = rebalance};
}

Verb killVerb() {
  return {.name = "kill",
          .summary = "Stop a topology and remove it from the cluster",
          .operands = {"NAME"},
          .options = {kDrainOption, kConfigFileOption},
          .details = killDetails,
          .run = kill};
}

}  // namespace bora::cli
