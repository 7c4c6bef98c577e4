#include "nimbus/load_meter.hpp"

#include <algorithm>

namespace bora::internal {
namespace {

constexpr double kSaturated = 0.9;
constexpr double kNearlySaturated = 0.75;
/// In seconds. A full queue holds 100 ms of work.
constexpr double kLongQueue = 0.05;
constexpr double kGreatestLag = 1e18;

bool isShuffled(const StreamView& input) {
  return input.grouping == "shuffle" || input.grouping == "none";
}

/// Those of the estimator "mean" are "mean.sampler", "mean.sampler2" and so on.
double keptShareOf(std::string_view id, const LiveView& view) {
  constexpr std::string_view kSuffix = ".sampler";
  id = id.substr(0, id.find_last_not_of("0123456789") + 1);
  if (!id.ends_with(kSuffix)) return 1;
  id.remove_suffix(kSuffix.size());
  const auto estimator = std::ranges::find(view.components, id, &ComponentView::id);
  if (estimator == view.components.end() || !estimator->sampling || !estimator->sampling->goal) return 1;
  return estimator->sampling->goal->latencyShare;
}

ComponentLoad loadOf(const Graph& graph, const ComponentView& component, const LiveView& view) {
  ComponentLoad load{.rate = component.isSpout ? component.rates.emitted : component.rates.executed,
                     .meanBusy = component.busy,
                     .cores = component.cores,
                     .queueDelay = component.queueDelay,
                     .keptShare = keptShareOf(component.id, view)};
  for (const StreamView& input : component.inputs) {
    const auto source = std::ranges::lower_bound(graph.components, input.component, {}, &GraphComponent::id);
    if (source == graph.components.end() || source->id != input.component) continue;
    load.rateFrom[static_cast<std::size_t>(source - graph.components.begin())] += input.rates.executed;
  }
  for (const ExecutorView& executor : component.executors) {
    load.busy = std::max(load.busy, executor.busy);
    load.blocked = std::max(load.blocked, executor.blocked);
  }
  load.isKeyed = !std::ranges::all_of(component.inputs, isShuffled);
  if (!component.isSpout && !load.isKeyed) load.busy = component.busy;
  // It is the user's own gauge, and may hold anything.
  if (const std::optional<double> lag = component.lagRecords; lag && *lag >= 0 && *lag < kGreatestLag) {
    load.lag = ComponentLoad::Lag{*lag, 0};
  }
  return load;
}

}  // namespace

bool ComponentLoad::isSaturated() const {
  return used() > (queueDelay > kLongQueue ? kNearlySaturated : kSaturated);
}

void markJams(const Graph& graph, Loads& loads) {
  if (std::ranges::any_of(loads, &ComponentLoad::isSaturated)) return;
  for (std::size_t source = 0; source < loads.size(); ++source) {
    if (loads[source].blocked <= kHeldBack || loads[source].blocked + loads[source].busy <= kSaturated) continue;
    std::optional<std::size_t> busiest;
    bool liesFurtherDown = false;
    for (std::size_t position = 0; position < loads.size(); ++position) {
      if (!loads[position].rateFrom.contains(source)) continue;
      liesFurtherDown = liesFurtherDown || loads[position].blocked > kHeldBack;
      if (!busiest || loads[position].busy > loads[*busiest].busy) busiest = position;
    }
    if (!busiest || liesFurtherDown) continue;
    // In a jam, one executor or another is always at work.
    ComponentLoad& load = loads[*busiest];
    load.isJammed = load.isKeyed && load.meanBusy * graph.components[*busiest].executors > kSaturated;
  }
}

bool ComponentLoadMeter::add(const Graph& graph, const LiveView& view, double time) {
  Sample sample{time, {}};
  for (const GraphComponent& component : graph.components) {
    const auto seen = std::ranges::find(view.components, component.id, &ComponentView::id);
    if (seen == view.components.end() || std::ssize(seen->executors) != component.executors) return false;
    sample.loads.push_back(loadOf(graph, *seen, view));
  }
  samples_.push_back(std::move(sample));
  return true;
}

/// The growth is the slope of least squares, since a source tells its lag only now and then.
std::optional<ComponentLoad::Lag> ComponentLoadMeter::lagOf(std::size_t position) const {
  std::optional<ComponentLoad::Lag> lag = samples_.back().loads[position].lag;
  if (!lag) return std::nullopt;
  double count = 0;
  double times = 0;
  double sizes = 0;
  double squares = 0;
  double products = 0;
  const auto fit = [&](const Sample& sample) {
    const auto& earlier = sample.loads[position].lag;
    if (!earlier) return;
    const double time = sample.time - samples_.back().time;
    const double size = earlier->size - lag->size;
    count += 1;
    times += time;
    sizes += size;
    squares += time * time;
    products += time * size;
  };
  if (lastTaken_) fit(*lastTaken_);
  std::ranges::for_each(samples_, fit);
  const double spread = count * squares - times * times;
  if (spread <= 0) return std::nullopt;
  lag->growth = (count * products - times * sizes) / spread;
  return lag;
}

Loads ComponentLoadMeter::take() {
  Loads means(samples_.back().loads.size(), {.keptShare = 0});
  const auto count = static_cast<double>(samples_.size());
  for (std::size_t position = 0; position < means.size(); ++position) {
    ComponentLoad& mean = means[position];
    for (const Sample& sample : samples_) {
      const ComponentLoad& load = sample.loads[position];
      for (const auto figure :
           {&ComponentLoad::rate, &ComponentLoad::busy, &ComponentLoad::meanBusy, &ComponentLoad::blocked,
            &ComponentLoad::cores, &ComponentLoad::queueDelay, &ComponentLoad::keptShare}) {
        mean.*figure += load.*figure / count;
      }
      for (const auto& [source, rate] : load.rateFrom) mean.rateFrom[source] += rate / count;
    }
    mean.isKeyed = samples_.back().loads[position].isKeyed;
    mean.lag = lagOf(position);
  }
  lastTaken_ = std::move(samples_.back());
  samples_.clear();
  return means;
}

}  // namespace bora::internal
