// Decides what happens next to one topology. A plain state machine: it is handed records, heartbeats
// and the time, and answers with the record to write. All that must outlive a leader is in the record.
#pragma once

#include "coordination/cluster_config.hpp"
#include "coordination/protocol.hpp"
#include "worker/clock.hpp"

namespace bora::internal {

/// The slots of a cluster, as one topology sees them.
struct SlotMarket {
  /// The live ones.
  std::vector<SupervisorRecord> supervisors;
  /// By any topology, that one included.
  std::vector<Slot> taken;

  /// How many workers `record` could have if it gave up its own slots.
  [[nodiscard]] std::size_t slotsFor(const TopologyRecord& record) const;
};

/// As many as `graph` asks for, and no more than it has executors.
std::size_t workersWanted(const Graph& graph);

/// Starts a new generation on as many workers as are wanted and can be had, in the slots of the last
/// where possible. Returns false, and changes nothing, if there is no slot at all.
bool deal(TopologyRecord& record, const SlotMarket& market);

class TopologyKeeper {
 public:
  explicit TopologyKeeper(const ClusterConfig& config) : config_(&config) {}

  /// Heartbeats of workers that `record` does not name are ignored.
  void hear(const TopologyRecord& record, Heartbeat heartbeat, TimePoint now);

  /// Counts every silence from `now`: for an observer that has itself been away.
  void forgive(TimePoint now);
  /// Also gives a drain its whole time again, since workers cannot save progress while ZooKeeper is away.
  void resumeLead(TimePoint now);

  /// The next record, if one is due.
  std::optional<TopologyRecord> decide(const TopologyRecord& record, const SlotMarket& market, TimePoint now);

  TopologyReport report(const TopologyRecord& record, TimePoint now);

 private:
  static constexpr int kStartAttempts = 3;

  struct Watch {
    std::uint64_t epoch = 0;
    TimePoint silentSince;
    std::optional<Heartbeat> last{};
    /// How many processes in a row have had this place and not got going, and since when.
    int starts = 0;
    TimePoint unwellSince = kNever;
    std::string lastError{};

    [[nodiscard]] bool cannotStart() const { return starts > kStartAttempts; }
    [[nodiscard]] WorkerState state() const { return last ? last->state : WorkerState::Unknown; }
  };

  /// Makes the watches those of the record's workers.
  void follow(const TopologyRecord& record, TimePoint now);
  void retire(Watch& watch);
  [[nodiscard]] bool allAre(std::initializer_list<WorkerState> states) const;
  [[nodiscard]] std::optional<std::string> failure(const TopologyRecord& record) const;
  bool applyChange(TopologyRecord& record, const SlotMarket& market);
  bool moveLostWorkers(TopologyRecord& record, const SlotMarket& market, const std::vector<std::size_t>& lost);
  [[nodiscard]] std::vector<std::size_t> lostWorkers(const TopologyRecord& record, const SlotMarket& market,
                                                     TimePoint now) const;

  const ClusterConfig* config_;
  std::vector<Watch> watches_;
  /// Of processes that are gone, as far as they were heard.
  std::map<std::string, Counts> retiredCounts_;
  TimePoint changeSeenAt_ = kNever;
  std::uint64_t changeGeneration_ = 0;
  std::uint64_t restarts_ = 0;
  bool lacksSlots_ = false;
};

}  // namespace bora::internal
