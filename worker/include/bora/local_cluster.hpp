// Runs a topology inside this process, on the engine that `bora run` and the cluster use.
// Any thread may call a `LocalCluster`, but its own tasks must not wait for it or destroy it.
#pragma once

#include <bora/stats.hpp>
#include <bora/topology_builder.hpp>

namespace bora {
namespace internal {
class LocalRun;
}

/// One running topology.
///
///   bora::TopologyStats stats = bora::LocalCluster{builder, config}.wait();
class LocalCluster {
 public:
  /// Checks the topology and starts it, from the last checkpoint if it has a `state.dir`. Throws `Error`.
  explicit LocalCluster(const TopologyBuilder& builder, const Config& config = {});
  LocalCluster(const LocalCluster&) = delete;
  LocalCluster& operator=(const LocalCluster&) = delete;
  /// Kills the topology if it still runs, and waits for its threads.
  ~LocalCluster();

  /// Waits until every task has ended. Throws `Error` if the topology failed.
  TopologyStats wait();
  /// Whether every task ended within `limit`.
  [[nodiscard]] bool waitFor(std::chrono::nanoseconds limit);

  /// Stops and restarts calls of `nextTuple`. Acks and ticks still arrive.
  void deactivate();
  void activate();
  /// Ends the spouts as if they had finished: tuples in flight are processed, and bolts `finish`.
  void drain();
  /// Like `drain`, but bolts only `flush`. With a `state.dir`, the next run goes on from there.
  void suspend();
  /// Stops each task at its next return to the engine. Tuples in flight are dropped.
  void kill();

  /// The topology's notes, with the operator as their author. See <bora/board.hpp>.
  Board& board();
  [[nodiscard]] TopologyStats stats() const;
  /// Why the topology failed, as soon as it has.
  [[nodiscard]] std::optional<std::string> failure() const;

 private:
  std::unique_ptr<internal::LocalRun> run_;
};

}  // namespace bora
