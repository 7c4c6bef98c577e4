// Finds the cells of many CSV rows in one pass, as long as they have no quotes.
#pragma once

#include <array>

#include "connectors/formats/instructions.hpp"
#include "connectors/record_parser.hpp"

namespace bora::internal {

/// The cells of one column, in rows that an index has cut.
struct IndexedColumn {
  [[nodiscard]] std::string_view operator[](std::size_t row) const {
    const std::uint16_t* const start = starts + (row * width);
    const char* const end = text + start[1] - 1;
    return {text + start[0], isLast && start[1] > 1 && end[-1] == '\r' ? end - 1 : end};
  }

  const char* text;
  /// From the first row's cell on.
  const std::uint16_t* starts;
  std::size_t width;
  bool isLast;
};

class CellIndex {
 public:
  CellIndex(char delimiter, Instructions instructions) : delimiter_(delimiter), instructions_(instructions) {}

  /// Covers `text` up to its first quote or lone CR, or until it has `lines` lines. The limits are those of a `Run`,
  /// and `RecordParser::kPadding` readable bytes follow the text.
  void scan(std::string_view text, std::size_t lines);

  /// 0, and then the offset after each delimiter and LF. They may go beyond the last line.
  [[nodiscard]] std::span<const std::uint16_t> cellStarts() const { return {cellStarts_.data(), found_.cells}; }
  /// The offset after each LF.
  [[nodiscard]] std::span<const std::uint16_t> lineEnds() const { return {lineEnds_.data(), found_.lines}; }
  /// If true, all those lines are ASCII.
  [[nodiscard]] bool isAscii() const { return found_.isAscii; }

 private:
  static constexpr std::size_t kBlockBytes = 64;

  struct Found {
    std::size_t cells = 1;
    std::size_t lines = 0;
    bool isAscii = true;
  };

  template <class Block>
  void scanWith(std::string_view text, std::size_t lines);
  void scanWithAvx512(std::string_view text, std::size_t lines);

  char delimiter_;
  Instructions instructions_;
  Found found_;
  // A block may write an offset for each of its bytes, whatever it has found.
  std::array<std::uint16_t, 1 + Run::kMaxBytes + kBlockBytes> cellStarts_{};
  std::array<std::uint16_t, Run::kMaxRecords + kBlockBytes> lineEnds_{};
};

}  // namespace bora::internal
