#include "connectors/split_reader.hpp"

#include <utility>

#include <fmt/core.h>

namespace bora::internal {
namespace {

std::optional<Split> splitAt(const Source& source, std::uint64_t index, std::uint64_t splitBytes) {
  if (source.seekable && source.size == 0) return std::nullopt;
  if (!source.plain) return index == 0 ? std::optional{Split{&source, 0, RecordReader::kNoEnd}} : std::nullopt;
  if (index > (source.size - 1) / splitBytes) return std::nullopt;
  const std::uint64_t begin = index * splitBytes;
  return Split{&source, begin, begin + splitBytes};
}

bool isDone(const Split& split, const SavedOffset& start) {
  const Source& source = *split.source;
  if (!source.plain) return start.whole && start.fileBytes == source.size;
  return start.offset >= source.size || (start.offset >= split.end && !start.withinLine);
}

}  // namespace

SplitReader::SplitReader(std::span<const Source> sources, Options options)
    : sources_(sources), options_(std::move(options)) {
  for (const Source& source : sources_) laterBytes_ += shareOf(source);
  enterSource(0);
}

ReadResult SplitReader::nextInLaterSplit(Line& line, bool mayRead) {
  // Passing over a split costs reads if it has progress to check, or a boundary between rows to find.
  constexpr int kShare = 16;
  const bool costly = options_.rows != nullptr || (options_.progress != nullptr && !options_.progress->empty());
  for (int passed = 0; sourceIndex_ < sources_.size(); passed += costly ? 1 : 0) {
    if (std::exchange(inSplit_, false)) {
      split_.ended = true;
      noteVisit();
    }
    if (!mayRead) return ReadResult::Waiting;
    if (passed == kShare) return ReadResult::Busy;
    advance();
    const ReadResult result = inSplit_ ? reader_->next(line, mayRead) : ReadResult::Ended;
    if (result == ReadResult::Line) noteLine(line.position);
    if (result != ReadResult::Ended) return result;
  }
  return ReadResult::Ended;
}

void SplitReader::reportRest() const {
  if (!options_.report) return;
  options_.report(
      fmt::format("{} ended at byte {} when it was last read, in a line that has grown since; the rest "
                  "is emitted as a line of its own",
                  split_.source->label, restAt_));
}

// Split k of a source goes to task (deal + k) mod n. That takes no file's size into account, so tasks
// agree even if a file grew between their looks at it.
std::uint64_t SplitReader::firstSplitOf(const Source& source) const {
  return (options_.taskIndex + options_.taskCount - (source.deal % options_.taskCount)) % options_.taskCount;
}

// Progress means nothing for splits of another size, so a file keeps the one that it was begun with.
std::uint64_t SplitReader::splitBytesOf(const Source& source) const {
  if (options_.progress == nullptr) return options_.splitBytes;
  return savedSplitBytes(*options_.progress, source).value_or(options_.splitBytes);
}

bool SplitReader::hasShareOf(const Source& source) const {
  return splitAt(source, firstSplitOf(source), splitBytesOf(source)).has_value();
}

std::uint64_t SplitReader::bytesFrom(const Source& source, std::uint64_t first, std::uint64_t splitBytes) const {
  if (!splitAt(source, first, splitBytes)) return 0;
  if (!source.plain) return source.size;
  const std::uint64_t further = ((source.size - 1) / splitBytes - first) / options_.taskCount;
  const std::uint64_t lastBegin = (first + further * options_.taskCount) * splitBytes;
  return further * splitBytes + std::min(splitBytes, source.size - lastBegin);
}

std::uint64_t SplitReader::shareOf(const Source& source) const {
  return bytesFrom(source, firstSplitOf(source), splitBytesOf(source));
}

std::uint64_t SplitReader::unreadBytes() const {
  if (sourceIndex_ == sources_.size()) return 0;
  const Source& source = sources_[sourceIndex_];
  const std::uint64_t later = laterBytes_ + bytesFrom(source, nextSplit_, splitBytes_);
  if (!inSplit_) return later;
  const std::uint64_t end = std::min(split_.end, source.size);
  return later + end - std::min(end, source.plain ? split_.reached : reader_->input().position());
}

void SplitReader::enterSource(std::size_t index) {
  reader_.reset();
  sourceIndex_ = index;
  changeReported_ = false;
  if (index >= sources_.size()) return;
  nextSplit_ = firstSplitOf(sources_[index]);
  splitBytes_ = splitBytesOf(sources_[index]);
  laterBytes_ -= std::min(laterBytes_, shareOf(sources_[index]));
}

RecordReader& SplitReader::reader() {
  if (!reader_) reader_ = RecordReader::open(sources_[sourceIndex_], options_.maxLineBytes, options_.rows);
  return *reader_;
}

void SplitReader::advance() {
  const std::optional<Split> split = splitAt(sources_[sourceIndex_], nextSplit_, splitBytes_);
  if (!split) {
    enterSource(sourceIndex_ + 1);
    return;
  }
  nextSplit_ += options_.taskCount;
  const SavedOffset start = resumePoint(*split);
  const bool resumes = start.offset > split->begin;
  if (isDone(*split, start)) {
    if (resumes && !start.withinLine) reader().noteBoundary(start.offset);
    return;
  }
  resumes ? reader().resume(start.offset, split->end, start.withinLine) : reader().select(split->begin, split->end);
  split_ = *split;
  split_.reached = start.offset;
  inSplit_ = true;
  restAt_ = start.withinLine ? start.offset : RecordReader::kNoEnd;
}

SavedOffset SplitReader::resumePoint(const Split& split) {
  const SavedOffset beginning{.offset = split.begin};
  if (options_.progress == nullptr || !split.source->seekable) return beginning;
  const auto entry = options_.progress->find(split.name());
  if (entry == options_.progress->end()) return beginning;
  const SavedOffset saved = SavedOffset::parse(entry->second);
  if (saved.offset <= split.begin) return beginning;
  const bool sameKind = saved.fileBytes.has_value() != split.source->plain;
  if (sameKind && saved.fileBytes.value_or(saved.offset) <= split.source->size && saved.fits(reader().input().file())) {
    return saved;
  }
  if (options_.report && !std::exchange(changeReported_, true)) {
    options_.report(fmt::format("{} has changed since its progress was saved, so it is read again from byte {}",
                                split.source->label, split.begin));
  }
  return beginning;
}

void SplitReader::noteVisit() {
  if (!split_.source->seekable || split_.reached == split_.begin) return;
  split_.progressAtReached = split_.progressAt(split_.reached, reader_->input().file());
  visited_.push_back(split_);
}

std::string SplitReader::progressAt(const Split& split, std::uint64_t offset) const {
  if (offset == split.reached) return split.progressAtReached;
  if (reader_ && split.source == &sources_[sourceIndex_]) return split.progressAt(offset, reader_->input().file());
  return split.progressAt(offset, OpenSource{*split.source});
}

std::vector<Split> SplitReader::takeVisited() {
  if (inSplit_) noteVisit();
  return std::exchange(visited_, {});
}

}  // namespace bora::internal
