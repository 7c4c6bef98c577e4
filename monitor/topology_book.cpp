#include "monitor/topology_book.hpp"

#include <algorithm>

#include "coordination/validation.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

/// A life that has lost its place may yet send its last reading. So many are waited for, beside one for each place.
constexpr std::size_t kMaxReplacedLives = 16;
constexpr std::chrono::seconds kWaitForLastReading = 60s;
constexpr std::size_t kMaxForgottenLives = 4'096;

/// Unset beyond the limit.
std::optional<std::size_t> positionOf(const StreamReading& reading, bool isInput, std::vector<StreamName>& streams) {
  const auto found = std::ranges::find_if(streams, [&](const StreamName& name) {
    return name.isInput == isInput && name.stream == reading.stream && name.component == reading.component;
  });
  const auto position = static_cast<std::size_t>(found - streams.begin());
  if (position == ComponentBook::kMaxStreams) return std::nullopt;
  if (found == streams.end()) streams.push_back({isInput, reading.component, reading.stream});
  return position;
}

/// `declares` says that the reading is of the code that runs now.
Tally tallyOf(const ExecutorReading& reading, std::vector<StreamName>& names, bool declares) {
  Tally tally{.executedByTask = reading.executedByTask,
              .errors = reading.errors,
              .late = reading.late,
              .span = reading.elapsed,
              .busy = secondsOf(reading.elapsed - reading.idle - reading.blocked),
              .idle = secondsOf(reading.idle),
              .blocked = secondsOf(reading.blocked),
              .cpu = secondsOf(reading.cpu)};
  for (const bool isInput : {true, false}) {
    for (const StreamReading& stream : isInput ? reading.inputs : reading.outputs) {
      const std::optional<std::size_t> position = positionOf(stream, isInput, names);
      if (!position) continue;
      if (declares) names[*position] = {isInput, stream.component, stream.stream, stream.grouping};
      tally.streams.resize(std::max(tally.streams.size(), *position + 1));
      const Latencies& latencies = stream.latencies;
      tally.streams[*position] += {stream.traffic, PackedDistribution{latencies.complete},
                                   PackedDistribution{latencies.execute}, PackedDistribution{latencies.process}};
    }
  }
  return tally;
}

void enter(Timeline& timeline, const Tally& rise, bool isPast, Moment now) {
  isPast ? timeline.inherit(rise) : timeline.add(rise, now);
}

/// Users' counters wrap around, as they do in the worker.
std::int64_t wrappingSum(std::int64_t base, std::int64_t added, std::int64_t taken = 0) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(added) -
                                   static_cast<std::uint64_t>(taken));
}

/// Adds to `sum` those of `own` that `known` has, or has room for.
void addAdmitted(OwnMetrics& sum, const OwnMetrics& own, OwnMetrics& known) {
  const auto admits = [&](auto& ofKind, const std::string& name) {
    const bool hasRoom =
        known.counters.size() + known.gauges.size() + known.histograms.size() < ComponentBook::kMaxOwnMetrics;
    const bool isLag = name == kLagGauge || name == kLagBytesGauge;
    if (isLag || (hasRoom && name.size() <= ComponentBook::kMaxOwnNameBytes)) ofKind.try_emplace(name);
    return ofKind.contains(name);
  };
  for (const auto& [name, value] : own.counters) {
    if (admits(known.counters, name)) sum.counters[name] = wrappingSum(sum.counters[name], value);
  }
  for (const auto& [name, value] : own.gauges) {
    if (admits(known.gauges, name)) sum.gauges[name] += value;
  }
  for (const auto& [name, values] : own.histograms) {
    if (admits(known.histograms, name)) sum.histograms[name] += values;
  }
}

/// Brings a life's `last` up to `latest`, and adds the difference to a component's `totals`.
void advance(OwnMetrics& last, OwnMetrics latest, OwnMetrics& totals) {
  for (const auto& [name, value] : latest.counters) {
    totals.counters[name] = wrappingSum(totals.counters[name], value, std::exchange(last.counters[name], value));
  }
  for (const auto& [name, values] : latest.histograms) {
    const Distribution rise = values.since(last.histograms[name]);
    totals.histograms[name] += rise;
    last.histograms[name] += rise;
  }
  last.gauges = std::move(latest.gauges);
}

