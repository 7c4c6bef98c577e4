#include "connectors/row_reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "connectors/boundary_book.hpp"
#include "connectors/record_gate.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

/// How long a pipe has to fill the sample by which its dialect and types are told.
constexpr auto kSampleWait = 100ms;
/// A range is read at once to find its end, if it is no longer than this, and so much more for its last row.
constexpr std::uint64_t kMaxAnnouncedBytes = std::uint64_t{2} << 20;
constexpr std::size_t kLastRowBytes = std::size_t{16} * 1024;

std::uint64_t countOf(char wanted, std::string_view text) {
  return static_cast<std::uint64_t>(std::ranges::count(text, wanted));
}

/// What the parser throws has only the bare cause.
template <class Call>
auto naming(const Source& source, const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw InputError{fmt::format("cannot read {}: {}", source.label, error.what())};
  }
}

}  // namespace

FileFormat asDecoded(FileFormat stated) {
  if (isUtf16({}, stated.encoding) == true) stated.encoding = FileFormat::Encoding::Utf8;
  return stated;
}

RowReader::RowReader(const Source& from, std::size_t limit, const RowPlan& plan)
    : RecordReader(from, limit, &plan.records.format), plan_(plan) {}

void RowReader::select(std::uint64_t begin, std::uint64_t end) {
  rangeBegin_ = begin;
  rangeEnd = end;
  announcement_ = Announcement::None;
  if (plan_.boundaries == nullptr || !plan_.boundaries->isShared() || !source.plain) return;
  version_ = input().file().version();
  noteBoundary(plan_.boundaries->find(version_, begin));
  if (end - begin <= kMaxAnnouncedBytes && end < source.size) announcement_ = Announcement::NeedsText;
}

void RowReader::noteBoundary(std::uint64_t offset) {
  if (offset > this->offset()) target = std::max(target, offset);
}

bool RowReader::holdsPart() const {
  return held().find_first_not_of(" \t\r\n]") != std::string_view::npos;
}

bool RowReader::hasWaitedForSample() {
  const auto now = std::chrono::steady_clock::now();
  if (!firstTextAt_) firstTextAt_ = now;
  return source.seekable || now - *firstTextAt_ >= kSampleWait;
}

bool RowReader::start(bool starved, bool urgent) {
  const std::string_view head = held().substr(0, kSampleBytes);
  if (head.empty()) return exhausted;
  const bool isFull = head.size() == kSampleBytes;
  if (!isFull && !exhausted && !(starved && (urgent || hasWaitedForSample()))) return false;

  refuseForeign(head, source.label);
  const bool atEnd = exhausted && !isFull;
  parser_ = naming(source, [&] {
    RecordPlan plan{asDecoded(plan_.records.format), plan_.records.columns, plan_.records.timeColumn};
    std::unique_ptr<RecordParser> parser = makeRecordParser(plan, source.path, head, atEnd);
    if (!parser || plan_.resolved || plan.columns.empty()) return parser;
    plan.columns = resolveColumns(plan.format, plan.columns, source.path, head, atEnd);
    return makeRecordParser(plan, source.path, head, atEnd);
  });
  if (!parser_) {
    if (!isFull) return atEnd;
    throw InputError{fmt::format("cannot read {}: no header ends in its first {} bytes", source.label, kSampleBytes)};
  }
  if (head.find('\n') == std::string_view::npos && head.find('\r') < head.size() - 1) lineEnd_ = '\r';
  consume(parser_->firstRecord());
  return true;
}

ReadResult RowReader::cut(Line& line) {
  if (!parser_) return ReadResult::Ended;
  if (offset() < rangeBegin_) [[unlikely]] {
    if (const ReadResult result = skipToRange(); result != ReadResult::Line) return result;
  }
  if (announcement_ != Announcement::None && !announceRangeEnd()) return ReadResult::Waiting;
  if (inRest) [[unlikely]] {
    if (held().empty() && !exhausted) return ReadResult::Waiting;
    inRest = !held().empty() && held()[0] != '\r' && held()[0] != '\n';
  }
  return parse(line);
}

ReadResult RowReader::parse(Line& line) {
  using Outcome = RecordParser::Outcome;
  if (offset() >= rangeEnd && !inRest) return ReadResult::Ended;
  if ((line.gate != nullptr && skipUnwanted(line)) || parseRun(line)) return ReadResult::Line;
  const std::string_view text = held();
  const RecordParser::Step step = naming(source, [&] { return parser_->next(text, exhausted, line.row, bad_); });
  if (step.outcome == Outcome::None) {
    consume(step.length);
    return offset() >= rangeEnd && !inRest ? ReadResult::Ended : needMore();
  }
  // Empty rows may come before this one, and the next range start among them.
  if (offset() + step.length > rangeEnd && !inRest) [[unlikely]] {
    const auto skip = [&] { return parser_->skip(text, rangeEnd - offset(), exhausted); };
    if (const std::size_t next = naming(source, skip); next >= rangeEnd - offset() && next < step.length) {
      return ReadResult::Ended;
    }
  }
  line.text = text.substr(0, step.length);
  line.position = {&source, offset()};
  line.fault = nullptr;
  if (step.outcome == Outcome::Bad) [[unlikely]] {
    if (!locateFault()) return ReadResult::Busy;
    line.row = {};
    line.fault = &fault_;
  }
  if (std::max(step.length, line.row.values.size()) > maxBytes) [[unlikely]] {
    throwTooLong();
  }
  consume(step.length);
  inRest = false;
  return ReadResult::Line;
}

