// `bora submit`: checks a topology here, sends it to the cluster, and waits until it runs.
#include "cli/submit.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "cli/cluster_arguments.hpp"
#include "cli/graph_reader.hpp"
#include "cli/held_signals.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/topology_watch.hpp"
#include "cli/verbs.hpp"
#include "os/files.hpp"
#include "os/scratch_folder.hpp"
#include "state/stored_checkpoint.hpp"
#include "topology-api/log_levels.hpp"
#include "topology-api/text.hpp"
#include "transport/code_file.hpp"
#include "transport/code_store.hpp"
#include "yaml-topology/yaml_topology.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;
using internal::Accepted;
using internal::RpcClient;
using internal::Submission;
using internal::TopologyReport;

constexpr Option kNameOption{
    .name = "name", .value = "NAME", .help = "What the cluster calls it; by default the name in a YAML file"};
constexpr Option kStartFromOption{
    .name = "from", .value = "PATH", .help = "Start with the state of a savepoint or a checkpoint"};

/// For the entry point to return, unless workers get less.
constexpr std::chrono::milliseconds kBuildTime{30'000};
/// For the spouts to begin, once all tasks are prepared. A topology that crashes on its first tuple has started all the
/// same.
constexpr std::chrono::seconds kSettleTime{1};

fs::path makeTemporaryFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "bora-submit-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) internal::throwErrno("create the folder", pattern);
  return pattern;
}

void upload(RpcClient& nimbus, const fs::path& bundle, const std::string& hash) {
  HeldSignals::check();
  // The upload itself would be far more patient with a Nimbus that is frozen.
  internal::call(nimbus, internal::nimbus_rpc::kCluster, {}, kReadTimeout);
  internal::uploadBundle(nimbus, bundle, hash);
}

/// Standbys fetch the code by themselves, but the leader might die before they have.
void uploadToStandbys(NimbusClient& nimbus, const internal::ClusterReport& cluster, const fs::path& bundle,
                      const std::string& hash) {
  for (std::size_t i = 1; i < cluster.nimbuses.size(); ++i) {
    try {
      RpcClient standby{nimbus.secret(), cluster.nimbuses[i]};
      upload(standby, bundle, hash);
    } catch (const internal::RpcError& error) {
      tell(fmt::format("the standby Nimbus at {} has no copy of the code yet: {}", cluster.nimbuses[i].text(),
                       error.what()));
    }
  }
}

/// What is sent: a file as it is, or a SQL job.
struct Code {
  fs::path file;
  std::optional<std::string> frozenJob{};
};

Accepted checkAndSend(NimbusClient& nimbus, const Code& given, const std::vector<std::string>& resources,
                      Submission submission) {
  const internal::ClusterReport cluster = nimbus.cluster();
  const HeldSignals held;
  const internal::ScratchFolder scratch{makeTemporaryFolder()};
  const fs::path bundle = scratch.path() / "bundle";
  const fs::path code = scratch.path() / "code";
  const fs::path file = given.frozenJob ? scratch.path() / internal::kUnpackedSqlJob : given.file;
  if (given.frozenJob) internal::replaceFile(file, *given.frozenJob);
  internal::Program& program = submission.program;
  program.code = internal::writeBundle(file, {resources.begin(), resources.end()}, bundle, cluster.maxCodeBytes);
  // What is checked is what is sent, even if the user's files change meanwhile.
  internal::unpackBundle(bundle, program.code, code);
  program.graph = readGraph(code, submission, given.file, std::min(kBuildTime, nimbus.config().workerStartTimeout));

  uploadToStandbys(nimbus, cluster, bundle, program.code);
  Accepted accepted;
  nimbus.withLeader([&](RpcClient& leader) {
    // A standby refuses this, and is passed over. Its failure to store the code would end the command.
    internal::call(leader, internal::nimbus_rpc::kList, {}, kReadTimeout);
    upload(leader, bundle, program.code);
    HeldSignals::check();
    accepted = internal::call(leader, internal::nimbus_rpc::kSubmit, submission, kWriteTimeout);
  });
  return accepted;
}

