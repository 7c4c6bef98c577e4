#include "worker/cluster/board_wire.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/topology.hpp"

namespace bora::internal {
namespace {

constexpr std::int64_t kVersion = 2;
/// Small enough that a sum of a few times cannot overflow.
constexpr Duration kLongestTime = std::chrono::years{50};

void checkVersion(Decoder& in) {
  const std::int64_t version = in.readInt();
  if (version == kVersion) return;
  throw Error{fmt::format("a message about notes has version {}, and this Bora reads version {}", version, kVersion)};
}

void checkEnd(const Decoder& in) {
  if (!in.atEnd()) throw Error{"a message about notes goes on past its end"};
}

std::string readText(Decoder& in, std::size_t maxBytes) {
  const std::string_view text = in.readString();
  if (text.size() <= maxBytes) return std::string{text};
  throw Error{fmt::format("a message about notes has {} bytes where the limit is {}", text.size(), maxBytes)};
}

Duration readTime(Decoder& in) {
  return Duration{in.readInt(0, kLongestTime.count())};
}

TaskId readTask(Decoder& in) {
  return static_cast<TaskId>(in.readInt(1, kMaxTasks));
}

NoteChanges notesFor(const NoteStore& store, const BoardQuestion& question, TimePoint now) {
  if (!question.firstAuthor) return store.changes(question.cursors, BoardAnswer::kMaxNoteBytes, now);
  std::vector<NoteChange> all = store.changes(question.cursors, SIZE_MAX, now).posts;
  std::ranges::sort(all, {}, [](const NoteChange& post) { return post.note.author; });
  NoteChanges page;
  std::size_t bytes = 0;
  for (NoteChange& post : all) {
    if (post.note.author < *question.firstAuthor) continue;
    page.isComplete = bytes < BoardAnswer::kMaxNoteBytes;
    if (!page.isComplete) break;
    bytes += post.topic.size() + post.note.bytes.size();
    page.posts.push_back(std::move(post));
  }
  return page;
}

}  // namespace

BoardAnswer answerFrom(const WorkerBoard& board, const BoardQuestion& question, TimePoint now) {
  BoardAnswer answer{now.time_since_epoch(), notesFor(board.notes, question, now)};
  if (question.wantsLoads) answer.loads = board.loads.own(now);
  return answer;
}

std::vector<Note> notesOfWorker(const std::string& topic, const std::function<BoardAnswer(const BoardQuestion&)>& ask) {
  std::vector<Note> notes;
  for (TaskId next = 1;; next = notes.back().author + 1) {
    NoteChanges page = ask({.cursors = {{topic, 0}}, .firstAuthor = next}).notes;
    for (NoteChange& post : page.posts) notes.push_back(std::move(post.note));
    if (page.isComplete) return notes;
    if (notes.empty() || notes.back().author < next) throw Error{"a worker left out notes, and gave no new one"};
  }
}

std::string encoded(const BoardQuestion& question) {
  Encoder out;
  out.writeInt(kVersion);
  out.writeBool(question.wantsLoads);
  Codec<std::optional<TaskId>>::encode(out, question.firstAuthor);
  out.writeUnsigned(question.cursors.size());
  for (const auto& [topic, cursor] : question.cursors) {
    out.writeString(topic);
    out.writeUnsigned(cursor);
  }
  return std::string{out.bytes()};
}

BoardQuestion decodeQuestion(std::string_view bytes) {
  Decoder in{bytes};
  checkVersion(in);
  BoardQuestion question{.wantsLoads = in.readBool(), .firstAuthor = Codec<std::optional<TaskId>>::decode(in)};
  for (std::uint64_t left = in.readUnsigned(BoardDemand::kMaxTopics); left > 0; --left) {
    std::string topic = readText(in, Board::kMaxTopicBytes);
    question.cursors[std::move(topic)] = in.readUnsigned();
  }
  checkEnd(in);
  return question;
}

std::string encoded(const BoardAnswer& answer) {
  Encoder out;
  out.writeInt(kVersion);
  out.writeInt(answer.clock.count());
  out.writeBool(answer.notes.isComplete);
  out.writeUnsigned(answer.notes.posts.size());
  for (const auto& [topic, serial, note] : answer.notes.posts) {
    out.writeString(topic);
    out.writeUnsigned(serial);
    out.writeInt(note.author);
    out.writeInt(note.age.count());
    out.writeString(note.bytes);
  }
  out.writeUnsigned(answer.loads.size());
  for (const Load& load : answer.loads) {
    out.writeString(load.component);
    out.writeInt(load.task);
    out.writeInt(load.elapsed.count());
    out.writeUnsigned(load.tuples);
    for (const Duration time : {load.cpu, load.idle, load.blocked, load.queueDelay, load.age})
      out.writeInt(time.count());
  }
  return std::string{out.bytes()};
}

BoardAnswer decodeAnswer(std::string_view bytes) {
  Decoder in{bytes};
  checkVersion(in);
  BoardAnswer answer{.clock = readTime(in)};
  answer.notes.isComplete = in.readBool();
  for (std::uint64_t left = in.readUnsigned(BoardAnswer::kMaxNoteBytes); left > 0; --left) {
    auto& [topic, serial, note] = answer.notes.posts.emplace_back();
    topic = readText(in, Board::kMaxTopicBytes);
    serial = in.readUnsigned();
    note.author = readTask(in);
    note.age = readTime(in);
    note.bytes = readText(in, Board::kMaxNoteBytes);
  }
  for (std::uint64_t left = in.readUnsigned(kMaxTasks); left > 0; --left) {
    Load& load = answer.loads.emplace_back();
    load.component = readText(in, kMaxNameBytes);
    load.task = readTask(in);
    load.elapsed = readTime(in);
    load.tuples = in.readUnsigned();
    for (Duration* time : {&load.cpu, &load.idle, &load.blocked, &load.queueDelay, &load.age}) *time = readTime(in);
  }
  checkEnd(in);
  return answer;
}

}  // namespace bora::internal
