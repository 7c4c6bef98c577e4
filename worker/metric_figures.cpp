#include "worker/metric_figures.hpp"

#include "worker/task_stats.hpp"

namespace bora::internal {
namespace {

using Visit = std::function<void(const Figure&)>;

/// The figures of one executor, stream or worker.
struct Subject {
  const Visit& visit;
  std::string_view component;
  std::int64_t task;
  std::string stream{};

  [[nodiscard]] Subject on(std::string name) const { return {visit, component, task, std::move(name)}; }

  void add(std::string_view name, std::int64_t value) const { visit({component, task, stream, name, value}); }
  void add(std::string_view name, double value) const { visit({component, task, stream, name, value}); }
  void add(std::string_view name, std::uint64_t count) const { add(name, static_cast<std::int64_t>(count)); }
  void add(std::string_view name, std::chrono::duration<double> time) const { add(name, time.count()); }
  void add(const std::string& name, const Distribution& all, const Distribution& earlier) const {
    if (all.empty()) return;
    add(name + ".count", all.count());
    add(name + ".sum", all.sum);
    const Distribution recent = all.since(earlier);
    if (recent.empty()) return;
    for (const auto& [suffix, rank] : kPercentiles) add(name + suffix, recent.quantile(rank));
  }
};

template <class Item>
const Item& itemOrBlank(const std::vector<Item>& items, std::size_t position) {
  static const Item blank{};
  return position < items.size() ? items[position] : blank;
}

void addStreams(const Subject& subject, const ExecutorReading& executor, const ExecutorReading& earlier) {
  for (std::size_t i = 0; i < executor.inputs.size(); ++i) {
    const StreamReading& input = executor.inputs[i];
    const Latencies& before = itemOrBlank(earlier.inputs, i).latencies;
    const Subject stream = subject.on(input.component + ':' + input.stream);
    stream.add("executed", input.traffic.executed);
    stream.add("acked", input.traffic.acked);
    stream.add("failed", input.traffic.failed);
    stream.add("execute.seconds", input.latencies.execute, before.execute);
    stream.add("process.seconds", input.latencies.process, before.process);
  }
  for (std::size_t i = 0; i < executor.outputs.size(); ++i) {
    const StreamReading& output = executor.outputs[i];
    const Subject stream = subject.on(output.stream);
    stream.add("emitted", output.traffic.emitted);
    stream.add("transferred", output.traffic.transferred);
    if (!executor.isSpout) continue;
    stream.add("acked", output.traffic.acked);
    stream.add("failed", output.traffic.failed);
    stream.add("timed.out", output.traffic.timedOut);
    stream.add("complete.seconds", output.latencies.complete, itemOrBlank(earlier.outputs, i).latencies.complete);
  }
}

void addOwn(const Subject& subject, const OwnMetrics& own, const OwnMetrics& earlier) {
  for (const auto& [name, value] : own.counters) subject.add("own." + name, value);
  for (const auto& [name, value] : own.gauges) subject.add("own." + name, value);
  for (const auto& [name, values] : own.histograms) {
    const auto before = earlier.histograms.find(name);
    subject.add("own." + name, values, before == earlier.histograms.end() ? Distribution{} : before->second);
  }
}

void addExecutor(const Subject& subject, const ExecutorReading& executor, Time now) {
  using Seconds = std::chrono::duration<double>;
  subject.add("errors", executor.errors);
  subject.add("busy.seconds", executor.elapsed - executor.idle - executor.blocked);
  subject.add("idle.seconds", executor.idle);
  subject.add("blocked.seconds", executor.blocked);
  subject.add("cpu.seconds", executor.cpu);
  if (executor.isSpout) {
    subject.add("pending", executor.pending);
  } else {
    subject.add("late", executor.late);
    subject.add("queue.bytes", executor.queueBytes);
    subject.add("queue.seconds", executor.queueDelay);
  }
  if (!executor.watermark) return;
  subject.add("watermark.lag.seconds",
              Seconds{now.time_since_epoch()} - Seconds{executor.watermark->time_since_epoch()});
}

void addWorker(const Subject& subject, const WorkerReading& worker) {
  subject.add("uptime.seconds", worker.elapsed);
  subject.add("cpu.seconds", worker.cpu);
  subject.add("resident.bytes", worker.residentBytes);
  if (!worker.checkpoints) return;
  subject.add("checkpoints.committed", worker.checkpoints->committed);
  subject.add("checkpoints.failed", worker.checkpoints->failed);
  subject.add("checkpoint.bytes", worker.checkpoints->lastBytes);
  subject.add("checkpoint.seconds", worker.checkpoints->lastTime);
}

}  // namespace

void forEachFigure(const WorkerReading& reading, const WorkerReading& earlier, Time now, const Visit& visit) {
  addWorker({visit, kWorkerComponent, static_cast<std::int64_t>(reading.index)}, reading);
  for (std::size_t i = 0; i < reading.executors.size(); ++i) {
    const ExecutorReading& executor = reading.executors[i];
    const ExecutorReading& before = itemOrBlank(earlier.executors, earlier.life == reading.life ? i : SIZE_MAX);
    const Subject subject{visit, executor.component, executor.firstTask};
    addExecutor(subject, executor, now);
    addStreams(subject, executor, before);
    addOwn(subject, executor.own, before.own);
  }
}

}  // namespace bora::internal
