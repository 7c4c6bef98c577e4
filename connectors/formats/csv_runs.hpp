// Makes runs of the rows of a CSV file.
#pragma once

#include <functional>

#include "connectors/formats/cell_reader.hpp"
#include "connectors/formats/csv_scanner.hpp"
#include "connectors/formats/integer_column.hpp"

namespace bora::internal {

/// A column that is wanted.
struct CsvField {
  std::size_t position;
  CellReader reader;
};

/// A row is **plain** if it has no quotes, a cell for each column, something in them, and a plain event time. Those are
/// cut by an index and read column by column. All else is left to the parser, so the two cannot disagree about it.
class CsvRuns {
 public:
  /// What it refers to must outlast it.
  struct Parts {
    RecordParser& parser;
    /// As the parser writes a cell without quotes that `CellReader::writeIfPlain` does not take.
    std::function<void(std::string_view, const CellReader&, Encoder&)> writeCell;
    char delimiter;
    std::size_t width;
    std::span<const CsvField> fields;
    /// May be null.
    const CsvField* eventTime;
  };

  explicit CsvRuns(Parts parts);

  /// As `RecordParser::nextRun`.
  Run next(std::string_view text, std::size_t most);

 private:
  /// A run's values go beyond this by one plain cell at most.
  static constexpr std::size_t kMaxValueBytes = 2 * Run::kMaxBytes;

  struct Column {
    const CellReader* reader = nullptr;
    IndexedColumn cells{};
    /// By row: the integers and times that are encoded ahead of their rows.
    std::array<PackedValue, Run::kMaxRecords> packed{};
  };

  [[nodiscard]] Run::Record last() const { return size_ > 0 ? records_[size_ - 1] : Run::Record{}; }
  [[nodiscard]] IndexedColumn cellsOf(const CsvField& field, std::string_view text) const;
  /// Makes the run `size` rows long by way of the parser. False if it cannot.
  bool addAnyRows(std::string_view text, std::size_t size);
  void addPlainRows(std::string_view text, std::size_t most);
  // Each of these returns how many of the rows can stay in the run.
  [[nodiscard]] std::size_t countPlainRows(std::string_view text) const;
  template <class Take>
  std::size_t readTimes(const CellReader& reader, IndexedColumn cells, std::size_t rows, const Take& take);
  std::size_t pack(std::size_t field, std::size_t rows);
  /// It stops short at a bad cell, or if the run has no room.
  void assemble(std::size_t rows);
  /// Returns the end of the value, or null if it is bad or there is no room.
  char* writeOddCell(std::string_view cell, const CellReader& reader, char* at) const;

  Parts parts_;
  CsvScanner scanner_{parts_.delimiter};
  CellIndex index_{parts_.delimiter, bestInstructions()};
  IntegerColumn integers_{bestInstructions()};
  std::vector<Column> columns_;
  std::vector<Run::Numbers> numbers_;
  std::array<Run::Record, Run::kMaxRecords> records_;
  std::size_t size_ = 0;
  std::unique_ptr<char[]> values_;
};

}  // namespace bora::internal
