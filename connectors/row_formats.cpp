#include "connectors/row_formats.hpp"

#include <bit>
#include <cmath>

#include <fmt/compile.h>
#include <fmt/format.h>

#include <bora/file_format.hpp>

namespace bora::internal {
namespace {

/// As `std::ranges::any_of`, but with no branch for each byte, so that the compiler tests sixteen at once.
template <class Predicate>
bool hasByte(std::string_view text, Predicate isWanted) {
  constexpr std::size_t kStep = 16;
  if (text.size() < kStep) return std::ranges::any_of(text, isWanted);
  std::array<std::uint8_t, kStep> found{};
  const auto test = [&](const char* bytes) {
    for (std::size_t at = 0; at < kStep; ++at) found[at] |= static_cast<std::uint8_t>(isWanted(bytes[at]));
  };
  for (std::size_t start = 0; start + kStep < text.size(); start += kStep) test(&text[start]);
  test(&text[text.size() - kStep]);
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
  return (halves[0] | halves[1]) != 0;
}

template <char... Wanted>
bool isOneOf(char byte) {
  return (static_cast<std::uint8_t>(byte == Wanted) | ...) != 0;
}

constexpr auto kNeedsEscape = [](char byte) {
  const bool isUnprintable = static_cast<std::uint8_t>(byte - ' ') >= '\x7f' - ' ';
  return (static_cast<std::uint8_t>(isUnprintable) | static_cast<std::uint8_t>(isOneOf<'"', '\\'>(byte))) != 0;
};

// Some spreadsheets also end a cell at a semicolon or a tab, and the next could then be a formula.
constexpr auto kNeedsQuotes = [](char byte) { return isOneOf<',', '"', '\n', '\r', ';', '\t'>(byte); };

/// Takes the next value if it is an ordinary number, which JSON and CSV spell alike.
bool appendIfNumber(std::string& text, ValueType type, Decoder& in) {
  if (type == ValueType::Int && !in.nextExceedsInt64()) {
    const fmt::format_int digits{in.readInt()};
    text.append(digits.data(), digits.size());
    return true;
  }
  if (type != ValueType::Double) return false;
  Decoder ahead = in;
  const double number = ahead.readDouble();
  if (!std::isfinite(number)) return false;
  std::array<char, 32> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
  in = ahead;
  return true;
}

// The common cases are done here, several times as fast.
void appendJson(std::string& text, Decoder& in) {
  const ValueType type = in.nextType();
  if (appendIfNumber(text, type, in)) return;
  const Encoded value{in.readEncoded()};
  if (type == ValueType::String) {
    if (const std::string_view string = Decoder{value.bytes}.readString(); !hasByte(string, kNeedsEscape)) {
      ((text += '"') += string) += '"';
      return;
    }
  }
  value.appendJson(text);
}

bool looksLikeFormula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view{"=+-@\t\r\n"}.find(cell[first]) != std::string_view::npos;
}

/// Without quotes, readers would trim it or take it for null.
bool wouldBeAltered(std::string_view cell) {
  static const std::vector<std::string> nulls = FileFormat{}.nulls;
  return cell.empty() || cell.front() == ' ' || cell.back() == ' ' || std::ranges::count(nulls, cell) > 0;
}

void appendCsvText(std::string& text, std::string_view cell) {
  const bool guarded = looksLikeFormula(cell);
  if (!guarded && !wouldBeAltered(cell) && !hasByte(cell, kNeedsQuotes)) {
    text += cell;
    return;
  }
  text += guarded ? "\"'" : "\"";
  for (const char byte : cell) text.append(byte == '"' ? 2 : 1, byte);
  text += '"';
}

template <class Append>
void appendWholeLine(std::string& text, const Append& append) {
  const std::size_t start = text.size();
  try {
    append();
    text += '\n';
  } catch (...) {
    text.resize(start);
    throw;
  }
}

}  // namespace

void JsonLines::append(std::string& text, const Tuple& tuple) {
  const std::vector<std::string>& labels = labelsOf(tuple.fields());
  appendWholeLine(text, [&] {
    text += '{';
    Decoder values{detail::TupleAccess::payload(tuple)};
    for (const std::string& label : labels) appendJson(text += label, values);
    text += '}';
  });
}

const std::vector<std::string>& JsonLines::labelsOf(const Fields& fields) {
  if (const auto known = std::ranges::find(streams_, &fields, &Stream::fields); known != streams_.end()) {
    return known->labels;
  }
  std::vector<std::string> labels;
  labels.reserve(fields.size());
  for (const std::string& field : fields) {
    labels.push_back(fmt::format("{}{}:", labels.empty() ? "" : ",", Value{field}.toJson()));
  }
  streams_.push_back({&fields, std::move(labels)});
  return streams_.back().labels;
}

std::string CsvLines::header(const Fields& fields) {
  std::string text;
  for (const std::string& field : fields) {
    if (!text.empty()) text += ',';
    appendCsvText(text, field);
  }
  return text += '\n';
}

void CsvLines::append(std::string& text, const Tuple& tuple) {
  appendWholeLine(text, [&] {
    const std::size_t start = text.size();
    Decoder values{detail::TupleAccess::payload(tuple)};
    for (std::size_t position = 0; position < tuple.size(); ++position) {
      if (position > 0) text += ',';
      appendCell(text, values);
    }
    if (text.size() == start) text += "\"\"";  // readers skip an empty line
  });
}

void CsvLines::appendCell(std::string& text, Decoder& in) {
  const ValueType type = in.nextType();
  if (appendIfNumber(text, type, in)) return;
  if (type == ValueType::String) return appendCsvText(text, in.readString());
  json_.clear();
  appendJson(json_, in);
  if (type == ValueType::Bytes || type == ValueType::Time) {
    appendCsvText(text, std::string_view{json_}.substr(1, json_.size() - 2));
  } else if (type == ValueType::List || type == ValueType::Map) {
    appendCsvText(text, json_);
  } else if (json_ != "null") {
    text += json_;
  }
}

}  // namespace bora::internal
