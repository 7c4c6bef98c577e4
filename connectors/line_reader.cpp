#include "connectors/line_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "connectors/formats/characters.hpp"

namespace bora::internal {
namespace {}  // namespace

LineReader::LineReader(const Source& from, std::size_t limit)
    : RecordReader(from, limit, nullptr), format_(from.format.value_or(TextFormat{})) {
  jumpTo(format_.markBytes);
}

void LineReader::select(std::uint64_t begin, std::uint64_t end) {
  const std::size_t unit = format_.unitBytes();
  rangeEnd = end;
  begin += begin % unit;
  if (begin <= offset() + (skipping_ ? unit : 0)) return;
  jumpTo(begin - unit);
  resumed();
  skipping_ = true;
}

void LineReader::resumed() {
  number_ = 0;
  scanned_ = 0;
  skipping_ = false;
}

bool LineReader::start(bool /*starved*/, bool /*urgent*/) {
  if (source.format) return true;
  const std::optional<TextFormat> format = TextFormat::detect(held(), exhausted, source.label);
  if (!format) return false;
  format_ = *format;
  consume(format_.markBytes);
  return true;
}

ReadResult LineReader::cut(Line& line) {
  const std::size_t unit = format_.unitBytes();
  if (skipping_) {
    const std::size_t stop = format_.find(held(), format_.lineEnd);
    skipping_ = stop == kNowhere;
    consume(skipping_ ? held().size() / unit * unit : stop + unit);
    if (skipping_) return exhausted || offset() + unit >= rangeEnd ? ReadResult::Ended : ReadResult::Waiting;
  }
  if (cutRun(line)) return ReadResult::Line;
  while (offset() < rangeEnd || inRest) {
    const std::string_view raw = held();
    if (const std::size_t stop = format_.find(raw, format_.lineEnd, scanned_); stop != kNowhere) {
      take(line, stop, unit);
    } else {
      scanned_ = raw.size() / unit * unit;
      // One more character may be the CR of a CRLF.
      if (raw.size() > (maxBytes + 1) * unit) throw ValueError{tooLongText({&source, offset(), number_}, maxBytes)};
      if (!exhausted) return ReadResult::Waiting;
      if (raw.empty()) break;
      take(line, raw.size(), 0);
    }
    if (!std::exchange(inRest, false) || !line.text.empty()) return ReadResult::Line;
  }
  inRest = false;
  return ReadResult::Ended;
}

bool LineReader::cutRun(Line& line) {
  const std::string_view text = textForRun(line);
  if (text.empty() || format_.encoding != TextFormat::Encoding::Bytes || format_.lineEnd != '\n') return false;
  Encoder& values = runValues_.emplace();
  std::size_t count = 0;
  for (std::size_t start = 0, stop = 0; count < line.mostRecords && (stop = text.find('\n', start)) != kNowhere;) {
    values.writeString(withoutLineEnd(text.substr(start, stop + 1 - start)));
    start = stop + 1;
    runRecords_[count++] = {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(values.bytes().size())};
  }
  if (!takeRun({{runRecords_.data(), count}, values.bytes()}, line)) return false;
  line.position.number = number_;
  if (number_ > 0) number_ += count;
  scanned_ = 0;
  return true;
}

void LineReader::take(Line& line, std::size_t size, std::size_t endBytes) {
  line.text = held().substr(0, size);
  line.position = {&source, offset(), number_};
  line.row = {};
  if (format_.encoding != TextFormat::Encoding::Bytes) {
    format_.decode(line.text, decoded_);
    line.text = decoded_;
  }
  if (line.text.ends_with('\r')) line.text.remove_suffix(1);
  if (format_.lineEnd == '\r' && line.text.find('\n') != kNowhere) {
    throw Error{
        fmt::format("{} holds an LF, but earlier lines end in a lone CR; convert the file to one kind of line end",
                    line.position.describe())};
  }
  consume(size + endBytes);
  scanned_ = 0;
  if (number_ > 0) ++number_;
}

}  // namespace bora::internal
