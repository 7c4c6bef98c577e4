#include "monitor/views.hpp"

#include <algorithm>
#include <cmath>

#include "monitor/bottleneck.hpp"

namespace bora::internal {
namespace {

/// Zero if nothing was measured.
template <class Amount>
double per(Amount amount, double seconds) {
  return seconds > 0 ? static_cast<double>(amount) / seconds : 0;
}

Rates& operator+=(Rates& rates, const Rates& other) {
  for (const auto rate :
       {&Rates::emitted, &Rates::transferred, &Rates::executed, &Rates::acked, &Rates::failed, &Rates::timedOut}) {
    rates.*rate += other.*rate;
  }
  return rates;
}

std::optional<Percentiles> percentilesOf(const Distribution& values) {
  if (values.empty()) return std::nullopt;
  return Percentiles{values.mean(), values.quantile(0.5), values.quantile(0.95), values.quantile(0.99)};
}

Flow flowOf(const StreamTally& recent, const Traffic& totals, double span) {
  const Traffic& counts = recent.traffic;
  return {.totals = totals,
          .counts = counts,
          .rates = {per(counts.emitted, span), per(counts.transferred, span), per(counts.executed, span),
                    per(counts.acked, span), per(counts.failed, span), per(counts.timedOut, span)},
          .completeLatency = percentilesOf(recent.complete.unpacked()),
          .executeLatency = percentilesOf(recent.execute.unpacked()),
          .processLatency = percentilesOf(recent.process.unpacked())};
}

/// All that tallies tell, but for `capacity`.
Work workOf(const Tally& recent, const Tally& total, const std::vector<StreamName>& names) {
  const double span = secondsOf(recent.span);
  Work work{flowOf(recent.allStreams(), {}, span)};
  const StreamTally nothing;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Traffic& totals = i < total.streams.size() ? total.streams[i].traffic : nothing.traffic;
    work.totals += totals;
    if (!names[i].isDeclared) continue;
    (names[i].isInput ? work.inputs : work.outputs)
        .push_back({flowOf(i < recent.streams.size() ? recent.streams[i] : nothing, totals, span), names[i].component,
                    names[i].stream, names[i].grouping});
  }
  work.blocked = per(recent.blocked, recent.elapsed());
  work.busy = per(recent.busy, recent.elapsed());
  work.idle = std::max(1 - work.busy - work.blocked, 0.0);
  work.cores = per(recent.cpu, span);
  work.errors = total.errors;
  work.late = total.late;
  return work;
}

/// Works out one component's view from its executors, which are added one by one.
class ComponentViewer {
 public:
  ComponentViewer(const GraphComponent& component, const ComponentBook& book, Horizon horizon, Moment now)
      : book_(book), horizon_(horizon), now_(now) {
    view_.id = component.id;
    view_.isSpout = component.isSpout;
    view_.executorCount = component.executors;
    view_.taskCount = component.tasks();
    view_.maxExecutors = component.maxTasks;
    view_.sampling = book.estimator.sampling();
    if (horizon != Horizon::Now) recent_ = book.timeline.within(horizon, now);
  }

  void addExecutor(int firstTask, const ExecutorBook& executor, const Life& life) {
    Tally recent = executor.timeline.within(horizon_, now_);
    const double span = secondsOf(recent.span);
    ExecutorView view{workOf(recent, executor.timeline.total(), book_.streams), firstTask, executor.lastTask,
                      life.index, secondsOf(life.elapsed)};
    if (view.executeLatency) view.capacity = view.rates.executed * view.executeLatency->mean;
    view.queueBytes = executor.queueBytes;
    view.queueDelay = secondsOf(executor.queueDelay);
    view.pending = executor.pending;
    if (executor.watermark) {
      view.watermark = std::chrono::floor<std::chrono::milliseconds>(*executor.watermark);
      view_.watermarkLag = std::max(view_.watermarkLag, std::optional{secondsOf(life.heardAt - *view.watermark)});
    }
    view_.executors.push_back(std::move(view));

    for (const std::uint64_t inputs : recent.executedByTask) taskRates_.push_back(per(inputs, span));
    // The last seconds are the running executors' alone, so that those before a rebalance leave no trace in them.
    if (horizon_ != Horizon::Now) return;
    const std::chrono::nanoseconds longest = std::max(recent_.span, recent.span);
    recent_ += recent;
    recent_.span = longest;
  }

