// Cuts one source into records, which are lines or rows.
#pragma once

#include <limits>

#include "connectors/record_parser.hpp"
#include "connectors/text_input.hpp"

namespace bora::internal {

class BoundaryBook;
class RecordGate;

/// Where a record starts.
struct LinePosition {
  const Source* source = nullptr;
  /// In the text, which for a compressed file is not its bytes.
  std::uint64_t offset = 0;
  /// From 1, or 0 if the lines before it have not been counted.
  std::uint64_t number = 0;
  /// Where the split that owns it begins.
  std::uint64_t split = 0;

  /// "line 3 of 'a.txt'", or "the line at byte 120 of 'a.txt'".
  [[nodiscard]] std::string describe() const;
};

/// Why a row cannot be read, and where.
struct Fault {
  std::uint64_t line = 0;
  std::size_t column = 0;
  std::string cause;

  [[nodiscard]] std::string describe(const Source& source) const;
};

/// A line without its end, or the lines of a row with theirs.
struct Line {
  std::string_view text;
  LinePosition position;
  /// Set for a good row.
  Row row{};
  /// Set for a bad one.
  const Fault* fault = nullptr;
  /// Set by the caller, if it will drop the records that this turns away. Up to `longestRun` of those may then come
  /// as one `Line` with no `row`.
  RecordGate* gate = nullptr;
  std::uint32_t longestRun = 1;
  /// How many records such a line has. The caller sets it back to 0.
  std::uint32_t turnedAway = 0;
  /// Set by the caller: so many good records may come as one `Line`, up to the limit of a `Run`.
  std::size_t mostRecords = 1;
  /// Those of such a line, or else empty. It has the text of all, line ends included, the values of all, the position
  /// of the first and the latest time. The one value of a line of plain text is that text.
  std::span<const Run::Record> records{};
  /// As those of a `Run`.
  std::span<const Run::Numbers> numbers{};
};

enum class ReadResult : std::uint8_t {
  Line,
  /// For a writer.
  Waiting,
  /// It has done a share of some long work, and should be asked again.
  Busy,
  Ended,
};

/// How to read rows.
struct RowPlan {
  RecordPlan records;
  /// Whether a first file has settled the types. Otherwise each input does so for itself.
  bool resolved = false;
  /// May be null. All who share it must read by the same plan.
  BoundaryBook* boundaries = nullptr;
};

inline std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(unwanted)));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// Without a last LF or CRLF.
inline std::string_view withoutLineEnd(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  return line;
}

std::string tooLongText(const LinePosition& position, std::size_t maxBytes);

/// A record belongs to the byte range in which it starts, so ranges may be cut anywhere.
/// Holds one block of input, or one record if that is longer. Errors are thrown as `Error`.
class RecordReader {
 public:
  static constexpr std::uint64_t kNoEnd = std::numeric_limits<std::uint64_t>::max();

  /// Reads lines if `rows` is null. It gives up on a record that cannot fit `maxBytes`, and may still return a line
  /// that is slightly longer. `source` and `rows` must outlast it.
  static std::unique_ptr<RecordReader> open(const Source& source, std::size_t maxBytes, const RowPlan* rows);
  virtual ~RecordReader() = default;

  /// Moves on to a later range, once the last has ended. It starts with the range from 0 to `kNoEnd`, which is the
  /// only one of an input that is not plain.
  virtual void select(std::uint64_t begin, std::uint64_t end) = 0;

  /// Like `select`, from where an earlier read ended a record. With `withinLine` that read took the end of the file for
  /// the end of a line, and what has been added to the line since, if anything, comes first, even from beyond `end`.
  void resume(std::uint64_t begin, std::uint64_t end, bool withinLine = false);
  /// For the rows of a plain file: goes back to the first record, and keeps what the start of the file has told about
  /// its format.
  void rewind();
  /// For the rows of plain files, between ranges: one buffer can serve readers that take turns.
  void takeBufferOf(RecordReader& resting);
  /// Says where an earlier read ended a record, before the next range, in case that saves a search.
  virtual void noteBoundary(std::uint64_t /*offset*/) {}

  /// What it gives lasts until the next call. Without `mayRead`, it takes only what is held already.
  ReadResult next(Line& line, bool mayRead);

  /// No record that starts before this is still to come.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] TextInput& input() { return input_; }
  /// After `Waiting`: whether a record has begun.
  [[nodiscard]] virtual bool holdsPart() const { return !held().empty(); }

 protected:
  RecordReader(const Source& from, std::size_t limit, const FileFormat* rows);

  /// Tells the format from `held`, and passes over what precedes the records. False if that takes more text.
  /// `starved` says that there is no more just now, and `urgent` that none will be asked for.
  virtual bool start(bool starved, bool urgent) = 0;
  /// `Waiting` asks for more text.
  virtual ReadResult cut(Line& line) = 0;
  /// The reader has been put at the start of a record, or of the rest of one.
  virtual void resumed() {}
  /// The text up to `offset`, of which `passed` is the last, is about to go.
  virtual void discarding() {}

  /// Read from the source, and not returned. `RecordParser::kPadding` bytes follow it.
  [[nodiscard]] std::string_view held() const { return {buffer_.data() + head_, tail_ - head_}; }
  [[nodiscard]] std::string_view passed() const { return {buffer_.data(), head_}; }
  void consume(std::size_t size) {
    head_ += size;
    offset_ += size;
  }
  void jumpTo(std::uint64_t offset);
  /// Has the next read take so much, and the buffer keep that size for more such reads.
  void readAtOnce(std::size_t bytes) {
    nextReadBytes_ = bytes;
    mayShrink_ = false;
  }
  /// The part of `held` from which `line` may be given a run. Empty if it must be a single record.
  [[nodiscard]] std::string_view textForRun(const Line& line) const;
  /// Gives `line` a run from the start of `held`, unless that is empty or one of its records may be too long.
  bool takeRun(const Run& run, Line& line);

  const Source& source;
  const std::size_t maxBytes;
  std::uint64_t rangeEnd = kNoEnd;
  /// A boundary to go to before the next record, or 0.
  std::uint64_t target = 0;
  /// Within a line whose start was returned by an earlier read.
  bool inRest = false;
  bool exhausted = false;

 private:
  bool tryStart(bool starved, bool urgent);
  ReadResult approachTarget();
  bool fill(bool mayRead);

  TextInput input_;
  /// Rows begin with a sample, and growing the buffer to it by steps costs more than parsing it.
  std::size_t nextReadBytes_;
  bool mayShrink_ = true;
  std::vector<char> buffer_ = std::vector<char>(RecordParser::kPadding);
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::uint64_t offset_ = 0;  // of the first held byte
  bool started_ = false;
  std::uint64_t firstRecord_ = 0;
};

}  // namespace bora::internal
