// Files of CSV, JSON and lines, and the values of Kafka's records.
#include <zlib.h>

#include "connectors/decoders.hpp"
#include "connectors/kafka/value_parsers.hpp"
#include "connectors/record_reader.hpp"
#include "tests/fuzz/target.hpp"

namespace bora::fuzz {
namespace {

using internal::RecordParser;
using internal::RecordPlan;
using internal::Run;
using Outcome = RecordParser::Outcome;

/// A copy with just the padding that a parser may count on.
class PaddedText {
 public:
  PaddedText(std::string_view text, char padding) : bytes_(text.size() + RecordParser::kPadding, padding) {
    std::ranges::copy(text, bytes_.begin());
  }
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), bytes_.size() - RecordParser::kPadding}; }

 private:
  std::vector<char> bytes_;
};

/// Takes four choices.
RecordPlan choosePlan(Input& input) {
  using enum ColumnType;
  RecordPlan plan;
  plan.columns = input.oneOf<std::vector<Column>>(
      {{}, {"b", "a"}, {{"a", Integer}, {"b", Number}, {"c", Text}}, {{"a", Time}, {"b", Bool}}, {{"a", Integer}}});
  plan.timeColumn = input.oneOf<std::optional<std::string>>({std::nullopt, "t"});
  plan.format = input.oneOf<FileFormat>({{},
                                         {.delimiter = ';', .decimalMark = ','},
                                         {.delimiter = ',', .header = {"a", "b", "c", "t"}},
                                         {.encoding = FileFormat::Encoding::Windows1252, .skipLines = 1},
                                         {.dateOrder = FileFormat::DateOrder::DayFirst, .timeZone = "Europe/Paris"}});
  plan.format.epoch = input.oneOf({FileFormat::Epoch::Auto, FileFormat::Epoch::Milliseconds});
  return plan;
}

std::string spelledRow(std::string_view values, std::optional<Time> time) {
  return std::string{values} + '@' + std::to_string(time.value_or(Time{}).time_since_epoch().count()) + '\n';
}

struct Parsing {
  /// Each good row, and the place and cause of each bad one.
  std::string rows;
  std::vector<std::size_t> ends;
};

/// The text comes `chunk` bytes at a time.
Parsing parseInChunks(RecordParser& parser, std::string_view text, std::size_t chunk, std::size_t width) {
  Parsing parsing;
  std::size_t at = parser.firstRecord();
  for (std::size_t come = at, atEnd = 0; atEnd == 0;) {
    atEnd = come == text.size() ? 1 : 0;
    come += std::min(chunk, text.size() - come);
    const PaddedText held{text.substr(at, come - at), chunk == SIZE_MAX ? '"' : '1'};
    for (std::string_view rest = held.text();;) {
      internal::Row row;
      internal::BadRow bad;
      const auto [outcome, length] = parser.next(rest, atEnd != 0, row, bad);
      require(length <= rest.size() && (length > 0 || outcome == Outcome::None), "a record is a part of the text");
      if (outcome == Outcome::Row) {
        require(Decoder{row.values}.readEncoded(width) == row.values, "a row has a value for each column");
        parsing.rows += spelledRow(row.values, row.time);
      } else if (outcome == Outcome::Bad) {
        require(bad.offset <= length, "a fault lies in its record");
        parsing.rows += std::to_string(at + bad.offset) + ':' + bad.cause + '\n';
      }
      at += length;
      rest.remove_prefix(length);
      if (outcome == Outcome::None) break;
      parsing.ends.push_back(at);
    }
  }
  require(at == text.size(), "all of the text is used");
  return parsing;
}

void compareNumbers(const Run& run, std::size_t record) {
  Decoder in{run.valuesOf(record)};
  for (const Run::Numbers& numbers : run.numbers) {
    Decoder value{in.readEncoded()};
    if (numbers[record] == Run::kUnknown) continue;
    const bool isTime = value.nextType() == ValueType::Time;
    require(numbers[record] == (isTime ? value.readTime().time_since_epoch().count() : value.readInt()),
            "a run's numbers are its values");
  }
}

