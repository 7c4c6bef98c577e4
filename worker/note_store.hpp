// The latest note of each author on each topic, as one worker knows them.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include <bora/board.hpp>

#include "worker/clock.hpp"

namespace bora::internal {

/// For each topic, the serial number of the last post that a reader has of one store. 0 is before the first.
using NoteCursors = std::map<std::string, std::uint64_t, std::less<>>;

struct NoteChange {
  std::string topic;
  std::uint64_t serial = 0;
  Note note;
};

struct NoteChanges {
  /// In the order in which they were posted.
  std::vector<NoteChange> posts{};
  /// Otherwise later ones were left out.
  bool isComplete = true;
};

/// Thread-safe. See `Board`.
class NoteStore {
 public:
  // These two throw `Error` beyond one of the board's limits.

  void post(TaskId author, std::string_view topic, std::string bytes, TimePoint now);
  /// For a note that was posted elsewhere. It is not among this store's `changes`.
  void copy(TaskId author, std::string_view topic, std::string bytes, TimePoint postedAt);
  void forget(const std::function<bool(TaskId author)>& isGone);

  [[nodiscard]] std::vector<Note> read(std::string_view topic, TimePoint now) const;
  /// The notes of this worker's tasks on the topics that start with `prefix`. Copies are left out.
  [[nodiscard]] std::vector<NoteChange> postedUnder(std::string_view prefix, TimePoint now) const;
  /// The posts that follow `cursors`. It stops once they have about `maxBytes`.
  [[nodiscard]] NoteChanges changes(const NoteCursors& cursors, std::size_t maxBytes, TimePoint now) const;

 private:
  struct Entry {
    std::string bytes;
    TimePoint postedAt;
    std::uint64_t serial = 0;  // 0 for a copy

    [[nodiscard]] Note asNote(TaskId author, TimePoint now) const;
  };

  /// Needs `mutex_`.
  void put(TaskId author, std::string_view topic, Entry entry);

  mutable std::mutex mutex_;
  std::map<std::string, std::map<TaskId, Entry>, std::less<>> byTopic_;
  std::map<TaskId, std::size_t> topicsOf_;
  std::uint64_t posts_ = 0;
};

}  // namespace bora::internal
