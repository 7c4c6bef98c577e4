#include "connectors/file_watch.hpp"

#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "connectors/file_gone.hpp"
#include "connectors/input_paths.hpp"
#include "connectors/saved_types.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Place = FollowedFile::Place;

std::string nameOf(std::uint64_t slot) {
  return fmt::format("{}{}", kFollowedPrefix, slot);
}

/// Two names never have one slot, and there is always a higher one.
std::uint64_t slotOf(const std::string& name) {
  std::uint64_t slot = 0;
  std::from_chars(name.data() + kFollowedPrefix.size(), name.data() + name.size(), slot);
  if (name == nameOf(slot) && std::in_range<std::int64_t>(slot)) return slot;
  throw StateError{fmt::format("the progress of a followed file has a damaged name: {}", internal::quoted(name))};
}

}  // namespace

FileWatch::FileWatch(const FeedOptions& options, const PendingLines& pending)
    : options_(options), reading_(options.reading), pending_(pending), nextSlot_(reading_.taskIndex) {
  if (reading_.progress != nullptr) restore(*reading_.progress);
}

void FileWatch::restore(const SplitProgress& progress) {
  for (const auto& [name, text] : progress) {
    if (text.empty() || name.starts_with(kTypesPrefix)) continue;
    if (!name.starts_with(kFollowedPrefix)) {
      throw StateError{"its progress was saved while it did not follow its files, and would be lost with follow()"};
    }
    const std::uint64_t slot = slotOf(name);
    if (nextSlot_ <= slot) nextSlot_ += ((slot - nextSlot_) / reading_.taskCount + 1) * reading_.taskCount;
    FollowedFile file = FollowedFile::parse(text);
    file.slot = slot;
    if (owns(file.source.deal)) {
      files_.push_back(std::move(file));
    } else {
      passedOver_[file.id] = {{}, file.source.seen};
    }
  }
  files_.sort([](const FollowedFile& one, const FollowedFile& other) {
    return std::tie(one.id.birth, one.source.path) < std::tie(other.id.birth, other.source.path);
  });
}

void FileWatch::scan(Duration elapsed) {
  forgetGone();
  now_ += elapsed;
  FileListing listing{options_.paths};
  for (FollowedFile& file : files_) locate(file, listing);
  findCandidates(listing);
  reportParts();
}

void FileWatch::report(const std::string& text) const {
  if (reading_.report) reading_.report(text);
}

void FileWatch::reportParts() {
  const auto check = [&](const std::string& label, Duration since, bool& isReported) {
    if (now_ - since < options_.linger || std::exchange(isReported, true)) return;
    report(fmt::format("{} ends within a row, which is held back until its line end comes", label));
  };
  for (FollowedFile& file : files_) {
    if (file.holdsPart && file.place == Place::Listed && file.readTo == file.stamp) {
      check(file.source.label, file.quietSince, file.isPartReported);
    }
  }
  for (auto& [id, file] : passedOver_) {
    if (!file.partLabel.empty()) check(file.partLabel, file.since, file.isPartReported);
  }
}

void FileWatch::locate(FollowedFile& file, FileListing& listing) {
  if (const ListedFile* listed = listing.find(file.id)) {
    if (listed->stamp == file.stamp || fits(file.source.seen, *listed)) {
      const bool renamed = listed->path != file.source.path;
      file.moveTo(*listed, Place::Listed);
      if (!file.caughtUp && file.stamp != file.readTo) enqueue(file, renamed);
      return;
    }
    // An open reader may have records left to give, and then finds the truncation by itself.
    if (file.reader) return enqueue(file, true);
    disown(file);
  }
  if (file.place != Place::Gone) search(file, listing);
  if (!file.isLive()) return;
  file.isSucceeded = std::ranges::any_of(listing.files(), [&](const ListedFile& listed) {
    return listed.path == file.listedPath && listed.stamp.size > 0;
  });
  enqueue(file, true);
}

void FileWatch::search(FollowedFile& file, FileListing& listing) {
  if (file.place == Place::Listed) {
    file.listedPath = file.source.path;
    file.quietSince = now_;
  }
  const std::vector<ListedFile>& beside = listing.unlistedBeside(file.source.path);
  auto found = std::ranges::find_if(beside, [&](const ListedFile& other) {
    return other.id == file.id && (file.reader || fits(file.source.seen, other));
  });
  if (found == beside.end() && !file.reader) {
    found = std::ranges::find_if(beside, [&](const ListedFile& other) {
      return other.stamp.modified >= file.stamp.modified && areNamedAlike(other.path, file.source.path) &&
             file.isContinuedBy(other);
    });
  }
  if (found == beside.end()) {
    file.place = Place::Gone;
  } else if (found->id == file.id) {
    file.moveTo(*found, Place::Moved);
  } else {
    file.continueIn(*found, Place::Moved);
  }
}

void FileWatch::disown(FollowedFile& file) {
  file.reader.reset();
  file.id = {};
  file.isSaved = false;
}

void FileWatch::enqueue(FollowedFile& file, bool isOld) {
  if (std::exchange(file.isQueued, true)) return;
  isOld ? queue_.push_front(&file) : queue_.push_back(&file);
}