  void addGauges(const std::map<std::string, double>& gauges) {
    for (const auto& [name, value] : gauges) gauges_[name] += value;
  }

  [[nodiscard]] const Tally& recent() const { return recent_; }

  ComponentView finish() {
    static_cast<Work&>(view_) = workOf(recent_, book_.timeline.total(), book_.streams);
    std::ranges::sort(view_.executors, {}, &ExecutorView::firstTask);
    if (horizon_ == Horizon::Now) sumRates();
    for (const ExecutorView& executor : view_.executors) {
      view_.capacity = std::max(view_.capacity, executor.capacity);
      view_.queueBytes += executor.queueBytes;
      view_.queueDelay = std::max(view_.queueDelay, executor.queueDelay);
      view_.pending += executor.pending;
      if (!view_.watermark || (executor.watermark && executor.watermark < view_.watermark)) {
        view_.watermark = executor.watermark;
      }
    }
    measureSkew();
    listOwnMetrics();
    return std::move(view_);
  }

 private:
  /// Each executor's are against its own worker's clock, and their spans differ.
  void sumRates() {
    view_.rates = {};
    view_.cores = 0;
    for (const ExecutorView& executor : view_.executors) {
      view_.rates += executor.rates;
      view_.cores += executor.cores;
    }
    for (const auto streams : {&Work::inputs, &Work::outputs}) {
      for (std::size_t i = 0; i < (view_.*streams).size(); ++i) {
        Rates& rates = (view_.*streams)[i].rates = {};
        for (const ExecutorView& executor : view_.executors) rates += (executor.*streams)[i].rates;
      }
    }
  }

  void measureSkew() {
    double sum = 0;
    for (const double rate : taskRates_) sum += rate;
    if (taskRates_.size() < 2 || sum == 0) return;
    view_.skew = std::ranges::max(taskRates_) * static_cast<double>(taskRates_.size()) / sum;
  }

  void listOwnMetrics() {
    for (const auto& [name, value] : book_.own.counters) {
      view_.metrics.push_back({name, "counter", static_cast<double>(value)});
    }
    for (const auto& [name, value] : gauges_) {
      view_.metrics.push_back({name, "gauge", value});
      if (!view_.isSpout || !std::isfinite(value)) continue;
      if (name == kLagGauge) view_.lagRecords = value;
      if (name == kLagBytesGauge) view_.lagBytes = value;
    }
    for (const auto& [name, values] : book_.own.histograms) {
      view_.metrics.push_back({name, "histogram", static_cast<double>(values.count()), percentilesOf(values)});
    }
    std::ranges::stable_sort(view_.metrics, {}, &OwnMetricView::name);
  }

