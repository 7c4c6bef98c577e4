// Keeps what the workers of each topology have measured, in memory. It is handed readings and the time.
#pragma once

#include <memory>

#include "coordination/protocol.hpp"
#include "monitor/live_view.hpp"

namespace bora::internal {

/// What a view's counts, rates and latencies are of: the last few seconds, or one of Storm's windows.
enum class Horizon : std::uint8_t { Now, TenMinutes, ThreeHours, OneDay, AllTime };

/// What Nimbus, or a local run, knows beside the readings.
struct Overview {
  /// False for a standby Nimbus, which knows no topology.
  bool leads = false;
  ClusterReport cluster{};
  std::vector<TopologyReport> topologies{};
  /// The records of `cluster.nimbuses`.
  std::vector<CandidateRecord> candidates{};
  /// By topology id: how many Nimbuses hold its code.
  std::map<std::string, std::size_t> codeCopies{};
};

/// Thread-safe. Totals never go back: what a worker had counted stays when it is replaced.
class MetricsStore {
 public:
  MetricsStore();
  ~MetricsStore();

  /// Call it about twice a second. Forgets the topologies that `overview` lacks.
  void follow(Overview overview, Moment now);
  /// Ignores a reading of a topology that the last overview lacked.
  void hear(const WorkerReading& reading, Moment now);
  void record(std::string_view topologyId, ScalingStep step);

  [[nodiscard]] std::shared_ptr<const Overview> overview() const;
  /// Unset if there is no such topology.
  [[nodiscard]] std::optional<LiveView> view(std::string_view topologyId, Horizon horizon, Moment now) const;
  /// The points after `since`, of the last ten minutes at most. In the order of the flow.
  [[nodiscard]] std::vector<ComponentHistory> history(std::string_view topologyId, Moment since) const;
  /// Of all topologies, in Prometheus's text format.
  [[nodiscard]] std::string exposition(Moment now) const;

 private:
  struct Kept;
  std::unique_ptr<Kept> kept_;
};

}  // namespace bora::internal
