// The records of CSV and JSON.
#pragma once

#include <chrono>

#include "connectors/record_reader.hpp"

namespace bora::internal {

/// A line end may be inside quotes, so a range is found by skipping rows from a known boundary.
class RowReader final : public RecordReader {
 public:
  RowReader(const Source& from, std::size_t limit, const RowPlan& plan);

  void select(std::uint64_t begin, std::uint64_t end) override;
  void noteBoundary(std::uint64_t offset) override;
  [[nodiscard]] bool holdsPart() const override;

 private:
  bool start(bool starved, bool urgent) override;
  ReadResult cut(Line& line) override;
  void discarding() override;

  [[nodiscard]] bool hasWaitedForSample();
  ReadResult parse(Line& line);
  bool parseRun(Line& line);
  /// Passes over the next records, as long as `line.gate` turns them away and nothing else needs them parsed.
  bool skipUnwanted(Line& line);
  ReadResult skipToRange();
  /// Tells the plan's `boundaries` where the next range starts. False if it needs more text first.
  bool announceRangeEnd();
  /// For when `held` has no whole record.
  ReadResult needMore();
  [[noreturn]] void throwTooLong();
  bool locateFault();
  /// Brings `lines_` up to `offset`, or a share of the way.
  bool countLines();

  const RowPlan& plan_;
  std::unique_ptr<RecordParser> parser_;  // null for an empty input
  std::uint64_t rangeBegin_ = 0;
  enum class Announcement : std::uint8_t { None, NeedsText, Due };
  Announcement announcement_ = Announcement::None;
  FileVersion version_;
  BadRow bad_;
  Fault fault_;
  char lineEnd_ = '\n';
  std::uint64_t countedTo_ = 0;
  std::uint64_t lines_ = 0;  // that end before `countedTo_`
  std::optional<std::chrono::steady_clock::time_point> firstTextAt_;
};

/// What a parser is told, given that UTF-16 has been undone.
FileFormat asDecoded(FileFormat stated);

}  // namespace bora::internal
