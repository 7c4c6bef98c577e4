// The functions behind the table in api.cpp, which has checked the method and the token before it calls one.
#pragma once

#include "web/api/call.hpp"

namespace bora::internal::api {

// storm_cluster.cpp
HttpResponse clusterSummary(const Call& call);
HttpResponse clusterConfiguration(const Call& call);
HttpResponse nimbusSummary(const Call& call);
HttpResponse supervisorSummary(const Call& call);
HttpResponse supervisorPage(const Call& call);
HttpResponse topologySummary(const Call& call);
HttpResponse topologyWorkers(const Call& call);
/// The fields that a topology has in the summary and on its own page.
Json topologyHeading(const TopologyReport& topology, const Call& call);
Json workerSummaries(const TopologyReport& topology, const LiveView& view);

// storm_topology.cpp
HttpResponse topologyPage(const Call& call);
HttpResponse componentPage(const Call& call);
HttpResponse streamMetrics(const Call& call);
HttpResponse spoutLag(const Call& call);
HttpResponse visualization(const Call& call);

// actions.cpp
HttpResponse activate(const Call& call);
HttpResponse deactivate(const Call& call);
HttpResponse rebalance(const Call& call);
HttpResponse kill(const Call& call);
HttpResponse logConfig(const Call& call);
HttpResponse changeLogConfig(const Call& call);

// own_routes.cpp
HttpResponse exposition(const Call& call);
HttpResponse overview(const Call& call);
HttpResponse liveView(const Call& call);
HttpResponse history(const Call& call);
HttpResponse errors(const Call& call);
HttpResponse logs(const Call& call);
HttpResponse peek(const Call& call);

}  // namespace bora::internal::api