Moment birthOf(const Life& life) {
  return life.heardAt - std::chrono::floor<std::chrono::milliseconds>(life.elapsed);
}

}  // namespace

void TopologyBook::follow(const TopologyReport& report, Moment now) {
  if (!assignedAt_ || report_.generation != report.generation) {
    assignedAt_ = now;
    for (auto& [name, life] : lives_) life.isRetired = true;
    places_.clear();
  }
  // A record that cannot be read has no graph, and is no reason to forget anything.
  if (!report.graph.components.empty()) {
    std::set<std::string_view> ids;
    for (const GraphComponent& component : report.graph.components) {
      ids.insert(component.id);
      ComponentBook& book = components_[component.id];
      book.executorCount = std::max(component.executors, 1);
      if (report.graph.fingerprint == report_.graph.fingerprint) continue;
      for (StreamName& stream : book.streams) stream.isDeclared = false;
    }
    std::erase_if(components_, [&](const auto& entry) { return !ids.contains(entry.first); });
  }
  report_ = report;
  forgetReplacedLives(now);
}

void TopologyBook::hear(const WorkerReading& reading, Moment now) {
  if (reading.index >= static_cast<std::size_t>(kMaxWorkers)) return;
  const bool isFirst = !lives_.contains(reading.life);
  if (isFirst && std::ranges::count(forgotten_, reading.life) > 0) return;
  Life& life = lives_[reading.life];
  if (reading.elapsed <= life.elapsed) return;

  life.index = reading.index;
  life.pid = reading.pid;
  life.heardAt = now;
  life.elapsed = reading.elapsed;
  life.residentBytes = reading.residentBytes;
  const bool hasPlace = claimPlace(reading.life, life);
  life.turn = ++turns_;

  // A new leader's first reading of a worker may hold the work of weeks.
  const bool isPast = isFirst && reading.elapsed > kStaleAfter;
  const Tally process{.span = reading.elapsed, .cpu = secondsOf(reading.cpu)};
  enter(life.process, process.since(life.process.total()), isPast, now);
  hearExecutors(reading, life, isPast);
  if (reading.checkpoints) hearCheckpoints(*reading.checkpoints, life, hasPlace);
  if (hasPlace) hearNotes(reading.notes, now);
  if (isFirst) forgetReplacedLives(now);
}

bool TopologyBook::claimPlace(const std::string& name, Life& life) {
  // A worker's first reading may come before the report of its generation. Its heartbeats then vouch for it.
  if (life.index < report_.workers.size() && report_.workers[life.index].pid == life.pid) life.isRetired = false;
  if (life.isRetired) return false;
  std::string& holder = places_.try_emplace(life.index, name).first->second;
  const Life& rival = lives_.at(holder);
  // A reading that was held up makes its life seem younger, so one that speaks twice running has the place anyway.
  if (birthOf(life) > birthOf(rival) || life.turn > rival.turn) holder = name;
  return holder == name;
}

void TopologyBook::hearExecutors(const WorkerReading& reading, Life& life, bool isPast) {
  std::map<std::string, Tally> rises;
  std::map<std::string, OwnMetrics> own;
  for (const ExecutorReading& executor : reading.executors) {
    const auto component = components_.find(executor.component);
    if (component == components_.end()) continue;
    ExecutorBook& book = life.executors[executor.firstTask];
    Tally rise = tallyOf(executor, component->second.streams, !life.isRetired).since(book.timeline.total());
    enter(book.timeline, rise, isPast, life.heardAt);
    book.component = executor.component;
    book.lastTask = executor.lastTask;
    book.queueDelay = executor.queueDelay;
    book.queueBytes = executor.queueBytes;
    book.pending = executor.pending;
    book.watermark = executor.watermark;
    if (book.oneOf == 0 || !life.isRetired) book.oneOf = component->second.executorCount;
    rise.span /= book.oneOf;
    rise.executedByTask.clear();
    rises[executor.component] += rise;
    addAdmitted(own[executor.component], executor.own, component->second.own);
  }
  for (const auto& [id, rise] : rises) {
    ComponentBook& component = components_.at(id);
    enter(component.timeline, rise, isPast, life.heardAt);
    advance(life.own[id], std::move(own[id]), component.own);
  }
}

