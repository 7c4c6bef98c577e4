#include <bora/local_cluster.hpp>

#include "worker/worker.hpp"

namespace bora {

LocalCluster::LocalCluster(const TopologyBuilder& builder, const Config& config)
    : worker_(std::make_unique<internal::Worker>(std::make_shared<const internal::Topology>(builder, config))) {}

LocalCluster::~LocalCluster() = default;

TopologyStats LocalCluster::wait() {
  worker_->waitFor(std::chrono::nanoseconds::max());
  if (const auto cause = failure()) throw Error{*cause};
  return stats();
}

bool LocalCluster::waitFor(std::chrono::nanoseconds limit) {
  return worker_->waitFor(limit);
}

void LocalCluster::deactivate() {
  worker_->deactivate();
}

void LocalCluster::activate() {
  worker_->activate();
}

void LocalCluster::drain() {
  worker_->drain();
}

void LocalCluster::kill() {
  worker_->kill();
}

TopologyStats LocalCluster::stats() const {
  return worker_->stats();
}

std::optional<std::string> LocalCluster::failure() const {
  return worker_->failure();
}

}  // namespace bora
