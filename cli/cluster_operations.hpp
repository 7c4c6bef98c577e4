// The web UI's way to a cluster, which is that of the command line.
#pragma once

#include <memory>

#include "coordination/cluster_config.hpp"
#include "web/api/operations.hpp"

namespace bora::cli {

/// For the Nimbus that has this config. It sends nothing until it is used.
std::unique_ptr<internal::Operations> clusterOperations(const internal::ClusterConfig& config);

}  // namespace bora::cli