/// The commonest surprise after `bora run`: a relative path means something else on a worker.
std::string hintAboutPaths(const Arguments& arguments, std::string_view failure) {
  for (const std::string& arg : arguments.topologyArgs) {
    std::error_code ignored;
    if (!fs::path{arg}.is_relative() || !fs::exists(arg, ignored)) continue;
    if (failure.find(internal::quoted(arg)) == std::string_view::npos) continue;
    if (failure.find(std::generic_category().message(ENOENT)) == std::string_view::npos) continue;
    return "; workers have a working directory of their own, so give an absolute path or send the file with --resource";
  }
  return {};
}

std::chrono::milliseconds drainTimeOf(NimbusClient& nimbus, const std::string& name) {
  try {
    return nimbus.describe(name).graph.messageTimeout;
  } catch (const NoSuchTopology&) {
    return {};
  }
}

bool hasChangedGoals(NimbusClient& nimbus, const std::string& name) {
  try {
    internal::OperatorNotes notes = nimbus.call(internal::nimbus_rpc::kNotes, {name});
    notes.erase(std::string{internal::kLogLevelsTopic});
    return !notes.empty();
  } catch (const NoSuchTopology&) {
    return false;
  }
}

/// Nobody can check that a bolt gives the same results with other executors, or after a restart, so the user is told.
void tellOfAutoscaling(const internal::Graph& graph) {
  std::vector<std::string> ranges;
  for (const internal::GraphComponent& component : graph.components) {
    if (const std::optional<internal::ScaleBounds>& bounds = component.autoscale) {
      ranges.push_back(fmt::format("{} ({} to {})", internal::quoted(component.id), bounds->least, bounds->most));
    }
  }
  if (ranges.empty()) return;
  tell(fmt::format("autoscaling sets the executors of {}", fmt::join(ranges, ", ")));
  tell("each step restarts every bolt, and only managed state is kept; setNumTasks fixes a bolt's number of tasks");
}

TopologyReport awaitStart(TopologyWatch& watch, const Accepted& accepted, std::chrono::milliseconds patience) {
  std::optional<std::chrono::steady_clock::time_point> startedAt;
  return watch.await("started", patience, [&](const TopologyReport& report) {
    if (!report.hasStarted || report.generation <= accepted.generation || report.status == "REBALANCING") return false;
    if (!startedAt) startedAt = std::chrono::steady_clock::now();
    return report.settled || std::chrono::steady_clock::now() - *startedAt > kSettleTime;
  });
}

std::optional<internal::From> startingPoint(const Arguments& arguments) {
  if (!arguments.has(kStartFromOption.name)) return std::nullopt;
  const fs::path given = arguments.values(kStartFromOption.name).front();
  if (given.empty()) throw UsageError{"--from needs the path of a savepoint"};
  fs::path path = fs::absolute(given);
  if (!path.has_filename()) path = path.parent_path();
  // A client need not have the workers' file system, but a relative path can only mean its own.
  if (std::error_code unknown; given.is_relative() || fs::exists(path.parent_path(), unknown)) {
    std::ignore = internal::StoredCheckpoint{internal::realFileSystem(), path};
  }
  return internal::From{path, internal::newId()};
}

/// Checks what can be checked without running any of the user's code, and returns the topology's name.
std::string inspect(const fs::path& file, const Arguments& arguments) {
  std::optional<std::string> name;
  if (arguments.has(kNameOption.name)) name = checkedTopologyName(arguments.values(kNameOption.name).front());
  const Config overrides = configOverrides(arguments);
  if (internal::isYamlFile(file)) {
    const yaml::YamlTopology topology{file, file.parent_path()};
    name = topology.checkForCluster(arguments.topologyArgs, overrides, name, arguments.values(kResourceOption.name));
  } else if (name && !internal::isSqlFile(file)) {
    internal::checkTopologyLibrary(file);
  }
  if (name) return *name;
  throw UsageError{
      fmt::format("'bora submit' needs --name NAME{}", internal::isYamlFile(file) ? ", or a name in the file" : "")};
}

