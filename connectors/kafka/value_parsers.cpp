#include "connectors/kafka/value_parsers.hpp"

#include <fmt/core.h>

#include "connectors/formats/cell_reader.hpp"
#include "connectors/formats/file_sample.hpp"
#include "topology-api/text.hpp"

namespace bora::internal::kafka {
namespace {

using Outcome = RecordParser::Outcome;

/// Gives each value to a file's parser, as if it were the file's last line.
class TextParser final : public ValueParser {
 public:
  TextParser(const RecordPlan& plan, std::string_view sample)
      : parser_(makeRecordParser(plan, "", sample, true)),
        isJson_(plan.format.kind == FileFormat::Kind::Json),
        nulls_(isJson_ || plan.timeColumn ? 0 : plan.columns.size(), '\xc0') {}

  Row parse(std::string_view value) override {
    padded_.assign(value).append(RecordParser::kPadding, '\0');
    // To JSON a tab is what a line end is, and the parser takes a line for a record.
    if (isJson_ && findLineEnd(value, 0) != kNowhere) std::ranges::replace_if(padded_, isLineEnd, '\t');
    const std::string_view text{padded_.data(), value.size()};
    Row row;
    const RecordParser::Step step = parser_->next(text, true, row, bad_);
    if (step.outcome == Outcome::Bad) throw ValueError{bad_.cause};
    if (step.outcome == Outcome::None) {
      if (value.empty() || nulls_.empty()) throw ValueError{"the value is empty"};
      return {nulls_};  // a file would pass over a row of empty cells
    }
    if (text.find_first_not_of("\r\n", step.length) != kNowhere) throw ValueError{"the value has more than one row"};
    return row;
  }

 private:
  std::unique_ptr<RecordParser> parser_;
  bool isJson_;
  std::string nulls_;
  std::string padded_;
  BadRow bad_;
};

/// As in JSON, a name with points may lead into inner maps.
std::optional<Encoded> findMember(Encoded map, std::string_view path) {
  std::optional<Encoded> nested;
  Decoder in{map.bytes};
  for (std::size_t left = in.readMapSize(); left > 0; --left) {
    const Encoded key{in.readEncoded()};
    const Encoded value{in.readEncoded()};
    if (key.type() != ValueType::String) continue;
    const std::string_view name = Decoder{key.bytes}.readString();
    if (name == path) return value;
    if (!nested && path.starts_with(name) && path[name.size()] == '.' && value.type() == ValueType::Map) {
      nested = findMember(value, path.substr(name.size() + 1));
    }
  }
  return nested;
}

class MessagePackParser final : public ValueParser {
 public:
  explicit MessagePackParser(const RecordPlan& plan) : width_(plan.columns.size()) {
    const Spelling spelling = ColumnSurvey{}.spelling({}, plan.format, DecimalMark::UsuallyPoint);
    for (const Column& column : plan.columns) readers_.emplace_back(column, spelling, plan.format);
    if (!plan.timeColumn) return;
    readers_.emplace_back(Column{*plan.timeColumn, ColumnType::Time}, spelling, plan.format);
    timePosition_ = static_cast<std::size_t>(std::ranges::find(plan.columns, *plan.timeColumn, &Column::name) -
                                             plan.columns.begin());
  }

  Row parse(std::string_view value) override {
    findCells(value);
    Encoder& out = values_.emplace();
    for (std::size_t i = 0; i < width_; ++i) convert(cells_[i], readers_[i], out);
    if (readers_.size() == width_) return {out.bytes()};
    Encoder time;
    convert(cells_.back(), readers_.back(), time);
    if (Decoder in{time.bytes()}; !in.readNull()) return {out.bytes(), in.readTime()};
    throw ValueError{
        fmt::format("the record has no {} for its event time", internal::quoted(readers_.back().column().name))};
  }

 private:
  static constexpr Encoded kNull{"\xc0"};

