// Keeps one estimator task's note of `Estimates` fresh, for those who watch the topology.
#pragma once

#include <bora/task_context.hpp>

#include "operators/aggregate/window_host.hpp"
#include "sampling-bolts/estimators/query.hpp"
#include "sampling-bolts/manager/notes.hpp"

namespace bora::internal {

/// For the task's own thread. An input costs it three additions, and a row a look at the few that it holds.
class EstimatesPoster {
 public:
  /// `endsInTime` says that the ends of the query's windows are times.
  EstimatesPoster(const detail::Query& query, bool endsInTime, TaskContext& context);

  /// Returns whether it is time to ask `isDue`, which reads the clock.
  [[nodiscard]] bool sawInput(double weight) {
    kept_ += 1;
    represented_ += weight;
    return --untilClockRead_ <= 0;
  }
  /// `results` has the values of `resultFields`.
  void sawRow(const PaneName& pane, const Values& results, double population, double error, bool isReliable);
  /// For rows that are only a part of the groups', and so tell neither the largest nor the worst error.
  void forgetRows();

  [[nodiscard]] bool isWatched() const;
  [[nodiscard]] bool hasNewRows() const { return !largest_.empty(); }
  [[nodiscard]] bool isDue();
  void post();

 private:
  struct Held {
    /// The group's encoded values.
    std::string key;
    EstimateRow row;
  };

  /// Null if the group is too small.
  Held* placeFor(const PaneName& pane, double population);

  Board& board_;
  Topic<Estimates> topic_;
  bool endsInTime_;
  Estimates note_;
  std::chrono::steady_clock::time_point dueAt_;

  // Since the last note.
  double kept_ = 0;
  double represented_ = 0;
  std::vector<Held> largest_;

  std::int64_t untilClockRead_ = 1;
  std::string key_;
};

}  // namespace bora::internal
