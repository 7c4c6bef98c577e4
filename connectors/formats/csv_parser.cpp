// Reads the records of a CSV file.
#include <fmt/core.h>

#include "connectors/formats/cell_reader.hpp"
#include "connectors/formats/csv_layout.hpp"
#include "connectors/formats/csv_runs.hpp"
#include "connectors/formats/totals_row.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// Columns that are not wanted only help to settle the others, so at first they are looked at in these rows alone.
constexpr std::size_t kWideRows = 1000;

/// Makes UTF-8 text of cells.
class CellDecoder {
 public:
  struct Text {
    std::string_view utf8;
    /// Marked as text, whatever it looks like.
    bool guarded = false;
  };

  explicit CellDecoder(const Transcoder& transcoder) : transcoder_(transcoder) {}

  /// It lasts until the next call.
  std::optional<Text> decode(const CsvCell& cell) {
    std::optional<std::string_view> text =
        transcoder_.toUtf8(cell.hasDoubledQuotes ? undoubled(cell.text, unquoted_) : cell.text, converted_);
    if (!text) return std::nullopt;
    const bool guarded = stripGuard(*text, cell.quoted);
    return Text{*text, guarded};
  }

 private:
  Transcoder transcoder_;
  std::string unquoted_;
  std::string converted_;
};

/// What the sample of one file shows.
class CsvSurvey {
 public:
  CsvSurvey(const FileSample& sample, const CsvLayout& layout, const Transcoder& transcoder,
            std::span<const std::size_t> positions)
      : sample_(sample), layout_(layout), decoder_(transcoder), totals_(findTotalsRow(sample, layout)) {
    const bool narrowed = run(positions, kWideRows);
    if (narrowed && std::ranges::any_of(positions, [&](std::size_t at) { return columns_[at].isAmbiguous(); })) {
      run(positions, SIZE_MAX);
    }
  }

  [[nodiscard]] Spelling spelling(std::size_t position) const {
    const DecimalMark usual = layout_.delimiter == ',' ? DecimalMark::UsuallyPoint : DecimalMark::Unknown;
    return columns_[position].spelling(votes_, sample_.format, usual);
  }
  [[nodiscard]] ColumnType type(std::size_t position) const {
    return columns_[position].type(spelling(position).decimalMark);
  }
  /// Then quotes say nothing about a cell.
  [[nodiscard]] bool quotesEverything() const { return quotesEverything_; }
  /// As `findTotalsRow`.
  [[nodiscard]] std::string_view totals() const { return totals_; }

 private:
  bool run(std::span<const std::size_t> positions, std::size_t wideRows) {
    const std::size_t width = layout_.names.size();
    columns_.assign(width, {});
    quotesEverything_ = layout_.headerIsQuoted;
    const CsvScanner scanner{layout_.delimiter};
    CsvRecord record;
    std::size_t rows = 0;
    for (std::size_t at = layout_.firstRecord;
         (at = scanner.cut(sample_.head, at, sample_.atEnd, record)) != kNowhere;) {
      const std::span<const CsvCell> cells = record.cells();
      if (record.fault() != CsvRecord::Fault::None || cells.size() < width || record.isEmpty() ||
          !std::ranges::all_of(cells.subspan(width), &CsvCell::isBlank)) {
        continue;
      }
      if (!totals_.empty() && rowOf(cells) == totals_) continue;
      quotesEverything_ = quotesEverything_ && std::ranges::all_of(cells.first(width), &CsvCell::quoted);
      if (++rows <= wideRows) {
        for (std::size_t position = 0; position < width; ++position) add(cells[position], columns_[position]);
      } else {
        for (const std::size_t position : positions) add(cells[position], columns_[position]);
      }
    }
    votes_ = ColumnSurvey::combine(columns_);
    return rows > wideRows;
  }

  void add(const CsvCell& cell, ColumnSurvey& column) {
    if (std::int64_t value = 0; parsePlainInteger(cell.text, value)) return column.addInteger(value);
    const std::optional<CellDecoder::Text> text = decoder_.decode(cell);
    if (!text || text->guarded) return column.addCode();
    if (const std::string_view bare = trimmed(text->utf8); !isNullCell(bare, sample_.format.nulls)) column.add(bare);
  }

  const FileSample& sample_;
  const CsvLayout& layout_;
  CellDecoder decoder_;
  std::string_view totals_;
  std::vector<ColumnSurvey> columns_;
  ColumnSurvey votes_;
  bool quotesEverything_ = false;
};

