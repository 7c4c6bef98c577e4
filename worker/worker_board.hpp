// One worker's part of its topology's `Board`.
#pragma once

#include <atomic>
#include <set>

#include "worker/load_table.hpp"
#include "worker/note_store.hpp"
#include "worker/peer_readings.hpp"

namespace bora::internal {

/// What a worker's tasks have ever read, and so what is fetched from its peers. Thread-safe.
class BoardDemand {
 public:
  static constexpr std::size_t kMaxTopics = 1'024;

  struct Wanted {
    std::set<std::string, std::less<>> topics;
    bool loads = false;
  };

  /// Only before any task runs. `listener` is called on the reader's thread, whenever there is more to fetch.
  void onGrowth(std::function<void()> listener) { listener_ = std::move(listener); }

  /// Throws `Error` for one topic too many.
  void addTopic(std::string_view topic);
  void addLoads();
  [[nodiscard]] Wanted wanted() const;

 private:
  std::function<void()> listener_ = [] {};
  mutable std::mutex mutex_;
  Wanted wanted_;
};

/// It outlasts the rollbacks of a local run.
struct WorkerBoard {
  NoteStore notes;
  LoadTable loads;
  BoardDemand demand;
  PeerReadings peers;
  /// See `kWatchedTopic`.
  std::atomic<bool> isWatched = false;
};

}  // namespace bora::internal
