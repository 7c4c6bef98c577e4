#include "tests/formats/support.hpp"

namespace bora::test {
namespace {

std::string spelled(std::string_view values) {
  std::string row;
  for (Decoder in{values}; !in.atEnd();) {
    const Encoded value{in.readEncoded()};
    std::string json;
    value.appendJson(json);
    if (value.type() == ValueType::Double && json.find_first_of(".e") == std::string::npos) json += ".0";
    row += (row.empty() ? "" : "|") + json;
  }
  return row;
}

std::string_view headOf(std::string_view text) {
  return text.substr(0, internal::kSampleBytes);
}

}  // namespace

std::string spelled(const Values& values) {
  std::string bytes;
  for (const Value& value : values) bytes += value.encoded().bytes;
  return spelled(std::string_view{bytes});
}

std::unique_ptr<RecordParser> parserFor(std::string_view text, RecordPlan plan, std::string_view name) {
  const Padded head{headOf(text)};
  const bool atEnd = text.size() < internal::kSampleBytes;
  plan.columns = internal::resolveColumns(plan.format, plan.columns, name, head.text(), atEnd);
  return internal::makeRecordParser(plan, name, head.text(), atEnd);
}

Reading readAll(RecordParser& parser, std::string_view text, std::size_t chunk) {
  Reading reading;
  internal::Row row;
  internal::BadRow bad;
  std::size_t at = parser.firstRecord();
  for (std::size_t come = at, atEnd = 0; atEnd == 0;) {
    atEnd = come == text.size() ? 1 : 0;
    come += std::min(chunk, text.size() - come);
    const Padded held{text.substr(at, come - at)};
    for (std::string_view rest = held.text();;) {
      const auto [outcome, length] = parser.next(rest, atEnd != 0, row, bad);
      if (outcome == RecordParser::Outcome::Row) {
        reading.rows.push_back(spelled(row.values) + (row.time ? " @" + Value{*row.time}.toJson() : ""));
      } else if (outcome == RecordParser::Outcome::Bad) {
        EXPECT_LE(bad.offset, length);
        const auto line = 1 + std::ranges::count(text.substr(0, at + bad.offset), '\n');
        reading.rows.push_back("bad " + std::to_string(line) + ':' + std::to_string(bad.column) + ' ' + bad.cause);
      }
      at += length;
      rest = rest.substr(length);
      if (outcome == RecordParser::Outcome::None) break;
      if (length == 0) throw std::logic_error{"the parser makes no progress"};
      reading.ends.push_back(at);
    }
  }
  EXPECT_EQ(at, text.size());
  return reading;
}

Rows rowsOf(std::string_view text, const RecordPlan& plan, std::string_view name) {
  return readAll(*parserFor(text, plan, name), text).rows;
}

Rows rowsOf(std::string_view text, std::vector<Column> columns, const FileFormat& format) {
  return rowsOf(text, {format, std::move(columns)});
}

std::string refusalOf(std::string_view text, const RecordPlan& plan, std::string_view name) {
  try {
    return "not refused: " + testing::PrintToString(rowsOf(text, plan, name));
  } catch (const Error& error) {
    return error.what();
  }
}

std::string typesOf(std::string_view text, const FileFormat& format) {
  constexpr std::array kNames{"Auto", "Text", "Integer", "Number", "Bool", "Time"};
  std::string types;
  for (const Column& column : internal::resolveColumns(format, {}, "", headOf(text), text == headOf(text))) {
    types += (types.empty() ? "" : " ") + column.name + ':' + kNames.at(static_cast<std::size_t>(column.type));
  }
  return types;
}

}  // namespace bora::test
