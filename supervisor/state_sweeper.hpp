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
  explicit StateSweeper(const LocalFolder& local) : notes_(local.runNotes()) {}

  /// Returns the ids of the topologies that have a folder to remove, now or one day: those in `view`, or all while it
  /// is not connected. `busy` are those with a process here. A topology that is merely missing keeps its folder, since
  /// ZooKeeper may have lost its data; its note goes once somebody else has removed the folder.
  std::set<std::string> sweep(const ClusterView& view, const std::set<std::string>& busy);

 private:
  std::filesystem::path notes_;
  Occasionally orphanChecks_{std::chrono::hours{1}};
  std::future<void> removing_;
};

}  // namespace bora::internal