void TopologyBook::hearCheckpoints(const CheckpointReading& reading, Life& life, bool hasPlace) {
  const CheckpointReading last = std::exchange(life.checkpoints, reading);
  checkpoints_.committed += riseOf(reading.committed, last.committed);
  checkpoints_.failed += riseOf(reading.failed, last.failed);
  // Ids may go back, where a topology returns to a savepoint.
  const bool isNews = hasPlace ? reading.lastId != checkpoints_.lastId : reading.lastId > checkpoints_.lastId;
  if (!isNews || reading.lastId == 0) return;
  checkpoints_.lastId = reading.lastId;
  checkpoints_.lastBytes = reading.lastBytes;
  checkpoints_.lastTime = secondsOf(reading.lastTime);
  checkpoints_.lastAt = life.heardAt;
}

void TopologyBook::hearNotes(const std::vector<NoteReading>& notes, Moment now) {
  for (const NoteReading& note : notes) {
    const auto component = components_.find(std::string_view{note.topic}.substr(note.topic.find('/') + 1));
    if (component != components_.end()) component->second.estimator.hear(note, report_.generation, now);
  }
}

void TopologyBook::forgetReplacedLives(Moment now) {
  std::multimap<Moment, std::string> replaced;
  for (const auto& [name, life] : lives_) {
    const auto place = places_.find(life.index);
    if (place == places_.end() || place->second != name) replaced.emplace(life.heardAt, name);
  }
  std::size_t left = replaced.size();
  for (auto& [heardAt, name] : replaced) {
    if (left-- <= kMaxReplacedLives + report_.workers.size() && now - heardAt <= kWaitForLastReading) break;
    std::erase_if(places_, [&gone = name](const auto& place) { return place.second == gone; });
    lives_.erase(name);
    forgotten_.push_back(std::move(name));
    if (forgotten_.size() > kMaxForgottenLives) forgotten_.pop_front();
  }
}

void TopologyBook::record(ScalingStep step) {
  if (scaling_.size() == kMaxScalingSteps) scaling_.erase(scaling_.begin());
  scaling_.push_back(std::move(step));
}

bool TopologyBook::isChartDue(Moment now) const {
  return std::chrono::floor<std::chrono::seconds>(now) != std::chrono::floor<std::chrono::seconds>(chartedAt_);
}

void TopologyBook::chart(const LiveView& view) {
  chartedAt_ = view.time;
  for (const ComponentView& component : view.components) {
    ComponentBook& book = components_.at(component.id);
    while (!book.chart.empty() && book.chart.back().time >= view.time) book.chart.pop_back();  // the clock went back
    while (!book.chart.empty() && view.time - book.chart.front().time > kChartLength) book.chart.pop_front();
    if (view.span == 0) continue;  // a gap, and not a rate of zero
    book.chart.push_back({.time = view.time,
                          .rates = component.rates,
                          .latency = component.isSpout ? component.completeLatency : component.executeLatency,
                          .busy = component.busy,
                          .blocked = component.blocked,
                          .queueBytes = component.queueBytes,
                          .executorCount = component.executorCount,
                          .sampling = component.sampling});
  }
}

std::vector<const GraphComponent*> TopologyBook::flow() const {
  std::vector<const GraphComponent*> components;
  components.reserve(report_.graph.components.size());
  for (const GraphComponent& component : report_.graph.components) components.push_back(&component);
  std::ranges::stable_sort(components, {}, &GraphComponent::rank);
  return components;
}

std::vector<const Life*> TopologyBook::runningLives() const {
  std::vector<const Life*> running(report_.workers.size());
  for (const auto& [index, name] : places_) {
    if (index < running.size()) running[index] = &lives_.at(name);
  }
  return running;
}

}  // namespace bora::internal
