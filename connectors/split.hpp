// A byte range of a source, and the form in which its progress is saved.
#pragma once

#include <bora/task_context.hpp>

#include "connectors/record_reader.hpp"

namespace bora::internal {

/// "Every line of the split before `offset` is done", saved as "1 OFFSET HASH SPLIT_BYTES[ within]", where 1 is the
/// version. For a file that is not plain it is "1 OFFSET HASH 0 part|whole FILE_BYTES", and the hash is of the file as
/// it was then.
struct SavedOffset {
  /// All is zero for an entry that was cleared. Throws `StateError`.
  static SavedOffset parse(const std::string& text);
  /// Whether `file` has the bytes that were hashed. Throws `Error`.
  [[nodiscard]] bool fits(const OpenSource& file) const;

  std::uint64_t offset = 0;
  /// Of the file's first bytes and of those before `offset`, so that another file of the same name is not skipped.
  std::uint64_t hash = 0;
  std::uint64_t splitBytes = 0;
  /// The file ended there, with no line end.
  bool withinLine = false;
  /// For a file that is not plain: its size, and whether `offset` is the end of its text.
  std::optional<std::uint64_t> fileBytes{};
  bool whole = false;
};

/// The lines that start in a byte range. Splits depend on the source and the split size alone, so
/// progress that is kept under their names holds for any number of tasks.
struct Split {
  const Source* source = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// The end of the last line that was read, which may lie beyond `end`.
  std::uint64_t reached = 0;
  std::string progressAtReached{};
  /// No line comes after `reached`.
  bool ended = false;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool owns(const LinePosition& line) const { return line.source == source && line.split == begin; }

  /// The text of a `SavedOffset`, for the start or the end of one of the split's lines. Throws `Error`.
  [[nodiscard]] std::string progressAt(std::uint64_t offset, const OpenSource& file) const;
};

/// The size of the splits by which `progress` knows `source`.
std::optional<std::uint64_t> savedSplitBytes(const SplitProgress& progress, const Source& source);

}  // namespace bora::internal
