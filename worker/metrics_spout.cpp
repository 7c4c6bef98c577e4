#include <fmt/core.h>

#include <bora/metrics_spout.hpp>

#include "worker/metric_figures.hpp"
#include "worker/task.hpp"
#include "worker/worker_board.hpp"

namespace bora {
namespace internal {
namespace {

using namespace std::chrono_literals;

constexpr auto kShortestInterval = 100ms;
/// As good as never, and safe to add to a time.
constexpr std::chrono::milliseconds kLongestInterval = std::chrono::years{50};
/// For a worker that does not answer. The round goes on without it.
constexpr Duration kPatience = 1s;

Fields metricFields() {
  return {"time", "component", "task", "stream", "name", "value"};
}

bool isMetricsSpout(const ComponentSpec& component) {
  if (!component.isSpout || !component.streams.front() || component.streams.front()->fields != metricFields())
    return false;
  const std::unique_ptr<Component> instance = component.instantiate();
  return dynamic_cast<const MetricsSpout*>(instance.get()) != nullptr;
}

/// The first task of each executor that can end while metrics still flow.
std::set<TaskId> independentExecutors(const Topology& topology) {
  std::vector<const ComponentSpec*> feeds;
  for (const ComponentSpec& component : topology.components()) {
    if (isMetricsSpout(component)) feeds.push_back(&component);
  }
  std::set<TaskId> firstTasks;
  for (const ComponentSpec& component : topology.components()) {
    const auto isAbove = [&](const ComponentSpec* feed) {
      return feed == &component || topology.reaches(*feed, component);
    };
    if (std::ranges::any_of(feeds, isAbove)) continue;
    for (const ExecutorId executor : component.executors()) firstTasks.insert(component.tasksOf(executor).front());
  }
  return firstTasks;
}

}  // namespace

/// Gathers the readings of all workers, for each round and now and then in between, to see whether the rest has ended.
class MetricsFeed {
 public:
  MetricsFeed(Task& task, Duration interval)
      : task_(task),
        host_(task.executor().host()),
        peers_(host_.board().peers),
        awaited_(independentExecutors(host_.topology())),
        rounds_(interval, startedAt_) {}

  void poll(SpoutCollector& out) {
    if (hasFinished_) return;  // a wake-up that it had asked for may still come
    const TimePoint now = Clock::now();
    if (!request_) {
      if (const TimePoint due = std::min(rounds_.next(), lookAt_); now < due) return out.wakeAfter(due - now);
      request_ = peers_.request();
      giveUpAt_ = now + kPatience;
    }
    if (!peers_.allAnswered(*request_) && now < giveUpAt_) return;
    std::vector<WorkerReading> readings = peers_.answers(*request_);
    request_.reset();
    readings.emplace_back(host_.reading()).index = peers_.self();
    lookAt_ = now + std::clamp<Duration>((now - startedAt_) / 8, 20ms, 1s);

    const bool isLast = restHasEnded(readings);
    if (!isLast && !rounds_.due(now)) return;
    emit(std::move(readings), out);
    isLast ? out.finish() : rounds_.advance(Clock::now());
    hasFinished_ = isLast;
  }

 private:
  [[nodiscard]] bool restHasEnded(const std::vector<WorkerReading>& readings) const {
    std::size_t ended = 0;
    for (const WorkerReading& reading : readings) {
      for (const ExecutorReading& executor : reading.executors) {
        if (executor.hasEnded && awaited_.contains(executor.firstTask)) ++ended;
      }
    }
    return ended == awaited_.size();
  }

  void emit(std::vector<WorkerReading> readings, SpoutCollector& out) {
    // Never back, since it is the spout's watermark too.
    time_ = std::max(time_, host_.recovery().environment.clock());
    for (WorkerReading& reading : readings) {
      if (static_cast<int>(reading.index) % task_.taskCount() != task_.taskIndex()) continue;
      WorkerReading& earlier = emitted_[reading.index];
      forEachFigure(reading, earlier, time_, [&](const Figure& figure) {
        const auto emitWith = [&](auto value) {
          out.at(time_).emit(time_, figure.component, figure.task, figure.stream, figure.name, value);
        };
        std::visit(emitWith, figure.value);
      });
      earlier = std::move(reading);
    }
    out.watermark(time_);
  }

  Task& task_;
  Host& host_;
  PeerReadings& peers_;
  std::set<TaskId> awaited_;
  TimePoint startedAt_ = Clock::now();
  Periodic rounds_;
  TimePoint lookAt_ = startedAt_;
  std::optional<PeerReadings::Round> request_;
  TimePoint giveUpAt_;
  Time time_ = Time::min();
  bool hasFinished_ = false;
  /// The last round's, by worker.
  std::map<std::size_t, WorkerReading> emitted_;
};

}  // namespace internal

MetricsSpout::MetricsSpout(std::chrono::milliseconds interval) : interval_(interval) {
  if (interval >= internal::kShortestInterval) return;
  throw TopologyError{fmt::format("a MetricsSpout's interval must be at least {} ms, not {}",
                                  internal::kShortestInterval.count(), interval.count())};
}

void MetricsSpout::declareOutputFields(OutputDeclarer& out) {
  out.declare(internal::metricFields());
  out.declareRewindable();  // it has nothing to emit again, and must not keep the topology from rolling back
}

void MetricsSpout::open(TaskContext& context) {
  auto* const task = dynamic_cast<internal::Task*>(&context);
  if (task == nullptr) throw TopologyError{"a MetricsSpout needs the context of a running topology"};
  feed_ = std::make_shared<internal::MetricsFeed>(*task, std::min(interval_, internal::kLongestInterval));
}

void MetricsSpout::nextTuple(SpoutCollector& out) {
  feed_->poll(out);
}

}  // namespace bora
