#include "worker/cluster/progress_keeper.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::chrono::milliseconds kRetryPause{100};

}  // namespace

bool holdsPlace(const TopologyRecord& record, const TopologyRecord& launched, std::size_t index) {
  return record.id == launched.id && record.phase == Phase::Running && record.generation == launched.generation &&
         index < record.workers.size() && record.workers[index].epoch == launched.workers[index].epoch;
}

ProgressKeeper::ProgressKeeper(ClusterStore& store, TopologyRecord launched, std::size_t index,
                               std::function<void()> saved)
    : store_(store),
      launched_(std::move(launched)),
      index_(index),
      saved_(std::move(saved)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

const SplitProgress& ProgressKeeper::load(const std::string& component) {
  const std::lock_guard lock{loadMutex_};
  for (std::chrono::milliseconds pause{2}; !loaded_; pause = std::min(2 * pause, kRetryPause)) {
    try {
      loaded_ = store_.loadProgress(launched_);
    } catch (const StoreUnavailable&) {
      std::this_thread::sleep_for(pause);
    }
  }
  return (*loaded_)[component];
}

void ProgressKeeper::save(const std::string& component, const SplitProgress& changes) {
  const std::lock_guard lock{mutex_};
  for (const auto& [split, value] : changes) {
    if (split.empty() || split.size() > kMaxSplitNameBytes || value.size() > kMaxProgressBytes) {
      throw TopologyError{
          fmt::format("the progress of split {} needs a name of 1 to {} bytes and a value of at most {}",
                      internal::quoted(split), kMaxSplitNameBytes, kMaxProgressBytes)};
    }
    const auto [known, isNew] = latest_[component].try_emplace(split, value);
    if (isNew || std::exchange(known->second, value) != value) unsaved_[component][split] = value;
    if (value.empty()) latest_[component].erase(known);  // a spout may go through any number of splits
  }
  changed_.notify_one();
}

bool ProgressKeeper::allSaved() const {
  const std::lock_guard lock{mutex_};
  return unsaved_.empty();
}

void ProgressKeeper::run(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (changed_.wait(lock, stop, [this] { return !unsaved_.empty(); }) && !stop.stop_requested()) {
    const SavedProgress changes = unsaved_;
    lock.unlock();
    const bool written = write(changes);
    if (!written) std::this_thread::sleep_for(kRetryPause);
    lock.lock();
    if (!written) continue;
    for (const auto& [component, splits] : changes) {
      for (const auto& [split, value] : splits) {
        if (unsaved_[component][split] == value) unsaved_[component].erase(split);
      }
    }
    std::erase_if(unsaved_, [](const auto& entry) { return entry.second.empty(); });
    saved_();
  }
}

bool ProgressKeeper::write(const SavedProgress& changes) {
  const std::shared_ptr<const ClusterView> view = store_.view();
  const auto stored = view->topologies.find(launched_.name);
  if (stored == view->topologies.end() || !stored->second.record) return false;
  if (!holdsPlace(*stored->second.record, launched_, index_)) return false;
  try {
    store_.saveProgress(launched_, stored->second.version, changes);
    return true;
  } catch (const StoreUnavailable&) {
    return false;
  } catch (const StoreConflict&) {
    return false;
  } catch (const Error& error) {
    const std::lock_guard lock{mutex_};
    refusal_ = fmt::format("the spouts' progress cannot be saved: {}", error.what());
    return false;
  }
}

std::optional<std::string> ProgressKeeper::refusal() const {
  const std::lock_guard lock{mutex_};
  return refusal_;
}

}  // namespace bora::internal
