#include "supervisor/state_sweeper.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <bora/task_context.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPathBytes = 8'192;

std::string idOf(const fs::path& note) {
  const std::string name = note.filename();
  return name.substr(0, name.find('-'));
}

void removeNoted(const fs::path& note) {
  std::error_code problem;
  try {
    // Nobody but Bora gives a folder that random name.
    const fs::path folder = readWholeFile(note, kMaxPathBytes);
    const bool isOurs = folder.is_absolute() && folder.filename() == idOf(note);
    // Other supervisors may be at it too, which makes a pass fail.
    for (int pass = 0; isOurs && pass < 5 && fs::is_directory(fs::symlink_status(folder)); ++pass) {
      fs::remove_all(folder, problem);
    }
    if (isOurs && problem && fs::exists(folder)) {
      throw Error{fmt::format("{}: {}", internal::quoted(folder.native()), problem.message())};
    }
  } catch (const std::exception& error) {
    Logger{"supervisor"}.warn(fmt::format("the state of a killed topology stays: {}", error.what()));
  }
  fs::remove(note, problem);
}

}  // namespace

/// For the notes of topologies that have no record. An id that has once been listed as killed is so for good, so the
/// list may age during the pass.
void StateSweeper::checkOrphans(const std::vector<fs::path>& notes) {
  std::optional<std::vector<std::string>> killed;
  for (const fs::path& note : notes) {
    try {
      if (!killed) killed = loadKilled_();
      std::ranges::count(*killed, idOf(note)) > 0 ? removeNoted(note) : checkUnexplained(note);
    } catch (const std::exception& error) {
      if (orphanWarnings_.isDue(error.what())) Logger{"supervisor"}.warn(error.what());
      if (!killed) return;
    }
  }
}

void StateSweeper::checkUnexplained(const fs::path& note) {
  if (const fs::path folder = readWholeFile(note, kMaxPathBytes); !fs::exists(folder)) {
    fs::remove(note);
  } else if (orphanWarnings_.isDue(note)) {
    Logger{"supervisor"}.warn(fmt::format(
        "'{}' holds the state of a topology that the cluster no longer has; remove it if you do not need it for --from",
        printable(folder.native())));
  }
}

std::set<std::string> StateSweeper::sweep(const ClusterView& view, const std::set<std::string>& busy) {
  std::map<std::string, Phase> phases;
  for (const auto& [name, stored] : view.topologies) {
    if (stored.record) phases[stored.record->id] = stored.record->phase;
  }
  const bool knowsAll = view.connected && phases.size() == view.topologies.size();
  const bool isIdle = !removing_.valid() || removing_.wait_for(std::chrono::seconds{0}) == std::future_status::ready;

  std::set<std::string> noted;
  std::vector<fs::path> killed;
  std::vector<fs::path> orphans;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator{notes_, missing}) {
    const fs::path& note = entry.path();
    const std::string id = idOf(note);
    if (!isId(id)) continue;
    const auto known = phases.find(id);
    // A supervisor registers before it has a view, and Nimbus would drop a killed record that it left out.
    if (known != phases.end() || !view.connected) noted.insert(id);
    if (!isIdle || busy.contains(id)) continue;
    if (known != phases.end() && known->second == Phase::Killed) killed.push_back(note);
    if (known == phases.end() && knowsAll && orphanChecks_.isDue(note)) orphans.push_back(note);
  }
  if (!killed.empty() || !orphans.empty()) {
    removing_ = std::async(std::launch::async, [this, killed, orphans] {
      std::ranges::for_each(killed, removeNoted);
      checkOrphans(orphans);
    });
  }
  return noted;
}

}  // namespace bora::internal
