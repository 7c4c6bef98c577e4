// `bora savepoint`: has a checkpoint copied to a folder of its own, and prints the path.
#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/topology_watch.hpp"
#include "cli/verbs.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using internal::Savepoint;
using internal::SavepointRequest;
using internal::TopologyReport;
using std::chrono::system_clock;
namespace rpc = internal::nimbus_rpc;

constexpr Option kStopOption{.name = "stop", .help = "End the topology with it, so that nothing is committed after it"};
constexpr Option kStopDrainOption{
    .name = kDrainOption.name,
    .letter = kDrainOption.letter,
    .value = kDrainOption.value,
    .help = "With --stop: wait at most so long for the drain; by default twice the message timeout"};
constexpr auto kSavepointPause = 20ms;
/// For the workers to exit, and the checkpoints to be removed.
constexpr auto kRemovalTime = 60s;

/// "words-20300131T235959Z-5f3a9c01"
std::string newSavepointName(const std::string& topology) {
  std::string time = utcText(std::chrono::floor<std::chrono::seconds>(system_clock::now()));
  time.erase(time.find('.'));
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  return fmt::format("{}-{}Z-{}", topology, time, internal::newId().substr(0, 8));
}

/// It may take any time, since state may have any size. Keeps `stateDir` up to date: only workers know it.
void awaitSavepoint(NimbusClient& nimbus, const SavepointRequest& request, const std::string& id,
                    std::string& stateDir) {
  for (std::string problem;; std::this_thread::sleep_for(kSavepointPause)) {
    const std::optional<TopologyReport> report = nimbus.describe(request.name, id);
    if (!report) throw Error{fmt::format("'{}' was killed", request.name)};
    if (!report->stateDir.empty()) stateDir = report->stateDir;
    const auto savepoint = std::ranges::find(report->savepoints, request.savepoint, &Savepoint::name);
    if (savepoint == report->savepoints.end()) {
      throw Error{fmt::format("'{}' is {}, and no longer knows of the savepoint", request.name, report->status)};
    }
    if (savepoint->done && savepoint->error.empty()) return;
    if (savepoint->done) {
      throw Error{fmt::format("the savepoint of '{}' failed: {}{}", request.name, savepoint->error,
                              report->status == "FAILED" ? ": " + report->problem : "")};
    }
    if (std::exchange(problem, report->problem) != report->problem && !problem.empty()) tell("waiting: " + problem);
  }
}

ExitStatus savepoint(const Arguments& arguments) {
  SavepointRequest request;
  request.name = checkedTopologyName(arguments.operands[0]);
  request.savepoint = newSavepointName(request.name);
  request.stop = arguments.has(kStopOption.name);
  request.longestWait = longestDrain(arguments);
  if (request.longestWait && !request.stop) throw UsageError{"-w is for --stop"};

  NimbusClient nimbus{arguments};
  TopologyReport report = nimbus.describe(request.name);
  TopologyWatch watch{nimbus, request.name, report.id, system_clock::now()};
  if (report.takesCheckpoints && report.stateDir.empty() && !report.workers.empty()) {
    report = watch.await("been heard from", nimbus.config().workerStartTimeout,
                         [](const TopologyReport& latest) { return !latest.stateDir.empty(); });
  }
  const internal::Accepted accepted = nimbus.call(rpc::kSavepoint, request, kWriteTimeout);
  awaitSavepoint(nimbus, request, accepted.id, report.stateDir);
  fmt::print("{}\n", (std::filesystem::path{report.stateDir} / "savepoints" / request.savepoint).native());
  std::fflush(stdout);
  if (!request.stop) return ExitStatus::Done;

  try {
    nimbus.call(rpc::kForget, {accepted.id}, kWriteTimeout);
    watch.awaitRemoval(kRemovalTime);
  } catch (const NoSuchTopology&) {  // NOLINT(bugprone-empty-catch): it has gone already
  }
  tell(fmt::format("stopped '{}'", request.name));
  return ExitStatus::Done;
}

std::string savepointDetails() {
  return "A savepoint is a copy of a checkpoint that needs no other folder, may be moved, and stays until you\n"
         "remove it. Its path is all that goes to standard output; give it to 'bora submit --from'.\n"
         "With --stop the topology drains first, and is gone when the command returns. If the savepoint\n"
         "fails, or the drain takes longer than -w, it runs on.\n";
}

}  // namespace

Verb savepointVerb() {
  return {.name = "savepoint",
          .summary = "Save a topology's state, to start from it later",
          .operands = {"NAME"},
          .options = {kStopOption, kStopDrainOption, kConfigFileOption},
          .details = savepointDetails,
          .run = savepoint};
}

}  // namespace bora::cli
