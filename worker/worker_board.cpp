#include "worker/worker_board.hpp"

#include <utility>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {

void BoardDemand::addTopic(std::string_view topic) {
  if (topic.size() > Board::kMaxTopicBytes) return;  // nobody can post on it
  const std::lock_guard lock{mutex_};
  if (wanted_.topics.contains(topic)) return;
  if (wanted_.topics.size() == kMaxTopics) {
    throw Error{fmt::format("the tasks of a worker may read {} topics, and {} is one more", kMaxTopics, quoted(topic))};
  }
  wanted_.topics.emplace(topic);
  listener_();
}

void BoardDemand::addLoads() {
  const std::lock_guard lock{mutex_};
  if (!std::exchange(wanted_.loads, true)) listener_();
}

BoardDemand::Wanted BoardDemand::wanted() const {
  const std::lock_guard lock{mutex_};
  return wanted_;
}

}  // namespace bora::internal
