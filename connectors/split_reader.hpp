// Deals the splits of some sources among tasks, and reads those of one task.
#pragma once

#include <deque>
#include <functional>

#include "connectors/split.hpp"

namespace bora::internal {

/// Reads a task's splits of each source in their order, and unless told otherwise one source after the other.
class SplitReader {
 public:
  struct Options {
    std::uint64_t splitBytes;
    std::size_t maxLineBytes;
    std::uint64_t taskIndex;
    std::uint64_t taskCount;
    /// For splits that were begun before, the offset to resume at.
    const SplitProgress* progress = nullptr;
    /// Is told when a file is not as that progress left it.
    std::function<void(std::string_view)> report{};
    /// Null for lines.
    const RowPlan* rows = nullptr;
  };

  /// `sources` must outlast the reader and its lines.
  SplitReader(std::span<const Source> sources, Options options);

  /// What a look at the start of a source has shown.
  struct Preview {
    /// A time that its rows start from, or `Time::max()` if it has none.
    Time first;
    /// At its first record, or null. It spares the source a second survey.
    std::unique_ptr<RecordReader> reader{};
  };
  /// The most sources that it has open at a time: 32, unless the tasks would take much of the process's allowance.
  [[nodiscard]] std::size_t maxOpenFiles() const;

  /// Before the first `next`, with a preview of each source. Unless there is a pipe, each split is then taken from the
  /// source that is furthest behind. So `front` moves on through files that overlap in time, and windows need not stay
  /// open until the last of them is read.
  void followTime(std::span<Preview> previews);
  /// After `followTime` and a line: the least, over the unfinished sources, of the latest time that each has shown.
  [[nodiscard]] Time front() const { return std::min(lane_.latest, othersFront_); }

  /// See `RecordReader::next`.
  ReadResult next(Line& line, bool mayRead) {
    const ReadResult result = inSplit_ ? lane_.reader->next(line, mayRead) : ReadResult::Ended;
    if (result == ReadResult::Line) noteLine(line);
    return result == ReadResult::Ended ? nextInLaterSplit(line, mayRead) : result;
  }

  /// In the task's splits. Those that saved progress has done count until it comes to them.
  [[nodiscard]] std::uint64_t unreadBytes() const;

  /// The split of the line that was last returned. The task's earlier splits have been returned in full.
  [[nodiscard]] const Split& split() const { return split_; }

  /// The splits of files that have given lines since the last call, and the one being read, as far as it has got.
  std::vector<Split> takeVisited();
  /// See `Split::progressAt`. For the current line and for `reached`, it holds even if the file has been removed.
  [[nodiscard]] std::string progressAt(const Split& split, std::uint64_t offset) const;

 private:
  /// A source that has been begun.
  struct Lane {
    [[nodiscard]] std::optional<Split> upcoming() const;

    const Source* source = nullptr;
    std::uint64_t splitBytes = 0;
    std::uint64_t nextSplit = 0;
    Time latest = Time::min();
    bool changeReported = false;
    std::unique_ptr<RecordReader> reader{};
  };
  /// One that has not.
  struct Queued {
    const Source* source = nullptr;
    Time first = Time::min();
    /// The earliest `first` of it and those that follow it.
    Time front = Time::min();
    std::unique_ptr<RecordReader> reader{};
  };

  [[nodiscard]] SavedOffset resumePoint(const Split& split);
  ReadResult nextInLaterSplit(Line& line, bool mayRead);
  void noteLine(Line& line) {
    line.position.split = split_.begin;
    split_.reached = lane_.reader->offset();
    if (line.row.time) lane_.latest = std::max(lane_.latest, *line.row.time);
    if (line.position.offset == restAt_) [[unlikely]] {
      reportRest();
    }
  }
  void reportRest() const;
  RecordReader& reader();
  [[nodiscard]] std::uint64_t firstSplitOf(const Source& source) const;
  [[nodiscard]] std::uint64_t splitBytesOf(const Source& source) const;
  /// Of the task's splits from number `first` on.
  [[nodiscard]] std::uint64_t bytesFrom(const Source& source, std::uint64_t first, std::uint64_t splitBytes) const;
  [[nodiscard]] std::uint64_t shareOf(const Source& source) const;
  void noteVisit();
  /// False if all sources are finished.
  bool chooseLane();
  Lane beginQueued();
  void advance();

  Options options_;
  std::deque<Queued> queued_;
  std::uint64_t queuedBytes_ = 0;  // the task's share of them
  std::size_t maxLanes_ = 1;
  Lane lane_;
  std::vector<Lane> otherLanes_;  // each has a split to come
  Time othersFront_ = Time::min();
  bool ended_ = false;
  Split split_;
  bool inSplit_ = false;
  std::uint64_t restAt_ = RecordReader::kNoEnd;  // where the split went on within a line
  std::vector<Split> visited_;
};

}  // namespace bora::internal
