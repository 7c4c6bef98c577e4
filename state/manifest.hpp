// The list of all that is in a checkpoint. docs/formats.md has its stored form.
#pragma once

#include <bora/component.hpp>

namespace bora::internal {

struct StoredFile {
  /// What its writer calls it. Unique in a part.
  std::string name;
  /// The checkpoint's folder that holds it, which may be an earlier one's and is empty in a savepoint; and its name
  /// there.
  std::string folder;
  std::string file;
  /// Of the bytes on disk; XXH3-64.
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  friend bool operator==(const StoredFile&, const StoredFile&) = default;
};

struct StateDescription {
  std::string name;
  /// "value", "list", "map", "timers", "task" or "broadcast".
  std::string kind;
  std::string type;

  friend bool operator==(const StateDescription&, const StateDescription&) = default;
};

/// One task's share of a checkpoint. Every task has one, with state or not.
struct TaskPart {
  std::string component;
  int taskIndex = 0;
  int taskCount = 0;
  /// For a bolt: `finish` has been called. All tasks of a component agree on it.
  bool finished = false;
  Time watermark = Time::min();

  /// How many of a key's first values decide its key group.
  std::size_t keyFieldCount = 0;
  /// The `topology.state.provider` that wrote the files.
  std::string store{};
  std::vector<StateDescription> states{};
  std::vector<StoredFile> files{};

  friend bool operator==(const TaskPart&, const TaskPart&) = default;
};

struct Manifest {
  /// `topology.name`.
  std::string topology;
  CheckpointId id = 0;
  std::chrono::sys_time<std::chrono::milliseconds> begunAt{};
  /// Unique to this checkpoint, and the same in a savepoint of it: 32 random hex digits.
  std::string uniqueId{};
  /// Tells which `--from` this run descends from. Empty if none.
  std::string origin{};
  /// The folder of the run's last checkpoint before this one. Empty if none.
  std::string previous{};
  std::vector<TaskPart> parts{};

  friend bool operator==(const Manifest&, const Manifest&) = default;
};

/// For the way from a worker to the coordinator. Decoding throws `StateError`.
std::string encodeParts(const std::vector<TaskPart>& parts);
std::vector<TaskPart> decodeParts(std::string_view bytes);

/// With its version and checksum. Decoding throws `StateError` for damage or a newer format; `title` names the file.
std::string encodeManifest(const Manifest& manifest);
Manifest decodeManifest(std::string_view bytes, std::string_view title);

}  // namespace bora::internal
