#include "connectors/formats/cell_reader.hpp"

#include <cmath>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::string_view kStateText = "; if the column is text, give it the type Text";

void writeWhole(const WrittenNumber& number, Encoder& out) {
  number.negative ? out.writeInt(static_cast<std::int64_t>(0 - number.magnitude)) : out.writeUnsigned(number.magnitude);
}

bool isOneOf(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return equalsIgnoringCase(cell, word); });
}

// A double would lose the nanoseconds of 1709547330.123456789.
std::optional<std::int64_t> parseBillionths(std::string_view decimals) {
  if (!std::ranges::all_of(decimals, isDigit)) return std::nullopt;
  std::int64_t billionths = 0;
  for (std::size_t i = 0; i < 9; ++i) billionths = (billionths * 10) + (i < decimals.size() ? decimals[i] - '0' : 0);
  return billionths;
}

}  // namespace

CellReader::CellReader(Column column, const Spelling& spelling, const FileFormat& format)
    : column_(std::move(column)),
      nulls_(format.nulls),
      mark_(spelling.decimalMark),
      currency_(spelling.currency),
      times_(format, spelling.dateOrder, spelling.epoch) {
  const ColumnType type = column_.type;
  const bool numberIsNull = std::ranges::any_of(
      nulls_, [](const std::string& null) { return parseNumber(null, '.') || parseNumber(null, ','); });
  hasPlainCells_ = type == ColumnType::Text || (type != ColumnType::Bool && type != ColumnType::Time && !numberIsNull);
  hasPlainCounts_ = !numberIsNull && !times_.takesCompactDates();
  hasPlainDates_ = std::ranges::none_of(nulls_, [](const std::string& null) { return parseDate(null).has_value(); });
  if (type == ColumnType::Number && mark_ != DecimalMark::Unknown) plainMark_ = mark_ == DecimalMark::Comma ? ',' : '.';
  std::fill(isPlainEdge_.begin() + '!', isPlainEdge_.begin() + '~', true);
  isPlainEdge_['\''] = isPlainEdge_['='] = false;  // they may guard a cell against spreadsheets
  for (const std::string& null : nulls_) isPlainEdge_[static_cast<unsigned char>(null[0])] = false;
}

std::string CellReader::blame(std::string_view cell, std::string_view problem) const {
  return fmt::format("{} in column {} {}", internal::quoted(cell), internal::quoted(column_.name), problem);
}

void CellReader::refuseType() const {
  std::string_view wanted = "a number";
  if (column_.type == ColumnType::Bool) wanted = "true or false";
  if (column_.type == ColumnType::Time) wanted = "a date or a time";
  throw BadValue{fmt::format("is not {}{}", wanted, column_.inferred ? kStateText : "")};
}

void CellReader::write(std::string_view cell, Encoder& out) const {
  cell = trimmed(cell);
  if (isNullCell(cell, nulls_)) return out.writeNull();
  switch (column_.type) {
    case ColumnType::Auto:
      return writeByLooks(cell, out);
    case ColumnType::Text:
      return out.writeString(cell);
    case ColumnType::Integer:
    case ColumnType::Number:
      return writeNumber(cell, out);
    case ColumnType::Bool:
      return writeBool(cell, out);
    case ColumnType::Time:
      return out.writeTime(time(cell));
  }
}

void CellReader::writeReal(double value, Encoder& out) const {
  if (column_.type != ColumnType::Integer) return out.writeDouble(value);
  const bool isWhole = std::trunc(value) == value;
  if (isWhole && std::abs(value) < static_cast<double>(kMaxExactInteger)) {
    return out.writeInt(static_cast<std::int64_t>(value));
  }
  if (!column_.inferred) {
    throw BadValue{isWhole ? "is too large to be an exact integer"
                           : "is not an integer; give the column the type Number"};
  }
  out.writeDouble(value);
}

WrittenNumber CellReader::number(std::string_view cell) const {
  const bool comma = mark_ == DecimalMark::Comma;
  const WrittenNumber usual = parseNumber(cell, comma ? ',' : '.');
  const bool settled = comma || mark_ == DecimalMark::Point;
  if (usual && (settled || (mark_ == DecimalMark::UsuallyPoint && cell.find(',') == kNowhere))) return usual;
  const WrittenNumber other = parseNumber(cell, comma ? '.' : ',');
  if (!other || usual.kind == other.kind) return usual;
  if (usual) {
    throw BadValue{
        "may have a decimal mark or a thousands mark, and the first rows do not tell; set "
        "FileFormat::decimalMark"};
  }
  if (mark_ == DecimalMark::Unknown) return other;
  if (column_.type == ColumnType::Auto) return {};
  throw BadValue{fmt::format("is not a number with a decimal {}, as the column is read; see FileFormat::decimalMark",
                             comma ? "comma" : "point")};
}

