// Cuts CSV text into records and cells. Reading, skipping and sampling all go through here, so they agree.
#pragma once

#include "connectors/formats/characters.hpp"

namespace bora::internal {

struct CsvCell {
  /// Without its quotes.
  std::string_view text;
  bool quoted = false;
  bool hasDoubledQuotes = false;

  [[nodiscard]] bool isBlank() const { return text.find_first_not_of(" \t") == kNowhere; }
  /// Where it starts in the text that it was cut from.
  [[nodiscard]] const char* start() const { return text.data() - (quoted ? 1 : 0); }
};

class CsvRecord {
 public:
  static constexpr std::size_t kMaxCells = 65'536;

  enum class Fault : std::uint8_t { None, UnclosedQuote, TextAfterQuote, TooManyCells };

  /// Never empty.
  [[nodiscard]] std::span<const CsvCell> cells() const { return {cells_.data(), size_}; }
  [[nodiscard]] Fault fault() const { return fault_; }
  /// The position of the cell at fault, from 0.
  [[nodiscard]] std::size_t faultyCell() const { return faultyCell_; }

  /// Nothing but spaces and delimiters. `""` alone is a value, as that is how a row of one empty cell is written.
  [[nodiscard]] bool isEmpty() const {
    if (!cells_[0].text.empty() && cells_[0].text[0] > ' ') return false;
    return fault_ == Fault::None && !(size_ == 1 && cells_[0].quoted) &&
           std::ranges::all_of(cells(), &CsvCell::isBlank);
  }

 private:
  friend class CsvScanner;

  void add(const CsvCell& cell) {
    if (size_ == cells_.size()) [[unlikely]] {
      if (size_ == kMaxCells) return blame(Fault::TooManyCells);
      cells_.resize(std::max<std::size_t>(2 * size_, 128));
    }
    cells_[size_++] = cell;
  }
  /// Adds cells from `start` on, one up to each bit of `ends`, which count from `block`. Returns where the next starts.
  std::size_t addPlain(const char* text, std::size_t start, std::size_t block, std::uint64_t ends);
  /// Of the last cell. The first fault counts.
  void blame(Fault fault) {
    if (fault_ != Fault::None) return;
    fault_ = fault;
    faultyCell_ = size_ - 1;
  }

  std::vector<CsvCell> cells_;
  std::size_t size_ = 0;
  Fault fault_ = Fault::None;
  std::size_t faultyCell_ = 0;
};

/// A quote is special only at the start of a cell. One that is not properly closed costs only the line that it is in.
class CsvScanner {
 public:
  /// A quoted cell that goes on over line ends for longer than this is taken to be unclosed.
  static constexpr std::size_t kMaxQuotedBytes = std::size_t{1} << 20U;
  /// The delimiter of a file with one column.
  static constexpr char kNoDelimiter = '\n';

  explicit CsvScanner(char delimiter) : delimiter_(delimiter) {}

  /// Cuts the record that starts at `from` and returns its end, or `kNowhere` if there is no whole one.
  /// It reads nothing beyond `text`.
  std::size_t cut(std::string_view text, std::size_t from, bool atEnd, CsvRecord& record) const;

  /// As `CsvRecord::isEmpty`, for a line that has no quotes.
  [[nodiscard]] bool isEmptyLine(std::string_view line) const {
    const auto isFiller = [this](char byte) { return byte == delimiter_ || isPadding(byte) || isLineEnd(byte); };
    return (line[0] <= ' ' || line[0] == delimiter_) && std::ranges::all_of(line, isFiller);
  }

  /// As `RecordParser::skip`.
  [[nodiscard]] std::size_t skip(std::string_view text, std::size_t least, bool atEnd) const;
  /// As `RecordParser::skipOne`. `record` is scratch space.
  std::size_t skipOne(std::string_view text, bool atEnd, CsvRecord& record) const;

 private:
  [[nodiscard]] bool isPadding(char byte) const { return (byte == ' ' || byte == '\t') && byte != delimiter_; }
  [[nodiscard]] std::size_t findCellEnd(std::string_view text, std::size_t from) const;
  std::size_t cutQuoted(std::string_view text, std::size_t open, bool atEnd, CsvRecord& record) const;

  char delimiter_;
};

}  // namespace bora::internal
