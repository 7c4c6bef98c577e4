// Where the splits of files start, as the tasks of one spout in one process tell each other.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "connectors/source.hpp"

namespace bora::internal {

/// Only the text before a split shows where its first row is, so each task would have to read all of a file. With this,
/// a task that begins a split finds its end at once, and notes that for the task that has the next. Nobody waits: one
/// that finds no note skips the rows itself, and so falls behind the other, where it finds the next. Thread-safe.
class BoundaryBook {
 public:
  /// The first row from `splitStart` on is at `boundary`.
  void note(const FileVersion& file, std::uint64_t splitStart, std::uint64_t boundary) {
    const std::lock_guard lock{mutex_};
    if (notes_.size() == kMaxNotes) notes_.pop_front();
    notes_.push_back({file, splitStart, boundary});
  }

  /// Where that split's first row is, or else the nearest boundary before it that is known, or else 0.
  [[nodiscard]] std::uint64_t find(const FileVersion& file, std::uint64_t splitStart) const {
    const std::lock_guard lock{mutex_};
    std::uint64_t nearest = 0;
    for (const Note& note : notes_) {
      if (note.splitStart <= splitStart && note.file == file) nearest = std::max(nearest, note.boundary);
    }
    return nearest;
  }

  void addTask() { ++tasks_; }
  void removeTask() { --tasks_; }
  /// Whether a note could be of use.
  [[nodiscard]] bool isShared() const { return tasks_ > 1; }

 private:
  static constexpr std::size_t kMaxNotes = 256;

  struct Note {
    FileVersion file;
    std::uint64_t splitStart;
    std::uint64_t boundary;
  };

  mutable std::mutex mutex_;
  std::deque<Note> notes_;
  std::atomic<int> tasks_ = 0;
};

}  // namespace bora::internal
