// Runs of rows are what reading them one by one gives, byte for byte.
#include <random>

#include "connectors/formats/integer_column.hpp"
#include "connectors/formats/number_syntax.hpp"
#include "tests/formats/support.hpp"

namespace bora::test {
namespace {

using internal::CellIndex;
using internal::Instructions;
using internal::IntegerColumn;
using Outcome = RecordParser::Outcome;
constexpr std::size_t kMaxRecords = internal::Run::kMaxRecords;
constexpr std::size_t kMaxBytes = internal::Run::kMaxBytes;

std::string oneOf(const Rows& choices, std::mt19937_64& random) {
  return choices[random() % choices.size()];
}

TEST(UncheckedEncoder, WritesWhatAnEncoderDoes) {
  const std::string letters(2000, 'x');
  const auto write = [&](auto& out, std::int64_t number) {
    out.writeInt(number);
    out.writeDouble(static_cast<double>(number) / 3);
    out.writeString({letters.data(), static_cast<std::uint64_t>(number) % 1000});
  };
  for (unsigned bits = 0; bits < 64; ++bits) {
    const std::uint64_t power = std::uint64_t{1} << bits;
    for (const std::uint64_t number : {power - 1, power, ~(power - 1), ~power}) {
      std::array<char, 2000> bytes{};
      internal::UncheckedEncoder unchecked{bytes.data()};
      Encoder checked;
      write(unchecked, static_cast<std::int64_t>(number));
      write(checked, static_cast<std::int64_t>(number));
      unchecked.write(internal::PackedValue::ofTime(static_cast<std::int64_t>(number)));
      if (number <= INT64_MAX) checked.writeTime(Time{Time::duration{number}});
      ASSERT_EQ((std::string_view{bytes.data(), unchecked.end()}), checked.bytes()) << number;
    }
  }
}

TEST(CellIndex, AnyInstructionsFindWhatAPlainLoopDoes) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random{seed};
    std::string text;
    for (std::size_t left = random() % 150; left > 0; --left) {
      text += random() % 100 == 0 ? oneOf({"\"", "\rx", "\xe9"}, random)
                                  : oneOf({",", "\n", "\r\n", "x", std::string(random() % 90, ','), "yyyyyyy"}, random);
    }
    const std::size_t lines = 1 + (random() % kMaxRecords);
    std::vector<std::uint16_t> starts{0};
    std::vector<std::uint16_t> ends;
    for (std::uint16_t at = 0; at < std::min(text.find('"'), text.find("\rx")) && at < text.size(); ++at) {
      if (text[at] == ',' || text[at] == '\n') starts.push_back(at + 1);
      if (text[at] == '\n') ends.push_back(at + 1);
      if (ends.size() == lines) break;
    }
    for (const Instructions instructions : {Instructions::Portable, internal::bestInstructions()}) {
      CellIndex index{',', instructions};
      index.scan(Padded{text}.text(), lines);
      ASSERT_TRUE(std::ranges::equal(index.lineEnds(), ends));
      ASSERT_GE(index.cellStarts().size(), starts.size());
      ASSERT_TRUE(std::ranges::equal(index.cellStarts().first(starts.size()), starts));
      ASSERT_FALSE(index.isAscii() && !ends.empty() && text.find('\xe9') < ends.back());
    }
  }
}

TEST(IntegerColumn, AnyInstructionsReadWhatAPlainLoopDoes) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 300; ++trial) {
    Rows cells(1 + (random() % kMaxRecords));
    std::string text;
    for (std::string& cell : cells) {
      cell = oneOf({"", "-"}, random) + std::to_string(random() >> (random() % 64));
      if (random() % 4 == 0) cell.replace(random() % cell.size(), 1, oneOf({"", "0", "-", "/", ":", "\xff"}, random));
      text += cell + oneOf({"\n", "\r\n"}, random);
    }
    const Padded padded{text};
    for (const Instructions instructions : {Instructions::Portable, internal::bestInstructions()}) {
      CellIndex index{',', instructions};
      index.scan(padded.text(), cells.size());
      IntegerColumn integers{instructions};
      std::array<internal::PackedValue, kMaxRecords> packed{};
      integers.read({padded.text().begin(), index.cellStarts().data(), 1, true}, cells.size(), packed.data());
      for (std::size_t row = 0; row < cells.size(); ++row) {
        std::int64_t value = IntegerColumn::kOther;
        Encoder encoded;
        if (cells[row].size() <= 16 && internal::parsePlainInteger(cells[row], value)) encoded.writeInt(value);
        ASSERT_EQ(integers[row], value) << cells[row];
        ASSERT_EQ((std::string_view{reinterpret_cast<const char*>(&packed[row]), packed[row].size()}), encoded.bytes());
      }
    }
  }
}

