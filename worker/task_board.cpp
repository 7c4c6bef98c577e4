#include "worker/task_board.hpp"

#include "metrics/watching.hpp"
#include "worker/worker_board.hpp"

namespace bora::internal {

void TaskBoard::post(std::string_view topic, std::string bytes) {
  board_.notes.post(author_, topic, std::move(bytes), Clock::now());
}

std::vector<Note> TaskBoard::read(std::string_view topic) const {
  if (topic == kWatchedTopic) return std::vector<Note>(board_.isWatched ? 1 : 0);
  if (author_ != Note::kOperator) board_.demand.addTopic(topic);
  return board_.notes.read(topic, Clock::now());
}

std::vector<Load> TaskBoard::loads() const {
  board_.demand.addLoads();
  return board_.loads.all(Clock::now());
}

}  // namespace bora::internal