std::vector<std::size_t> positionsOf(const Fields& wanted, const CsvLayout& layout) {
  std::vector<std::size_t> positions;
  positions.reserve(wanted.size());
  for (const std::string& name : wanted) {
    const std::optional<std::size_t> position = findColumn(name, layout.names);
    if (!position) {
      std::string header;
      for (const std::string& known : layout.names) header += (header.empty() ? "" : ", ") + known;
      throw Error{fmt::format("it has no column {} in its header {}{}", internal::quoted(name),
                              internal::quoted(header), suggestion(name, layout.names))};
    }
    positions.push_back(*position);
  }
  return positions;
}

/// Each once.
std::vector<std::size_t> distinct(std::vector<std::size_t> positions) {
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

class CsvParser final : public RecordParser {
 public:
  CsvParser(const RecordPlan& plan, const FileSample& sample, const CsvLayout& layout, const Transcoder& transcoder)
      : scanner_(layout.delimiter),
        delimiter_(layout.delimiter),
        decoder_(transcoder),
        names_(layout.names),
        firstRecord_(layout.firstRecord) {
    if (names_.empty()) return;
    const std::vector<std::size_t> positions = positionsOf(namesOf(plan.columns, plan.timeColumn), layout);
    std::vector<std::size_t> typed;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (i == plan.columns.size() || plan.columns[i].type != ColumnType::Text) typed.push_back(positions[i]);
    }
    const CsvSurvey survey{sample, layout, transcoder, distinct(std::move(typed))};
    quotesMarkText_ = !survey.quotesEverything();
    totals_ = survey.totals();
    for (std::size_t i = 0; i < plan.columns.size(); ++i) {
      fields_.push_back({positions[i], {plan.columns[i], survey.spelling(positions[i]), plan.format}});
    }
    if (plan.timeColumn) {
      const Column column{*plan.timeColumn, ColumnType::Time};
      time_ = CsvField{positions.back(), {column, survey.spelling(positions.back()), plan.format}};
    }
  }

  [[nodiscard]] std::size_t firstRecord() const override { return firstRecord_; }

  [[nodiscard]] std::size_t skip(std::string_view text, std::size_t least, bool atEnd) const override {
    return scanner_.skip(text, least, atEnd);
  }
  [[nodiscard]] std::size_t skipOne(std::string_view text, bool atEnd) override {
    return scanner_.skipOne(text, atEnd, record_);
  }

  Step next(std::string_view text, bool atEnd, Row& row, BadRow& bad) override {
    std::size_t end = 0;
    do {
      const std::size_t start = end;
      end = scanner_.cut(text, start, atEnd, record_);
      if (end == kNowhere) return {Outcome::None, start};
    } while (record_.isEmpty());

    const std::span<const CsvCell> cells = record_.cells();
    if (!totals_.empty() && rowOf(cells) == totals_) [[unlikely]] {
      bad = {offsetOf(cells[0], text), 1,
             "the last row holds the totals of the others and would count them twice; delete it"};
      return {Outcome::Bad, end};
    }
    if (cells.size() != names_.size() || record_.fault() != CsvRecord::Fault::None) [[unlikely]] {
      if (findMisshape(text, bad)) return {Outcome::Bad, end};
    }
    const CsvField* field = fields_.data();
    try {
      Encoder& out = values_.emplace();
      Time time;
      bool hasEventTime = false;
      for (const CsvField* const last = field + fields_.size(); field != last; ++field) {
        const CsvCell& cell = cells[field->position];
        if (!cell.hasDoubledQuotes && field->reader.writeIfPlain(cell.text, out)) continue;
        if (Time plain;
            field->reader.column().type == ColumnType::Time && field->reader.timeIfPlain(cell.text, plain)) {
          out.writeTime(plain);
          if (time_ && field->position == time_->position) {
            time = plain;
            hasEventTime = true;
          }
        } else {
          write(cell, field->reader, out);
        }
      }
      row.values = out.bytes();
      row.time.reset();
      if (time_) {
        field = &*time_;
        const CsvCell& cell = cells[field->position];
        if (!hasEventTime && !field->reader.timeIfPlain(cell.text, time))
          time = field->reader.eventTime(decode(cell).utf8);
        row.time = time;
      }
      return {Outcome::Row, end};
    } catch (const BadValue& problem) {
      const CsvCell& cell = cells[field->position];
      const std::optional<CellDecoder::Text> shown = decoder_.decode(cell);
      bad = {offsetOf(cell, text), field->position + 1,
             field->reader.blame(shown ? shown->utf8 : cell.text, problem.what())};
      return {Outcome::Bad, end};
    }
  }

  Run nextRun(std::string_view text, std::size_t most) override {
    if (names_.empty() || !totals_.empty()) return {};
    if (!runs_) {
      const auto writeCell = [this](std::string_view cell, const CellReader& reader, Encoder& out) {
        write({cell}, reader, out);
      };
      runs_ = std::make_unique<CsvRuns>(
          CsvRuns::Parts{*this, writeCell, delimiter_, names_.size(), fields_, time_ ? &*time_ : nullptr});
    }
    return runs_->next(text, most);
  }

 private:
  static std::size_t offsetOf(const CsvCell& cell, std::string_view text) {
    return static_cast<std::size_t>(cell.start() - text.data());
  }

  CellDecoder::Text decode(const CsvCell& cell) {
    const std::optional<CellDecoder::Text> text = decoder_.decode(cell);
    if (!text) throw BadValue{std::string{Transcoder::kNotUtf8}};
    return *text;
  }

  void write(const CsvCell& cell, const CellReader& reader, Encoder& out) {
    if (cell.text.empty() && !cell.quoted) return out.writeNull();
    const auto [text, guarded] = decode(cell);
    const ColumnType type = reader.column().type;
    if (guarded && (type == ColumnType::Text || type == ColumnType::Auto)) return out.writeString(text);
    if (cell.quoted && type == ColumnType::Text && (quotesMarkText_ || !reader.isNull(text)))
      return out.writeString(text);
    if (cell.quoted && type == ColumnType::Auto && quotesMarkText_ && reader.isNull(text)) return out.writeString(text);
    reader.write(text, out);
  }

  [[nodiscard]] std::string labelOf(std::size_t position) const {
    return position < names_.size() ? "column " + internal::quoted(names_[position])
                                    : fmt::format("cell {}", position + 1);
  }

  bool findMisshape(std::string_view text, BadRow& bad) const {
    const std::span<const CsvCell> cells = record_.cells();
    const std::size_t width = names_.size();
    if (record_.fault() != CsvRecord::Fault::None) {
      const std::size_t position = record_.faultyCell();
      std::string cause = fmt::format("the row has more than {} cells", CsvRecord::kMaxCells);
      if (record_.fault() == CsvRecord::Fault::UnclosedQuote) {
        cause = fmt::format("the quote before {} in {} is not closed", internal::quoted(cells[position].text),
                            labelOf(position));
      } else if (record_.fault() == CsvRecord::Fault::TextAfterQuote) {
        cause = fmt::format("text follows the closing quote of {} in {}; a quote within quotes is written twice",
                            internal::quoted(cells[position].text), labelOf(position));
      }
      bad = {offsetOf(cells[position], text), position + 1, std::move(cause)};
    } else if (cells.size() < width) {
      bad = {offsetOf(cells.back(), text), cells.size() + 1,
             fmt::format("the row has only {} of {} cells: {} is missing after {}", cells.size(), width,
                         labelOf(cells.size()), internal::quoted(cells.back().text))};
    } else {
      const std::span<const CsvCell> surplus = cells.subspan(width);
      const auto extra = std::ranges::find_if_not(surplus, &CsvCell::isBlank);
      if (extra == surplus.end()) return false;
      bad = {
          offsetOf(*extra, text), width + static_cast<std::size_t>(extra - surplus.begin()) + 1,
          fmt::format(
              "the row has {} cells and the header {}: {} has no column; a cell with the delimiter in it needs quotes",
              cells.size(), width, internal::quoted(extra->text))};
    }
    return true;
  }

  CsvScanner scanner_;
  char delimiter_;
  CellDecoder decoder_;
  Fields names_;
  std::size_t firstRecord_;
  std::vector<CsvField> fields_;
  std::optional<CsvField> time_;
  bool quotesMarkText_ = true;
  std::string totals_;
  CsvRecord record_;
  std::optional<Encoder> values_;
  std::unique_ptr<CsvRuns> runs_;  // made for the first run
};

}  // namespace