void compareRuns(RecordParser& byRuns, RecordParser& byRows, std::string_view text) {
  internal::Row row;
  internal::BadRow bad;
  for (std::string_view rest = text.substr(byRows.firstRecord()); !rest.empty();) {
    const PaddedText window{rest.substr(0, Run::kMaxBytes), '\n'};
    const Run run = byRuns.nextRun(window.text(), Run::kMaxRecords);
    if (run.records.empty()) rest.remove_prefix(byRows.next(rest, true, row, bad).length);
    std::size_t end = 0;
    for (std::size_t index = 0; index < run.records.size(); ++index) {
      const auto [outcome, length] = byRows.next(rest, true, row, bad);
      require(outcome == Outcome::Row && run.records[index].textEnd == (end += length), "a run has the same records");
      requireSame(spelledRow(run.valuesOf(index), run.records[index].time), spelledRow(row.values, row.time),
                  "a run has the same values");
      compareNumbers(run, index);
      rest.remove_prefix(length);
    }
  }
}

/// Skipping may also stop among empty rows, but never within a record: the next that it leads to is the same.
void compareSkipping(RecordParser& parser, std::string_view text, const Parsing& whole, std::size_t least) {
  const std::size_t first = parser.firstRecord();
  const std::size_t at = first + parser.skip(text.substr(first), least, true);
  internal::Row row;
  internal::BadRow bad;
  const auto [outcome, length] = parser.next(text.substr(at), true, row, bad);
  const auto expected = std::ranges::upper_bound(whole.ends, at);
  require(outcome == Outcome::None ? expected == whole.ends.end()
                                   : expected != whole.ends.end() && *expected == at + length,
          "skipping ends between two records");
}

bool readRows(Input input, FileFormat::Kind kind) {
  RecordPlan plan = choosePlan(input);
  plan.format.kind = kind;
  // A file's sample is too large to be fuzzed, so a short one lets later rows surprise the parser.
  const auto sampleBytes = input.oneOf<std::size_t>({SIZE_MAX, 60});
  const std::size_t chunk = 1 + input.choose(100);
  const PaddedText padded{input.rest(), ','};
  const std::string_view text = padded.text();
  const std::string_view head = text.substr(0, sampleBytes);
  const auto makeParser = [&] { return internal::makeRecordParser(plan, "", head, head == text); };
  const auto parser = unlessRefused([&] {
    plan.columns = internal::resolveColumns(plan.format, plan.columns, "", head, head == text);
    return makeParser();
  });
  if (!parser || !*parser) return false;

  const auto whole = unlessRefused([&] { return parseInChunks(**parser, text, SIZE_MAX, plan.columns.size()); });
  const auto cut = unlessRefused([&] { return parseInChunks(**parser, text, chunk, plan.columns.size()); });
  require(whole.has_value() == cut.has_value(), "a file is refused however its text comes");
  if (!whole) return false;
  requireSame(whole->rows, cut->rows, "the rows are the same however their text comes");
  compareSkipping(**parser, text, *whole, chunk);
  compareRuns(*makeParser(), **parser, text);
  return !whole->ends.empty();
}

Seeds csvSeeds() {
  return {"000007a,b,c,t\n1,2.5,x,2024-03-04\n-20,NA,\"y,\"\"\n\",2024-03-05T10:15:30Z\n\n3,1e3,,2024-03-06\n",
          "210117a,b,c,t\r\n1,2.5,x,1700000000000\r\n22,3,yy,1700000000001\r\n123456789012,-4,z,1700000000002\r\n",
          "001003\xef\xbb\xbfSales\n\na;b;c\n1.234;2,5 \xe2\x82\xac;13.03.2024\n5;(3,0);14.03.2024\nTotal;;\n",
          "3020012024-03-04 10:15,true,x,1\n45355,no,y,2\n",
          "003002title\na\tb\r\xe9\t007\r",
          "004009sep=|\na | b\n03/04/2024 9:05 PM | 12%\n"};
}

Seeds jsonSeeds() {
  return {R"(000007{"a":1,"b":2.5,"c":"é\n","t":"2024-03-04"})"
          "\n"
          R"({"a":18446744073709551616,"b":NaN,"c":"\ud800","d":{"e":[1,null,true]}})",
          R"(210113[{"a":1,"b":"2","c":"x","t":1700000000000}, {"a":-20,"b":null,"c":[],"t":1700000000001}])",
          "300001{\n \"a\": \"2024-03-04T10:15:30Z\",\n \"b\": true\n}\n{\n \"b\": \"no\"\n}\n"};
}

