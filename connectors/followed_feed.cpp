#include <fmt/core.h>

#include "connectors/file_gone.hpp"
#include "connectors/file_watch.hpp"
#include "connectors/input_paths.hpp"

namespace bora::internal {
namespace {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;
using Place = FollowedFile::Place;

constexpr std::size_t kMaxOpenFiles = 32;
constexpr std::uint64_t kShortestTurnBytes = std::uint64_t{64} * 1024;
/// Looking at the paths takes no more than one part in this many of the time.
constexpr int kScanShare = 50;

/// Reads the files of a `FileWatch` in turns. A turn lasts for what the file held when it began, so that a backlog is
/// read in order, and a file that keeps growing starves no other.
class FollowedFeed final : public Feed {
 public:
  FollowedFeed(FeedOptions options, const PendingLines& pending)
      : options_(std::move(options)), watch_(options_, pending), interval_(options_.pollEvery) {
    scan(scannedAt_);
  }

  ReadResult next(Line& line, bool mayRead) override {
    if (!mayRead) return ReadResult::Waiting;
    if (watch_.hasCandidates()) {
      watch_.considerNext();
      scannedAt_ = Clock::now();  // or else slow candidates would leave no time to read
      return ReadResult::Busy;
    }
    if (const Clock::time_point now = Clock::now(); mustScan_ || now >= scannedAt_ + interval_) {
      scan(now);
      if (watch_.hasCandidates()) return ReadResult::Busy;
    }
    if (!watch_.queue().empty()) return takeTurn(*watch_.queue().front(), line);
    if (!isReckoned_) reckon(nullptr);
    return ReadResult::Waiting;
  }

  void saveProgress(SplitProgress& changes, const Line* ahead) override { watch_.saveProgress(changes, ahead); }

  [[nodiscard]] std::optional<std::uint64_t> unreadBytes() override {
    std::uint64_t unread = 0;
    for (const FollowedFile* file : watch_.queue()) {
      const bool isPlain = !file->reader || file->reader->input().isPlain();
      const std::uint64_t read = isPlain ? file->offset : file->reader->input().position();
      unread += file->stamp.size - std::min(file->stamp.size, read);
    }
    return unread;
  }

  [[nodiscard]] std::optional<Duration> pause() const override { return scannedAt_ + interval_ - Clock::now(); }

 private:
  void scan(Clock::time_point now) {
    // A scan that comes late was held back, and that time makes no file idle.
    watch_.scan(std::min(now - scannedAt_, 2 * interval_));
    scannedAt_ = Clock::now();
    interval_ = std::max(options_.pollEvery, (scannedAt_ - now) * kScanShare);
    interval_ = std::min<Duration>(interval_, std::chrono::seconds{10});
    mustScan_ = isReckoned_ = false;
  }

  ReadResult takeTurn(FollowedFile& file, Line& line) {
    if (!file.reader && !open(file)) return endTurn(file);
    if (turn_ != &file) {
      turnPath_ = file.source.path;
      const bool hasEnd = file.reader->input().isPlain() && file.place == Place::Listed;
      turnEnd_ = hasEnd ? std::max(file.stamp.size, file.offset + kShortestTurnBytes) : RecordReader::kNoEnd;
    }
    if (turn_ != &file || !isReckoned_) reckon(&file);
    // One that has been rotated meanwhile is finished before its successor is begun.
    if (file.offset > turnEnd_ && file.place == Place::Listed && file.source.path == turnPath_) {
      watch_.queue().pop_front();
      watch_.queue().push_back(&file);
      turn_ = nullptr;
      return ReadResult::Busy;
    }

    const ReadResult result = file.reader->next(line, true);
    if (const ContentMark& seen = file.reader->input().seen(); seen != file.source.seen) {
      file.source.seen = seen;
      file.quietSince = watch_.now();
      file.isSaved = false;
    }
    if (result == ReadResult::Line) noteLine(file, line);
    if (result == ReadResult::Line || result == ReadResult::Busy) return result;
    return result == ReadResult::Ended ? finish(file) : catchUp(file);
  }

