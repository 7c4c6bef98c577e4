#include <utility>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "connectors/feed.hpp"

namespace bora::internal {
namespace {

std::vector<Source> sourcesOf(const FeedOptions& options) {
  std::vector<Source> sources = inspectSources(options.paths, options.format());
  for (Source& source : sources) {
    // What a path names here may not be what it named where the topology was checked.
    if (options.exactlyOnce) requireSeekable(source);
    source.unitSeed = ContentMark::hashOf(fmt::format("{}/{}", options.component, source.name));
  }
  return sources;
}

void refuseFollowed(const SplitProgress& progress) {
  const auto entry = progress.lower_bound(std::string{kFollowedPrefix});
  if (entry != progress.end() && entry->first.starts_with(kFollowedPrefix)) {
    throw StateError{"its progress was saved while it followed its files, and would be lost without follow()"};
  }
}

class BoundedFeed final : public Feed {
 public:
  BoundedFeed(FeedOptions options, const PendingLines& pending)
      : options_(std::move(options)),
        pending_(pending),
        sources_(sourcesOf(options_)),
        reader_(sources_, options_.reading) {
    if (options_.reading.progress != nullptr) refuseFollowed(*options_.reading.progress);
  }

  ReadResult next(Line& line, bool mayRead) override {
    if (options_.timed && previews_.size() < sources_.size()) [[unlikely]] {
      peekAtNext();
      return ReadResult::Busy;
    }
    const ReadResult result = reader_.next(line, mayRead);
    if (options_.timed && result == ReadResult::Line && line.row.time) frontTime = reader_.front();
    return result;
  }

  void saveProgress(SplitProgress& changes, const Line* ahead) override {
    for (const Split& split : reader_.takeVisited()) unsettled_.insert_or_assign(split.name(), split);
    std::erase_if(unsettled_, [&](const auto& entry) {
      const auto& [name, split] = entry;
      std::uint64_t resumeAt = pending_.lowestUnackedOffset(split).value_or(split.reached);
      if (ahead != nullptr && split.owns(ahead->position)) resumeAt = std::min(resumeAt, ahead->position.offset);
      try {
        changes.insert_or_assign(name, reader_.progressAt(split, resumeAt));
      } catch (const Error&) {
        return false;  // the file of an unacked line has gone, so the older progress stands until the ack
      }
      return resumeAt == split.reached;
    });
  }

  [[nodiscard]] std::optional<std::uint64_t> unreadBytes() override {
    return hasPipe_ ? std::nullopt : std::optional{reader_.unreadBytes()};
  }

  [[nodiscard]] bool isConsuming() const override {
    return reader_.split().source != nullptr && reader_.split().source->consumable;
  }

  [[nodiscard]] std::optional<Time> origin() const override {
    const bool resumed = options_.reading.progress != nullptr && !options_.reading.progress->empty();
    return resumed || origin_ == Time::max() ? std::nullopt : std::optional{origin_};
  }

 private:
  // A stream cannot be looked at ahead of its turn.
  void peekAtNext() {
    const Source& source = sources_[previews_.size()];
    Time first = source.consumable ? Time::min() : Time::max();  // or else an empty file
    std::unique_ptr<RecordReader> reader;
    if (source.seekable) {
      reader = RecordReader::open(source, options_.reading.maxLineBytes, options_.reading.rows);
      first = FirstRecord::of(*reader).time;
      const bool staysOpen = source.plain && sources_.size() <= reader_.maxOpenFiles();
      staysOpen ? reader->rewind() : reader.reset();
    }
    if (first != Time::min()) origin_ = std::min(origin_, first);
    previews_.push_back({first, std::move(reader)});
    if (previews_.size() == sources_.size()) reader_.followTime(previews_);
  }

  FeedOptions options_;
  const PendingLines& pending_;
  std::vector<Source> sources_;
  bool hasPipe_ = std::ranges::any_of(sources_, &Source::consumable);
  SplitReader reader_;
  /// Splits in which lines have been read beyond the progress that was last saved.
  std::map<std::string, Split> unsettled_;

  std::vector<SplitReader::Preview> previews_;
  Time origin_ = Time::max();
};

}  // namespace

FirstRecord FirstRecord::of(RecordReader& reader) {
  constexpr int kMostBadRows = 1000;
  FirstRecord first;
  Line line;
  for (int badRows = 0; badRows < kMostBadRows;) {
    const ReadResult result = reader.next(line, true);
    if (result == ReadResult::Busy) continue;
    if (result == ReadResult::Ended) first.time = Time::max();
    if (result != ReadResult::Line) break;
    if (!first.hash) first.hash = ContentMark::hashOf(trimmed(line.text, " \t\r\n,[]"));
    if (line.fault == nullptr) {
      first.time = line.row.time.value_or(Time::min());
      break;
    }
    ++badRows;
  }
  return first;
}

std::unique_ptr<Feed> boundedFeed(FeedOptions options, const PendingLines& pending) {
  return std::make_unique<BoundedFeed>(std::move(options), pending);
}

}  // namespace bora::internal
