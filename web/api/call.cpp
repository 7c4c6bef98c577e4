#include "web/api/call.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "coordination/validation.hpp"
#include "topology-api/text.hpp"
#include "web/wire.hpp"

namespace bora::internal::api {
namespace {

template <class Item>
Refusal unknown(std::string_view kind, std::string_view name, const std::vector<Item>& items, std::string Item::* key) {
  std::vector<std::string> known;
  known.reserve(items.size());
  for (const Item& item : items) known.push_back(item.*key);
  return {Status::NotFound,
          fmt::format("there is no {} {}{}", kind, internal::quoted(name), suggestion(abbreviated(name), known))};
}

}  // namespace

std::string Call::parameter(const std::string& name) const {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : found->second;
}

const Window& Call::window() const {
  const std::string name = parameter("window");
  if (name.empty()) return kWindows.back();
  const auto* const found = std::ranges::find(kWindows, name, &Window::name);
  if (found != kWindows.end()) return *found;
  throw Error{fmt::format("window must be 600, 10800, 86400 or :all-time, not {}", internal::quoted(name))};
}

const TopologyReport& Call::topology() const {
  const std::string_view wanted = operands.at(0);
  auto found = std::ranges::find(overview.topologies, wanted, idOf);
  if (found == overview.topologies.end()) found = std::ranges::find(overview.topologies, wanted, &TopologyReport::name);
  if (found != overview.topologies.end()) return *found;
  throw unknown("topology", wanted, overview.topologies, &TopologyReport::name);
}

LiveView Call::view(const TopologyReport& topology, Horizon horizon) const {
  std::optional<LiveView> view = metrics.view(topology.id, horizon, now);
  // Broken records all have the same empty id.
  if (!view || view->name != topology.name) {
    view = LiveView{
        .name = topology.name, .id = topology.id, .status = topology.status, .problem = topology.problem, .time = now};
  }
  // It may be the text of an exception, and that may quote a tuple.
  if (!request.isAdmin) view->problem.clear();
  return std::move(*view);
}

std::vector<LiveView> Call::presentViews() const {
  std::vector<LiveView> views;
  views.reserve(overview.topologies.size());
  for (const TopologyReport& topology : overview.topologies) views.push_back(view(topology, Horizon::Now));
  return views;
}

const std::string& idOf(const TopologyReport& topology) {
  return topology.id.empty() ? topology.name : topology.id;
}

void requireComponent(const TopologyReport& topology, std::string_view id) {
  const std::vector<GraphComponent>& components = topology.graph.components;
  if (std::ranges::count(components, id, &GraphComponent::id) == 0) {
    throw unknown("component", id, components, &GraphComponent::id);
  }
}

std::size_t usedSlots(const Overview& overview, const SupervisorRecord& supervisor) {
  std::size_t used = 0;
  for (const TopologyReport& topology : overview.topologies) {
    for (const WorkerReport& worker : topology.workers) {
      if (worker.assignment.slot.supervisor == supervisor.id) ++used;
    }
  }
  return used;
}

std::int64_t wholeNumber(std::string_view what, std::string_view text, std::int64_t least, std::int64_t most) {
  if (const std::optional<std::int64_t> number = numberWithin(text, least, most)) return *number;
  throw Error{
      fmt::format("{} must be a whole number from {} to {}, not {}", what, least, most, internal::quoted(text))};
}

HttpResponse reply(const Json& json) {
  return {.body = json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

HttpResponse errorReply(Status status, std::string_view message) {
  const int code = static_cast<int>(status);
  return {.status = code, .body = errorBody(code, message)};
}

}  // namespace bora::internal::api
