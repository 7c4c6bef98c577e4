// Storm's routes about daemons and workers, and its list of topologies.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "topology-api/secret_keys.hpp"
#include "topology-api/text.hpp"
#include "web/api/routes.hpp"
#include "web/api/storm_text.hpp"

namespace bora::internal::api {
namespace {

constexpr double kBytesPerMegabyte = 1 << 20;
constexpr std::array<std::string_view, 4> kListKeys{"nimbus.seeds", "storm.zookeeper.servers", "supervisor.slots.ports",
                                                    "ui.allowed.hosts"};

/// Bora keeps settings as text, and Storm gives numbers and booleans as such.
Json typed(const std::string& text) {
  if (text.find_first_of("[{") != std::string::npos) return text;
  const Json value = Json::parse(text, nullptr, false);
  return (value.is_number() || value.is_boolean()) && value.dump() == text ? value : Json(text);
}

/// The items of a list have commas between them.
Json settingJson(std::string_view key, const std::string& text) {
  if (std::ranges::count(kListKeys, key) == 0) return typed(text);
  Json items = Json::array();
  for (const auto item : std::views::split(text, ',')) items.push_back(typed({item.begin(), item.end()}));
  return items;
}

/// 0 if the start is not known.
double secondsSince(std::chrono::sys_seconds start, Moment now) {
  return start == std::chrono::sys_seconds{} ? 0 : std::chrono::duration<double>{now - start}.count();
}

Json supervisorJson(const SupervisorRecord& supervisor, const Call& call, const std::vector<LiveView>& views) {
  double bytes = 0;
  double cores = 0;
  for (const LiveView& view : views) {
    for (const WorkerView& worker : view.workers) {
      if (worker.supervisor != supervisor.id) continue;
      bytes += static_cast<double>(worker.residentBytes);
      cores += worker.cores;
    }
  }
  const std::size_t total = supervisor.slotPorts.size();
  const std::size_t used = usedSlots(call.overview, supervisor);
  const double uptime = secondsSince(supervisor.daemon.startedAt, call.now);
  return {{"id", supervisor.id},
          {"host", supervisor.address.host},
          {"version", supervisor.daemon.version},
          {"uptime", uptimeText(uptime)},
          {"uptimeSeconds", wholeSeconds(uptime)},
          {"slotsTotal", total},
          {"slotsUsed", used},
          {"slotsFree", total - std::min(used, total)},
          {"totalMem", static_cast<double>(supervisor.machine.memoryBytes) / kBytesPerMegabyte},
          {"totalCpu", supervisor.machine.cores * 100.0},
          {"usedMem", bytes / kBytesPerMegabyte},
          {"usedCpu", cores * 100}};
}

}  // namespace

Json topologyHeading(const TopologyReport& topology, const Call& call) {
  const double uptime = secondsSince(topology.submittedAt, call.now);
  const auto copies = call.overview.codeCopies.find(topology.id);
  return {{"id", idOf(topology)},
          {"encodedId", urlEncoded(idOf(topology))},
          {"name", topology.name},
          {"status", topology.status},
          {"uptime", uptimeText(uptime)},
          {"uptimeSeconds", wholeSeconds(uptime)},
          {"tasksTotal", topology.graph.taskCount()},
          {"workersTotal", topology.workers.size()},
          {"executorsTotal", topology.graph.executorCount()},
          {"replicationCount", copies == call.overview.codeCopies.end() ? 0 : copies->second}};
}

Json workerSummaries(const TopologyReport& topology, const LiveView& view) {
  std::vector<int> executors(view.workers.size());
  std::vector<std::map<std::string, int>> tasks(view.workers.size());
  for (const ComponentView& component : view.components) {
    for (const ExecutorView& executor : component.executors) {
      if (executor.worker >= view.workers.size()) continue;
      ++executors[executor.worker];
      tasks[executor.worker][component.id] += executor.lastTask - executor.firstTask + 1;
    }
  }
  Json workers = Json::array();
  for (std::size_t index = 0; index < view.workers.size(); ++index) {
    const WorkerView& worker = view.workers[index];
    workers.push_back({{"supervisorId", worker.supervisor},
                       {"host", worker.host},
                       {"port", worker.port},
                       {"topologyId", idOf(topology)},
                       {"topologyName", topology.name},
                       {"executorsTotal", executors[index]},
                       {"componentNumTasks", tasks[index]},
                       {"uptime", uptimeText(worker.uptime)},
                       {"uptimeSeconds", wholeSeconds(worker.uptime)}});
  }
  return workers;
}

HttpResponse clusterSummary(const Call& call) {
  const ClusterReport& cluster = call.overview.cluster;
  std::size_t executors = 0;
  std::int64_t tasks = 0;
  for (const TopologyReport& topology : call.overview.topologies) {
    executors += topology.graph.executorCount();
    tasks += topology.graph.taskCount();
  }
  const std::size_t slots = cluster.slotCount();
  return reply({{"stormVersion", BORA_VERSION},
                {"supervisors", cluster.supervisors.size()},
                {"topologies", call.overview.topologies.size()},
                {"slotsTotal", slots},
                {"slotsUsed", slots - std::min(cluster.freeSlots, slots)},
                {"slotsFree", cluster.freeSlots},
                {"executorsTotal", executors},
                {"tasksTotal", tasks},
                {"schedulerDisplayResource", false}});
}

HttpResponse clusterConfiguration(const Call& call) {
  Json settings = Json::object();
  for (const auto& [key, value] : call.operations.configuration()) {
    if (!isSecretKey(key)) settings[key] = settingJson(key, value);
  }
  return reply(settings);
}

HttpResponse nimbusSummary(const Call& call) {
  Json nimbuses = Json::array();
  for (const auto& [address, daemon] : call.overview.candidates) {
    const double uptime = secondsSince(daemon.startedAt, call.now);
    nimbuses.push_back({{"host", address.host},
                        {"port", address.port},
                        {"status", nimbuses.empty() ? "Leader" : "Not a Leader"},
                        {"version", daemon.version},
                        {"nimbusUpTime", uptimeText(uptime)},
                        {"nimbusUpTimeSeconds", wholeSeconds(uptime)}});
  }
  return reply({{"nimbuses", std::move(nimbuses)}});
}

HttpResponse supervisorSummary(const Call& call) {
  const std::vector<LiveView> views = call.presentViews();
  Json supervisors = Json::array();
  for (const SupervisorRecord& supervisor : call.overview.cluster.supervisors) {
    supervisors.push_back(supervisorJson(supervisor, call, views));
  }
  return reply({{"supervisors", std::move(supervisors)}, {"schedulerDisplayResource", false}});
}

HttpResponse supervisorPage(const Call& call) {
  const std::string id = call.parameter("id");
  const std::string host = call.parameter("host");
  if (id.empty() && host.empty()) throw Error{"name a supervisor with ?id= or ?host="};

  const std::vector<LiveView> views = call.presentViews();
  Json supervisors = Json::array();
  std::set<std::string> chosen;
  for (const SupervisorRecord& supervisor : call.overview.cluster.supervisors) {
    if (id.empty() ? supervisor.address.host != host : supervisor.id != id) continue;
    supervisors.push_back(supervisorJson(supervisor, call, views));
    chosen.insert(supervisor.id);
  }
  if (chosen.empty()) {
    throw Refusal{Status::NotFound, fmt::format("there is no supervisor {}{}", id.empty() ? "on " : "",
                                                internal::quoted(id.empty() ? host : id))};
  }
  Json workers = Json::array();
  for (std::size_t index = 0; index < views.size(); ++index) {
    for (Json& worker : workerSummaries(call.overview.topologies[index], views[index])) {
      if (chosen.contains(worker.at("supervisorId"))) workers.push_back(std::move(worker));
    }
  }
  return reply(
      {{"supervisors", std::move(supervisors)}, {"workers", std::move(workers)}, {"schedulerDisplayResource", false}});
}

HttpResponse topologySummary(const Call& call) {
  Json topologies = Json::array();
  for (const TopologyReport& topology : call.overview.topologies) {
    topologies.push_back(topologyHeading(topology, call));
  }
  return reply({{"topologies", std::move(topologies)}, {"schedulerDisplayResource", false}});
}

HttpResponse topologyWorkers(const Call& call) {
  Json addresses = Json::array();
  for (const WorkerReport& worker : call.topology().workers) {
    const Address& address = worker.assignment.slot.address;
    addresses.push_back({{"host", address.host}, {"port", address.port}});
  }
  return reply({{"hostPortList", std::move(addresses)}});
}

}  // namespace bora::internal::api
