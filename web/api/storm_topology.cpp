// Storm's routes about what one topology has done.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "os/json_text.hpp"
#include "topology-api/text.hpp"
#include "web/api/routes.hpp"
#include "web/api/storm_text.hpp"

namespace bora::internal::api {
namespace {

/// On one component's page, as in Storm.
constexpr std::size_t kMaxErrors = 10;

/// A topology in each of Storm's windows.
class Views {
 public:
  Views(const Call& call, const TopologyReport& topology) {
    for (const Window& window : kWindows) views_[window.horizon] = call.view(topology, window.horizon);
  }
  const LiveView& operator[](const Window& window) const { return views_.at(window.horizon); }

 private:
  std::map<Horizon, LiveView> views_;
};

/// Each view is made at its own moment, so the topology may have gone since the last.
const ComponentView& componentOf(const LiveView& view, std::string_view id) {
  const auto found = std::ranges::find(view.components, id, &ComponentView::id);
  if (found == view.components.end()) throw Unavailable{"the topology has just changed; try again"};
  return *found;
}

Json merged(Json fields, const Json& more) {
  fields.update(more);
  return fields;
}

Json windowFields(const Window& window) {
  return {{"window", window.name}, {"windowPretty", window.pretty}};
}

Json sentFields(const Flow& flow) {
  return {{"emitted", flow.counts.emitted}, {"transferred", flow.counts.transferred}};
}

Json inputFields(const Flow& flow) {
  return {{"executed", flow.counts.executed},
          {"acked", flow.counts.acked},
          {"failed", flow.counts.failed},
          {"executeLatency", latencyText(flow.executeLatency)},
          {"processLatency", latencyText(flow.processLatency)}};
}

Json spoutFields(const Flow& flow) {
  return merged(sentFields(flow), {{"acked", flow.counts.acked},
                                   {"failed", flow.counts.failed},
                                   {"completeLatency", latencyText(flow.completeLatency)}});
}

Json workFields(const Work& work, bool isSpout) {
  if (isSpout) return spoutFields(work);
  return merged(merged(sentFields(work), inputFields(work)), {{"capacity", decimalText(work.capacity)}});
}

/// None for the read-only token, since their texts may quote tuples.
std::vector<ErrorReport> visibleErrors(const Call& call, const TopologyReport& topology) {
  if (!call.request.isAdmin) return {};
  try {
    return call.operations.errors(topology);
  } catch (const Error&) {
    return {};  // The figures matter most when a part of the cluster is down.
  }
}

Json errorFields(const ErrorReport& error, Moment now) {
  return {{"errorHost", error.worker.host},
          {"errorPort", error.worker.port},
          {"errorLapsedSecs", wholeSeconds(std::chrono::duration<double>{now - error.time}.count())}};
}

Json lastErrorFields(const std::vector<ErrorReport>& reports, const std::string& component, Moment now) {
  const auto last = std::ranges::find(reports.rbegin(), reports.rend(), component, &ErrorReport::component);
  if (last == reports.rend()) {
    return {{"lastError", ""},
            {"errorHost", ""},
            {"errorPort", nullptr},
            {"errorTime", nullptr},
            {"errorLapsedSecs", nullptr}};
  }
  const auto second = std::chrono::floor<std::chrono::seconds>(last->time).time_since_epoch().count();
  return merged(errorFields(*last, now), {{"lastError", abbreviated(last->message)}, {"errorTime", second}});
}

/// Storm's `errorTime` is in milliseconds here, and in seconds beside a `lastError`.
Json componentErrors(std::vector<ErrorReport> reports, const std::string& component, Moment now) {
  std::erase_if(reports, [&](const ErrorReport& error) { return error.component != component; });
  Json listed = Json::array();
  for (const ErrorReport& error : std::span{reports}.last(std::min(reports.size(), kMaxErrors))) {
    listed.push_back(merged(errorFields(error, now),
                            {{"error", error.message}, {"errorTime", error.time.time_since_epoch().count()}}));
  }
  return listed;
}

Json inputStats(const ComponentView& bolt) {
  Json stats = Json::array();
  for (const StreamView& input : bolt.inputs) {
    stats.push_back(merged(inputFields(input), {{"component", input.component},
                                                {"encodedComponentId", urlEncoded(input.component)},
                                                {"stream", input.stream}}));
  }
  return stats;
}

Json outputStats(const ComponentView& component) {
  Json stats = Json::array();
  for (const StreamView& output : component.outputs) {
    stats.push_back(merged(component.isSpout ? spoutFields(output) : sentFields(output), {{"stream", output.stream}}));
  }
  return stats;
}

/// It has no host once the topology has ended.
WorkerView workerOf(const ExecutorView& executor, const LiveView& view) {
  return executor.worker < view.workers.size() ? view.workers[executor.worker] : WorkerView{};
}

Json executorStats(const ComponentView& component, const LiveView& view) {
  Json stats = Json::array();
  for (const ExecutorView& executor : component.executors) {
    const std::string id = fmt::format("[{}-{}]", executor.firstTask, executor.lastTask);
    const WorkerView worker = workerOf(executor, view);
    stats.push_back(
        merged(workFields(executor, component.isSpout), {{"id", id},
                                                         {"encodedId", urlEncoded(id)},
                                                         {"host", worker.host},
                                                         {"port", worker.port},
                                                         {"uptime", uptimeText(executor.uptime)},
                                                         {"uptimeSeconds", wholeSeconds(executor.uptime)}}));
  }
  return stats;
}

/// The name of a list in /metrics, and of the field that its values come from.
struct Figure {
  const char* list;
  const char* field;
};

/// Adds a list for each figure, with an entry for each of the rows that `inputStats` or `outputStats` gave.
void addLists(Json& component, const Json& rows, std::initializer_list<Figure> figures) {
  for (const auto& [list, field] : figures) {
    Json entries = Json::array();
    for (const Json& row : rows) {
      Json entry{{"stream_id", row.at("stream")}, {"value", row.at(field)}};
      if (row.contains("component")) entry["component_id"] = row.at("component");
      entries.push_back(std::move(entry));
    }
    component[list] = std::move(entries);
  }
}

Json metricsOf(const ComponentView& component) {
  Json lists{{"id", component.id}};
  const Json outputs = outputStats(component);
  addLists(lists, outputs, {{"emitted", "emitted"}, {"transferred", "transferred"}});
  if (component.isSpout) {
    addLists(lists, outputs, {{"acked", "acked"}, {"failed", "failed"}, {"complete_ms_avg", "completeLatency"}});
  } else {
    addLists(lists, inputStats(component),
             {{"executed", "executed"},
              {"acked", "acked"},
              {"failed", "failed"},
              {"executed_ms_avg", "executeLatency"},
              {"process_ms_avg", "processLatency"}});
  }
  return lists;
}

/// By window, and then by stream.
Json transferredBy(int firstTask, const std::string& component, const Views& views) {
  Json windows = Json::object();
  for (const Window& window : kWindows) {
    const std::vector<ExecutorView>& executors = componentOf(views[window], component).executors;
    const auto executor = std::ranges::find(executors, firstTask, &ExecutorView::firstTask);
    if (executor == executors.end()) continue;
    std::map<std::string, std::uint64_t> streams;
    for (const StreamView& output : executor->outputs) {
      streams[sanitizedStream(output.stream)] += output.counts.transferred;
    }
    windows[std::string{window.name}] = streams;
  }
  return windows;
}

Json nodeOf(const ComponentView& component, const LiveView& view, const Views& views) {
  Json inputs = Json::array();
  for (const StreamView& input : component.inputs) {
    inputs.push_back({{":component", input.component},
                      {":stream", input.stream},
                      {":sani-stream", sanitizedStream(input.stream)},
                      {":grouping", snakeCase(input.grouping)}});
  }
  Json stats = Json::array();
  for (const ExecutorView& executor : component.executors) {
    const WorkerView worker = workerOf(executor, view);
    stats.push_back({{":host", worker.host},
                     {":port", worker.port},
                     {":uptime_secs", wholeSeconds(executor.uptime)},
                     {":transferred", transferredBy(executor.firstTask, component.id, views)}});
  }
  return {{":type", component.isSpout ? "spout" : "bolt"},
          {":capacity", component.capacity},
          {":latency", meanMilliseconds(component.isSpout ? component.completeLatency : component.processLatency)},
          {":transferred", component.counts.transferred},
          {":inputs", std::move(inputs)},
          {":stats", std::move(stats)}};
}

}  // namespace

HttpResponse topologyPage(const Call& call) {
  const TopologyReport& topology = call.topology();
  const Window& asked = call.window();
  const Views views{call, topology};
  const std::vector<ErrorReport> reports = visibleErrors(call, topology);

  Json stats = Json::array();
  for (const Window& window : kWindows) stats.push_back(merged(spoutFields(views[window].flow), windowFields(window)));
  Json spouts = Json::array();
  Json bolts = Json::array();
  for (const ComponentView& component : views[asked].components) {
    Json row = merged(workFields(component, component.isSpout), lastErrorFields(reports, component.id, call.now));
    row[component.isSpout ? "spoutId" : "boltId"] = component.id;
    row[component.isSpout ? "encodedSpoutId" : "encodedBoltId"] = urlEncoded(component.id);
    row["executors"] = component.executorCount;
    row["tasks"] = component.taskCount;
    (component.isSpout ? spouts : bolts).push_back(std::move(row));
  }
  return reply(merged(topologyHeading(topology, call),
                      {{"window", asked.name},
                       {"windowHint", asked.pretty},
                       {"msgTimeout", std::chrono::ceil<std::chrono::seconds>(topology.graph.messageTimeout).count()},
                       {"schedulerDisplayResource", false},
                       {"topologyStats", std::move(stats)},
                       {"workers", workerSummaries(topology, views[asked])},
                       {"spouts", std::move(spouts)},
                       {"bolts", std::move(bolts)}}));
}

HttpResponse componentPage(const Call& call) {
  const TopologyReport& topology = call.topology();
  const std::string id{call.operands.at(1)};
  requireComponent(topology, id);
  const Window& asked = call.window();
  const Views views{call, topology};
  const ComponentView& component = componentOf(views[asked], id);

  Json page{{"id", id},
            {"encodedId", urlEncoded(id)},
            {"componentType", component.isSpout ? "spout" : "bolt"},
            {"name", topology.name},
            {"topologyId", idOf(topology)},
            {"encodedTopologyId", urlEncoded(idOf(topology))},
            {"topologyStatus", topology.status},
            {"window", asked.name},
            {"windowHint", asked.pretty},
            {"executors", component.executorCount},
            {"tasks", component.taskCount},
            {"schedulerDisplayResource", false},
            {"outputStats", outputStats(component)},
            {"executorStats", executorStats(component, views[asked])},
            {"componentErrors", componentErrors(visibleErrors(call, topology), id, call.now)}};
  if (!component.isSpout) page["inputStats"] = inputStats(component);
  for (const Window& window : kWindows) {
    page[component.isSpout ? "spoutSummary" : "boltStats"].push_back(
        merged(workFields(componentOf(views[window], id), component.isSpout), windowFields(window)));
  }
  return reply(page);
}

HttpResponse streamMetrics(const Call& call) {
  const Window& asked = call.window();
  const LiveView view = call.view(call.topology(), asked.horizon);
  // Storm's table of this route spells the hint one way, and its sample the other.
  Json page{{"window", asked.name},
            {"windowHint", asked.pretty},
            {"window-hint", asked.pretty},
            {"spouts", Json::array()},
            {"bolts", Json::array()}};
  for (const ComponentView& component : view.components) {
    page[component.isSpout ? "spouts" : "bolts"].push_back(metricsOf(component));
  }
  return reply(page);
}

HttpResponse spoutLag(const Call& call) {
  const LiveView view = call.view(call.topology(), Horizon::Now);
  Json spouts = Json::object();
  for (const ComponentView& component : view.components) {
    if (!component.lagRecords && !component.lagBytes) continue;
    Json& spout = spouts[component.id];
    spout["spoutId"] = component.id;
    if (component.lagRecords) spout["lag"] = std::llround(*component.lagRecords);
    if (component.lagBytes) spout["lagBytes"] = std::llround(*component.lagBytes);
  }
  return reply(spouts);
}

HttpResponse visualization(const Call& call) {
  const Window& asked = call.window();
  const Views views{call, call.topology()};
  Json nodes = Json::object();
  for (const ComponentView& component : views[asked].components) {
    nodes[component.id] = nodeOf(component, views[asked], views);
  }
  return reply(nodes);
}

}  // namespace bora::internal::api
