#include "state/recovery.hpp"

#include <fmt/core.h>

#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// Whether the part is of the bolt that `sketch.fields` adds, the only one of Bora's own making that has state. The id
/// alone does not tell, since a user's component may have one like it.
bool isOfAddedBolt(const TaskPart& part) {
  return part.component.ends_with(".sketches") && part.states.size() == 1 &&
         part.states.front().type == "list<FieldSketches>";
}

}  // namespace

std::string Recovery::explain(std::string_view cause) const {
  // If it is whole, the code does not fit it, and an older one would fare no better.
  const bool isDamaged = environment.restoredIsOwn && !folder->isWhole(lastFolder);
  const std::string advice = isDamaged ? folder->adviceOnDamage(lastFolder) : "";
  return advice.empty() ? std::string{cause} : fmt::format("{}; {}", cause, advice);
}

Recovery planRecovery(std::shared_ptr<StateFolder> folder, const std::optional<CheckpointPointer>& latest,
                      const std::optional<StartingPoint>& from) {
  Recovery recovery{.folder = std::move(folder)};
  StateEnvironment& environment = recovery.environment;
  environment.durable = true;
  if (latest) {
    recovery.lastId = latest->id;
    recovery.lastFolder = latest->folder;
  }
  environment.restoredIsOwn = latest && (!from || from->origin == latest->origin);
  if (!environment.restoredIsOwn && !from) return recovery;

  const std::filesystem::path path =
      environment.restoredIsOwn ? recovery.folder->root() / latest->folder : std::filesystem::path{from->path};
  try {
    environment.restored = std::make_shared<const StoredCheckpoint>(recovery.folder->disk(), path);
  } catch (const StateError& error) {
    throw StateError{recovery.explain(error.what())};
  }
  recovery.origin = environment.restoredIsOwn ? environment.restored->manifest().origin : from->origin;
  recovery.lastId = std::max(recovery.lastId, environment.restored->manifest().id);
  return recovery;
}

void checkAllClaimed(const StoredCheckpoint& checkpoint, const Topology& topology, const Config& config) {
  if (config.get<bool>("state.discard.unclaimed")) return;
  for (const TaskPart& part : checkpoint.manifest().parts) {
    if (part.files.empty() || isOfAddedBolt(part)) continue;
    if (std::ranges::count(topology.components(), part.component, &ComponentSpec::id) > 0) continue;
    throw StateError{
        fmt::format("{} is of topology {} and has state of the component {}, which this topology lacks; set "
                    "state.discard.unclaimed=true to go on without it",
                    quotedPath(checkpoint.folder()), internal::quoted(checkpoint.manifest().topology),
                    internal::quoted(part.component))};
  }
}

}  // namespace bora::internal
