#include "connectors/formats/csv_layout.hpp"

#include <map>

#include <fmt/core.h>

#include "connectors/formats/date_syntax.hpp"
#include "connectors/formats/number_syntax.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kRowsLookedAt = 100;
constexpr std::size_t kMaxTitleRows = 50;

/// One of the first rows that are not empty.
struct Line {
  Fields cells;
  std::size_t end = 0;
  /// How many cells are not empty, and how many there are up to the last of those.
  std::size_t filled = 0;
  std::size_t span = 0;
  bool quoted = true;
  bool faulty = false;

  [[nodiscard]] std::size_t countValues() const {
    return static_cast<std::size_t>(std::ranges::count_if(cells, [](const std::string& cell) {
      return parseNumber(cell, '.') || parseNumber(cell, ',') || parseDate(cell);
    }));
  }
};

/// The first rows as one delimiter cuts them.
struct Table {
  char delimiter = ',';
  std::vector<Line> lines{};
  /// The commonest number of cells, and how many rows have it.
  std::size_t width = 0;
  std::size_t regular = 0;
};

Line lineOf(const CsvRecord& record, std::size_t end, const Transcoder& transcoder) {
  Line line{.cells = {}, .end = end, .faulty = record.fault() != CsvRecord::Fault::None};
  std::string unquoted;
  std::string converted;
  for (const CsvCell& cell : record.cells()) {
    std::string_view text = cell.hasDoubledQuotes ? undoubled(cell.text, unquoted) : cell.text;
    text = transcoder.toUtf8(text, converted).value_or(text);
    stripGuard(text, cell.quoted);
    line.cells.emplace_back(trimmed(text));
    if (line.cells.back().empty()) continue;
    ++line.filled;
    line.span = line.cells.size();
    line.quoted = line.quoted && cell.quoted;
  }
  return line;
}

Table tableOf(const FileSample& sample, std::size_t start, char delimiter, const Transcoder& transcoder) {
  Table table{delimiter};
  const CsvScanner scanner{delimiter};
  CsvRecord record;
  std::map<std::size_t, std::size_t> widths;
  for (std::size_t at = start; table.lines.size() < kRowsLookedAt;) {
    at = scanner.cut(sample.head, at, sample.atEnd, record);
    if (at == kNowhere) break;
    if (record.isEmpty()) continue;
    const Line& line = table.lines.emplace_back(lineOf(record, at, transcoder));
    if (line.faulty || line.cells.size() == 1) continue;
    if (const std::size_t count = ++widths[line.cells.size()]; count > table.regular) {
      table.regular = count;
      table.width = line.cells.size();
    }
  }
  return table;
}

bool namesAll(const Line& line, std::span<const std::string> wanted) {
  Fields keys(line.cells.size());
  std::ranges::transform(line.cells, keys.begin(), nameKey);
  std::ranges::sort(keys);
  return std::ranges::all_of(wanted,
                             [&](const std::string& name) { return std::ranges::binary_search(keys, nameKey(name)); });
}

// A header names every column that most rows below it fill, except perhaps the first.
bool namesItsColumns(const Table& table, std::size_t row) {
  const Line& header = table.lines[row];
  const std::span<const Line> below = std::span{table.lines}.subspan(row + 1);
  for (std::size_t column = 1; column < table.width; ++column) {
    if (column < header.span && !header.cells[column].empty()) continue;
    const auto filled = static_cast<std::size_t>(std::ranges::count_if(
        below, [&](const Line& line) { return column < line.span && !line.cells[column].empty(); }));
    if (2 * filled > below.size()) return false;
  }
  return true;
}

std::optional<std::size_t> headerByShape(const Table& table) {
  for (std::size_t row = 0; row < std::min(table.lines.size(), kMaxTitleRows); ++row) {
    const Line& line = table.lines[row];
    const bool remark = line.cells[0].starts_with('#') && line.cells.size() != table.width;
    if (line.faulty || remark || line.cells[0].ends_with(':')) continue;
    const bool fits = line.cells.size() > 1 && namesItsColumns(table, row);
    // Below a title only a row of words will do, or a ragged file would lose its first rows in silence.
    const bool inWords = row == 0 || line.countValues() == 0 ||
                         (line.filled > 2 && table.lines[row - 1].filled == 1 && line.countValues() < line.filled);
    if (fits) return inWords ? std::optional{row} : std::nullopt;
    if (line.filled > 2 && line.filled == line.span && 2 * line.filled > table.width) return row;
  }
  return std::nullopt;
}

std::optional<std::size_t> headerByNames(const Table& table, std::span<const std::string> wanted) {
  std::size_t fullest = 0;
  for (std::size_t row = 0; !wanted.empty() && row < std::min(table.lines.size(), kMaxTitleRows); ++row) {
    const Line& line = table.lines[row];
    // A single name could also be a title, or a value in a row.
    const bool several = std::ranges::any_of(wanted, [&](const std::string& name) { return name != wanted[0]; });
    if (!line.faulty && line.cells.size() > 1 && (several || line.filled > std::max<std::size_t>(fullest, 1)) &&
        namesAll(line, wanted)) {
      return row;
    }
    fullest = std::max(fullest, line.filled);
  }
  return std::nullopt;
}

struct Choice {
  Table table;
  std::size_t header = 0;
};

