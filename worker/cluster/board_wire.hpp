// How a worker is asked for the notes and loads of its own tasks, by a peer or by the command line. It keeps nothing
// about who asks. Both messages are MessagePack values in a row, with times in nanoseconds:
//
//   question  version, wantsLoads, firstAuthor or nil, count × (topic, cursor)
//   answer    version, clock, isComplete, count × (topic, serial, author, age, bytes),
//             count × (component, task, elapsed, tuples, cpu, idle, blocked, queueDelay, age)
#pragma once

#include <optional>

#include "worker/worker_board.hpp"

namespace bora::internal {

struct BoardQuestion {
  NoteCursors cursors{};
  bool wantsLoads = false;
  /// If set, the notes are those of this author and later ones, in that order, and not in the order of posting.
  std::optional<TaskId> firstAuthor{};
};

struct BoardAnswer {
  /// An answer stops at the note that takes it past this.
  static constexpr std::size_t kMaxNoteBytes = std::size_t{1} << 20U;

  /// The answering worker's, which the ages count back from. Its zero is that machine's own.
  Duration clock{};
  NoteChanges notes{};
  std::vector<Load> loads{};
};

BoardAnswer answerFrom(const WorkerBoard& board, const BoardQuestion& question, TimePoint now);

/// The note of each of a worker's tasks on `topic`, however fast they post. It takes as many questions as that needs.
std::vector<Note> notesOfWorker(const std::string& topic, const std::function<BoardAnswer(const BoardQuestion&)>& ask);

std::string encoded(const BoardQuestion& question);
std::string encoded(const BoardAnswer& answer);

// These throw `Error` for another version, for malformed bytes, and beyond the board's limits.

BoardQuestion decodeQuestion(std::string_view bytes);
BoardAnswer decodeAnswer(std::string_view bytes);

}  // namespace bora::internal
