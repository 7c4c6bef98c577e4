#include "sql/tables/later_rows.hpp"

#include <cmath>

#include "connectors/formats/number_syntax.hpp"
#include "connectors/row_reader.hpp"

namespace bora::sql {
namespace {

using internal::RecordParser;
using internal::WrittenNumber;

constexpr std::size_t kPieceBytes = std::size_t{128} << 10U;
constexpr std::size_t kMaxPieces = 64;

/// The `index`th of `count` evenly spread numbers from 0 to `last`.
std::uint64_t spread(std::size_t index, std::size_t count, std::uint64_t last) {
  return count < 2 ? 0 : last * index / (count - 1);
}

/// Any other misfit does not count, since it is a bad row among the first ones too.
Type typeNeededBy(std::string_view encoded) {
  Decoder in{encoded};
  double real = 0;
  if (in.nextType() == ValueType::Double) {
    real = in.readDouble();
  } else if (in.nextType() == ValueType::String) {
    const WrittenNumber number = internal::parseNumber(in.readString(), '.');
    if (number && (number.code || number.kind == WrittenNumber::Kind::TooLong)) return Type::Text;
    real = number.real;
  }
  return std::abs(real) < 0x1p53 && std::trunc(real) == real ? Type::Integer : Type::Double;
}

class Widener {
 public:
  Widener(Schema& schema, const FileFormat& format) : format_(format), plan_{internal::asDecoded(format), {}} {
    for (Field& field : schema) {
      if (field.type != Type::Integer) continue;
      fields_.push_back(&field);
      plan_.columns.emplace_back(field.name, ColumnType::Auto);
    }
  }

  void read(const std::string& path, std::size_t pieces) {
    if (fields_.empty()) return;
    const internal::Source file = internal::inspectSource(path, &format_);
    if (!file.seekable) return;
    const bool isCut = file.plain && pieces > 1 && file.size > pieces * kPieceBytes;
    const std::size_t limit = isCut ? kPieceBytes : pieces * kPieceBytes;
    std::string buffer = internal::headOf(file, &format_, limit + 1);
    const bool isAll = buffer.size() <= limit;
    const std::string_view head = padded(buffer);
    const std::unique_ptr<RecordParser> parser = internal::makeRecordParser(
        plan_, file.path, head.substr(0, internal::kSampleBytes), isAll && head.size() <= internal::kSampleBytes);
    if (!parser) return;
    parse(*parser, head.substr(parser->firstRecord()), isAll);
    if (!isCut) return;

    const internal::OpenSource opened{file};
    for (std::size_t i = 1; i < pieces; ++i) {
      std::string piece(kPieceBytes, '\0');
      piece.resize(opened.read(piece, spread(i, pieces, file.size - kPieceBytes)).value_or(0));
      // If this line end is within quotes, the rows after it are bad ones, and are passed over.
      const std::size_t lineEnd = piece.find_first_of("\r\n");
      if (lineEnd != std::string::npos) parse(*parser, padded(piece).substr(lineEnd + 1), i + 1 == pieces);
    }
  }

 private:
  static std::string_view padded(std::string& text) {
    text.append(RecordParser::kPadding, '\0');
    return {text.data(), text.size() - RecordParser::kPadding};
  }

  void parse(RecordParser& parser, std::string_view text, bool atEnd) {
    internal::Row row;
    internal::BadRow bad;
    for (RecordParser::Step step{}; (step = parser.next(text, atEnd, row, bad)).length > 0;) {
      text.remove_prefix(step.length);
      if (step.outcome != RecordParser::Outcome::Row) continue;
      Decoder values{row.values};
      for (Field* const field : fields_) {
        const Type needed = typeNeededBy(values.readEncoded());
        if (needed != Type::Integer && field->type != Type::Text) field->type = needed;
      }
    }
  }

  const FileFormat& format_;
  internal::RecordPlan plan_;
  /// One for each of the plan's columns.
  std::vector<Field*> fields_;
};

}  // namespace

void widenByLaterRows(Schema& schema, const std::vector<internal::Match>& files, const FileFormat& format) {
  Widener widener{schema, format};
  const std::size_t count = std::min(files.size(), kMaxPieces);
  for (std::size_t i = 0; i < count; ++i) {
    try {
      widener.read(files[spread(i, count, files.size() - 1)].path, kMaxPieces / count);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a query that reads the file is told, with the place
    }
  }
}

}  // namespace bora::sql
