// A copy of the cluster's records that watches keep current, and one session's ephemeral nodes.
#pragma once

#include <mutex>
#include <set>

#include "coordination/cluster_store.hpp"
#include "coordination/election.hpp"

namespace bora::internal::zk {

/// What has happened since a `Mirror` last looked. Thread-safe.
class Inbox {
 public:
  using Paths = std::set<std::string, std::less<>>;

  void noteChange(std::string_view path);
  void advertise(SupervisorRecord supervisor);

  /// Whether `path` has changed. Forgets it.
  bool takeChange(const std::string& path);
  /// All that have changed but for `kept`, which stays.
  Paths takeChangesExcept(const std::string& kept);
  [[nodiscard]] std::map<std::string, SupervisorRecord> advertised() const;

 private:
  mutable std::mutex mutex_;
  Paths changed_;
  std::map<std::string, SupervisorRecord> advertised_;
};

/// Lasts as long as one session. Not thread-safe. After a call that throws, only `readAll` makes it whole again.
class Mirror {
 public:
  Mirror(Session& session, const Layout& layout, const ClusterStore::Options& options, Inbox& inbox);

  /// For each new connection. It sees every write that was made before the call.
  void readAll();
  /// Reads what the inbox names. Returns whether the view may have changed.
  bool readChanges();

  /// `connected` and `term` are not set.
  [[nodiscard]] const ClusterView& view() const { return view_; }
  /// See `Election::Outcome`.
  [[nodiscard]] const std::string& ownLead() const { return ownLead_; }

 private:
  void readElection();
  void readTopologies(const std::vector<std::string>& names);
  void readSupervisors(const std::vector<std::string>& ids);
  void registerSupervisors();

  Session& session_;
  const Layout& layout_;
  const std::optional<std::string>& onlyTopology_;
  Inbox& inbox_;
  Election election_;

  ClusterView view_;
  std::string ownLead_;
  /// The records that this connection has written, by id.
  std::map<std::string, SupervisorRecord> registered_;
};

}  // namespace bora::internal::zk