void send(const Code& code, const std::string& name, const Arguments& arguments) {
  // Not among the initialisers, where GCC 12 destroys the earlier members twice if it throws.
  const std::optional<internal::From> from = startingPoint(arguments);
  const Submission submission{.name = name,
                              .id = internal::newId(),
                              .program = {.code = {},
                                          .args = arguments.topologyArgs,
                                          .overrides = configOverrides(arguments).entries(),
                                          .graph = {}},
                              .replace = arguments.has(kReplaceOption.name),
                              .from = from};

  NimbusClient nimbus{arguments};
  auto patience = nimbus.config().workerStartTimeout;
  if (submission.replace) patience += drainTimeOf(nimbus, submission.name);
  const bool dropsGoals = submission.replace && hasChangedGoals(nimbus, submission.name);
  const auto since = std::chrono::system_clock::now();
  const Accepted accepted = checkAndSend(nimbus, code, arguments.values(kResourceOption.name), submission);

  TopologyWatch watch{nimbus, submission.name, accepted.id, since};
  try {
    const TopologyReport report = awaitStart(watch, accepted, patience);
    throwIfUndone(report, "replaced");
    if (dropsGoals) tell("what 'bora goal' had changed went with the old code");
    const bool follows = arguments.has(kWaitOption.name);
    if (!report.workers.empty()) {
      tell(fmt::format("'{}' is {}, with {} on {}", report.name, report.status,
                       counted(report.graph.executorCount(), "executor"), counted(report.workers.size(), "worker")));
    } else if (!follows) {
      tell(fmt::format("'{}' is {}", report.name, report.status));
    }
    tellOfAutoscaling(report.graph);
    if (follows) watch.followToEnd();
  } catch (const TopologyFailed& failure) {
    throw Error{failure.what() + hintAboutPaths(arguments, failure.what())};
  }
}

ExitStatus submit(const Arguments& arguments) {
  const fs::path file = locateTopology(arguments.operands[0]);
  const std::string name = inspect(file, arguments);
  if (internal::isSqlFile(file)) {
    submitJob(sql::Job{sql::readJob(file)}, name, arguments);
  } else {
    send({file}, name, arguments);
  }
  return ExitStatus::Done;
}

std::string submitDetails() {
  return "TOPOLOGY is a shared object that uses BORA_TOPOLOGY, a .yaml or .sql file, or the name of an example.\n"
         "What follows '--' becomes its args. A relative path among them starts at the resources,\n"
         "and libraries there can be loaded. The command returns once every worker runs.\n"
         "Interrupting it after that leaves the topology running.\n";
}

}  // namespace

void submitJob(const sql::Job& job, const std::string& name, const Arguments& arguments) {
  const Config overrides = configOverrides(arguments);
  send({"the SQL job", job.freeze(overrides, arguments.values(kResourceOption.name))}, name, arguments);
  const std::optional<std::string> obstacle = job.obstacleToExactlyOnce();
  if (obstacle && !overrides.contains("topology.guarantee")) {
    tell(fmt::format("it is at-least-once, so a failure may count rows twice, because of {}", *obstacle));
  }
}

Verb submitVerb() {
  return {.name = "submit",
          .summary = "Run a topology on the cluster",
          .operands = {"TOPOLOGY"},
          .options = {kNameOption, kReplaceOption, kStartFromOption, kResourceOption, kSetOption, kWaitOption,
                      kConfigFileOption},
          .takesTopologyArgs = true,
          .details = submitDetails,
          .run = submit};
}

}  // namespace bora::cli
