// Removes the state folders of killed topologies. Workers note where they are, so a folder is removed by every machine
// that has used it, and also when no worker is left.
#pragma once

#include <future>
#include <set>

#include "coordination/cluster_store.hpp"
#include "os/occasionally.hpp"
#include "supervisor/local_folder.hpp"

namespace bora::internal {

/// Not thread-safe. It touches a state folder only on another thread, since a shared disk may hang.
class StateSweeper {
 public:
  /// Gives what `ClusterStore::loadKilled` does. It is called on the other thread.
  using LoadKilled = std::function<std::vector<std::string>()>;

  StateSweeper(const LocalFolder& local, LoadKilled loadKilled)
      : notes_(local.runNotes()), loadKilled_(std::move(loadKilled)) {}

  /// Returns the ids of the topologies that have a folder to remove, now or one day: those in `view`, or all while it
  /// is not connected. `busy` are those with a process here. A topology that is missing and not known to be killed
  /// keeps its folder, since ZooKeeper may have lost its data; its note goes once somebody else has removed the folder.
  std::set<std::string> sweep(const ClusterView& view, const std::set<std::string>& busy);

 private:
  void checkOrphans(const std::vector<std::filesystem::path>& notes);
  void checkUnexplained(const std::filesystem::path& note);

  std::filesystem::path notes_;
  LoadKilled loadKilled_;
  Occasionally orphanChecks_{std::chrono::minutes{1}};
  Occasionally orphanWarnings_{std::chrono::hours{1}};  // the other thread's
  std::future<void> removing_;
};

}  // namespace bora::internal
