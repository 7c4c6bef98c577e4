// Turns a group into the results of its row, and tells the sampling manager how good they are.
#pragma once

#include <bora/state.hpp>

#include "operators/aggregate/window_host.hpp"
#include "sampling-bolts/estimators/group.hpp"
#include "sampling-bolts/estimators/intervals.hpp"
#include "sampling-bolts/estimators/skew_history.hpp"

namespace bora::internal {

struct Aim;
class EstimatesPoster;
class GoalLink;
class Quantiles;

class RowWriter {
 public:
  /// `link` may be null. All must outlast this.
  RowWriter(const detail::Query& query, const Columns& columns, GoalLink* link, EstimatesPoster& poster,
            TaskContext& context);

  /// A value for each of `resultFields`. `othersWeight` is the greatest that the task saw in the window.
  Values resultsOf(const Group& group, const PaneName& pane, double othersWeight);
  /// Those of an input without tuples.
  [[nodiscard]] Values emptyResults(bool isSampled) const;

 private:
  /// What the aggregates of one row add up to.
  struct Verdict {
    bool reliable = true;
    double error = 0;
    double neededRate = 0;
    std::optional<double> neededRateInBlocks{};
  };

  /// Unset for null.
  std::optional<Estimate> estimate(std::size_t position, const Group& group, const Setting& setting);
  [[nodiscard]] double neededRate(std::size_t position, const Group& group, const Aim& aim);
  const Quantiles& quantilesOf(const Accumulator& values);
  void appendSummary(Values& row, const Group& group, const Verdict& verdict) const;
  void tellManager(const Group& group, const PaneName& pane, const Verdict& verdict) const;

  const detail::Query& query_;
  const Columns& columns_;
  GoalLink* link_;
  EstimatesPoster& poster_;
  Confidence confidence_;
  std::optional<double> errorGoal_;
  std::optional<ValueState<SkewHistory>> histories_;  // unset if there is only one window
  /// Shared by the quantiles of one field in one row.
  std::shared_ptr<const Quantiles> quantiles_;
  const Accumulator* quantilesOf_ = nullptr;
};

}  // namespace bora::internal
