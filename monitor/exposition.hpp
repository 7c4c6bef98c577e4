// Prometheus's text format. docs/metrics.md lists the names, which users' alerts rest on: never rename one.
#pragma once

#include "monitor/topology_book.hpp"

namespace bora::internal {

class MetricFamilies;

class Exposition {
 public:
  /// A topology with more executors than this has series only for its components.
  static constexpr std::size_t kMaxExecutors = 1'000;

  Exposition();
  ~Exposition();

  void addCluster(const Overview& overview);
  void addTopology(const TopologyBook& book, Moment now);
  [[nodiscard]] std::string text() const;

 private:
  std::unique_ptr<MetricFamilies> families_;
};

}  // namespace bora::internal
