// What is kept of one estimator, from the notes of its tasks.
#pragma once

#include <deque>

#include "monitor/live_view.hpp"
#include "sampling-bolts/manager/notes.hpp"

namespace bora::internal {

class EstimatorBook {
 public:
  /// Ignores a note that is damaged. Those of earlier generations are forgotten, as the tasks are no longer the same.
  void hear(const NoteReading& note, std::uint64_t generation, Moment now);

  /// Unset until a task has reported, and so for any component but an estimator.
  [[nodiscard]] std::optional<SamplingView> sampling() const;
  /// The points after `since`, of the largest group first.
  [[nodiscard]] std::vector<EstimateSeries> series(Moment since) const;

 private:
  static constexpr std::size_t kMaxGroups = 6;
  static constexpr std::size_t kMaxPoints = 600;

  /// One of the groups that are charted.
  struct Charted {
    std::string group;
    int author = 0;
    /// Its population, halved each time that its task's largest groups lack it.
    double size = 0;
    /// By aggregate.
    std::map<std::string, std::deque<EstimatePoint>> points{};
  };

  void chart(int author, const Estimates& estimates, Moment now);
  /// Null if the row's group is too small to be charted.
  Charted* placeFor(const EstimateRow& row);

  std::uint64_t generation_ = 0;
  // By task.
  std::map<int, TaskReport> reports_;
  std::map<int, Estimates> estimates_;
  std::vector<Charted> charted_;
};

}  // namespace bora::internal
