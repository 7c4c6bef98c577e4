#include "connectors/formats/csv_runs.hpp"

namespace bora::internal {

CsvRuns::CsvRuns(Parts parts)
    : parts_(std::move(parts)),
      values_(std::make_unique_for_overwrite<char[]>(kMaxValueBytes + Run::kMaxBytes + UncheckedEncoder::kSlack)) {
  for (const CsvField& field : parts_.fields) {
    columns_.push_back({&field.reader});
    numbers_.emplace_back().fill(Run::kUnknown);
  }
}

Run CsvRuns::next(std::string_view text, std::size_t most) {
  size_ = 0;
  // The index is wasted on a row that is not plain, so the longer those go on, the more seldom it is tried.
  for (std::size_t others = 1; size_ < most;) {
    const std::size_t before = size_;
    addPlainRows(text, most);
    others = size_ > before ? 1 : 4 * others;
    if (!addAnyRows(text, std::min(most, size_ + others))) break;
  }
  return {{records_.data(), size_}, {values_.get(), last().valuesEnd}, numbers_};
}

bool CsvRuns::addAnyRows(std::string_view text, std::size_t size) {
  Row row;
  BadRow bad;
  while (size_ < size) {
    const Run::Record before = last();
    const auto [outcome, length] = parts_.parser.next(text.substr(before.textEnd), false, row, bad);
    if (outcome != RecordParser::Outcome::Row || before.valuesEnd + row.values.size() > kMaxValueBytes) return false;
    row.values.copy(values_.get() + before.valuesEnd, row.values.size());
    for (Run::Numbers& numbers : numbers_) numbers[size_] = Run::kUnknown;
    records_[size_++] = {static_cast<std::uint32_t>(before.textEnd + length),
                         static_cast<std::uint32_t>(before.valuesEnd + row.values.size()), row.time.value_or(Time{})};
  }
  return true;
}

IndexedColumn CsvRuns::cellsOf(const CsvField& field, std::string_view text) const {
  return {text.begin(), index_.cellStarts().data() + field.position, parts_.width, field.position + 1 == parts_.width};
}

std::size_t CsvRuns::countPlainRows(std::string_view text) const {
  const std::span<const std::uint16_t> starts = index_.cellStarts();
  std::size_t rows = 0;
  std::size_t cell = 0;
  for (const std::uint16_t end : index_.lineEnds()) {
    const std::string_view line{text.data() + starts[cell], text.data() + end};
    cell += parts_.width;
    if (cell >= starts.size() || starts[cell] != end || scanner_.isEmptyLine(line)) break;
    ++rows;
  }
  return rows;
}

// `take` gets each row and its time, or null if that is not plain, and says whether to go on.
template <class Take>
std::size_t CsvRuns::readTimes(const CellReader& reader, IndexedColumn cells, std::size_t rows, const Take& take) {
  const bool areCounts = reader.hasPlainCounts();
  if (areCounts) integers_.read(cells, rows, nullptr);
  std::size_t row = 0;
  try {
    for (; row < rows; ++row) {
      Time time;
      const bool isCount = areCounts && integers_[row] != IntegerColumn::kOther;
      if (isCount) time = reader.timeOfPlainCount(integers_[row]);
      if (!take(row, isCount || reader.timeIfPlain(cells[row], time) ? &time : nullptr)) break;
    }
  } catch (const BadValue&) {
    return row;
  }
  return row;
}

std::size_t CsvRuns::pack(std::size_t field, std::size_t rows) {
  Column& column = columns_[field];
  const CellReader& reader = *column.reader;
  std::int64_t* const numbers = numbers_[field].data() + size_;
  if (reader.keepsPlainIntegers()) {
    integers_.read(column.cells, rows, column.packed.data());
    std::copy_n(integers_.begin(), rows, numbers);
  }
  if (reader.column().type != ColumnType::Time) return rows;
  const auto take = [&](std::size_t row, const Time* time) {
    numbers[row] = time != nullptr ? time->time_since_epoch().count() : Run::kUnknown;
    column.packed[row] = PackedValue::ofTime(numbers[row]);
    return true;
  };
  if (parts_.eventTime == nullptr || parts_.eventTime->position != parts_.fields[field].position) {
    return readTimes(reader, column.cells, rows, take);
  }
  const Run::Record* const records = records_.data() + size_;
  for (std::size_t row = 0; row < rows; ++row) take(row, &records[row].time);
  return rows;
}

void CsvRuns::addPlainRows(std::string_view text, std::size_t most) {
  text.remove_prefix(last().textEnd);
  index_.scan(text, most - size_);
  std::size_t rows = countPlainRows(text);
  const CsvField* const eventTime = parts_.eventTime;
  if (eventTime != nullptr) {
    const auto note = [records = records_.data() + size_](std::size_t row, const Time* time) {
      if (time != nullptr) records[row].time = *time;
      return time != nullptr;
    };
    rows = readTimes(eventTime->reader, cellsOf(*eventTime, text), rows, note);
  }
  for (std::size_t index = 0; index < columns_.size() && rows > 0; ++index) {
    columns_[index].cells = cellsOf(parts_.fields[index], text);
    rows = pack(index, rows);
  }
  assemble(rows);
}

[[gnu::noinline]] void CsvRuns::assemble(std::size_t rows) {
  const Run::Record before = last();
  const std::span<const Column> columns = columns_;
  char* const values = values_.get();
  UncheckedEncoder out{values + before.valuesEnd};
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      if (out.end() > values + kMaxValueBytes) return;
      if (column.packed[row].size() > 0) {
        out.write(column.packed[row]);
      } else if (!column.reader->writeIfPlain(column.cells[row], out, index_.isAscii())) [[unlikely]] {
        out = UncheckedEncoder{writeOddCell(column.cells[row], *column.reader, out.end())};
        if (out.end() == nullptr) return;
      }
    }
    Run::Record& record = records_[size_++];
    record.textEnd = before.textEnd + index_.lineEnds()[row];
    record.valuesEnd = static_cast<std::uint32_t>(out.end() - values);
  }
}

[[gnu::noinline]] char* CsvRuns::writeOddCell(std::string_view cell, const CellReader& reader, char* at) const {
  Encoder value;
  try {
    parts_.writeCell(cell, reader, value);
  } catch (const BadValue&) {
    return nullptr;
  }
  const auto room = static_cast<std::size_t>(values_.get() + kMaxValueBytes - at);
  return value.bytes().size() <= room ? at + value.bytes().copy(at, room) : nullptr;
}

}  // namespace bora::internal
