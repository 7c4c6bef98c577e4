#include "connectors/row_formats.hpp"

#include <bit>
#include <cmath>

#include <fmt/core.h>

#include <bora/file_format.hpp>

#include "connectors/digits.hpp"
#include "topology-api/quick_decoder.hpp"

namespace bora::internal {
namespace {

/// Sixteen bytes, which the compiler compares at once on any processor that can.
using Block = std::int8_t __attribute__((vector_size(16)));
using Halves = std::uint64_t __attribute__((vector_size(16)));

// Bytes beyond ASCII are negative.
Block needsEscape(Block bytes) {
  return (bytes < ' ') | (bytes == '\x7f') | (bytes == '"') | (bytes == '\\');
}

// Some spreadsheets also end a cell at a semicolon or a tab, and the next could then be a formula.
Block needsQuotes(Block bytes) {
  return (bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r') | (bytes == ';') | (bytes == '\t');
}

template <class Piece>
Piece copyPiece(std::string_view text, std::size_t at, char* out) {
  Piece piece;
  std::memcpy(&piece, text.data() + at, sizeof piece);
  std::memcpy(out + at, &piece, sizeof piece);
  return piece;
}

/// Copies text of fewer than sixteen bytes, and at least one. Returns a block that has each of them, and no others.
Block copyShort(std::string_view text, char* out) {
  const std::size_t size = text.size();
  if (size >= 8) {
    return std::bit_cast<Block>(
        Halves{copyPiece<std::uint64_t>(text, 0, out), copyPiece<std::uint64_t>(text, size - 8, out)});
  }
  const auto byte = [&](std::size_t at) { return std::uint64_t{copyPiece<std::uint8_t>(text, at, out)}; };
  const auto four = [&](std::size_t at) { return std::uint64_t{copyPiece<std::uint32_t>(text, at, out)}; };
  const std::uint64_t half = size >= 4
                                 ? four(0) | four(size - 4) << 32U
                                 : (byte(0) * 0x0101 | byte(size / 2) << 16U | byte(size - 1) << 24U) * 0x1'0000'0001;
  return std::bit_cast<Block>(Halves{half, half});
}

/// Copies `text`, and tells whether it is free of the bytes that `IsSpecial` marks.
template <Block (*IsSpecial)(Block)>
bool copyIsPlain(std::string_view text, char* out) {
  Block found{};
  if (text.size() >= sizeof(Block)) {
    const std::size_t last = text.size() - sizeof(Block);
    for (std::size_t at = 0; at < last; at += sizeof(Block)) found |= IsSpecial(copyPiece<Block>(text, at, out));
    found |= IsSpecial(copyPiece<Block>(text, last, out));
  } else if (!text.empty()) {
    found = IsSpecial(copyShort(text, out));
  }
  const auto halves = std::bit_cast<Halves>(found);
  return (halves[0] | halves[1]) == 0;
}

/// Enough for a line of common values, but for its labels. Quoting may double a text.
std::size_t roomFor(const Tuple& tuple) {
  return (2 * detail::TupleAccess::payload(tuple).size()) + ((tuple.size() + 1) * kDigitsRoom);
}

char* writeRaw(char* out, std::string_view text) {
  return out + text.copy(out, text.size());
}

/// Takes the next value if it is a common one, and writes it several times as fast as `Encoded::appendJson`. Otherwise
/// returns null.
char* writeCommonJson(char* out, QuickDecoder& in) {
  if (std::int64_t integer = 0; in.takeInt(integer)) return writeInteger(out, integer);
  if (double real = 0; in.takeDouble(real)) return std::isfinite(real) ? writeReal(out, real) : writeRaw(out, "null");
  if (in.takeNull()) return writeRaw(out, "null");
  *out++ = '"';
  if (std::int64_t time = 0; in.takeTime(time)) return writeRaw(writeTime(out, time), "\"");
  QuickDecoder ahead = in;
  std::string_view string;
  if (!ahead.takeString(string) || !copyIsPlain<needsEscape>(string, out)) return nullptr;
  in = ahead;
  return writeRaw(out + string.size(), "\"");
}

bool startsFormula(char byte) {
  return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '\t' || byte == '\r' || byte == '\n';
}

/// Or like one that is guarded already, from which a reader would take the text's own apostrophe.
bool looksLikeFormula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos && startsFormula(cell[first]);
}

/// Without quotes, readers would trim it or take it for null.
bool wouldBeAltered(std::string_view cell) {
  static const std::vector<std::string> nulls = FileFormat{}.nulls;
  static const std::size_t longestNull = std::ranges::max(nulls, {}, &std::string::size).size();
  if (cell.empty() || cell.front() == ' ' || cell.back() == ' ') return true;
  const auto isCell = [&](std::string_view null) { return null.starts_with(cell.front()) && null == cell; };
  return cell.size() <= longestNull && std::ranges::any_of(nulls, isCell);
}

char* writeCsvText(char* out, std::string_view cell) {
  if (!wouldBeAltered(cell) && !startsFormula(cell.front()) && copyIsPlain<needsQuotes>(cell, out)) {
    return out + cell.size();
  }
  *out++ = '"';
  if (looksLikeFormula(cell)) *out++ = '\'';
  for (const char byte : cell) {
    *out++ = byte;
    if (byte == '"') *out++ = byte;
  }
  return writeRaw(out, "\"");
}

void appendCsvText(TextBuffer& text, std::string_view cell) {
  text.extendTo(writeCsvText(text.room((2 * cell.size()) + 3), cell));
}

/// As `writeCommonJson`.
char* writeCommonCell(char* out, QuickDecoder& in) {
  if (std::int64_t integer = 0; in.takeInt(integer)) return writeInteger(out, integer);
  if (double real = 0; in.takeDouble(real)) return std::isfinite(real) ? writeReal(out, real) : out;
  if (std::string_view string; in.takeString(string)) return writeCsvText(out, string);
  if (std::int64_t time = 0; in.takeTime(time)) return writeTime(out, time);
  return in.takeNull() ? out : nullptr;
}

template <class Append>
void appendWholeLine(TextBuffer& text, const Append& append) {
  const std::size_t start = text.size();
  try {
    append();
    text.append('\n');
  } catch (...) {
    text.truncate(start);
    throw;
  }
}

}  // namespace

void JsonLines::append(TextBuffer& text, const Tuple& tuple) {
  const Stream& stream = streamOf(tuple.fields());
  appendWholeLine(text, [&] {
    const std::size_t room = roomFor(tuple) + stream.labelBytes;
    char* out = writeRaw(text.room(room), "{");
    QuickDecoder values{detail::TupleAccess::payload(tuple)};
    for (const std::string& label : stream.labels) {
      char* const start = writeRaw(out, label);
      if (out = writeCommonJson(start, values); out != nullptr) continue;
      json_.clear();
      Encoded{values.readEncoded()}.appendJson(json_);
      text.extendTo(start);
      text.append(json_);
      out = text.room(room);
    }
    text.extendTo(writeRaw(out, "}"));
  });
}

void JsonLines::append(std::string& text, const Tuple& tuple) {
  line_.truncate(0);
  append(line_, tuple);
  text += line_.view();
}

const JsonLines::Stream& JsonLines::streamOf(const Fields& fields) {
  if (const auto known = std::ranges::find(streams_, &fields, &Stream::fields); known != streams_.end()) return *known;
  Stream stream{&fields};
  for (const std::string& field : fields) {
    stream.labels.push_back(fmt::format("{}{}:", stream.labels.empty() ? "" : ",", Value{field}.toJson()));
    stream.labelBytes += stream.labels.back().size();
  }
  return streams_.emplace_back(std::move(stream));
}

std::string CsvLines::header(const Fields& fields) {
  TextBuffer text;
  for (const std::string& field : fields) {
    if (!text.empty()) text.append(',');
    appendCsvText(text, field);
  }
  text.append('\n');
  return std::string{text.view()};
}

void CsvLines::append(TextBuffer& text, const Tuple& tuple) {
  appendWholeLine(text, [&] {
    const std::size_t start = text.size();
    const std::size_t room = roomFor(tuple);
    char* out = text.room(room);
    QuickDecoder values{detail::TupleAccess::payload(tuple)};
    for (std::size_t position = 0, count = tuple.size(); position < count; ++position) {
      char* const cell = position > 0 ? writeRaw(out, ",") : out;
      if (out = writeCommonCell(cell, values); out != nullptr) continue;
      text.extendTo(cell);
      appendRareCell(text, Encoded{values.readEncoded()});
      out = text.room(room);
    }
    text.extendTo(out);
    if (text.size() == start) text.append("\"\"");  // readers skip an empty line
  });
}

void CsvLines::append(std::string& text, const Tuple& tuple) {
  line_.truncate(0);
  append(line_, tuple);
  text += line_.view();
}

void CsvLines::appendRareCell(TextBuffer& text, Encoded value) {
  const ValueType type = value.type();
  if (type == ValueType::String) return appendCsvText(text, Decoder{value.bytes}.readString());
  json_.clear();
  value.appendJson(json_);
  if (type == ValueType::Bytes || type == ValueType::Time) {
    appendCsvText(text, std::string_view{json_}.substr(1, json_.size() - 2));
  } else if (type == ValueType::List || type == ValueType::Map) {
    appendCsvText(text, json_);
  } else if (json_ != "null") {
    text.append(json_);
  }
}

}  // namespace bora::internal
