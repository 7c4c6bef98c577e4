#include "worker/note_store.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// What a change costs beside its topic and its note, so that empty notes count too.
constexpr std::size_t kChangeBytes = 32;

}  // namespace

Note NoteStore::Entry::asNote(TaskId author, TimePoint now) const {
  return {author, bytes, std::max(now - postedAt, Duration::zero())};
}

void NoteStore::post(TaskId author, std::string_view topic, std::string bytes, TimePoint now) {
  const std::lock_guard lock{mutex_};
  put(author, topic, {std::move(bytes), now, ++posts_});
}

void NoteStore::copy(TaskId author, std::string_view topic, std::string bytes, TimePoint postedAt) {
  const std::lock_guard lock{mutex_};
  put(author, topic, {std::move(bytes), postedAt});
}

void NoteStore::put(TaskId author, std::string_view topic, Entry entry) {
  if (topic.size() > Board::kMaxTopicBytes) {
    throw Error{fmt::format("a topic may have {} bytes, not {}", Board::kMaxTopicBytes, topic.size())};
  }
  if (entry.bytes.size() > Board::kMaxNoteBytes) {
    throw Error{fmt::format("a note may have {} bytes, and that on {} has {}", Board::kMaxNoteBytes, quoted(topic),
                            entry.bytes.size())};
  }
  if (const auto known = byTopic_.find(topic); known == byTopic_.end() || !known->second.contains(author)) {
    if (topicsOf_[author] == Board::kMaxTopics) {
      throw Error{fmt::format("a task may post on {} topics, and {} is one more", Board::kMaxTopics, quoted(topic))};
    }
    ++topicsOf_[author];
  }
  byTopic_[std::string{topic}][author] = std::move(entry);
}

void NoteStore::forget(const std::function<bool(TaskId)>& isGone) {
  const auto isOfGoneAuthor = [&](const auto& entry) { return isGone(entry.first); };
  const std::lock_guard lock{mutex_};
  for (auto& [topic, entries] : byTopic_) std::erase_if(entries, isOfGoneAuthor);
  std::erase_if(byTopic_, [](const auto& topic) { return topic.second.empty(); });
  std::erase_if(topicsOf_, isOfGoneAuthor);
}

std::vector<Note> NoteStore::read(std::string_view topic, TimePoint now) const {
  const std::lock_guard lock{mutex_};
  std::vector<Note> notes;
  if (const auto known = byTopic_.find(topic); known != byTopic_.end()) {
    for (const auto& [author, entry] : known->second) notes.push_back(entry.asNote(author, now));
  }
  return notes;
}

std::vector<NoteChange> NoteStore::postedUnder(std::string_view prefix, TimePoint now) const {
  const std::lock_guard lock{mutex_};
  std::vector<NoteChange> posts;
  for (auto topic = byTopic_.lower_bound(prefix); topic != byTopic_.end() && topic->first.starts_with(prefix);
       ++topic) {
    for (const auto& [author, entry] : topic->second) {
      if (entry.serial == 0 || author == Note::kOperator) continue;
      posts.push_back({topic->first, entry.serial, entry.asNote(author, now)});
    }
  }
  return posts;
}

NoteChanges NoteStore::changes(const NoteCursors& cursors, std::size_t maxBytes, TimePoint now) const {
  struct Unseen {
    const std::string* topic;
    TaskId author;
    const Entry* entry;
  };
  const std::lock_guard lock{mutex_};
  std::map<std::uint64_t, Unseen> bySerial;
  for (const auto& [topic, cursor] : cursors) {
    const auto known = byTopic_.find(topic);
    if (known == byTopic_.end()) continue;
    for (const auto& [author, entry] : known->second) {
      if (entry.serial > cursor) bySerial.emplace(entry.serial, Unseen{&topic, author, &entry});
    }
  }
  NoteChanges result;
  std::size_t bytes = 0;
  for (const auto& [serial, unseen] : bySerial) {
    result.isComplete = bytes < maxBytes;
    if (!result.isComplete) break;
    result.posts.push_back({*unseen.topic, serial, unseen.entry->asNote(unseen.author, now)});
    bytes += kChangeBytes + unseen.topic->size() + unseen.entry->bytes.size();
  }
  return result;
}

}  // namespace bora::internal
