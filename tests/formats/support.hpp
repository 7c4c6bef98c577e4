// Feeds a text to a parser as a reader would, and spells out what comes back.
#pragma once

#include <gmock/gmock.h>

#include "connectors/record_parser.hpp"
#include "tests/support/text.hpp"

namespace bora::test {

using internal::RecordParser;
using internal::RecordPlan;
using Rows = std::vector<std::string>;

/// A copy with just the padding that a parser may count on, so that a sanitizer sees any further read.
class Padded {
 public:
  explicit Padded(std::string_view text) : bytes_(text.size() + RecordParser::kPadding, '"') {
    std::ranges::copy(text, bytes_.begin());
  }
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), bytes_.size() - RecordParser::kPadding}; }

 private:
  std::vector<char> bytes_;
};

/// Resolves the columns first, as a spout does.
std::unique_ptr<RecordParser> parserFor(std::string_view text, RecordPlan plan, std::string_view name = "");

struct Reading {
  /// A row is its values as JSON with '|' between them, a whole double ending in ".0", and then " @" and any event
  /// time. A bad one is "bad LINE:COLUMN CAUSE".
  Rows rows;
  /// Where each ends.
  std::vector<std::size_t> ends;

  friend bool operator==(const Reading&, const Reading&) = default;
};

/// The text comes `chunk` bytes at a time.
Reading readAll(RecordParser& parser, std::string_view text, std::size_t chunk = SIZE_MAX);

Rows rowsOf(std::string_view text, const RecordPlan& plan = {}, std::string_view name = "");
Rows rowsOf(std::string_view text, std::vector<Column> columns, const FileFormat& format);
/// The message with which the whole file is refused.
std::string refusalOf(std::string_view text, const RecordPlan& plan = {}, std::string_view name = "");
/// "name:Type" for each, with spaces between them.
std::string typesOf(std::string_view text, const FileFormat& format = {});

std::string spelled(const Values& values);
/// Enough copies of `row` to fill the sample.
inline std::string beyondSample(std::string_view row) {
  return repeated(row, (internal::kSampleBytes / row.size()) + 1);
}

inline RecordPlan wanting(std::vector<Column> columns) {
  return {{}, std::move(columns)};
}

inline testing::Matcher<const std::string&> isBad(const std::string& place, const std::string& cause) {
  return testing::AllOf(testing::StartsWith("bad " + place + ' '), testing::HasSubstr(cause));
}

}  // namespace bora::test
