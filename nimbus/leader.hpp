// The work of the leading Nimbus: answers requests, and writes what each topology's keeper decides.
#pragma once

#include "coordination/cluster_store.hpp"
#include "nimbus/code_replicator.hpp"
#include "nimbus/observer.hpp"
#include "nimbus/topology_keeper.hpp"
#include "os/occasionally.hpp"
#include "transport/code_store.hpp"

namespace bora::internal {

/// Every Nimbus has one, which refuses requests and writes nothing while another leads. Not thread-safe.
class Leader {
 public:
  Leader(const ClusterConfig& config, ClusterStore& store, const CodeStore& code, const CodeReplicator& replicator,
         MetricsStore& metrics)
      : config_(config), store_(store), code_(code), replicator_(replicator), metrics_(metrics), observer_(metrics) {}

  /// Serves `nimbus_rpc`. Throws `RpcError` or `Error`.
  std::string answer(std::string_view method, std::string_view body);

  /// Call it after any news, and several times a second.
  void tend();

 private:
  /// What is known of a topology beyond its record.
  struct Kept {
    TopologyKeeper keeper;
    /// Its workers run on if its record becomes unreadable, so their slots stay taken.
    std::shared_ptr<const TopologyRecord> lastReadable;
  };

  /// Takes a fresh view. Returns whether this Nimbus leads.
  bool look();
  /// Gives the observer an overview, if the view has changed or the last is old.
  void publish();
  void tendTopologies();
  void obey(const ScalingOrder& order);
  void tend(const std::string& name, const StoredTopology& stored, const SlotMarket& market);
  [[nodiscard]] SlotMarket market() const;
  [[nodiscard]] const StoredTopology& find(const std::string& name) const;
  [[nodiscard]] const TopologyRecord& readable(const std::string& name) const;
  TopologyKeeper& keeperOf(const std::shared_ptr<const TopologyRecord>& record);
  Accepted write(const TopologyRecord& next);

  [[nodiscard]] ClusterReport cluster() const;
  Accepted submit(const Submission& submission);
  Accepted kill(const ChangeRequest& request);
  Nothing forget(const std::string& id);
  TopologyReport describe(const std::string& name);
  std::vector<TopologyReport> list();
  Nothing hear(const Heartbeat& heartbeat);
  std::string hearReading(std::string_view reading);
  std::string live(const std::string& name);

  const ClusterConfig& config_;
  ClusterStore& store_;
  const CodeStore& code_;
  const CodeReplicator& replicator_;
  MetricsStore& metrics_;
  Observer observer_;
  const Logger log_{"nimbus"};
  Occasionally stuckTopologies_;
  std::shared_ptr<const ClusterView> view_;
  std::uint64_t term_ = 0;
  TimePoint lookedAt_;
  std::string resumeAt_;
  std::shared_ptr<const ClusterView> publishedView_;
  TimePoint publishedAt_;
  std::map<std::string, Kept, std::less<>> kept_;  // by name
};

}  // namespace bora::internal
