// Turns the text of one file into rows. It does no input of its own, so files, pipes and tests feed it alike.
#pragma once

#include <memory>
#include <span>

#include <bora/file_format.hpp>

#include "topology-api/record_run.hpp"

namespace bora::internal {

/// One record, as the values of the wanted columns. It lasts until the parser's next call, or its text goes.
struct Row {
  /// MessagePack, one value after the other.
  std::string_view values;
  std::optional<Time> time{};
};

/// A record that cannot be read, although those after it may be.
struct BadRow {
  /// From the start of the text that was given, of the cell or character at fault.
  std::size_t offset = 0;
  /// From 1: the cell's position in a CSV record, or the character's in its line for JSON.
  std::size_t column = 0;
  /// Names the column and quotes the cell, and the option that would settle an ambiguity.
  std::string cause{};
};

/// Text is the file's bytes after gzip and UTF-16 have been undone; anything else about encodings is the parser's job.
/// Each call is given text that starts at a boundary between records, and is followed by `kPadding` readable bytes.
/// `atEnd` says that nothing follows it. What makes the rest of a file unreadable throws `Error` with the bare cause.
class RecordParser {
 public:
  static constexpr std::size_t kPadding = 64;

  enum class Outcome : std::uint8_t {
    Row,
    Bad,
    /// The text holds no whole record. `length` may still pass over empty rows and the like; at the end, over all.
    None,
  };
  struct Step {
    Outcome outcome;
    /// Of the text that was used, up to the next boundary.
    std::size_t length;
  };

  virtual ~RecordParser() = default;

  /// Where the first record starts, after any byte-order mark, title and header.
  [[nodiscard]] virtual std::size_t firstRecord() const = 0;
  virtual Step next(std::string_view text, bool atEnd, Row& row, BadRow& bad) = 0;
  /// The good rows that calls of `next` would give first, or some of them, or none. `text` and `most` are within the
  /// limits of a `Run`. It lasts as long as a `Row`.
  virtual Run nextRun(std::string_view /*text*/, std::size_t /*most*/) { return {}; }
  /// Much faster than `next`, and agrees with it on any input: the first boundary that is `least` bytes or more into
  /// `text`, or else the last one in it.
  [[nodiscard]] virtual std::size_t skip(std::string_view text, std::size_t least, bool atEnd) const = 0;
  /// What `skip(text, 1, atEnd)` gives, which is the length of one record, or 0 if there is no whole one.
  [[nodiscard]] virtual std::size_t skipOne(std::string_view text, bool atEnd) { return skip(text, 1, atEnd); }
};

struct RecordPlan {
  FileFormat format;
  /// `Auto` is resolved by `resolveColumns` first, so that all files and tasks agree.
  std::vector<Column> columns;
  /// The column with the event time. It need not be among `columns`. A row without one is bad.
  std::optional<std::string> timeColumn{};
};

/// How much of a file's start decides its dialect and types.
inline constexpr std::size_t kSampleBytes = std::size_t{1} << 20U;

/// `head` is a file's first `kSampleBytes`, or all that there is so far, and `atEnd` says that there will be no more.
/// `name` is only a hint of the kind. Null if the header has not all come yet. Throws `Error` with the bare cause, such
/// as a missing column.
std::unique_ptr<RecordParser> makeRecordParser(const RecordPlan& plan, std::string_view name, std::string_view head,
                                               bool atEnd);

/// `wanted`, or all the file's columns if there are none, with a type for each that the sample can tell. Those that
/// stay `Auto` are typed value by value.
std::vector<Column> resolveColumns(const FileFormat& format, std::vector<Column> wanted, std::string_view name,
                                   std::string_view head, bool atEnd);

}  // namespace bora::internal
