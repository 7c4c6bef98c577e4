#include "connectors/record_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "connectors/line_reader.hpp"
#include "connectors/row_reader.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{64} * 1024;
/// How much text one call passes over before it says `Busy`.
constexpr std::uint64_t kShareBytes = std::uint64_t{1} << 20;

}  // namespace

std::string LinePosition::describe() const {
  return number > 0 ? fmt::format("line {} of {}", number, source->label)
                    : fmt::format("the line at byte {} of {}", offset, source->label);
}

std::string Fault::describe(const Source& source) const {
  return fmt::format("{}, line {}, column {}: {}", source.label, line, column, cause);
}

std::string tooLongText(const LinePosition& position, std::size_t maxBytes) {
  return fmt::format("{} does not fit a tuple of {} bytes; raise topology.max.tuple.bytes", position.describe(),
                     maxBytes);
}

std::unique_ptr<RecordReader> RecordReader::open(const Source& source, std::size_t maxBytes, const RowPlan* rows) {
  if (rows == nullptr) return std::make_unique<LineReader>(source, maxBytes);
  return std::make_unique<RowReader>(source, maxBytes, *rows);
}

RecordReader::RecordReader(const Source& from, std::size_t limit, const FileFormat* rows)
    : source(from),
      maxBytes(limit),
      input_(from, rows),
      nextReadBytes_(rows != nullptr && from.plain ? std::min<std::size_t>(from.size, kSampleBytes) : 0) {}

void RecordReader::resume(std::uint64_t begin, std::uint64_t end, bool withinLine) {
  target = begin;
  rangeEnd = end;
  inRest = withinLine;
}

ReadResult RecordReader::next(Line& line, bool mayRead) {
  line.records = {};
  for (const std::uint64_t from = offset_;;) {
    if (!started_) [[unlikely]] {
      tryStart(false, !mayRead);
    }
    if (started_) [[likely]] {
      ReadResult result = target == 0 ? ReadResult::Line : approachTarget();
      if (result == ReadResult::Line) result = cut(line);
      if (result != ReadResult::Waiting) return result;
    }
    if (fill(mayRead)) {
      if (started_ && offset_ >= from + kShareBytes) return ReadResult::Busy;
    } else {
      if (started_ || !tryStart(true, !mayRead)) return ReadResult::Waiting;
    }
  }
}

bool RecordReader::tryStart(bool starved, bool urgent) {
  started_ = start(starved, urgent);
  firstRecord_ = offset_;
  return started_;
}

void RecordReader::rewind() {
  jumpTo(firstRecord_);
  buffer_ = std::vector<char>(RecordParser::kPadding);
}

void RecordReader::takeBufferOf(RecordReader& resting) {
  resting.jumpTo(resting.offset_);
  jumpTo(offset_);
  buffer_.swap(resting.buffer_);
  mayShrink_ = resting.mayShrink_;
}

// `Line` says that it has arrived.
ReadResult RecordReader::approachTarget() {
  if (target >= offset_ && target - offset_ <= held().size()) {
    consume(target - offset_);
  } else if (input_.isPlain()) {
    jumpTo(target);
  } else if (target > offset_) {
    consume(held().size());
    return exhausted ? ReadResult::Ended : ReadResult::Waiting;
  }
  target = 0;
  resumed();
  return ReadResult::Line;
}

void RecordReader::jumpTo(std::uint64_t offset) {
  offset_ = offset;
  head_ = tail_ = 0;
  exhausted = false;
}

std::string_view RecordReader::textForRun(const Line& line) const {
  // A followed file takes its seed from the text of its first record.
  if (line.mostRecords == 1 || inRest || offset_ >= rangeEnd || source.unitSeed == 0) return {};
  return held().substr(0, std::min<std::uint64_t>({Run::kMaxBytes, maxBytes, rangeEnd - offset_}));
}

bool RecordReader::takeRun(const Run& run, Line& line) {
  if (run.records.empty() || run.values.size() > maxBytes) return false;
  line.text = held().substr(0, run.records.back().textEnd);
  line.position = {&source, offset_};
  line.row = {run.values};
  line.fault = nullptr;
  line.records = run.records;
  line.numbers = run.numbers;
  consume(line.text.size());
  return true;
}

bool RecordReader::fill(bool mayRead) {
  if (head_ > 0) {
    discarding();
    std::memmove(buffer_.data(), buffer_.data() + head_, tail_ - head_);
    tail_ -= std::exchange(head_, 0);
  }
  // A long row is parsed from its start after each read, so reads grow with it.
  const std::size_t forLongRow = std::min(tail_, maxBytes - std::min(maxBytes, tail_));
  const std::size_t wanted = std::max({kBlockBytes, forLongRow, std::exchange(nextReadBytes_, 0)});
  const std::size_t needed = tail_ + wanted + RecordParser::kPadding;
  if (needed > buffer_.size() || (mayShrink_ && needed < buffer_.size() / 8)) {
    // With room for the part of a row that each read leaves over.
    std::vector<char> resized(needed + std::min(needed / 4, std::max(tail_, kBlockBytes / 4)));
    std::memcpy(resized.data(), buffer_.data(), tail_);
    buffer_ = std::move(resized);
  }
  const std::optional<std::size_t> count = input_.read({buffer_.data() + tail_, wanted}, offset_ + tail_, mayRead);
  if (!count) return false;
  tail_ += *count;
  exhausted = *count == 0;
  return true;
}

}  // namespace bora::internal
