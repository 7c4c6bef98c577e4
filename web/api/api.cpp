#include "web/api/api.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "web/api/routes.hpp"

namespace bora::internal {
namespace api {
namespace {

enum class Access : std::uint8_t {
  /// Either token, at a standby Nimbus too.
  Anywhere,
  /// Either token, at the leader.
  Read,
  /// The admin token, at the leader.
  Admin,
};

struct Route {
  std::string_view method;
  /// A `*` is any one segment.
  std::string_view pattern;
  Access access;
  HttpResponse (*answer)(const Call&);
};

/// The first that fits is taken.
constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "/metrics", Access::Anywhere, exposition},

    {"GET", "/api/v1/cluster/summary", Access::Read, clusterSummary},
    {"GET", "/api/v1/cluster/configuration", Access::Anywhere, clusterConfiguration},
    {"GET", "/api/v1/nimbus/summary", Access::Anywhere, nimbusSummary},
    {"GET", "/api/v1/supervisor/summary", Access::Read, supervisorSummary},
    {"GET", "/api/v1/supervisor", Access::Read, supervisorPage},
    {"GET", "/api/v1/topology/summary", Access::Read, topologySummary},
    {"GET", "/api/v1/topology-workers/*", Access::Read, topologyWorkers},
    {"GET", "/api/v1/topology/*", Access::Read, topologyPage},
    {"GET", "/api/v1/topology/*/component/*", Access::Read, componentPage},
    {"GET", "/api/v1/topology/*/metrics", Access::Read, streamMetrics},
    {"GET", "/api/v1/topology/*/lag", Access::Read, spoutLag},
    {"GET", "/api/v1/topology/*/visualization", Access::Read, visualization},
    {"GET", "/api/v1/topology/*/logconfig", Access::Read, logConfig},
    {"POST", "/api/v1/topology/*/logconfig", Access::Admin, changeLogConfig},
    {"POST", "/api/v1/topology/*/activate", Access::Admin, activate},
    {"POST", "/api/v1/topology/*/deactivate", Access::Admin, deactivate},
    {"POST", "/api/v1/topology/*/rebalance/*", Access::Admin, rebalance},
    {"POST", "/api/v1/topology/*/kill/*", Access::Admin, kill},

    {"GET", "/api/bora/v1/overview", Access::Anywhere, overview},
    {"GET", "/api/bora/v1/topologies/*", Access::Read, liveView},
    {"GET", "/api/bora/v1/topologies/*/history", Access::Read, history},
    {"GET", "/api/bora/v1/topologies/*/errors", Access::Admin, errors},
    {"GET", "/api/bora/v1/topologies/*/logs", Access::Admin, logs},
    {"GET", "/api/bora/v1/topologies/*/peek", Access::Admin, peek},
});

using Operands = std::vector<std::string_view>;

/// Nothing unless the path fits.
std::optional<Operands> operandsOf(std::string_view pattern, const std::vector<std::string>& path) {
  Operands operands;
  for (const std::string& segment : path) {
    if (pattern.empty()) return std::nullopt;
    pattern.remove_prefix(1);
    const std::string_view wanted = pattern.substr(0, pattern.find('/'));
    pattern.remove_prefix(wanted.size());
    if (wanted == "*") {
      operands.emplace_back(segment);
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() ? std::optional{std::move(operands)} : std::nullopt;
}

std::pair<Route, Operands> routeOf(const HttpRequest& request) {
  std::string_view otherMethod;
  for (const Route& route : kRoutes) {
    std::optional<Operands> operands = operandsOf(route.pattern, request.path);
    if (!operands) continue;
    if (route.method == request.method) return {route, std::move(*operands)};
    otherMethod = route.method;
  }
  std::string path;
  for (const std::string& segment : request.path) path += '/' + segment;
  path = internal::quoted(path);
  if (otherMethod.empty()) throw Refusal{Status::NotFound, fmt::format("there is no route {}", path)};
  throw Refusal{Status::MethodNotAllowed, fmt::format("{} takes {}, not {}", path, otherMethod, request.method)};
}

void checkAccess(Access access, const HttpRequest& request, const Overview& known) {
  if (access == Access::Admin && !request.isAdmin) {
    throw Refusal{Status::Forbidden, "this route needs the admin token, and the token shown is the read-only one"};
  }
  if (access == Access::Anywhere || known.leads) return;
  if (known.cluster.nimbuses.empty()) throw Unavailable{"this Nimbus does not lead, and knows of none that does"};
  throw Unavailable{fmt::format("this Nimbus is a standby; the leader is {}", known.cluster.nimbuses.front().text())};
}

HttpResponse answer(const HttpRequest& request, const MetricsStore& metrics, Operations& operations) {
  try {
    auto [route, operands] = routeOf(request);
    const std::shared_ptr<const Overview> known = metrics.overview();
    checkAccess(route.access, request, *known);
    return route.answer({.request = request,
                         .operands = std::move(operands),
                         .metrics = metrics,
                         .operations = operations,
                         .overview = *known,
                         .now = momentNow()});
  } catch (const Refusal& refusal) {
    return errorReply(refusal.status, refusal.what());
  } catch (const Unavailable& error) {
    return errorReply(Status::ServiceUnavailable, error.what());
  } catch (const Error& error) {
    return errorReply(Status::BadRequest, error.what());
  }
}

}  // namespace
}  // namespace api

HttpHandler apiHandler(const MetricsStore& metrics, Operations& operations) {
  return [&metrics, &operations](const HttpRequest& request) { return api::answer(request, metrics, operations); };
}

}  // namespace bora::internal
