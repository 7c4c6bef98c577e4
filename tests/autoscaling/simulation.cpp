#include "tests/autoscaling/simulation.hpp"

#include <algorithm>
#include <cmath>

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 500ms;
constexpr double kTickSeconds = 0.5;
constexpr std::size_t kTicksInView = 10;
constexpr auto kPause = 2s;
constexpr double kNoise = 0.2;
/// About as on a cluster, where two executors get 75% busy and three 65%.
constexpr double kJamExponent = -0.35;
constexpr double kSpoutCost = 1e-6;
/// It sorts before every bolt's.
constexpr const char* kSpout = "a-spout";

bool isSampler(const SimulatedBolt& bolt) {
  return bolt.id.ends_with(".sampler");
}

double busiestShare(const SimulatedBolt& bolt) {
  const double hot = bolt.hotShare.value_or(0);
  return hot + (1 - hot) / bolt.executors;
}

}  // namespace

Simulation::Simulation(std::vector<SimulatedBolt> chain, Lag shownLag, std::uint64_t seed)
    : bolts(std::move(chain)), lag(shownLag), random_(seed) {}

double Simulation::noise() {
  return std::uniform_real_distribution{1 - kNoise, 1 + kNoise}(random_);
}

void Simulation::flow(double rate) {
  // For each tuple of the spout, with nothing shed: a bolt's inputs, and the seconds of its busiest executor.
  std::vector<Activity> tick{{.rate = 1, .busiest = kSpoutCost, .others = kSpoutCost}};
  double inputs = 1;
  std::size_t firstSampled = bolts.size() + 1;
  for (const SimulatedBolt& bolt : bolts) {
    const double slowdown = bolt.cores ? std::max(bolt.executors / *bolt.cores, 1.0) : 1;
    const double work = inputs * bolt.cost * slowdown * noise();
    tick.push_back({inputs, work * busiestShare(bolt), work * (1 - bolt.hotShare.value_or(0)) / bolt.executors});
    inputs *= isSampler(bolt) ? errorGoalRate : bolt.selectivity;
    if (isSampler(bolt)) firstSampled = tick.size();
  }
  const auto scale = [](std::span<Activity> activities, double factor) {
    for (Activity& it : activities) it = {it.rate * factor, it.busiest * factor, it.others * factor};
  };
  const auto busiestOf = [](std::span<Activity> all) { return std::ranges::max(all, {}, &Activity::busiest).busiest; };

  const double offered = rate + backlog / kTickSeconds;
  if (shedsForLatency) {
    const std::span<Activity> sampled = std::span{tick}.subspan(firstSampled);
    const double allWouldTake = offered * busiestOf(sampled);
    latencyShare = allWouldTake > (latencyShare < 1 ? 0.9 : 1) ? 0.8 / allWouldTake : 1;
    scale(sampled, latencyShare);
  }
  double taken = std::min({offered, pendingLimit, 1 / busiestOf(tick)});
  for (std::size_t i = 0; i < bolts.size(); ++i) {
    if (bolts[i].jams) taken = std::min(taken, std::pow(bolts[i].executors, kJamExponent) / tick[i + 1].busiest);
  }
  backlog = (offered - taken) * kTickSeconds;
  scale(tick, taken);
  if (taken < offered) tick.front().blocked = 1 - tick.front().busiest;
  ticks_.push_back(std::move(tick));
  if (ticks_.size() > kTicksInView) ticks_.pop_front();
}

Simulation::Activity Simulation::recent(std::size_t rank) const {
  Activity mean;
  for (const std::vector<Activity>& tick : ticks_) {
    for (const auto figure : {&Activity::rate, &Activity::busiest, &Activity::others, &Activity::blocked}) {
      mean.*figure += tick[rank].*figure / static_cast<double>(ticks_.size());
    }
  }
  return mean;
}

double Simulation::busy(std::size_t bolt) const {
  return recent(bolt + 1).busiest;
}

Graph Simulation::graph() const {
  Graph graph;
  graph.components.push_back({.id = kSpout, .isSpout = true});
  for (const SimulatedBolt& bolt : bolts) {
    graph.components.push_back(
        {.id = bolt.id, .executors = bolt.executors, .rank = graph.components.size(), .autoscale = bolt.bounds});
  }
  auto& components = graph.components;
  std::ranges::sort(components, {}, &GraphComponent::id);
  for (GraphComponent& bolt : std::span{components}.subspan(1)) {
    const auto source = std::ranges::find(components, bolt.rank - 1, &GraphComponent::rank);
    bolt.sources = {static_cast<std::size_t>(source - components.begin())};
  }
  return graph;
}

LiveView Simulation::view() const {
  LiveView view{
      .name = "it", .id = "id", .status = "ACTIVE", .span = kTickSeconds * static_cast<double>(ticks_.size())};
  for (std::size_t rank = 0; rank <= bolts.size(); ++rank) {
    const Activity activity = recent(rank);
    const SimulatedBolt* const bolt = rank == 0 ? nullptr : &bolts[rank - 1];
    const int count = bolt == nullptr ? 1 : bolt->executors;
    ComponentView component;
    component.id = bolt == nullptr ? kSpout : bolt->id;
    component.isSpout = bolt == nullptr;
    component.busy = (activity.busiest + (count - 1) * activity.others) / count;
    component.executors.resize(static_cast<std::size_t>(count));
    for (ExecutorView& executor : component.executors) executor.busy = activity.others;
    component.executors.front().busy = activity.busiest;
    component.executors.front().blocked = activity.blocked;
    if (bolt == nullptr) {
      component.rates.emitted = activity.rate;
      if (lag == Lag::Records) component.lagRecords = backlog;
    } else {
      component.rates.executed = activity.rate;
      component.cores = std::min(bolt->cores.value_or(0), component.busy * count);
      component.inputs.push_back(
          {{.rates = component.rates}, view.components.back().id, "default", bolt->hotShare ? "fields" : "shuffle"});
    }
    view.components.push_back(std::move(component));
  }
  view.components.back().sampling = {.rate = errorGoalRate * latencyShare,
                                     .goal = GoalView{.goal = {}, .latencyShare = latencyShare}};
  return view;
}

void Simulation::rebalance(const std::vector<ScalingStep>& decided) {
  for (const ScalingStep& step : decided) {
    steps.push_back(step);
    if (refusal.empty()) std::ranges::find(bolts, step.component, &SimulatedBolt::id)->executors = step.to;
  }
  lastRefusal_ = refusal;
  ++generation_;
  pausedUntil_ = now_ + kPause;
  ticks_.clear();
}

int Simulation::run(double rate, std::chrono::seconds time) {
  const std::uint64_t first = generation_;
  for (const TimePoint end = now_ + time; now_ < end; now_ += kTick) {
    const bool isPaused = now_ < pausedUntil_;
    if (isPaused) {
      backlog += rate * kTickSeconds;
    } else {
      flow(rate * noise());
    }
    TopologyReport report{.name = "it",
                          .id = "id",
                          .status = "ACTIVE",
                          .generation = generation_,
                          .settled = !isPaused,
                          .graph = graph(),
                          .refusal = lastRefusal_};
    LiveView seen = view();
    distort(report, seen);
    const Autoscaler::Decision decision = autoscaler_.decide(report, seen, now_);
    remarks.insert(remarks.end(), decision.remarks.begin(), decision.remarks.end());
    if (!decision.steps.empty()) rebalance(decision.steps);
  }
  return static_cast<int>(generation_ - first);
}

}  // namespace bora::internal
