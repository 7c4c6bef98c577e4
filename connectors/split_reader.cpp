#include "connectors/split_reader.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ranges>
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

std::optional<Split> SplitReader::Lane::upcoming() const {
  return source != nullptr ? splitAt(*source, nextSplit, splitBytes) : std::nullopt;
}

SplitReader::SplitReader(std::span<const Source> sources, Options options) : options_(std::move(options)) {
  for (const Source& source : sources) {
    queued_.push_back({&source});
    queuedBytes_ += shareOf(source);
  }
}

std::size_t SplitReader::maxOpenFiles() const {
  constexpr std::size_t kMost = 32;
  constexpr std::size_t kSharesOfAllowance = 8;
  rlimit allowance{};
  if (::getrlimit(RLIMIT_NOFILE, &allowance) != 0) return 1;
  return std::clamp<std::size_t>(allowance.rlim_cur / kSharesOfAllowance / options_.taskCount, 1, kMost);
}

void SplitReader::followTime(std::span<Preview> previews) {
  for (std::size_t index = 0; index < queued_.size(); ++index) {
    const Source& source = *queued_[index].source;
    const bool hasShare = splitAt(source, firstSplitOf(source), splitBytesOf(source)).has_value();
    queued_[index].first = hasShare ? previews[index].first : Time::max();
    queued_[index].reader = std::move(previews[index].reader);
  }
  if (std::ranges::none_of(queued_, [](const Queued& queued) { return queued.source->consumable; })) {
    std::ranges::stable_sort(queued_, {}, &Queued::first);
    maxLanes_ = maxOpenFiles();
  }
  Time front = Time::max();
  for (Queued& queued : queued_ | std::views::reverse) queued.front = front = std::min(front, queued.first);
}

ReadResult SplitReader::nextInLaterSplit(Line& line, bool mayRead) {
  // Passing over a split costs reads if it has progress to check, or a boundary between rows to find.
  constexpr int kShare = 16;
  const bool costly = options_.rows != nullptr || (options_.progress != nullptr && !options_.progress->empty());
  for (int passed = 0; !ended_; passed += costly ? 1 : 0) {
    if (std::exchange(inSplit_, false)) {
      split_.ended = true;
      noteVisit();
    }
    if (!mayRead) return ReadResult::Waiting;
    if (passed == kShare) return ReadResult::Busy;
    advance();
    const ReadResult result = inSplit_ ? lane_.reader->next(line, mayRead) : ReadResult::Ended;
    if (result == ReadResult::Line) noteLine(line);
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
  const auto toCome = [&](const Lane& lane) {
    return lane.source != nullptr ? bytesFrom(*lane.source, lane.nextSplit, lane.splitBytes) : 0;
  };
  std::uint64_t later = queuedBytes_ + toCome(lane_);
  for (const Lane& lane : otherLanes_) later += toCome(lane);
  if (!inSplit_) return later;
  const Source& source = *lane_.source;
  const std::uint64_t end = std::min(split_.end, source.size);
  return later + end - std::min(end, source.plain ? split_.reached : lane_.reader->input().position());
}

SplitReader::Lane SplitReader::beginQueued() {
  Queued next = std::move(queued_.front());
  queued_.pop_front();
  const Source& source = *next.source;
  queuedBytes_ -= std::min(queuedBytes_, shareOf(source));
  // A file that seemed empty may have rows after all.
  const Time latest = next.first == Time::max() ? Time::min() : next.first;
  return {&source, splitBytesOf(source), firstSplitOf(source), latest, false, std::move(next.reader)};
}

bool SplitReader::chooseLane() {
  if (Lane last = std::exchange(lane_, {}); last.upcoming()) otherLanes_.push_back(std::move(last));
  const auto behind = std::ranges::min_element(otherLanes_, {}, &Lane::latest);
  const bool mayBegin = !queued_.empty() && otherLanes_.size() < maxLanes_;
  if (mayBegin && (otherLanes_.empty() || queued_.front().first < behind->latest)) {
    lane_ = beginQueued();
  } else if (!otherLanes_.empty()) {
    lane_ = std::move(*behind);
    otherLanes_.erase(behind);
  }
  othersFront_ = queued_.empty() ? Time::max() : queued_.front().front;
  for (const Lane& lane : otherLanes_) othersFront_ = std::min(othersFront_, lane.latest);
  return lane_.source != nullptr;
}

RecordReader& SplitReader::reader() {
  if (!lane_.reader) lane_.reader = RecordReader::open(*lane_.source, options_.maxLineBytes, options_.rows);
  return *lane_.reader;
}

void SplitReader::advance() {
  RecordReader* const last = lane_.upcoming() ? lane_.reader.get() : nullptr;
  ended_ = !chooseLane();
  const std::optional<Split> split = lane_.upcoming();
  if (!split) return;
  if (last != nullptr && last != &reader() && lane_.source->plain) reader().takeBufferOf(*last);
  lane_.nextSplit += options_.taskCount;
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
  if (options_.report && !std::exchange(lane_.changeReported, true)) {
    options_.report(fmt::format("{} has changed since its progress was saved, so it is read again from byte {}",
                                split.source->label, split.begin));
  }
  return beginning;
}

void SplitReader::noteVisit() {
  if (!split_.source->seekable || split_.reached == split_.begin) return;
  split_.progressAtReached = split_.progressAt(split_.reached, lane_.reader->input().file());
  visited_.push_back(split_);
}

std::string SplitReader::progressAt(const Split& split, std::uint64_t offset) const {
  if (offset == split.reached) return split.progressAtReached;
  const auto other = std::ranges::find(otherLanes_, split.source, &Lane::source);
  const Lane& lane = other != otherLanes_.end() ? *other : lane_;
  if (lane.reader && lane.source == split.source) return split.progressAt(offset, lane.reader->input().file());
  return split.progressAt(offset, OpenSource{*split.source});
}

std::vector<Split> SplitReader::takeVisited() {
  if (inSplit_) noteVisit();
  return std::exchange(visited_, {});
}

}  // namespace bora::internal
