#include "cli/cluster_board.hpp"

#include <algorithm>

#include "worker/cluster/board_wire.hpp"

namespace bora::cli {
namespace {

internal::BoardAnswer ask(WorkerClient& worker, const internal::BoardQuestion& question) {
  return internal::decodeAnswer(worker.ask(internal::worker_rpc::kBoard, encoded(question)));
}

}  // namespace

void ClusterBoard::post(std::string_view topic, std::string bytes) {
  const std::lock_guard lock{mutex_};
  nimbus_.call(internal::nimbus_rpc::kPost, {name_, std::string{topic}, std::move(bytes)}, kWriteTimeout);
}

std::vector<Note> ClusterBoard::read(std::string_view topic) const {
  if (topic.size() > kMaxTopicBytes) return {};
  const std::string key{topic};
  const std::lock_guard lock{mutex_};
  std::vector<Note> notes;
  const internal::OperatorNotes posted = nimbus_.call(internal::nimbus_rpc::kNotes, {name_});
  if (const auto own = posted.find(key); own != posted.end()) {
    const std::chrono::nanoseconds age = std::chrono::system_clock::now() - own->second.postedAt;
    notes.push_back({Note::kOperator, own->second.bytes, std::max(age, std::chrono::nanoseconds::zero())});
  }
  for (WorkerClient& worker : workers_) {
    const auto askIt = [&](const internal::BoardQuestion& question) { return ask(worker, question); };
    std::ranges::move(internal::notesOfWorker(key, askIt), std::back_inserter(notes));
  }
  // During a rebalance, a task's old worker and its new one may both answer.
  std::ranges::sort(notes, {}, [](const Note& note) { return std::pair{note.author, note.age}; });
  notes.erase(std::ranges::unique(notes, {}, &Note::author).begin(), notes.end());
  return notes;
}

std::vector<Load> ClusterBoard::loads() const {
  const std::lock_guard lock{mutex_};
  std::vector<Load> loads;
  for (WorkerClient& worker : workers_)
    std::ranges::move(ask(worker, {.wantsLoads = true}).loads, std::back_inserter(loads));
  std::ranges::sort(loads, {}, &Load::task);
  return loads;
}

}  // namespace bora::cli
