// The folder that holds one run's checkpoints, each in a folder of its own. docs/formats.md has the layout.
#pragma once

#include <atomic>
#include <mutex>

#include "state/checkpoint_names.hpp"
#include "state/stored_checkpoint.hpp"

namespace bora::internal {

/// Thread-safe. Failures throw `Error`; damage and state of another topology throw `StateError`.
class StateFolder {
 public:
  /// Touches nothing.
  StateFolder(FileSystem& disk, std::filesystem::path root) : disk_(disk), root_(std::move(root)) {}

  [[nodiscard]] FileSystem& disk() const { return disk_; }
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// Checks that all the files of `manifest` can be seen from here with their sizes, and writes and syncs
  /// it, making the folders that are missing. If this throws, the manifest may exist all the same.
  void writeManifest(const std::string& folder, const Manifest& manifest);
  /// Removes a checkpoint that has failed. One that has a manifest is left to `prune`.
  void discard(const std::string& folder);
  /// Call it once `folder` is committed. Keeps it and the `kept - 1` before it with all the files that they
  /// use, and removes the rest of every folder whose id is lower than its own.
  void prune(const std::string& folder, int kept);

  /// Reads all of it.
  [[nodiscard]] bool isWhole(const std::string& folder) const;
  /// What to add to the error when `folder` cannot be restored: the older checkpoint that `--from` could
  /// take, if there is one, and that output which was committed since would be repeated.
  [[nodiscard]] std::string adviceOnDamage(const std::string& folder) const;

  // The rest is for a local run, where a checkpoint exists once its manifest is synced. On a cluster, only
  // ZooKeeper knows.

  /// Marks the folder as `topology`'s if it is unmarked, and returns the run's id. Refuses the folder of
  /// another topology, or in a newer format. The caller holds the folder's lock.
  std::string claim(std::string_view topology);
  /// Notes a committed checkpoint in a second place, so that the loss of its manifest is seen as damage.
  void noteLatest(const std::string& folder);

  struct Latest {
    CheckpointId id = 0;
    std::string folder;
  };
  /// The newest that has a manifest or was noted, damaged or not. Makes sure that it is durable, in case
  /// its writer died before the sync.
  [[nodiscard]] std::optional<Latest> latest();
  /// That of the newest manifest that can be read. Empty if there is none.
  [[nodiscard]] std::string lastOrigin() const;

 private:
  /// All names that are checkpoints', complete or not, by rising id.
  [[nodiscard]] std::vector<Latest> checkpoints() const;
  [[nodiscard]] bool hasManifest(const std::string& folder) const;
  [[nodiscard]] std::optional<Latest> readNote() const;
  /// Refuses a folder that has state but no owner.
  void checkUnused() const;
  /// Makes the names in the root durable, and the first time the way to it.
  void syncRoot();

  FileSystem& disk_;
  std::filesystem::path root_;
  std::atomic<bool> wayIsDurable_ = false;
  std::atomic<bool> lastPruneEnded_ = false;
  std::mutex noting_;
};

}  // namespace bora::internal