  const ComponentBook& book_;
  Horizon horizon_;
  Moment now_;
  ComponentView view_;
  Tally recent_;
  std::vector<double> taskRates_;
  std::map<std::string, double> gauges_;
};

/// For `Traffic` and `Rates`. See `LiveView::flow`.
template <class Amounts>
void addToTopology(Amounts& sum, Amounts part, bool isSpout) {
  if (!isSpout) part.acked = part.failed = part.timedOut = 0;
  sum += part;
}

void addComponents(LiveView& view, const TopologyBook& book, Horizon horizon) {
  const std::vector<const GraphComponent*> flow = book.flow();
  std::map<std::string_view, ComponentViewer> viewers;
  for (const GraphComponent* const component : flow) {
    viewers.try_emplace(component->id, *component, book.component(component->id), horizon, view.time);
  }
  for (const Life* const life : book.runningLives()) {
    if (life == nullptr) continue;
    for (const auto& [firstTask, executor] : life->executors) {
      const auto viewer = viewers.find(executor.component);
      if (viewer != viewers.end()) viewer->second.addExecutor(firstTask, executor, *life);
    }
    for (const auto& [id, own] : life->own) {
      if (const auto viewer = viewers.find(id); viewer != viewers.end()) viewer->second.addGauges(own.gauges);
    }
  }

  PackedDistribution trees;
  for (const GraphComponent* const component : flow) {
    ComponentViewer& viewer = viewers.at(component->id);
    view.span = std::max(view.span, secondsOf(viewer.recent().span));
    if (component->isSpout) trees += viewer.recent().allStreams().complete;
    const ComponentView& added = view.components.emplace_back(viewer.finish());
    addToTopology(view.flow.totals, added.totals, added.isSpout);
    addToTopology(view.flow.counts, added.counts, added.isSpout);
    addToTopology(view.flow.rates, added.rates, added.isSpout);
  }
  view.flow.completeLatency = percentilesOf(trees.unpacked());
}

void addWorkers(LiveView& view, const TopologyBook& book, Horizon horizon) {
  const bool hasEnded = view.status == "FINISHED" || view.status == "FAILED" || view.status == "KILLED";
  const std::vector<const Life*> lives = book.runningLives();
  for (std::size_t index = 0; index < lives.size(); ++index) {
    const WorkerReport& report = book.report().workers[index];
    const Slot& slot = report.assignment.slot;
    WorkerView worker{.supervisor = slot.supervisor,
                      .host = slot.address.host,
                      .port = slot.address.port,
                      .pid = report.pid,
                      .state = std::string{stateName(report.state)}};
    const Life* const life = lives[index];
    if (life != nullptr) {
      const Tally recent = life->process.within(horizon, view.time);
      if (worker.pid == 0) worker.pid = life->pid;
      worker.uptime = secondsOf(life->elapsed);
      worker.cores = per(recent.cpu, secondsOf(recent.span));
      worker.residentBytes = life->residentBytes;
      worker.age = std::max(secondsOf(view.time - life->heardAt), 0.0);
    }
    const bool isSilent = view.time - (life != nullptr ? life->heardAt : book.assignedAt()) > kStaleAfter;
    if (isSilent && !hasEnded && report.state != WorkerState::Finished) view.isStale = true;
    view.workers.push_back(std::move(worker));
  }
}

}  // namespace

LiveView viewOf(const TopologyBook& book, Horizon horizon, Moment now) {
  const TopologyReport& report = book.report();
  const bool isDated = report.submittedAt != std::chrono::sys_seconds{};  // a broken record is not
  LiveView view{.name = report.name,
                .id = report.id,
                .status = report.status,
                .problem = report.problem,
                .time = now,
                .uptime = isDated ? std::max(secondsOf(now - report.submittedAt), 0.0) : 0,
                .restarts = report.restarts,
                .scaling = book.scaling()};
  addComponents(view, book, horizon);
  addWorkers(view, book, horizon);
  if (report.takesCheckpoints || book.checkpoints().lastAt || book.checkpoints().failed > 0) {
    view.checkpoints.emplace(book.checkpoints()).rollbacks = report.rollbacks;
  }
  view.bottleneck = bottleneckAmong(view.components);
  return view;
}

std::vector<ComponentHistory> historyOf(const TopologyBook& book, Moment since) {
  std::vector<ComponentHistory> history;
  for (const GraphComponent* const component : book.flow()) {
    const ComponentBook& kept = book.component(component->id);
    history.push_back({.id = component->id,
                       .points = {std::ranges::upper_bound(kept.chart, since, {}, &ChartPoint::time), kept.chart.end()},
                       .estimates = kept.estimator.series(since)});
  }
  return history;
}

}  // namespace bora::internal
