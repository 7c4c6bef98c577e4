// Where a worker's state comes from, and where its checkpoints go.
#pragma once

#include "state/managed_state.hpp"
#include "state/state_folder.hpp"

namespace bora::internal {

/// Names a run's last committed checkpoint.
struct CheckpointPointer {
  CheckpointId id = 0;
  /// In the run's `StateFolder`.
  std::string folder;
  /// As in its manifest.
  std::string origin{};

  friend bool operator==(const CheckpointPointer&, const CheckpointPointer&) = default;
};

/// A `--from`. It holds until the run has a checkpoint of the same origin.
struct StartingPoint {
  std::string path;
  std::string origin;

  friend bool operator==(const StartingPoint&, const StartingPoint&) = default;
};

struct Recovery {
  /// Null if there is no `state.dir`.
  std::shared_ptr<StateFolder> folder{};
  /// For `checkpointFolderName`. All workers of an attempt have the same.
  std::string attempt{};
  /// New checkpoints have higher ids.
  CheckpointId lastId = 0;
  /// The folder of the run's last checkpoint, if it has one.
  std::string lastFolder{};
  std::string origin{};
  StateEnvironment environment{};
  /// For manifests, if the topology has no `topology.name`.
  std::string fallbackName{};

  /// `cause` is why the checkpoint could not be restored. Adds what the user can do about it.
  [[nodiscard]] std::string explain(std::string_view cause) const;
};

/// Chooses between the two, and opens the checkpoint. The caller fills in `attempt`, and the environment's `runId`
/// and `workFolder`. Throws `StateError`, or `Error` if the disk fails.
Recovery planRecovery(std::shared_ptr<StateFolder> folder, const std::optional<CheckpointPointer>& latest,
                      const std::optional<StartingPoint>& from);

/// Throws `StateError` if the checkpoint has state of a component that `topology` lacks, unless
/// `state.discard.unclaimed` is set or Bora itself had added the component.
void checkAllClaimed(const StoredCheckpoint& checkpoint, const Topology& topology, const Config& config);

}  // namespace bora::internal
