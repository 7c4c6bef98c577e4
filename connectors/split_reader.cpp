#include "connectors/split_reader.hpp"

#include <charconv>

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

namespace bora::internal {

std::string Split::name() const {
  return fmt::format("{}@{}", source->name, begin);
}

std::string Split::progressAt(std::uint64_t offset) const {
  const OpenSource file{*source};
  std::string bytes(std::min<std::uint64_t>(offset, 4'096), '\0');
  std::uint64_t hash = 0;
  for (const std::uint64_t start : {std::uint64_t{0}, offset - bytes.size()}) {
    hash = XXH3_64bits_withSeed(bytes.data(), file.read(bytes, start).value_or(0), hash);
  }
  return fmt::format("{} {:016x}", offset, hash);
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
  const auto saved = options_.progress->find(split.name());
  if (saved == options_.progress->end()) return split.begin;
  std::uint64_t offset = 0;
  std::from_chars(saved->second.data(), saved->second.data() + saved->second.size(), offset);
  return offset > split.begin && offset <= split.source->size && split.progressAt(offset) == saved->second
             ? offset
             : split.begin;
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