  void noteLine(FollowedFile& file, const Line& line) {
    // A name and an offset alone would give the lines of a rotated log the units of the last.
    if (file.source.unitSeed == 0) {
      file.source.unitSeed =
          ContentMark::hashOf(fmt::format("{}/{}/{}", options_.component, baseName(file.source.path), line.text));
    }
    file.offset = file.reader->offset();
    file.caughtUp = file.isSaved = false;
    file.quietSince = watch_.now();
    if (line.row.time) file.latest = std::max(file.latest, *line.row.time);
    frontTime = std::min(file.latest, others_);
  }

  ReadResult catchUp(FollowedFile& file) {
    const bool holdsPart = file.reader->holdsPart();
    if (file.reader->input().wasRewritten()) {
      if (holdsPart) file.caughtUp = false;
      FileWatch::disown(file);
      mustScan_ = true;
      return endTurn(file);
    }
    if (std::exchange(file.caughtUp, !holdsPart) == holdsPart) file.isSaved = false;
    file.readTo = file.stamp;
    file.holdsPart = holdsPart;
    // Its writer may not have noticed the rotation yet, unless it has gone on to the new file.
    const bool isOver = watch_.now() - file.quietSince >= options_.linger || (file.isSucceeded && holdsPart);
    if (file.place == Place::Listed || !isOver) return endTurn(file);
    file.reader->input().stopFollowing();
    return ReadResult::Busy;
  }

  ReadResult finish(FollowedFile& file) {
    file.reader.reset();
    file.place = Place::Gone;
    file.caughtUp = true;
    file.isSaved = false;
    file.quietSince = watch_.now();
    return endTurn(file);
  }

  ReadResult endTurn(FollowedFile& file) {
    file.isQueued = false;
    watch_.queue().pop_front();
    turn_ = nullptr;
    isReckoned_ = false;
    return ReadResult::Busy;
  }

  bool open(FollowedFile& file) {
    if (file.place == Place::Gone) return false;
    closeOneIfFull();
    try {
      file.reader = RecordReader::open(file.source, options_.reading.maxLineBytes, options_.reading.rows);
    } catch (const FileGone&) {
      mustScan_ = true;
      return false;
    }
    file.reader->resume(file.offset, RecordReader::kNoEnd);
    return true;
  }

  // A file that has left the followed paths may never be found again, so it is the last to be closed.
  void closeOneIfFull() {
    const auto rank = [](const FollowedFile& file) {
      return std::tuple{file.place != Place::Listed, file.isQueued, file.quietSince};
    };
    std::size_t count = 0;
    FollowedFile* least = nullptr;
    for (FollowedFile& file : watch_.files()) {
      if (!file.reader) continue;
      ++count;
      if (least == nullptr || rank(file) < rank(*least)) least = &file;
    }
    if (count >= kMaxOpenFiles) least->reader.reset();
  }

  /// Begins the turn of `file`, or a wait if it is null, and works out what the other files mean for event time.
  void reckon(const FollowedFile* file) {
    turn_ = file;
    isReckoned_ = true;
    idle = false;
    if (!options_.timed) return;
    std::optional<Time> least;
    Time greatest = Time::min();
    for (const FollowedFile& other : watch_.files()) {
      greatest = std::max(greatest, other.latest);
      const bool isQuiet = options_.idleAfter && watch_.now() - other.quietSince >= *options_.idleAfter;
      const bool counts = other.isLive() && (!isQuiet || (other.isQueued && !other.caughtUp));
      if (&other != file && counts) least = std::min(least.value_or(Time::max()), other.latest);
    }
    others_ = least.value_or(Time::max());
    if (file != nullptr) return;
    idle = !least;
    frontTime = least.value_or(greatest);
  }

  FeedOptions options_;
  FileWatch watch_;
  Clock::time_point scannedAt_ = Clock::now();
  Duration interval_;
  bool mustScan_ = false;

  const FollowedFile* turn_ = nullptr;
  std::string turnPath_;
  std::uint64_t turnEnd_ = 0;
  bool isReckoned_ = false;
  Time others_ = Time::min();
};

}  // namespace

std::unique_ptr<Feed> followedFeed(FeedOptions options, const PendingLines& pending) {
  return std::make_unique<FollowedFeed>(std::move(options), pending);
}

}  // namespace bora::internal
