// Turns the cells of one column of one file into values.
#pragma once

#include "connectors/formats/column_survey.hpp"
#include "connectors/formats/number_syntax.hpp"
#include "connectors/formats/time_reader.hpp"

namespace bora::internal {

inline bool isNullCell(std::string_view cell, std::span<const std::string> nulls) {
  return cell.empty() || std::ranges::find(nulls, cell) != nulls.end();
}

/// Cells are UTF-8. What cannot be read throws `BadValue`.
class CellReader {
 public:
  CellReader(Column column, const Spelling& spelling, const FileFormat& format);

  [[nodiscard]] const Column& column() const { return column_; }

  [[nodiscard]] bool isNull(std::string_view cell) const { return isNullCell(trimmed(cell), nulls_); }

  void write(std::string_view cell, Encoder& out) const;
  template <class AnyEncoder>
  [[gnu::always_inline]] void writeInteger(std::int64_t value, AnyEncoder& out) const {
    const auto wouldRound = [value] { return value > kMaxExactInteger || value < -kMaxExactInteger; };
    const bool staysWhole = column_.type != ColumnType::Number || (column_.inferred && wouldRound());
    staysWhole ? out.writeInt(value) : out.writeDouble(static_cast<double>(value));
  }
  void writeReal(double value, Encoder& out) const;

  /// A null cell is bad too.
  [[nodiscard]] Time eventTime(std::string_view cell) const;
  [[nodiscard]] Time timeOfInteger(std::int64_t count) const;
  /// Whether `timeIfPlain` takes plain integers, and what it makes of one.
  [[nodiscard]] bool hasPlainCounts() const { return hasPlainCounts_; }
  [[nodiscard]] Time timeOfPlainCount(std::int64_t count) const { return times_.fromCount(count); }
  /// Whether `writeIfPlain` writes plain integers as they are.
  [[nodiscard]] bool keepsPlainIntegers() const {
    return hasPlainCells_ && (column_.type == ColumnType::Integer || column_.type == ColumnType::Auto);
  }
  /// As `writeIfPlain`.
  [[gnu::always_inline]] bool timeIfPlain(std::string_view cell, Time& time) const {
    if (std::int64_t count = 0; hasPlainCounts_ && parsePaddedInteger(cell, count)) {
      time = times_.fromCount(count);
      return true;
    }
    WrittenDate date;
    if (!hasPlainDates_ || !parsePlainDate(cell, date)) return false;
    time = times_.fromDate(date);
    return true;
  }

  /// Takes the commonest cells, whatever the encoding and with or without quotes. Otherwise it does nothing.
  /// Eight readable bytes follow `cell`.
  template <class AnyEncoder>
  [[gnu::always_inline]] bool writeIfPlain(std::string_view cell, AnyEncoder& out, bool isKnownAscii = false) const {
    if (!hasPlainCells_) return false;
    if (column_.type == ColumnType::Text) {
      if (cell.empty() || !isPlainEdge_[static_cast<unsigned char>(cell[0])] || cell.back() <= ' ') return false;
      if (!isKnownAscii && !isAscii(cell)) return false;
      out.writeString(cell);
      return true;
    }
    if (std::int64_t value = 0; parsePaddedInteger(cell, value)) {
      writeInteger(value, out);
      return true;
    }
    double value = 0;
    if (plainMark_ == 0 || !parsePlainDecimal(cell, plainMark_, value)) return false;
    out.writeDouble(value);
    return true;
  }

  /// The whole cause of a bad row, from the message of a `BadValue`.
  [[nodiscard]] std::string blame(std::string_view cell, std::string_view problem) const;

 private:
  /// Up to here a double holds every integer.
  static constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53U;

  [[noreturn]] void refuseType() const;
  [[nodiscard]] WrittenNumber number(std::string_view cell) const;
  [[nodiscard]] Time time(std::string_view cell) const;
  void writeNumber(std::string_view cell, Encoder& out) const;
  void writeBool(std::string_view cell, Encoder& out) const;
  void writeByLooks(std::string_view cell, Encoder& out) const;

  Column column_;
  std::vector<std::string> nulls_;
  DecimalMark mark_;
  std::uint8_t currency_;
  TimeReader times_;
  bool hasPlainCells_ = false;
  bool hasPlainCounts_ = false;
  bool hasPlainDates_ = false;
  char plainMark_ = 0;
  /// The first bytes of text that needs no trimming and is no null.
  std::array<bool, 256> isPlainEdge_{};
};

/// The column that `wanted` means: the one of that very name, or else the one that differs only in case and spaces.
/// Throws `Error` if there are two.
std::optional<std::size_t> findColumn(std::string_view wanted, std::span<const std::string> names);

}  // namespace bora::internal
