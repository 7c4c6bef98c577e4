// Bora's own routes, on which the web UI is built, and that of Prometheus.
#include <nlohmann/json.hpp>

#include "monitor/live_json.hpp"
#include "web/api/routes.hpp"

namespace bora::internal::api {
namespace {

/// The end of the year 9999.
constexpr std::int64_t kLatestMilliseconds = 253'402'300'799'999;

Json clusterJson(const Overview& known) {
  Json nimbuses = Json::array();
  for (const Address& address : known.cluster.nimbuses) {
    nimbuses.push_back({{"host", address.host}, {"port", address.port}, {"leads", nimbuses.empty()}});
  }
  Json supervisors = Json::array();
  for (const SupervisorRecord& supervisor : known.cluster.supervisors) {
    supervisors.push_back({{"id", supervisor.id},
                           {"host", supervisor.address.host},
                           {"port", supervisor.address.port},
                           {"slotsTotal", supervisor.slotPorts.size()},
                           {"slotsUsed", known.leads ? Json(usedSlots(known, supervisor)) : Json{}}});
  }
  const std::size_t slots = known.cluster.slotCount();
  return {{"nimbuses", std::move(nimbuses)},
          {"supervisors", std::move(supervisors)},
          {"slotsTotal", slots},
          {"slotsUsed", slots - std::min(known.cluster.freeSlots, slots)},
          {"slotsFree", known.cluster.freeSlots}};
}

Json itemJson(const ErrorReport& error) {
  return {{"time", error.time.time_since_epoch().count()},
          {"host", error.worker.host},
          {"port", error.worker.port},
          {"component", error.component},
          {"message", error.message},
          {"signal", error.signal},
          {"stack", error.stack}};
}

Json itemJson(const LogPiece& piece) {
  return {{"host", piece.worker.host}, {"port", piece.worker.port}, {"text", piece.text}};
}

Json itemJson(const PeekedTuple& tuple) {
  return {{"time", tuple.time.time_since_epoch().count()},
          {"task", tuple.task},
          {"stream", tuple.stream},
          {"json", tuple.json},
          {"isCut", tuple.isCut}};
}

template <class Item>
HttpResponse pageReply(const Page<Item>& page) {
  Json items = Json::array();
  for (const Item& item : page.items) items.push_back(itemJson(item));
  return reply({{"items", std::move(items)}, {"cursor", page.cursor}});
}

}  // namespace

HttpResponse exposition(const Call& call) {
  return {.contentType = "text/plain; version=0.0.4; charset=utf-8", .body = call.metrics.exposition(call.now)};
}

HttpResponse overview(const Call& call) {
  HttpResponse response = reply({{"version", BORA_VERSION},
                                 {"isCluster", call.operations.isCluster()},
                                 {"isAdmin", call.request.isAdmin},
                                 {"leads", call.overview.leads},
                                 {"cluster", clusterJson(call.overview)}});
  // The views are JSON already, and large, so they go in as text before the closing brace.
  response.body.insert(response.body.size() - 1, R"(,"topologies":)" + liveJson(call.presentViews()));
  return response;
}

HttpResponse liveView(const Call& call) {
  const Horizon horizon = call.parameter("window").empty() ? Horizon::Now : call.window().horizon;
  return {.body = liveJson(call.view(call.topology(), horizon))};
}

HttpResponse history(const Call& call) {
  const std::string text = call.parameter("since");
  const std::chrono::milliseconds since{text.empty() ? 0 : wholeNumber("since", text, 0, kLatestMilliseconds)};
  std::vector<ComponentHistory> components = call.metrics.history(call.topology().id, Moment{since});
  // Estimates are a topology's results, and their groups are values of its tuples.
  if (!call.request.isAdmin) {
    for (ComponentHistory& component : components) component.estimates.clear();
  }
  return {.body = liveJson(components)};
}

HttpResponse errors(const Call& call) {
  return pageReply(Page<ErrorReport>{.items = call.operations.errors(call.topology())});
}

HttpResponse logs(const Call& call) {
  return pageReply(call.operations.logs(call.topology(), call.parameter("cursor")));
}

HttpResponse peek(const Call& call) {
  const TopologyReport& topology = call.topology();
  const std::string component = call.parameter("component");
  if (component.empty()) throw Error{"name a component with ?component="};
  requireComponent(topology, component);
  return pageReply(call.operations.peek(topology, component, call.parameter("stream"), call.parameter("cursor")));
}

}  // namespace bora::internal::api