std::unique_ptr<RecordParser> makeCsvParser(const RecordPlan& plan, const FileSample& sample) {
  const Transcoder transcoder{sample.format.encoding, sample.head};
  const std::optional<CsvLayout> layout = findCsvLayout(sample, transcoder, namesOf(plan.columns, plan.timeColumn));
  return layout ? std::make_unique<CsvParser>(plan, sample, *layout, transcoder) : nullptr;
}

std::vector<Column> resolveCsvColumns(std::vector<Column> wanted, const FileSample& sample) {
  const Transcoder transcoder{sample.format.encoding, sample.head};
  const std::optional<CsvLayout> layout = findCsvLayout(sample, transcoder, namesOf(wanted));
  if (!layout || layout->names.empty()) return wanted;
  if (wanted.empty()) wanted.assign(layout->names.begin(), layout->names.end());
  const std::vector<std::size_t> positions = positionsOf(namesOf(wanted), *layout);
  if (std::ranges::find(wanted, ColumnType::Auto, &Column::type) == wanted.end()) return wanted;
  const CsvSurvey survey{sample, *layout, transcoder, distinct(positions)};
  for (std::size_t i = 0; i < wanted.size(); ++i) infer(wanted[i], survey.type(positions[i]));
  return wanted;
}

}  // namespace bora::internal
