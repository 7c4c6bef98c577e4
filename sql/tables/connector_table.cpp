#include "sql/tables/connector_table.hpp"

#include <fmt/core.h>

#include "connectors/record_parser.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using std::chrono::milliseconds;

constexpr int kMaxSkippedLines = 1'000'000;

ColumnType columnTypeOf(Type type) {
  switch (type) {
    case Type::Boolean:
      return ColumnType::Bool;
    case Type::Integer:
    case Type::Interval:
      return ColumnType::Integer;
    case Type::Double:
      return ColumnType::Number;
    case Type::Text:
      return ColumnType::Text;
    case Type::Timestamp:
      return ColumnType::Time;
    default:
      return ColumnType::Auto;
  }
}

/// Has the parser refuse now what it would when it met the first row.
void check(FileFormat format) {
  format.kind = FileFormat::Kind::Json;
  format.skipLines.reset();
  std::string sample = "{}\n{}\n";
  const std::size_t size = sample.size();
  sample.append(internal::RecordParser::kPadding, '\0');
  internal::makeRecordParser({format, {{"time", ColumnType::Time}}}, "", {sample.data(), size}, true);
}

}  // namespace

Names withCommonOptions(Names own) {
  own.insert(own.end(), {"connector", "format", "delimiter", "decimal_mark", "nulls", "date_order", "epoch",
                         "time_zone", "skip_bad_rows", "event_time", "delay", "idle_timeout"});
  return own;
}

Table::Description describeTable(const TableDefinition& definition, Schema schema, bool isBounded) {
  const Options options{definition};
  options.refuseWithout("delay", "event_time");
  options.refuseWithout("idle_timeout", "event_time");
  Table::Description description{definition.name, std::move(schema), isBounded};
  options.apply("event_time", [&](const Option& option) {
    const Field& field = description.schema[description.eventTime.emplace(option.columnOf(description.schema))];
    if (field.type == Type::Timestamp) return;
    throw Error{fmt::format("event_time needs a column of type {}, and {} is {}", nameOf(Type::Timestamp),
                            internal::quoted(field.name), nameOf(field.type))};
  });
  return description;
}

std::function<void(SpoutDeclarer&)> watermarkSettings(const Options& options,
                                                      std::optional<std::chrono::nanoseconds> delay) {
  std::optional<milliseconds> idleTimeout;
  options.apply("idle_timeout", [&](const Option& option) {
    idleTimeout = std::chrono::ceil<milliseconds>(option.positiveDuration());
    Config{}.set("topology.watermark.idle.ms", idleTimeout->count());  // which checks its range
  });
  return [idleTimeout, delay](SpoutDeclarer& spout) {
    if (idleTimeout) spout.setIdleTimeout(*idleTimeout);
    if (delay) spout.setWatermarkDelay(std::chrono::ceil<milliseconds>(*delay));
  };
}

FileFormat spellingOf(const Options& options) {
  FileFormat format;
  const auto read = [&](std::string_view name, const std::function<void(const Option&)>& set) {
    options.apply(name, [&](const Option& option) {
      set(option);
      check(format);
    });
  };
  read("delimiter", [&](const Option& option) { format.delimiter = option.character(); });
  read("decimal_mark", [&](const Option& option) { format.decimalMark = option.character(); });
  read("nulls", [&](const Option& option) { format.nulls = option.list(); });
  read("time_zone", [&](const Option& option) { format.timeZone = option.text(); });
  read("skip_lines", [&](const Option& option) { format.skipLines = option.integer(0, kMaxSkippedLines); });
  read("date_order", [&](const Option& option) {
    format.dateOrder = option.choice<FileFormat::DateOrder>({"auto", "day_first", "month_first"});
  });
  read("epoch", [&](const Option& option) {
    format.epoch = option.choice<FileFormat::Epoch>(
        {"auto", "seconds", "milliseconds", "microseconds", "nanoseconds", "spreadsheet_days"});
  });
  options.apply("encoding", [&](const Option& option) {
    format.encoding = option.choice<FileFormat::Encoding>({"auto", "utf8", "utf16le", "utf16be", "windows1252"});
  });
  return format;
}

std::optional<std::string> optionAgainstWriting(const Options& options) {
  const FileFormat format = spellingOf(options);
  if (format.delimiter.value_or(',') != ',') return "delimiter";
  if (format.decimalMark.value_or('.') != '.') return "decimal_mark";
  if (format.skipLines.value_or(0) > 0) return "skip_lines";
  if (format.encoding > FileFormat::Encoding::Utf8) return "encoding";
  return std::nullopt;
}

std::vector<Column> columnsAt(const Schema& schema, const std::vector<std::size_t>& positions) {
  std::vector<Column> columns;
  columns.reserve(positions.size());
  // None counts as inferred: the plan relies on the type, so a fraction among integers has to be a bad row.
  for (const std::size_t at : positions) columns.emplace_back(schema[at].name, columnTypeOf(schema[at].type));
  return columns;
}

void checkIsOneText(const Schema& schema, Position position) {
  if (schema.size() == 1 && schema.front().type == Type::Text) return;
  throw QueryError{position, "the format 'text' takes one column, of type TEXT"};
}

void refuseWriting(const Table& table, Position position, std::string_view reason) {
  throw QueryError{position,
                   fmt::format("table {} cannot be written: {}", internal::quoted(table.description().name), reason)};
}

}  // namespace bora::sql
