// Averages the views of a running topology into what the autoscaler needs to know of each component.
#pragma once

#include "coordination/graph.hpp"
#include "monitor/live_view.hpp"

namespace bora::internal {

/// Means over some seconds.
struct ComponentLoad {
  /// Tuples in a second: a bolt's inputs, or what a spout emits.
  double rate = 0;
  /// A bolt's `rate`, by the position of the source.
  std::map<std::size_t, double> rateFrom{};

  // Shares of the time.

  /// Of the executor that limits the component: the busiest, or the mean where a shuffle keeps them even.
  double busy = 0;
  double meanBusy = 0;
  /// Of the executor that is held back most.
  double blocked = 0;

  double cores = 0;
  double queueDelay = 0;
  /// For a goal's sampler: what it keeps for a latency goal's sake. Otherwise 1.
  double keptShare = 1;

  /// The tuples that wait at a spout's source, by the end.
  struct Lag {
    double size = 0;
    /// In a second.
    double growth = 0;
  };
  std::optional<Lag> lag{};

  /// Whether each tuple must go to a certain executor.
  bool isKeyed = false;
  /// Whether it holds its source back although no executor is always busy. See `markJams`.
  bool isJammed = false;

  /// The share of what it can take that it takes.
  [[nodiscard]] double used() const { return isJammed ? 1 : busy; }
  /// Whether it has no time to spare. A full queue shows that even where credit comes a little late.
  [[nodiscard]] bool isSaturated() const;
  /// The `rate` at which it would have none.
  [[nodiscard]] double capacity() const { return busy > 0 ? rate / used() : 0; }
};

/// In the order of the graph's components.
using Loads = std::vector<ComponentLoad>;

/// A component that is blocked for more of its time is held back.
inline constexpr double kHeldBack = 0.25;

/// The queues of a slow bolt hold only a few tuples. Under a fields grouping, its source then waits at one that is full
/// while others run dry. This finds such a bolt where nothing else explains the wait.
void markJams(const Graph& graph, Loads& loads);

class ComponentLoadMeter {
 public:
  /// `time` is in seconds from any start. Returns false, and adds nothing, unless `view` has all executors of `graph`.
  [[nodiscard]] bool add(const Graph& graph, const LiveView& view, double time);
  /// Of what was added, which must be something. Starts afresh, but the next growth of a lag counts from here.
  Loads take();

 private:
  struct Sample {
    double time = 0;
    Loads loads;
  };

  [[nodiscard]] std::optional<ComponentLoad::Lag> lagOf(std::size_t position) const;

  std::optional<Sample> lastTaken_;
  std::vector<Sample> samples_;
};

}  // namespace bora::internal
