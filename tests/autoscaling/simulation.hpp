// A spout and a chain of bolts as a noisy fluid, with an `Autoscaler` whose steps are taken after a pause.
#pragma once

#include <deque>
#include <functional>
#include <random>

#include "nimbus/autoscaler.hpp"

namespace bora::internal {

struct SimulatedBolt {
  std::string id;
  /// Seconds for each tuple.
  double cost = 0;
  int executors = 1;
  std::optional<ScaleBounds> bounds = ScaleBounds{1, 64, std::chrono::seconds{30}};
  /// Outputs for each input.
  double selectivity = 1;
  /// The share of its input that has one key. Unset for a shuffle.
  std::optional<double> hotShare{};
  /// The most that its executors get, if it computes. Unset if it waits.
  std::optional<double> cores{};
  /// Whether its queues are so short that each further executor adds less.
  bool jams = false;
};

class Simulation {
 public:
  enum class Lag : std::uint8_t { Hidden, Records };

  Simulation(std::vector<SimulatedBolt> chain, Lag shownLag, std::uint64_t seed);

  /// Runs with this many tuples arriving in a second. Returns the number of rebalances.
  int run(double rate, std::chrono::seconds time);
  void failOver() { autoscaler_ = {}; }

  [[nodiscard]] int executors(std::size_t bolt = 0) const { return bolts[bolt].executors; }
  /// Of its busiest executor, lately.
  [[nodiscard]] double busy(std::size_t bolt = 0) const;

  std::vector<SimulatedBolt> bolts;
  Lag lag;
  double backlog = 0;
  /// The most tuples in a second that the spout's pending limit lets through.
  double pendingLimit = 1e18;
  /// These act at a bolt whose id ends in ".sampler". The estimator is the last.
  bool shedsForLatency = false;
  double errorGoalRate = 1;
  double latencyShare = 1;
  /// If set, rebalances are undone for this cause.
  std::string refusal;
  /// Changes what the autoscaler is shown.
  std::function<void(TopologyReport&, LiveView&)> distort = [](TopologyReport&, LiveView&) {};

  std::vector<ScalingStep> steps;
  std::vector<ScalingStep> remarks;

 private:
  /// Of one component in one tick.
  struct Activity {
    double rate = 0;
    double busiest = 0;
    double others = 0;
    double blocked = 0;
  };

  double noise();
  void flow(double rate);
  [[nodiscard]] Activity recent(std::size_t rank) const;
  [[nodiscard]] Graph graph() const;
  [[nodiscard]] LiveView view() const;
  void rebalance(const std::vector<ScalingStep>& decided);

  std::mt19937_64 random_;
  Autoscaler autoscaler_;
  TimePoint now_ = TimePoint{} + std::chrono::hours{1};
  TimePoint pausedUntil_;
  std::uint64_t generation_ = 1;
  std::string lastRefusal_;
  /// The last five seconds, each in the order of the flow.
  std::deque<std::vector<Activity>> ticks_;
};

}  // namespace bora::internal
