#include "connectors/split_reader.hpp"

#include <charconv>

#include <fmt/core.h>

namespace bora::internal {

std::string Split::name() const {
  return fmt::format("{}@{}", source->name, begin);
}

SplitReader::SplitReader(std::span<const Source> sources, const Options& options)
    : sources_(sources), options_(options) {
  enterSource(0);
}

ReadResult SplitReader::next(Line& line, bool mayRead) {
  while (sourceIndex_ < sources_.size()) {
    if (inSplit_) {
      if (const ReadResult result = reader_->next(line, mayRead); result != ReadResult::Ended) return result;
      noteVisit();
      inSplit_ = false;
    }
    if (!mayRead) return ReadResult::Waiting;
    advance();
  }
  return ReadResult::Ended;
}

// Split k of source s goes to task (s + k) mod n. That takes no file's size into account, so tasks
// agree even if a file grew between their looks at it.
void SplitReader::enterSource(std::size_t index) {
  reader_.reset();
  sourceIndex_ = index;
  nextSplit_ = (options_.taskIndex + options_.taskCount - (index % options_.taskCount)) % options_.taskCount;
}

std::optional<Split> SplitReader::splitAt(std::uint64_t index) const {
  const Source& source = sources_[sourceIndex_];
  if (!source.seekable) return index == 0 ? std::optional{Split{&source, 0, LineReader::kNoEnd}} : std::nullopt;
  if (index > (source.size - 1) / options_.splitBytes) return std::nullopt;
  const std::uint64_t begin = index * options_.splitBytes;
  return Split{&source, begin, begin + options_.splitBytes};
}

void SplitReader::advance() {
  const std::optional<Split> split = splitAt(nextSplit_);
  if (!split) {
    enterSource(sourceIndex_ + 1);
    return;
  }
  nextSplit_ += options_.taskCount;
  const std::uint64_t start = resumeOffset(*split);
  if (split->source->seekable && start >= std::min(split->end, split->source->size)) return;
  if (!reader_) reader_.emplace(*split->source, options_.maxLineBytes);
  split_ = *split;
  split_.reached = start;
  inSplit_ = true;
  reader_->select(start, split_.end);
}

std::uint64_t SplitReader::resumeOffset(const Split& split) const {
  if (options_.progress == nullptr || !split.source->seekable) return split.begin;
  std::uint64_t offset = 0;
  if (const auto saved = options_.progress->find(split.name()); saved != options_.progress->end()) {
    std::from_chars(saved->second.data(), saved->second.data() + saved->second.size(), offset);
  }
  return std::max(offset, split.begin);
}

void SplitReader::noteVisit() {
  if (!split_.source->seekable) return;
  split_.reached = std::clamp(reader_->offset(), split_.reached, split_.end);
  visited_.push_back(split_);
}

std::vector<Split> SplitReader::takeVisited() {
  if (inSplit_) noteVisit();
  return std::exchange(visited_, {});
}

}  // namespace bora::internal