void FileWatch::findCandidates(const FileListing& listing) {
  std::set<FileId> known;
  for (const FollowedFile& file : files_) known.insert(file.id);
  std::erase_if(passedOver_, [&](const auto& entry) {
    if (listing.find(entry.first) != nullptr) return false;
    if (const std::string& label = entry.second.partLabel; !label.empty()) {
      report(fmt::format("{} has gone, and its only row was not read, since it had no line end", label));
    }
    return true;
  });
  for (const ListedFile& listed : listing.files()) {
    if (known.contains(listed.id) || (listed.isNamed && !owns(dealOf(baseName(listed.path))))) continue;
    if (const auto entry = passedOver_.find(listed.id); entry != passedOver_.end()) {
      const ContentMark& seen = entry->second.seen;
      if (std::exchange(entry->second.stamp, listed.stamp) == listed.stamp || (seen.length > 0 && fits(seen, listed)))
        continue;
      passedOver_.erase(entry);
    }
    candidates_.push_back(listed);
  }
}

void FileWatch::considerNext() {
  try {
    consider(candidates_.front());
  } catch (const FileGone&) {  // NOLINT(bugprone-empty-catch): the next scan finds it, if it was only renamed
  }
  candidates_.pop_front();
}

void FileWatch::consider(const ListedFile& listed) {
  Source source = followedSource(listed);
  const std::unique_ptr<RecordReader> reader = RecordReader::open(source, reading_.maxLineBytes, reading_.rows);
  const FirstRecord first = FirstRecord::of(*reader);
  if (reader->input().wasRewritten()) return;
  const std::optional<std::uint64_t> deal = listed.isNamed ? dealOf(baseName(listed.path)) : first.hash;
  if (!deal || !owns(*deal)) {
    const bool tellsOfPart = !deal && reader->holdsPart() && owns(listed.id.inode);
    passedOver_[listed.id] = {listed.stamp, deal ? reader->input().seen() : ContentMark{},
                              tellsOfPart ? source.label : std::string{}, now_};
    return;
  }
  if (handOver(listed, *deal) || (!listed.isNamed && mayBeCopyInProgress(listed, *deal))) return;

  FollowedFile& file = files_.emplace_back();
  file.source = source;
  file.source.deal = *deal;
  file.source.seen = reader->input().seen();
  file.moveTo(listed, Place::Listed);
  file.latest = first.time;
  file.slot = takeSlot();
  file.quietSince = now_;
  enqueue(file, false);
}

// Rotation by copying or compressing shows the new file before the old one is truncated or removed.
bool FileWatch::mayBeCopyInProgress(const ListedFile& listed, std::uint64_t deal) const {
  const Duration age = std::chrono::system_clock::now().time_since_epoch() - Duration{listed.stamp.modified};
  return std::ranges::any_of(files_, [&](const FollowedFile& file) {
    return file.source.deal == deal && file.isLive() && areNamedAlike(listed.path, file.source.path) &&
           ((std::chrono::abs(age) < options_.linger && file.startsAs(listed)) ||
            (file.isContinuedBy(listed) && !file.isIntact()));
  });
}

bool FileWatch::handOver(const ListedFile& listed, std::uint64_t deal) {
  const auto file = std::ranges::find_if(files_, [&](const FollowedFile& old) {
    return old.place == Place::Gone && old.source.deal == deal && areNamedAlike(listed.path, old.source.path) &&
           old.isContinuedBy(listed);
  });
  if (file == files_.end()) return false;
  file->continueIn(listed, Place::Listed);
  enqueue(*file, true);
  return true;
}

void FileWatch::forgetGone() {
  files_.remove_if([&](const FollowedFile& file) {
    if (file.isLive() || file.isQueued || now_ - file.quietSince < options_.linger) return false;
    if (pending_.lowestUnackedOffset({.source = &file.source})) return false;
    if (!file.caughtUp) {
      report(
          fmt::format("{} was removed or truncated before it had been read beyond byte {}, and no copy is "
                      "beside it",
                      file.source.label, file.offset));
    }
    freeSlot(file.slot);
    return true;
  });
}

std::uint64_t FileWatch::takeSlot() {
  if (freeSlots_.empty()) return std::exchange(nextSlot_, nextSlot_ + reading_.taskCount);
  const std::uint64_t slot = freeSlots_.extract(freeSlots_.begin()).value();
  slotsToClear_.erase(slot);
  return slot;
}

void FileWatch::freeSlot(std::uint64_t slot) {
  slotsToClear_.insert(slot);
  if (owns(slot)) freeSlots_.insert(slot);
}

void FileWatch::saveProgress(SplitProgress& changes, const Line* ahead) {
  for (const std::uint64_t slot : std::exchange(slotsToClear_, {})) changes[nameOf(slot)].clear();
  for (FollowedFile& file : files_) {
    if (file.isSaved) continue;
    const Split whole{.source = &file.source};
    std::uint64_t resumeAt = file.offset == 0 ? 0 : pending_.lowestUnackedOffset(whole).value_or(file.offset);
    if (ahead != nullptr && whole.owns(ahead->position)) resumeAt = std::min(resumeAt, ahead->position.offset);
    changes[nameOf(file.slot)] = file.progressAt(resumeAt);
    file.isSaved = resumeAt == file.offset;
  }
}

}  // namespace bora::internal
