#include "worker/cluster/board_follower.hpp"

#include <algorithm>
#include <utility>

#include <bora/error.hpp>

namespace bora::internal {

void BoardFollower::meet() {
  board_.notes.forget(runsThere_);
  board_.loads.hear(peer_, {}, {});
  cursors_.clear();
  peersZero_.reset();
  isAwaited_ = false;
}

std::optional<BoardQuestion> BoardFollower::ask(TimePoint now) {
  if (now < dueAt()) return std::nullopt;
  const BoardDemand::Wanted wanted = board_.demand.wanted();
  isIdle_ = wanted.topics.empty() && !wanted.loads;
  if (isIdle_) return std::nullopt;
  for (const std::string& topic : wanted.topics) cursors_.try_emplace(topic, 0);
  isAwaited_ = true;
  askedAt_ = now;
  return BoardQuestion{cursors_, wanted.loads};
}

void BoardFollower::hear(std::string_view bytes, TimePoint now) {
  if (!std::exchange(isAwaited_, false)) throw Error{"a worker gave an answer that was not asked for"};
  BoardAnswer answer = decodeAnswer(bytes);
  const auto wasAskedFor = [this](const NoteChange& post) {
    return runsThere_(post.note.author) && cursors_.contains(post.topic);
  };
  if (!std::ranges::all_of(answer.notes.posts, wasAskedFor) ||
      !std::ranges::all_of(answer.loads, runsThere_, &Load::task)) {
    throw Error{"a worker spoke for another's task, or of a topic that was not asked for"};
  }
  const TimePoint answeredAt = localTime(answer.clock, now);
  board_.loads.hear(peer_, std::move(answer.loads), answeredAt);
  for (auto& [topic, serial, note] : answer.notes.posts) {
    cursors_[topic] = serial;
    board_.notes.copy(note.author, topic, std::move(note.bytes), answeredAt - note.age);
  }
}

TimePoint BoardFollower::localTime(Duration clock, TimePoint now) {
  // The peer read its clock between the question and the answer. Each quick round trip narrows down how the clocks
  // differ, so an answer that a lost link has held up is not taken for fresh.
  const TimePoint earliest = askedAt_ - clock;
  peersZero_ = std::clamp(peersZero_.value_or(earliest), earliest, now - clock);
  return *peersZero_ + clock;
}

}  // namespace bora::internal
