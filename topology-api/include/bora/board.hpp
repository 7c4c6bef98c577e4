// Notes that the tasks of a topology leave for each other, outside its streams and against their flow.
// Any thread may use a `Board`. Notes and loads are copies that belong to their reader.
#pragma once

#include <bora/tuple.hpp>

namespace bora {

struct Note {
  static constexpr TaskId kOperator = 0;

  TaskId author = kOperator;
  std::string bytes;
  /// Since it was posted.
  std::chrono::nanoseconds age{};
};

/// How hard one executor works. Totals are since its worker started, so take differences, and start afresh if
/// `elapsed` goes back.
struct Load {
  std::string component;
  /// The first of the executor's tasks.
  TaskId task = 0;
  /// When this was measured, since the worker started.
  std::chrono::nanoseconds elapsed{};
  /// Inputs given to a bolt, or tuples emitted by a spout.
  std::uint64_t tuples = 0;
  /// Processor time of its thread.
  std::chrono::nanoseconds cpu{};
  /// Time that it waited for input, or that a spout had nothing to emit.
  std::chrono::nanoseconds idle{};
  /// Time that it was held back by those below it. The rest of `elapsed` was work.
  std::chrono::nanoseconds blocked{};
  /// How long its oldest waiting input has been in this worker's queue, and zero if none waits.
  std::chrono::nanoseconds queueDelay{};
  /// Since it was measured.
  std::chrono::nanoseconds age{};
};

/// Each task has one note on each topic, which its next one replaces. Notes are for feedback and are no state: readers
/// may miss one, and a restart may forget them. Each call takes a lock, so none is for every tuple.
class Board {
 public:
  static constexpr std::size_t kMaxTopicBytes = 256;
  static constexpr std::size_t kMaxNoteBytes = 256 << 10;
  static constexpr std::size_t kMaxTopics = 16;  // for each author

  virtual ~Board() = default;

  /// Throws `Error` beyond one of the limits.
  virtual void post(std::string_view topic, std::string bytes) = 0;
  /// By ascending author. Those of other workers come a moment after this worker first reads the topic.
  [[nodiscard]] virtual std::vector<Note> read(std::string_view topic) const = 0;
  /// Of each executor of the topology, by ascending task. Those of other workers come a moment after the first call.
  [[nodiscard]] virtual std::vector<Load> loads() const = 0;
};

}  // namespace bora
