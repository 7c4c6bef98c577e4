#include "cli/worker_client.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using internal::TopologyReport;

internal::Address supervisorOf(const internal::ClusterReport& cluster, const internal::Slot& slot) {
  const auto found = std::ranges::find(cluster.supervisors, slot.supervisor, &internal::SupervisorRecord::id);
  if (found != cluster.supervisors.end()) return found->address;
  throw Error{fmt::format("the worker at {} cannot be asked, since its supervisor is gone", slot.address.text())};
}

void checkHasWorkers(const TopologyReport& topology) {
  if (!topology.workers.empty()) return;
  throw Error{fmt::format("topology '{}' is {}, and has no live state", topology.name, topology.status)};
}

}  // namespace

WorkerClient::WorkerClient(const NimbusClient& nimbus, const internal::ClusterReport& cluster, std::string topologyId,
                           const internal::Slot& slot, std::chrono::milliseconds patience)
    : topologyId_(std::move(topologyId)),
      address_(slot.address),
      patience_(patience),
      supervisor_(nimbus.secret(), supervisorOf(cluster, slot)) {}

std::string WorkerClient::ask(std::string_view method, std::string body) {
  const std::string failure = fmt::format("the worker at {} gave no answer: ", address_.text());
  internal::QueryAnswer answer;
  try {
    answer = relay({internal::newId(), topologyId_, address_.port, std::string{method}, std::move(body)});
  } catch (const Error& error) {
    throw Error{failure + error.what()};
  }
  if (!answer.error.empty()) throw WorkerRefusal{failure + answer.error, failure.size()};
  return std::move(answer.body);
}

internal::QueryAnswer WorkerClient::relay(const internal::WorkerQuery& query) {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  std::string json;
  for (auto pause = 1ms; json.size() <= internal::kMaxJsonBytes;) {
    const internal::QueryProgress progress =
        internal::call(supervisor_, internal::supervisor_rpc::kQuery, query, kReadTimeout);
    json += progress.bytes;
    if (progress.complete) break;
    if (std::chrono::steady_clock::now() > deadline) throw Error{"it took too long"};
    if (progress.bytes.empty()) std::this_thread::sleep_for(pause = std::min(2 * pause, 50ms));
  }
  if (json.empty()) throw Error{"it has exited"};
  return internal::fromJson<internal::QueryAnswer>(json);
}

void checkComponent(const TopologyReport& topology, const std::string& component) {
  std::vector<std::string> known;
  known.reserve(topology.graph.components.size());
  for (const internal::GraphComponent& other : topology.graph.components) known.push_back(other.id);
  if (known.empty() || std::ranges::count(known, component) > 0) return;
  throw Error{
      fmt::format("there is no component {}{}", internal::quoted(component), internal::suggestion(component, known))};
}

std::vector<internal::WorkerReport> reportsOfWorkers(const TopologyReport& topology,
                                                     const std::optional<std::string>& component) {
  if (component) checkComponent(topology, *component);
  checkHasWorkers(topology);
  const std::vector<std::size_t> componentOf = topology.graph.componentOfExecutors();
  const auto isWanted = [&](internal::ExecutorId id) {
    return !component || topology.graph.components[componentOf[id]].id == *component;
  };
  std::vector<internal::WorkerReport> workers;
  for (const internal::WorkerReport& worker : topology.workers) {
    if (std::ranges::any_of(worker.assignment.executors, isWanted)) workers.push_back(worker);
  }
  return workers;
}

std::vector<WorkerClient> workersOf(NimbusClient& nimbus, const TopologyReport& topology,
                                    const std::optional<std::string>& component) {
  const std::vector<internal::WorkerReport> reports = reportsOfWorkers(topology, component);
  const internal::ClusterReport cluster = nimbus.cluster();
  std::vector<WorkerClient> workers;
  workers.reserve(reports.size());
  for (const internal::WorkerReport& worker : reports) {
    workers.emplace_back(nimbus, cluster, topology.id, worker.assignment.slot);
  }
  return workers;
}

internal::Explanation explanationOf(NimbusClient& nimbus, const TopologyReport& topology) {
  checkHasWorkers(topology);
  const internal::ClusterReport cluster = nimbus.cluster();
  for (auto worker = topology.workers.begin();;) {
    try {
      return WorkerClient{nimbus, cluster, topology.id, worker->assignment.slot}.ask(internal::worker_rpc::kExplain,
                                                                                     {});
    } catch (const Error&) {
      if (++worker == topology.workers.end()) throw;
    }
  }
}

}  // namespace bora::cli