  void findCells(std::string_view value) {
    Decoder whole{value};
    const ValueType type = whole.nextType();
    if (type != ValueType::Map && type != ValueType::List) whole.reject("is not a MessagePack map or array");
    whole.readEncoded();
    if (!whole.atEnd()) whole.reject("goes on after its MessagePack has ended");
    cells_.clear();
    if (type == ValueType::Map) {
      for (const CellReader& reader : readers_) {
        cells_.push_back(findMember({value}, reader.column().name).value_or(kNull));
      }
      return;
    }
    Decoder in{value};
    if (const std::size_t size = in.readListSize(); size != width_) {
      in.reject(fmt::format("is an array of {}, and there are {} columns", size, width_));
    }
    while (!in.atEnd()) cells_.push_back({in.readEncoded()});
    cells_.push_back(timePosition_ < width_ ? cells_[timePosition_] : kNull);
  }

  void convert(Encoded cell, const CellReader& reader, Encoder& out) {
    const ColumnType wanted = reader.column().type;
    const ValueType type = cell.type();
    const bool isNumeric = wanted == ColumnType::Integer || wanted == ColumnType::Number;
    Decoder in{cell.bytes, &reader.column().name};
    if (wanted == ColumnType::Auto || type == ValueType::Null ||
        (wanted == ColumnType::Time && type == ValueType::Time)) {
      return rewriteValue(in, out);
    }
    try {
      if (isNumeric && type == ValueType::Int && !in.nextExceedsInt64()) return reader.writeInteger(in.readInt(), out);
      if (isNumeric && type == ValueType::Double) return reader.writeReal(in.readDouble(), out);
      wanted == ColumnType::Text ? out.writeString(textOf(cell)) : reader.write(textOf(cell), out);
    } catch (const BadValue& problem) {
      throw ValueError{reader.blame(textOf(cell), problem.what())};
    }
  }

  std::string_view textOf(Encoded cell) {
    if (cell.type() == ValueType::String) return Decoder{cell.bytes}.readString();
    json_.clear();
    cell.appendJson(json_);
    return json_;
  }

  std::size_t width_;
  /// For each column, and then for the event time if there is one.
  std::vector<CellReader> readers_;
  std::size_t timePosition_ = SIZE_MAX;
  std::vector<Encoded> cells_;
  std::string json_;
  std::optional<Encoder> values_;
};

}  // namespace

void rewriteValue(Decoder& in, Encoder& out, int depth) {
  if (depth > kMaxValueDepth) in.reject(fmt::format("is nested more than {} deep", kMaxValueDepth));
  std::size_t members = 0;
  switch (in.nextType()) {
    case ValueType::Null:
      in.readNull();
      return out.writeNull();
    case ValueType::Bool:
      return out.writeBool(in.readBool());
    case ValueType::Int:
      return in.nextExceedsInt64() ? out.writeUnsigned(in.readUnsigned()) : out.writeInt(in.readInt());
    case ValueType::Double:
      return out.writeDouble(in.readDouble());
    case ValueType::String:
      return out.writeString(in.readString());
    case ValueType::Bytes:
      return out.writeBytes(in.readBytes());
    case ValueType::Time:
      return out.writeTime(in.readTime());
    case ValueType::List:
      out.beginList(members = in.readListSize());
      break;
    case ValueType::Map:
      out.beginMap(members = in.readMapSize());
      members *= 2;
      break;
  }
  for (; members > 0; --members) rewriteValue(in, out, depth + 1);
}

std::unique_ptr<ValueParser> makeValueParser(ValueFormat format, RecordPlan plan) {
  if (format == ValueFormat::MessagePack) return std::make_unique<MessagePackParser>(plan);
  // The parsers settle what is open from a sample, so they get one that tells them nothing.
  FileFormat& spelling = plan.format;
  if (spelling.encoding == FileFormat::Encoding::Auto) spelling.encoding = FileFormat::Encoding::Utf8;
  spelling.skipLines.reset();
  spelling.kind = format == ValueFormat::Json ? FileFormat::Kind::Json : FileFormat::Kind::Csv;
  if (format == ValueFormat::Json) return std::make_unique<TextParser>(plan, "{}\n{}\n");
  if (spelling.header.empty()) spelling.header = namesOf(plan.columns);
  spelling.delimiter = spelling.delimiter.value_or(',');
  std::string sample = "x";
  for (std::size_t i = 1; i < spelling.header.size(); ++i) (sample += *spelling.delimiter) += 'x';
  return std::make_unique<TextParser>(plan, sample + '\n');
}

}  // namespace bora::internal::kafka
