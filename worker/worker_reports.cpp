// The members of `Worker` that tell what it has done.
#include <unistd.h>

#include "metrics/process_usage.hpp"
#include "worker/executor.hpp"
#include "worker/worker.hpp"
#include "worker/worker_board.hpp"

namespace bora::internal {

TopologyStats Worker::stats() const {
  TopologyStats stats;
  std::map<std::string, OwnMetrics> metrics;
  for (const auto& executor : executors_) {
    stats.components[executor->component().id] += executor->counts();
    executor->addTo(metrics[executor->component().id]);
  }
  for (auto& [id, component] : stats.components) {
    component.metrics = flattened(metrics[id]);
    if (topology_->component(id).isSpout) stats.spouts += component;
  }
  if (director_) stats.checkpoints = director_->stats();
  const std::lock_guard lock{mutex_};
  stats.elapsed = std::min(Clock::now(), endedAt_) - startedAt_;
  return stats;
}

std::vector<Load> Worker::loads() const {
  std::vector<Load> loads;
  loads.reserve(executors_.size());
  for (const auto& executor : executors_) loads.push_back(executor->load());
  return loads;
}

WorkerReading Worker::reading() const {
  board_->isWatched = true;
  WorkerReading reading{.life = life_,
                        .pid = ::getpid(),
                        .elapsed = Clock::now() - startedAt_,
                        .cpu = cpuTime() - cpuAtStart_,
                        .residentBytes = residentBytes()};
  reading.executors.reserve(executors_.size());
  for (const auto& executor : executors_) reading.executors.push_back(executor->reading());
  for (const std::string_view prefix : {kGoalReportTopic, kEstimatesTopic}) {
    for (auto& [topic, serial, note] : board_->notes.postedUnder(prefix, Clock::now())) {
      reading.notes.push_back({std::move(topic), note.author, std::move(note.bytes)});
    }
  }
  if (!director_) return reading;
  const CheckpointStats checkpoints = director_->stats();
  const std::lock_guard lock{mutex_};
  if (takesCheckpoints_.value_or(false)) {
    reading.checkpoints = {checkpoints.committed, checkpoints.failed, checkpoints.lastId, checkpoints.lastBytes,
                           std::chrono::duration_cast<Duration>(checkpoints.lastTime)};
  }
  return reading;
}

Peek Worker::peek(const PeekQuery& query) {
  return tapOf(topology_->component(query.component)).peek(query);
}

}  // namespace bora::internal
