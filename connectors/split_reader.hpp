// Deals the splits of some sources among tasks, and reads those of one task.
#pragma once

#include <bora/task_context.hpp>

#include "connectors/line_reader.hpp"

namespace bora::internal {

/// The lines that start in a byte range. Splits depend on the source and the split size alone, so
/// progress that is kept under their names holds for any number of tasks.
struct Split {
  const Source* source = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Once it has been read: where that stopped. It is short of `end` at the end of a file.
  std::uint64_t reached = 0;

  [[nodiscard]] std::string name() const;

  /// The saved form of "every line before `offset` is done". It has a hash of the file's first bytes and
  /// of those before `offset`, so that another file of the same name is not skipped. Throws `Error`.
  [[nodiscard]] std::string progressAt(std::uint64_t offset) const;
};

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
  };

  /// `sources` must outlast the reader and its lines.
  SplitReader(std::span<const Source> sources, const Options& options);

  /// See `LineReader::next`.
  ReadResult next(Line& line, bool mayRead);

  /// The split of the line that was last returned. The task's earlier splits have been returned in full.
  [[nodiscard]] const Split& split() const { return split_; }

  /// The splits of files that have been read since the last call, and the one being read, as far as it has got.
  std::vector<Split> takeVisited();

 private:
  [[nodiscard]] std::uint64_t resumeOffset(const Split& split) const;
  void noteVisit();
  void enterSource(std::size_t index);
  [[nodiscard]] std::optional<Split> splitAt(std::uint64_t index) const;
  void advance();

  std::span<const Source> sources_;
  Options options_;
  std::size_t sourceIndex_ = 0;
  std::uint64_t nextSplit_ = 0;
  Split split_;
  bool inSplit_ = false;
  std::vector<Split> visited_;
  std::optional<LineReader> reader_;
};

}  // namespace bora::internal
