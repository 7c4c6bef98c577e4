// Deals the splits of some sources among tasks, and reads those of one task.
#pragma once

#include <functional>

#include "connectors/split.hpp"

namespace bora::internal {

/// Reads a task's splits in the order of the input, with one source open at a time.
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

  /// See `RecordReader::next`.
  ReadResult next(Line& line, bool mayRead) {
    const ReadResult result = inSplit_ ? reader_->next(line, mayRead) : ReadResult::Ended;
    if (result == ReadResult::Line) noteLine(line.position);
    return result == ReadResult::Ended ? nextInLaterSplit(line, mayRead) : result;
  }

  /// Whether any of the source's splits is this task's.
  [[nodiscard]] bool hasShareOf(const Source& source) const;

  /// In the task's splits. Those that saved progress has done count until it comes to them.
  [[nodiscard]] std::uint64_t unreadBytes() const;

  /// The split of the line that was last returned. The task's earlier splits have been returned in full.
  [[nodiscard]] const Split& split() const { return split_; }

  /// The splits of files that have given lines since the last call, and the one being read, as far as it has got.
  std::vector<Split> takeVisited();
  /// See `Split::progressAt`. For the current line and for `reached`, it holds even if the file has been removed.
  [[nodiscard]] std::string progressAt(const Split& split, std::uint64_t offset) const;

 private:
  [[nodiscard]] SavedOffset resumePoint(const Split& split);
  ReadResult nextInLaterSplit(Line& line, bool mayRead);
  void noteLine(LinePosition& position) {
    position.split = split_.begin;
    split_.reached = reader_->offset();
    if (position.offset == restAt_) [[unlikely]] {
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
  void enterSource(std::size_t index);
  void advance();

  std::span<const Source> sources_;
  Options options_;
  std::size_t sourceIndex_ = 0;
  std::uint64_t splitBytes_ = 0;  // of this source
  std::uint64_t laterBytes_ = 0;  // the task's share of the sources after it
  bool changeReported_ = false;
  std::uint64_t nextSplit_ = 0;
  Split split_;
  bool inSplit_ = false;
  std::uint64_t restAt_ = RecordReader::kNoEnd;  // where the split went on within a line
  std::vector<Split> visited_;
  std::unique_ptr<RecordReader> reader_;
};

}  // namespace bora::internal
