// Where a spout task gets its records: from inputs that end, or from files that are followed.
#pragma once

#include <chrono>

#include "connectors/pending_lines.hpp"

namespace bora::internal {

struct FeedOptions {
  std::vector<std::string> paths;
  SplitReader::Options reading;
  std::string component;
  /// Refuses an input that cannot be read again.
  bool exactlyOnce = false;
  /// Whether `front` and `origin` are wanted.
  bool timed = false;
  /// How long a followed file may be quiet before event time stops waiting for it.
  std::optional<std::chrono::nanoseconds> idleAfter{};
  /// The least time between two looks at followed paths.
  std::chrono::nanoseconds pollEvery = std::chrono::milliseconds{50};
  /// How long a followed file is still read, or remembered, once it has been moved or removed.
  std::chrono::nanoseconds linger = std::chrono::seconds{5};

  [[nodiscard]] const FileFormat* format() const {
    return reading.rows != nullptr ? &reading.rows->records.format : nullptr;
  }
};

class Feed {
 public:
  virtual ~Feed() = default;

  /// See `RecordReader::next`. The line's source lasts as long as the line is pending.
  virtual ReadResult next(Line& line, bool mayRead) = 0;
  /// `ahead` is the last line that was returned, if it has yet to be emitted.
  virtual void saveProgress(SplitProgress& changes, const Line* ahead) = 0;

  /// Of the task's files as they are stored, and as of its last look at them. Unset with a pipe, whose length nobody
  /// knows.
  [[nodiscard]] virtual std::optional<std::uint64_t> unreadBytes() = 0;
  /// Whether what has been read and not emitted could never be read again.
  [[nodiscard]] virtual bool isConsuming() const { return false; }
  /// The time of the earliest first row of all tasks, if that is known.
  [[nodiscard]] virtual std::optional<Time> origin() const { return std::nullopt; }
  /// After `Waiting`: when it is worth asking again, if that is known.
  [[nodiscard]] virtual std::optional<std::chrono::nanoseconds> pause() const { return std::nullopt; }

  /// The least, over the unfinished files, of the latest time that each has shown, the last line included.
  [[nodiscard]] Time front() const { return frontTime; }
  /// After `Waiting`: event time need not wait for any file. `front` is then the greatest.
  [[nodiscard]] bool isIdle() const { return idle; }

 protected:
  Time frontTime = Time::min();
  bool idle = false;
};

/// `pending` holds what has been emitted and not acked. Both throw `Error`.
std::unique_ptr<Feed> boundedFeed(FeedOptions options, const PendingLines& pending);
std::unique_ptr<Feed> followedFeed(FeedOptions options, const PendingLines& pending);

/// What a file starts with.
struct FirstRecord {
  /// Reads it from a reader that has not been used. Throws `Error`.
  static FirstRecord of(RecordReader& reader);

  /// Of its text, without what separates it from others. Unset if there is no whole record.
  std::optional<std::uint64_t> hash;
  /// Of the first good row: `Time::max()` if there will be none, and `Time::min()` if it is not known.
  Time time = Time::min();
};

/// The progress of followed files is saved under names that start with this, which no split's does.
inline constexpr std::string_view kFollowedPrefix = "/followed/";

}  // namespace bora::internal