// `tables` has the likeliest first, and the one without a delimiter last.
Choice choose(std::vector<Table> tables, const FileSample& sample, std::span<const std::string> wanted) {
  const FileFormat& format = sample.format;
  const auto empty = std::ranges::find_if(tables, [](const Table& table) { return table.lines.empty(); });
  if (sample.atEnd && empty != tables.end()) return {std::move(*empty)};
  if (!format.header.empty()) {
    const auto fitting = std::ranges::find(tables, format.header.size(), &Table::width);
    if (fitting != tables.end()) return {std::move(*fitting)};
    return {std::move(format.header.size() == 1 ? tables.back() : tables.front())};
  }
  for (Table& table : tables) {
    const std::optional<std::size_t> row = headerByNames(table, wanted);
    if (row && (*row == 0 || !format.skipLines)) return {std::move(table), *row};
  }
  const auto startsWide = [](const Table& table) { return !table.lines.empty() && table.lines[0].cells.size() > 1; };
  Table& likeliest = tables.front();
  Table& single = tables.back();
  // Commas in some rows of a single column do not make it a table.
  const auto widthOne = static_cast<std::size_t>(
      std::ranges::count_if(likeliest.lines, [](const Line& line) { return line.cells.size() == 1; }));
  const std::optional<std::size_t> row = format.skipLines ? std::nullopt : headerByShape(likeliest);
  const bool titled = row && *row > 0 && (widthOne <= *row || widthOne - *row < likeliest.regular / 2);
  const bool singleIsNamed = !wanted.empty() && !single.lines.empty() && namesAll(single.lines[0], wanted);
  if (titled && !(singleIsNamed && !namesAll(likeliest.lines[*row], wanted))) return {std::move(likeliest), *row};
  const auto wide = std::ranges::find_if(tables, startsWide);
  if (wide != tables.end()) return {std::move(*wide)};
  // A title of one column stands apart from its header only by name.
  for (std::size_t line = 1; line < std::min<std::size_t>(single.lines.size(), 4); ++line) {
    const bool spaced = sample.head.substr(single.lines[line - 1].end).find_first_of("\r\n") == 0;
    if (!singleIsNamed && !wanted.empty() && !format.skipLines && spaced && namesAll(single.lines[line], wanted)) {
      return {std::move(single), line};
    }
  }
  return {std::move(single)};
}

// Excel's own way to state the delimiter. Returns it, and moves `start` past its line.
std::optional<char> takeSepLine(const FileSample& sample, std::size_t& start) {
  const std::size_t first = sample.head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const std::size_t end = findLineEnd(sample.head, first);
  if (end == kNowhere) return std::nullopt;
  std::string_view line = sample.head.substr(first, end - first);
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
  if (line.size() != 5 || !equalsIgnoringCase(line.substr(0, 4), "sep=") || line[4] == '"') return std::nullopt;
  start = std::max(start, afterLineEnd(sample.head, end, true));
  return line[4];
}

}  // namespace

std::string_view undoubled(std::string_view text, std::string& scratch) {
  scratch.clear();
  for (std::size_t at = 0; at < text.size(); at += text[at] == '"' ? 2U : 1U) scratch += text[at];
  return scratch;
}

bool stripGuard(std::string_view& text, bool quoted) {
  if (quoted && text.starts_with('\'')) {
    const std::size_t first = text.find_first_not_of("' ", 1);
    if (first == kNowhere || std::string_view{"=+-@\t\r\n"}.find(text[first]) == kNowhere) return false;
    text.remove_prefix(1);
    return true;
  }
  if (!text.starts_with("=\"") || text.find('"', 2) != text.size() - 1) return false;
  text = text.substr(2, text.size() - 3);
  return true;
}

std::optional<CsvLayout> findCsvLayout(const FileSample& sample, const Transcoder& transcoder,
                                       std::span<const std::string> wanted) {
  const FileFormat& format = sample.format;
  std::size_t start = sample.start;
  std::optional<char> stated = takeSepLine(sample, start);
  if (format.delimiter) stated = format.delimiter;

  // Among equals the rarer character wins: a semicolon in every row is no accident, but a comma may be a decimal one.
  std::vector<Table> tables;
  for (const char delimiter : stated ? std::string{*stated} : std::string{"\t;|,"}) {
    tables.push_back(tableOf(sample, start, delimiter, transcoder));
  }
  std::ranges::stable_sort(tables, std::greater{}, &Table::regular);
  if (!stated) tables.push_back(tableOf(sample, start, CsvScanner::kNoDelimiter, transcoder));
  const auto [table, row] = choose(std::move(tables), sample, wanted);

  if (table.lines.empty()) {
    if (sample.mayGrow()) return std::nullopt;
    if (!sample.atEnd) throw Error{fmt::format("its first row does not end within {} bytes", kSampleBytes)};
    return CsvLayout{.names = format.header, .firstRecord = sample.head.size()};
  }
  if (!format.header.empty()) return CsvLayout{table.delimiter, format.header, start};

  const Line& header = table.lines[row];
  const bool mayBeTitle = wanted.empty() ? table.lines.size() == 1 && header.filled == 1
                                         : !namesAll(header, wanted) && header.filled <= 2 &&
                                               table.lines.size() - row <= (header.filled == 1 ? 4U : 2U);
  if (sample.mayGrow() && mayBeTitle) return std::nullopt;
  if (header.faulty) throw Error{"its header has a quote that is not properly closed, or too many columns"};
  if (!format.skipLines && header.filled > 0 && header.countValues() == header.filled &&
      (wanted.empty() || !namesAll(header, wanted))) {
    throw Error{
        "its first row has only numbers and dates; name the columns in FileFormat::header, or set "
        "FileFormat::skipLines to 0 if that row is the header"};
  }
  CsvLayout layout{table.delimiter, header.cells, header.end, header.quoted};
  layout.names.resize(header.span);
  for (std::size_t column = 0; column < header.span; ++column) {
    if (layout.names[column].empty()) layout.names[column] = fmt::format("column_{}", column + 1);
  }
  return layout;
}

}  // namespace bora::internal
