#include "cli/local_ui.hpp"

#include <unistd.h>

#include <condition_variable>
#include <numeric>

#include <fmt/core.h>

#include "cli/signals.hpp"
#include "supervisor/ports.hpp"
#include "topology-api/recent_log.hpp"
#include "web/api/api.hpp"

namespace bora::cli {
namespace {

using internal::momentNow;
using internal::TopologyReport;
using internal::WorkerState;
using std::chrono::milliseconds;

constexpr milliseconds kViewInterval{500};

internal::Address loopback(std::uint16_t port) {
  return {"127.0.0.1", port};
}

TopologyReport outlineOf(const internal::Topology& topology, const std::string& fallbackName) {
  TopologyReport outline{.name = topology.config().get("topology.name", fallbackName),
                         .id = internal::newId(),
                         .status = {},
                         .submittedAt = std::chrono::floor<std::chrono::seconds>(momentNow()),
                         .settled = true,
                         .hasStarted = true,
                         .graph = internal::graphOf(topology)};
  outline.graph.workers = 1;
  std::vector<internal::ExecutorId> executors(outline.graph.executorCount());
  std::iota(executors.begin(), executors.end(), internal::ExecutorId{0});
  outline.workers.push_back(
      {.assignment = {.slot = {"local", LocalOperations::workerAddress()}, .executors = std::move(executors)},
       .pid = ::getpid()});
  return outline;
}

/// The topology's status, and its worker's state.
std::pair<const char*, WorkerState> stateOf(internal::LocalRun& run, const LocalOperations& operations) {
  const bool hasEnded = run.waitFor({});
  if (run.failure()) return {"FAILED", WorkerState::Failed};
  if (operations.isKilled() || stopRequested())
    return {"KILLED", hasEnded ? WorkerState::Drained : WorkerState::Draining};
  if (hasEnded) return {"FINISHED", WorkerState::Finished};
  if (operations.isActive()) return {"ACTIVE", WorkerState::Active};
  return {"INACTIVE", WorkerState::Inactive};
}

}  // namespace

void LocalUi::prepare(std::uint16_t port) {
  if (const auto probe = internal::PortReservation::available(loopback(port)); !probe) {
    throw Error{fmt::format("cannot serve the web UI at {}: {}", loopback(port).text(), probe.problem())};
  }
  internal::keepRecentLog();
}

LocalUi::LocalUi(internal::LocalRun& run, const RecentErrors& errors, const internal::Topology& topology,
                 const std::string& fallbackName, std::uint16_t port)
    : run_(run),
      errors_(errors),
      outline_(outlineOf(topology, fallbackName)),
      operations_(run, errors),
      server_({.address = loopback(port), .tokens = tokens_}, internal::apiHandler(metrics_, operations_)) {
  metrics_.follow({.leads = true, .topologies = {report()}}, momentNow());
  refresher_ = std::jthread{[this](const std::stop_token& stop) { keepFresh(stop); }};
}

TopologyReport LocalUi::report() {
  TopologyReport report = outline_;
  std::tie(report.status, report.workers.front().state) = stateOf(run_, operations_);
  report.problem = errors_.withoutSecrets(run_.failure().value_or(""));
  const TopologyStats stats = run_.stats();
  for (const auto& [component, counts] : stats.components) report.counts[component] += counts;
  report.takesCheckpoints = run_.takesCheckpoints();
  report.checkpoints = {.committed = stats.checkpoints.committed,
                        .failed = stats.checkpoints.failed,
                        .lastId = stats.checkpoints.lastId,
                        .lastBytes = stats.checkpoints.lastBytes,
                        .lastTime = std::chrono::round<milliseconds>(stats.checkpoints.lastTime)};
  report.rollbacks = stats.rollbacks;
  return report;
}

void LocalUi::refresh() {
  // It is taken before the readings and shown after them, so that a run that shows as ended has its last counts.
  internal::Overview overview{.leads = true, .topologies = {report()}};
  for (internal::WorkerReading& reading : run_.readings()) {
    reading.topologyId = outline_.id;
    metrics_.hear(reading, momentNow());
  }
  metrics_.follow(std::move(overview), momentNow());
}

void LocalUi::keepFresh(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, kViewInterval, [&] { return stop.stop_requested(); })) refresh();
}

}  // namespace bora::cli