/// The text of each line, or the values of each row, when the file is read in ranges of `splitBytes`.
std::string recordsOfFile(const internal::Source& source, const internal::RowPlan* rows, std::uint64_t splitBytes,
                          std::size_t mostRecords) {
  using internal::ReadResult;
  constexpr std::size_t kMaxRecordBytes = 100'000;
  const auto reader = internal::RecordReader::open(source, kMaxRecordBytes, rows);
  std::string records;
  for (std::uint64_t begin = 0; begin < source.size; begin += std::min(splitBytes, source.size)) {
    if (splitBytes < source.size) reader->select(begin, begin + splitBytes);
    internal::Line line{.text = {}, .position = {}, .mostRecords = mostRecords};
    for (ReadResult result{}; (result = reader->next(line, true)) != ReadResult::Ended;) {
      require(result != ReadResult::Waiting, "a whole file is never waited for");
      if (result == ReadResult::Busy) continue;
      if (line.fault != nullptr) {
        records += line.fault->describe(source);
      } else {
        records += rows != nullptr || !line.records.empty() ? line.row.values : Value{line.text}.encoded().bytes;
      }
    }
  }
  return records;
}

bool readWholeFile(Input input) {
  const bool hasRows = input.choose(2) == 1;
  const std::uint64_t splitBytes = 8 + input.choose(100);
  const std::string path = scratchFile("input", input.rest());
  internal::RowPlan plan{.records = {}, .resolved = true};
  const auto source = unlessRefused([&] {
    if (hasRows) plan.records.columns = columnsOf(path);
    return internal::inspectSource(path, hasRows ? &plan.records.format : nullptr);
  });
  if (!source) return false;
  const internal::RowPlan* const rows = hasRows ? &plan : nullptr;
  const auto whole = unlessRefused([&] { return recordsOfFile(*source, rows, UINT64_MAX, 1); });
  if (!whole) return false;
  requireSame(*whole, recordsOfFile(*source, rows, source->plain ? splitBytes : UINT64_MAX, Run::kMaxRecords),
              "the records are the same in splits and in runs");
  return true;
}

/// Not compressed, so that a changed byte is one of the text.
std::string gzipped(std::string text) {
  constexpr int kWithGzipHeader = 15 + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, kWithGzipHeader, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

Seeds fileSeeds() {
  const std::string csv = "a,b\r\n1,\"x\ny\"\r\n\r\n2,z\r\n3,z";
  std::string utf16 = "\xff\xfe";
  for (const char letter : csv) utf16 += {letter, '\0'};
  Seeds seeds;
  for (const std::string& text : {csv, utf16, gzipped(csv), gzipped(utf16), std::string{"{\"a\":1}\n{\"a\":2}\n"}}) {
    seeds.insert(seeds.end(), {"03" + text, "13" + text});
  }
  return seeds;
}

bool readKafkaValue(Input input) {
  using internal::kafka::ValueFormat;
  const auto format = input.oneOf({ValueFormat::Json, ValueFormat::Csv, ValueFormat::MessagePack});
  const RecordPlan plan = choosePlan(input);
  if (plan.columns.empty()) return false;
  const auto parser = unlessRefused([&] { return internal::kafka::makeValueParser(format, plan); });
  if (!parser) return false;
  const auto parsed = [&](std::string_view value) {
    return unlessRefused<ValueError>([&] {
      const internal::Row row = (*parser)->parse(value);
      require(Decoder{row.values}.readEncoded(plan.columns.size()) == row.values, "a row has a value for each column");
      return spelledRow(row.values, row.time);
    });
  };
  const std::optional<std::string> row = parsed(input.rest());
  parsed(input.rest().substr(input.rest().size() / 2));
  require(row == parsed(input.rest()), "a value is read alike whatever came before it");
  return row.has_value();
}

Seeds kafkaValueSeeds() {
  const std::map<std::string, Value> members{{"a", 1}, {"b", 2.5}, {"c", "x"}, {"t", Time{}}};
  return {R"(02101{"a":1,"b":2.5,"c":"x","t":1700000000000})", "121201,2.5,\"x\",2024-03-04",
          "22100" + std::string{Value{members}.encoded().bytes},
          "22000" + std::string{Value{Values{1, 2.5, "x"}}.encoded().bytes}};
}

}  // namespace

Targets fileTargets() {
  return {{"csv", [](Input input) { return readRows(input, FileFormat::Kind::Csv); }, csvSeeds},
          {"json", [](Input input) { return readRows(input, FileFormat::Kind::Json); }, jsonSeeds},
          {"file", readWholeFile, fileSeeds},
          {"kafka_value", readKafkaValue, kafkaValueSeeds}};
}

}  // namespace bora::fuzz
