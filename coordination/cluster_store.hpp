// The cluster's records in ZooKeeper: a cached view that follows them, and fenced writes.
#pragma once

#include <functional>
#include <memory>

#include "coordination/cluster_config.hpp"
#include "coordination/records.hpp"

namespace bora::internal {

/// ZooKeeper is away, or did not answer. A write that throws this may have been applied.
class StoreUnavailable : public Error {
 public:
  using Error::Error;
};

/// A write was refused and changed nothing: the node is not as the writer last saw it, or the writer no longer leads.
class StoreConflict : public Error {
 public:
  using Error::Error;
};

struct StoredTopology {
  /// Null if the node cannot be read; then `problem` says why.
  std::shared_ptr<const TopologyRecord> record;
  std::string problem{};
  /// The node's version, for writes.
  std::int32_t version = 0;
};

/// One consistent look at what a store follows. Immutable.
struct ClusterView {
  /// False until all has been read once, and while the session is cut off. The rest is then as it last was.
  bool connected = false;
  /// Why it is not connected: no server answers, or the nodes belong to another secret.
  std::string problem{};
  /// By name.
  std::map<std::string, StoredTopology, std::less<>> topologies{};
  /// By id. Unreadable ones are left out.
  std::map<std::string, SupervisorRecord, std::less<>> supervisors{};
  /// The candidates in order: the leader, then those that would follow it.
  std::vector<CandidateRecord> candidates{};
  /// Their addresses.
  std::vector<Address> nimbuses{};
  /// 0 unless this store's own candidate leads. It is new each time that it takes or regains the lead.
  std::uint64_t term = 0;
};

/// Component, then split, to the spout's own text.
using SavedProgress = std::map<std::string, std::map<std::string, std::string>>;

struct StoredPointer {
  PointerRecord record{};
  /// The node's, if it exists. Each write raises it by one, from 0.
  std::optional<std::int32_t> version{};
};

/// Thread-safe. It connects in the background, and after an expired session starts another and
/// registers again, for as long as it lives. Every node is closed to those without the password.
/// ZooKeeper's client opens its sockets without `O_CLOEXEC`, so a child process must close them.
class ClusterStore {
 public:
  struct Options {
    /// Follow this topology alone, and no supervisors: for a worker.
    std::optional<std::string> onlyTopology{};
    /// Stand for leadership, under this address. A node left by an earlier process at the same
    /// address is removed, so that a restarted Nimbus does not wait for its own old session.
    std::optional<Address> candidate{};
    /// Called on a thread of the store after the view has changed. It should only wake another.
    std::function<void()> changed{};
  };

  ClusterStore(const ClusterConfig& config, std::string password, Options options);
  /// Closes the session, which removes its ephemeral nodes at once.
  ~ClusterStore();

  /// Never waits for ZooKeeper.
  [[nodiscard]] std::shared_ptr<const ClusterView> view() const;

  /// Keeps this record registered, in the background, in place of any earlier one with its id.
  void advertise(SupervisorRecord supervisor);

  // The rest wait for ZooKeeper, and throw `StoreUnavailable` at once if it is known to be away.

  /// For the leader. Each is applied only if this store still leads and the node has `version`
  /// (or does not exist, for `create`). `view()` shows the result when the call returns.
  /// A record over `kMaxRecordBytes` throws `Error`.
  void create(const TopologyRecord& record);
  void update(const TopologyRecord& record, std::int32_t version);
  /// Also removes the progress and the pointers of all topologies that have no record, in as many steps as it takes.
  void remove(std::string_view name, std::int32_t version);
  /// The ids of the last records that were removed as killed.
  [[nodiscard]] std::vector<std::string> loadKilled();

  /// Sees every write that was made before the call.
  [[nodiscard]] SavedProgress loadProgress(const TopologyRecord& topology);
  /// Writes these entries, removes those that are empty, and leaves the others.
  /// Applied only while the topology's node has
  /// `version`, which fences off a worker that has lost its place. Names may hold any bytes.
  /// Many entries take several steps, so a call that throws may have written some. Beyond the limits
  /// in records.hpp it throws `Error` and writes none.
  void saveProgress(const TopologyRecord& topology, std::int32_t version, const SavedProgress& changes);

  /// Sees every write that was made before the call. Throws `StateError` if the node cannot be read.
  [[nodiscard]] StoredPointer loadPointer(const TopologyRecord& topology);
  /// Applied only while the topology's node has `version` and the pointer's has `pointer.version`.
  void savePointer(const TopologyRecord& topology, std::int32_t version, const StoredPointer& pointer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bora::internal