std::string randomTable(std::mt19937_64& random) {
  const Rows odd{"",
                 " ",
                 "NA",
                 "007",
                 "-",
                 "1e3",
                 " 5",
                 "x",
                 "'x",
                 "é",
                 "\xe9",
                 "\"a,\nb\"",
                 "\"1\"",
                 "a\"b",
                 "\"",
                 ",",
                 "\r",
                 "\n",
                 "2024-02-30",
                 "-5",
                 "1.5",
                 "1700000000",
                 "99999999999999999999"};
  const std::string end = oneOf({"\n", "\r\n"}, random);
  const std::size_t oddity = std::size_t{2} << (random() % 9);
  const std::size_t longest = std::size_t{4} << (random() % 11);
  std::string text = "s,n,x,t,b" + end;
  for (int row = 0; row < 200; ++row) {
    const std::string number = oneOf({"", "-"}, random) + std::to_string(random() >> (1 + (random() % 63)));
    const Rows cells{std::string(random() % longest, 'w'), number, number + oneOf({"", ".25"}, random),
                     oneOf({std::to_string(1'700'000'000'000 + (random() % 1000)), "1960-03-04 05:06:07"}, random),
                     oneOf({"true", "false"}, random)};
    for (const std::string& cell : cells) {
      text += (row > 0 && random() % oddity == 0 ? oneOf(odd, random) : cell) + (&cell == &cells.back() ? end : ",");
    }
    if (random() % oddity == 0) text += oneOf({"", ",,,,", " , ,,\t,"}, random) + end;
  }
  return text;
}

RecordPlan randomPlan(std::mt19937_64& random) {
  const std::vector<Column> all{{"s", ColumnType::Text}, {"n", ColumnType::Integer}, {"x", ColumnType::Number},
                                {"t", ColumnType::Time}, {"b", ColumnType::Bool},    {"b", ColumnType::Text},
                                {"n", ColumnType::Auto}};
  RecordPlan plan;
  plan.format.delimiter = ',';
  for (std::size_t left = 1 + (random() % 6); left > 0; --left) plan.columns.push_back(all[random() % all.size()]);
  if (random() % 2 == 0) plan.timeColumn = "t";
  if (random() % 2 == 0) plan.format.epoch = FileFormat::Epoch::Milliseconds;
  return plan;
}

/// Checks those that it has against its values, and returns how many that is.
std::size_t checkNumbers(const internal::Run& run, const RecordPlan& plan) {
  std::size_t known = 0;
  for (std::size_t row = 0; row < run.records.size(); ++row) {
    Decoder values{run.valuesOf(row)};
    for (std::size_t field = 0; field < plan.columns.size(); ++field) {
      Decoder value{values.readEncoded()};
      const std::int64_t number = run.numbers[field][row];
      if (number == internal::Run::kUnknown) continue;
      const bool isTime = plan.columns[field].type == ColumnType::Time;
      EXPECT_EQ(number, isTime ? value.readTime().time_since_epoch().count() : value.readInt());
      ++known;
    }
  }
  return known;
}

TEST(CsvRuns, HaveTheRowsThatComeOneByOne) {
  std::size_t inRuns = 0;
  std::size_t numbers = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random{seed};
    const Padded table{randomTable(random)};
    const RecordPlan plan = randomPlan(random);
    const std::string_view head = table.text().substr(0, table.text().find('\n', 12) + 1);
    const auto byRuns = internal::makeRecordParser(plan, "", head, false);
    const auto byRows = internal::makeRecordParser(plan, "", head, false);
    internal::Row row;
    internal::BadRow bad;
    for (std::string_view rest = table.text().substr(byRows->firstRecord()); !rest.empty();) {
      const std::size_t most = 1 + (random() % kMaxRecords);
      const Padded window{rest.substr(0, random() % 2 == 0 ? kMaxBytes : random() % 500)};
      const internal::Run run = byRuns->nextRun(window.text(), most);
      ASSERT_LE(run.records.size(), most);
      internal::Run::Record last;
      for (const internal::Run::Record& record : run.records) {
        const auto [outcome, length] = byRows->next(rest, true, row, bad);
        ASSERT_EQ(outcome, Outcome::Row) << bad.cause;
        ASSERT_EQ(record.textEnd - last.textEnd, length);
        ASSERT_EQ(run.values.substr(last.valuesEnd, record.valuesEnd - last.valuesEnd), row.values);
        ASSERT_EQ(record.time, row.time.value_or(Time{}));
        rest.remove_prefix(length);
        last = record;
      }
      inRuns += run.records.size();
      numbers += checkNumbers(run, plan);
      if (run.records.empty()) rest.remove_prefix(byRows->next(rest, true, row, bad).length);
    }
  }
  EXPECT_GT(inRuns, 20'000U);
  EXPECT_GT(numbers, 5'000U);
}

}  // namespace
}  // namespace bora::test
