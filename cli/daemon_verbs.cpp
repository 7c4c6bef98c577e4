// `bora nimbus`, `bora supervisor`, and the `bora worker` that a supervisor runs.
#include <fmt/core.h>

#include <bora/task_context.hpp>

#include "cli/cluster_operations.hpp"
#include "cli/daemon.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/topology_code.hpp"
#include "cli/verbs.hpp"
#include "nimbus/nimbus.hpp"
#include "supervisor/supervisor.hpp"
#include "supervisor/worker_slot.hpp"
#include "transport/secret.hpp"
#include "web/api/api.hpp"
#include "web/server.hpp"
#include "worker/cluster/worker_process.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;
using internal::ClusterConfig;

constexpr Option kDaemonFileOption{
    .name = "config", .value = "FILE", .help = "The cluster's settings; by default bora.yaml in BORA_HOME"};
constexpr Option kStopWorkersOption{.name = "stop-workers",
                                    .help = "Only stop the workers that a stopped supervisor has left running"};

std::optional<fs::path> configFileOf(const Arguments& arguments) {
  if (arguments.has(kDaemonFileOption.name)) return arguments.values(kDaemonFileOption.name).front();
  const fs::path usual = internal::boraHome() / "bora.yaml";
  return fs::exists(usual) ? std::optional{usual} : std::nullopt;
}

/// Lets `bora cluster` find one of its daemons that was started by hand.
void announce(std::string_view verb, const ClusterConfig& config) {
  internal::makePrivateDirectory(config.localDir);
  try {
    internal::DetachedProcess::recordSelf(processFileOf(verb, config.localDir));
  } catch (const Error& error) {
    // On a full disk, it is the daemons that can make room.
    tell(fmt::format("'bora cluster' will not find this daemon: {}", error.what()));
  }
}

internal::HttpOptions httpOptionsOf(const ClusterConfig& config, const internal::Secret& secret) {
  return {.address = config.ui,
          .machineName = config.host,
          .allowedHosts = config.uiAllowedHosts,
          .certificate = config.uiCertificate,
          .key = config.uiKey,
          .tokens = internal::HttpTokens::of(secret)};
}

ExitStatus nimbus(const Arguments& arguments) {
  handleStopSignals();
  const ClusterConfig config = ClusterConfig::load(configFileOf(arguments));
  internal::makePrivateDirectory(fs::absolute(config.secretFile).parent_path());
  const internal::Secret secret = internal::Secret::loadOrCreate(config.secretFile);
  announce("nimbus", config);

  internal::MetricsStore metrics;
  const std::unique_ptr<internal::Operations> operations = clusterOperations(config);
  std::optional<internal::HttpServer> server;
  internal::UiReport ui;
  const Logger log{"ui"};
  try {
    ui.url = server.emplace(httpOptionsOf(config, secret), internal::apiHandler(metrics, *operations)).url();
    log.info("serving at " + ui.url);
    if (!server->isLoopback() && config.uiCertificate.empty()) {
      log.warn("ui.host is not loopback and ui.https.certificate is not set, so tokens travel in clear");
    }
  } catch (const internal::CannotListen& error) {
    // Topologies need their Nimbus more than it needs its UI.
    ui.problem = fmt::format("{}; set another ui.port or ui.host", error.what());
    log.warn(ui.problem);
  }
  internal::runNimbus(config, metrics, ui, stopRequested);
  return ExitStatus::Done;
}

ExitStatus stopLeftWorkers(const ClusterConfig& config) {
  std::vector<internal::LocalFolder> folders;
  // Its lock refuses this while the supervisor runs.
  if (fs::exists(config.localDir / "supervisor")) folders.emplace_back(config.localDir);
  const std::size_t count = internal::stopWorkers(folders, config.workerShutdownGrace);
  tell(fmt::format("stopped {} worker{}", count, count == 1 ? "" : "s"));
  return ExitStatus::Done;
}

ExitStatus supervisor(const Arguments& arguments) {
  handleStopSignals();
  const std::optional<fs::path> file = configFileOf(arguments);
  const ClusterConfig config = ClusterConfig::load(file);
  if (arguments.has(kStopWorkersOption.name)) return stopLeftWorkers(config);
  internal::Secret::load(config.secretFile);  // before anything is written
  announce("supervisor", config);
  internal::runSupervisor(config, file.value_or(""), stopRequested);
  return ExitStatus::Done;
}

ExitStatus worker(const Arguments& arguments) {
  internal::runWorkerProcess(arguments.operands[0], loadUnpackedCode);
}

std::string nimbusDetails() {
  return "It takes submissions and assigns their workers to slots. Of several, one leads\n"
         "and the others stand by. It creates the cluster's secret if there is none; copy\n"
         "that file to the other machines. SIGTERM or Ctrl-C stops it, and no worker.\n"
         "It also serves the web UI, the REST API and /metrics; see 'bora ui'.\n";
}

std::string supervisorDetails() {
  return "It offers this machine's slots, and starts and restarts the workers that are\n"
         "assigned to them. It needs a copy of the cluster's secret. SIGTERM or Ctrl-C\n"
         "stops it and leaves the workers running, for the next supervisor to adopt.\n";
}

}  // namespace

Verb nimbusVerb() {
  return {.name = "nimbus",
          .summary = "Run a cluster's master daemon",
          .options = {kDaemonFileOption},
          .details = nimbusDetails,
          .run = nimbus};
}

Verb supervisorVerb() {
  return {.name = "supervisor",
          .summary = "Run the daemon that keeps a machine's workers",
          .options = {kDaemonFileOption, kStopWorkersOption},
          .details = supervisorDetails,
          .run = supervisor};
}

Verb workerVerb() {
  return {.name = "worker",
          .summary = "Run a worker for a supervisor",
          .operands = {"LAUNCH_FILE"},
          .run = worker,
          .hidden = true};
}

}  // namespace bora::cli
