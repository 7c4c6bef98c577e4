// Tuples as lines of JSON or CSV. Once warm, only bytes, lists and maps allocate.
#pragma once

#include <bora/tuple.hpp>

#include "connectors/text_buffer.hpp"

namespace bora::internal {

/// Writes what `Tuple::toJson` does. It knows streams by their addresses, so it must not outlive its task.
class JsonLines {
 public:
  /// Throws `ValueError`, with `text` as it was, for a value that cannot be printed.
  void append(TextBuffer& text, const Tuple& tuple);
  void append(std::string& text, const Tuple& tuple);

 private:
  struct Stream {
    const Fields* fields;
    std::vector<std::string> labels{};  // what comes before each value
    std::size_t labelBytes = 0;
  };

  const Stream& streamOf(const Fields& fields);

  std::vector<Stream> streams_;
  TextBuffer line_;
  std::string json_;
};

/// Quotes as RFC 4180 does, and puts an apostrophe before text that a spreadsheet would take for a formula.
class CsvLines {
 public:
  static std::string header(const Fields& fields);
  /// Throws `ValueError`, with `text` as it was, for a value that cannot be printed.
  void append(TextBuffer& text, const Tuple& tuple);
  void append(std::string& text, const Tuple& tuple);

 private:
  void appendRareCell(TextBuffer& text, Encoded value);

  TextBuffer line_;
  std::string json_;
};

}  // namespace bora::internal