bool RowReader::parseRun(Line& line) {
  const std::string_view text = textForRun(line);
  if (text.empty() || !takeRun(parser_->nextRun(text, line.mostRecords), line)) return false;
  if (plan_.records.timeColumn) line.row.time = std::ranges::max(line.records, {}, &Run::Record::time).time;
  return true;
}

bool RowReader::skipUnwanted(Line& line) {
  // A followed file has no seed until its first record has been seen.
  if (inRest || held().empty() || source.unitSeed == 0) return false;
  const std::uint64_t begin = offset();
  std::string_view rest = held();
  std::uint64_t end = begin;
  std::uint32_t count = 0;
  for (; count < line.longestRun && end < rangeEnd && line.gate->weightOf({&source, end}) == 0; ++count) {
    const std::size_t length = naming(source, [&] { return parser_->skipOne(rest, exhausted); });
    // The last that has come is parsed, so that event time keeps up with a quiet input, and a cut-off file is noticed.
    if (length == 0 || length == rest.size() || length > maxBytes || end + length > rangeEnd) break;
    rest.remove_prefix(length);
    end += length;
  }
  if (count == 0) return false;
  line.text = held().substr(0, end - begin);
  line.position = {&source, begin};
  line.row = {};
  line.fault = nullptr;
  line.turnedAway = count;
  consume(line.text.size());
  return true;
}

// `Line` says that it has arrived.
ReadResult RowReader::skipToRange() {
  consume(naming(source, [&] { return parser_->skip(held(), rangeBegin_ - offset(), exhausted); }));
  return offset() >= rangeBegin_ ? ReadResult::Line : needMore();
}

bool RowReader::announceRangeEnd() {
  const bool mayRead = std::exchange(announcement_, Announcement::None) == Announcement::NeedsText;
  if (offset() >= rangeEnd || inRest) return true;
  const std::size_t left = rangeEnd - offset();
  if (mayRead && !exhausted && held().size() < left + kLastRowBytes) {
    readAtOnce(left + kLastRowBytes - held().size());
    announcement_ = Announcement::Due;
    return false;
  }
  const std::size_t length = naming(source, [&] { return parser_->skip(held(), left, false); });
  if (length >= left) plan_.boundaries->note(version_, rangeEnd, offset() + length);
  return true;
}

ReadResult RowReader::needMore() {
  if (exhausted) return ReadResult::Ended;
  if (held().size() > maxBytes) throwTooLong();
  return ReadResult::Waiting;
}

void RowReader::throwTooLong() {
  while (!countLines()) {
  }
  const std::uint64_t emptyLines = countOf(lineEnd_, held().substr(0, held().find_first_not_of("\r\n")));
  throw InputError{fmt::format("the row at {}, or look for a quote that is never closed",
                               tooLongText({&source, offset(), lines_ + emptyLines + 1}, maxBytes))};
}

bool RowReader::locateFault() {
  if (!countLines()) return false;
  fault_ = {lines_ + 1 + countOf(lineEnd_, held().substr(0, bad_.offset)), bad_.column, std::move(bad_.cause)};
  return true;
}

// Only a plain file can be read again for the count, if a bad row should need it.
void RowReader::discarding() {
  if (!input().isPlain()) countLines();
}

bool RowReader::countLines() {
  constexpr std::uint64_t kShareBytes = std::uint64_t{1} << 20;
  if (countedTo_ > offset()) countedTo_ = lines_ = 0;
  const std::uint64_t inMemoryFrom = offset() - passed().size();
  if (countedTo_ < inMemoryFrom) {
    std::string block(std::min(kShareBytes, inMemoryFrom - countedTo_), '\0');
    const std::size_t count = input().file().read(block, countedTo_).value_or(0);
    lines_ += countOf(lineEnd_, std::string_view{block}.substr(0, count));
    countedTo_ += block.size();
    if (countedTo_ < inMemoryFrom) return false;
  }
  lines_ += countOf(lineEnd_, passed().substr(countedTo_ - inMemoryFrom));
  countedTo_ = offset();
  return true;
}

}  // namespace bora::internal
