#include "sql/tables/inference.hpp"

#include "connectors/input_paths.hpp"
#include "connectors/row_reader.hpp"
#include "sql/tables/later_rows.hpp"

namespace bora::sql {
namespace {

using internal::kSampleBytes;
using internal::RecordParser;

/// Each costs a pass over the sample.
constexpr int kMaxOpenColumns = 256;

struct Seen {
  bool plain = false;
  bool nested = false;
};

Seen valuesOf(const Column& column, const FileFormat& format, const std::string& name, std::string_view text,
              bool atEnd) {
  const std::unique_ptr<RecordParser> parser = internal::makeRecordParser({format, {column}}, name, text, atEnd);
  if (!parser) return {};
  Seen seen;
  internal::Row row;
  internal::BadRow bad;
  for (text.remove_prefix(parser->firstRecord()); !seen.plain;) {
    const RecordParser::Step step = parser->next(text, atEnd, row, bad);
    if (step.length == 0) break;
    text.remove_prefix(step.length);
    if (step.outcome != RecordParser::Outcome::Row) continue;
    const ValueType type = Decoder{row.values}.nextType();
    if (type != ValueType::Null) (type == ValueType::List || type == ValueType::Map ? seen.nested : seen.plain) = true;
  }
  return seen;
}

Type typeOf(ColumnType type) {
  switch (type) {
    case ColumnType::Bool:
      return Type::Boolean;
    case ColumnType::Integer:
      return Type::Integer;
    case ColumnType::Number:
      return Type::Double;
    case ColumnType::Time:
      return Type::Timestamp;
    default:
      return Type::Text;
  }
}

}  // namespace

Schema schemaOf(const std::vector<Column>& columns, const FileFormat& format, InputHead head) {
  const std::size_t size = head.text.size();
  head.text.append(RecordParser::kPadding, '\0');
  int open = 0;
  Schema schema;
  for (const Column& column : columns) {
    Field& field = schema.emplace_back(Field{column.name, typeOf(column.type)});
    if (column.type != ColumnType::Auto || size == 0 || ++open > kMaxOpenColumns) continue;
    try {
      const Seen seen = valuesOf(column, internal::asDecoded(format), head.name, {head.text.data(), size}, head.isAll);
      if (!seen.plain && seen.nested) field.type = Type::Nested;
      if (!seen.plain && !seen.nested && head.isAll) field.type = Type::Null;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a query that reads the column is told, with the place
    }
  }
  return schema;
}

Schema schemaOfFiles(const std::string& path, const FileFormat& format, bool mayGrow) {
  const std::vector<Column> columns = columnsOf(path, format);
  const std::vector<internal::Match> files = internal::expand(path, internal::kindOf(path));
  if (files.empty()) return schemaOf(columns, format, {});
  const std::string& first = files.front().path;
  std::string text = internal::headOf(internal::inspectSource(first, &format), &format, kSampleBytes);
  const bool hasMore = files.size() > 1 || text.size() == kSampleBytes;
  Schema schema = schemaOf(columns, format, {first, std::move(text), !hasMore && !mayGrow});
  if (hasMore) widenByLaterRows(schema, files, format);
  return schema;
}

}  // namespace bora::sql