void CellReader::writeNumber(std::string_view cell, Encoder& out) const {
  const WrittenNumber value = number(cell);
  if (!value) {
    if (isNotANumber(cell)) return out.writeNull();
    if (const std::optional<double> infinity = parseInfinity(cell)) return writeReal(*infinity, out);
    refuseType();
  }
  if (value.currency != 0 && value.currency != currency_) {
    throw BadValue{"has a currency sign that is not the only one in the first rows of the column"};
  }
  if (value.code && column_.inferred) {
    throw BadValue{fmt::format("looks like a code, but the first rows have numbers{}", kStateText)};
  }
  const bool mayRound = column_.type == ColumnType::Number && !column_.inferred;
  if (value.kind == WrittenNumber::Kind::TooLong && !mayRound)
    throw BadValue{fmt::format("is too long for an integer{}", kStateText)};
  const bool staysWhole = column_.type == ColumnType::Integer || (!mayRound && value.magnitude > kMaxExactInteger);
  value.kind == WrittenNumber::Kind::Whole&& staysWhole ? writeWhole(value, out) : writeReal(value.real, out);
}

void CellReader::writeBool(std::string_view cell, Encoder& out) const {
  const bool value = isOneOf(cell, {"true", "t", "yes", "y", "1"});
  if (!value && !isOneOf(cell, {"false", "f", "no", "n", "0"})) refuseType();
  out.writeBool(value);
}

void CellReader::writeByLooks(std::string_view cell, Encoder& out) const {
  if (isOneOf(cell, {"true", "false"})) return writeBool(cell, out);
  if (const WrittenNumber value = number(cell); value && !value.code && !value.accounting && value.currency == 0) {
    if (value.kind == WrittenNumber::Kind::Whole) return writeWhole(value, out);
    if (value.kind == WrittenNumber::Kind::Real) return out.writeDouble(value.real);
  }
  const std::optional<WrittenDate> date = parseDate(cell);
  date && !date->doubtful && isWithinTime(date->year) ? out.writeTime(times_.fromDate(*date)) : out.writeString(cell);
}

Time CellReader::eventTime(std::string_view cell) const {
  cell = trimmed(cell);
  if (isNullCell(cell, nulls_)) throw BadValue{"is no time, and every row needs its event time"};
  return time(cell);
}

Time CellReader::timeOfInteger(std::int64_t count) const {
  if (times_.takesCompactDates() && likelyEpoch(count) == FileFormat::Epoch::Auto) {
    if (const std::optional<WrittenDate> date = parseCompactDate(std::to_string(count))) return times_.fromDate(*date);
  }
  return times_.fromCount(count);
}

Time CellReader::time(std::string_view cell) const {
  if (std::int64_t count = 0; parsePlainInteger(cell, count)) return timeOfInteger(count);
  if (const std::optional<WrittenDate> date = parseDate(cell)) return times_.fromDate(*date);
  const WrittenNumber value = number(cell);
  if (!value || value.accounting || value.currency != 0 || std::abs(value.real) > 9.2e18) refuseType();
  const std::int64_t sign = value.negative ? -1 : 1;
  if (value.kind == WrittenNumber::Kind::Whole)
    return times_.fromCount(sign * static_cast<std::int64_t>(value.magnitude));
  const std::size_t mark = cell.find_last_of(".,");
  if (std::int64_t count = 0; mark != kNowhere && parsePlainInteger(cell.substr(0, mark), count)) {
    if (const auto billionths = parseBillionths(cell.substr(mark + 1)))
      return times_.fromCount(count, sign * *billionths);
  }
  const double whole = std::trunc(value.real);
  return times_.fromCount(static_cast<std::int64_t>(whole), std::llround((value.real - whole) * 1e6) * 1'000);
}

std::optional<std::size_t> findColumn(std::string_view wanted, std::span<const std::string> names) {
  const bool exact = std::ranges::find(names, wanted) != names.end();
  const std::string key = nameKey(wanted);
  std::optional<std::size_t> found;
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (exact ? names[position] != wanted : key.empty() || nameKey(names[position]) != key) continue;
    if (found) {
      throw Error{
          fmt::format("{} could be column {} ({}) or column {} ({}); rename one, or name all in "
                      "FileFormat::header and pass over the file's own with FileFormat::skipLines",
                      internal::quoted(wanted), *found + 1, internal::quoted(names[*found]), position + 1,
                      internal::quoted(names[position]))};
    }
    found = position;
  }
  return found;
}

}  // namespace bora::internal
