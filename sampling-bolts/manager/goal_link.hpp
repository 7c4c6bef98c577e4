// What one task of an estimator tells the sampling manager, and hears from it.
#pragma once

#include <bora/goal.hpp>
#include <bora/task_context.hpp>
#include <bora/windows.hpp>

namespace bora::internal {

/// One row of an estimator. Units are what a sampler keeps or drops: a line, say, and not each of its words.
struct RowOutcome {
  /// The values of `groupBy`, encoded one after the other.
  std::string_view group;
  /// Unset without windows.
  std::optional<Window> window{};
  double populationUnits = 0;
  double sampleUnits = 0;
  /// The worst of its aggregates.
  double relativeError = 0;
  bool reliable = false;
  /// The least rate at which coins would have given every aggregate a reliable interval within `GoalLink::error`,
  /// padding included, as far as this sample shows. It is known for a full sample too. 1 without an error goal.
  double neededRate = 1;
  /// The same for draws in blocks, if this sample was drawn so.
  std::optional<double> neededRateInBlocks{};
};

/// For the task's own thread.
class GoalLink {
 public:
  /// `stated` is the goal in the code. Returns null if neither that nor the config has a goal.
  static std::unique_ptr<GoalLink> make(const Goal& stated, TaskContext& context);
  virtual ~GoalLink() = default;

  /// These follow the operator's changes.
  [[nodiscard]] virtual std::optional<double> error() const = 0;
  [[nodiscard]] virtual double confidence() const = 0;

  /// For each input. Reads no clock but now and then.
  virtual void sawInput(const Tuple& input) = 0;
  virtual void sawRow(const RowOutcome& row) = 0;
  /// After each burst of rows, and from `tick`, which the planner makes sure of.
  virtual void report() = 0;
  /// For an estimator without windows, from `tick`: whether to give `sawRow` its rows so far, without emitting them.
  virtual bool wantsInterimRows() = 0;
};

}  // namespace bora::internal
