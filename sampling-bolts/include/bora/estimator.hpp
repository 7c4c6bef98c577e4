// Aggregates of a sampled stream, with error bars. See docs/estimators.md.
// Set it up on the thread that builds the topology. Each task runs its own copy.
#pragma once

#include <bora/component.hpp>
#include <bora/goal.hpp>
#include <bora/windows.hpp>

namespace bora {
namespace detail {

/// What an `Estimator` was asked for.
struct Query {
  enum class Function : std::uint8_t { Count, Sum, Mean, Proportion, Variance, Quantile, Min, Max, Distinct };
  struct Aggregate {
    Function function = Function::Count;
    /// Empty for a count.
    std::string field{};
    /// Of a quantile.
    double rank = 0;
  };

  Fields groupBy;
  std::vector<Aggregate> aggregates;
  std::optional<Windows> windows{};
  Goal goal{};
};

}  // namespace detail

namespace internal {
class EstimatorTask;
}

/// Estimates what the aggregates would have been without the samplers above it.
///
///   builder.setBolt("count", bora::Estimator{}.groupBy({"word"}).count(), 2).fieldsGrouping("split", {"word"});
///
/// It emits a row for each group and window: the group's fields; `window_start` and `window_end`, if it has windows;
/// `X`, `X_low`, `X_high` and `X_error` for each aggregate, in the order asked; `reliable`; `sample_size`;
/// `population_size`; and `goal_met`, after `within`. All the tuples of a group must reach one task. Aggregates of a
/// field skip nulls and NaNs, and are null if nothing else came.
class Estimator : public Bolt {
 public:
  /// Without this, the whole input is one group.
  Estimator& groupBy(Fields fields);
  /// Without this, rows come when input ends. Tuples whose windows have all closed go to `kLateStream`.
  Estimator& window(Windows windows);

  /// Adds `count`, the number of tuples.
  Estimator& count();
  /// Adds `sum_FIELD`.
  Estimator& sum(std::string field);
  /// Adds `mean_FIELD`.
  Estimator& mean(std::string field);
  /// Adds `proportion_FIELD`: the share of values that are true or 1, where the others are false or 0.
  Estimator& proportion(std::string field);
  /// Adds `variance_FIELD`, with n - 1 as its divisor.
  Estimator& variance(std::string field);
  /// Adds `p99_FIELD` for a `rank` of 0.99, and `p99_9_FIELD` for 0.999: the least value with that share at or below
  /// it.
  Estimator& quantile(std::string field, double rank);
  /// Adds `min_FIELD`. A sample bounds it only from above.
  Estimator& min(std::string field);
  /// Adds `max_FIELD`. A sample bounds it only from below.
  Estimator& max(std::string field);
  /// Adds `distinct_FIELD`, which is exact up to 100,000 values. No sample can tell it: see `ApproxDistinct`.
  Estimator& distinct(std::string field);

  /// Of the intervals, and of `within`. The default is 0.95.
  Estimator& confidence(double level);

  /// Goals, for which Bora samples the input as it sees fit. The first one called is kept when they conflict. See
  /// docs/goals.md. `error` is relative: 0.02 for 2%.
  Estimator& within(double error, std::optional<double> level = std::nullopt);
  Estimator& withLatency(std::chrono::nanoseconds latency);
  Estimator& withCpu(double cores);

  /// For the planner.
  [[nodiscard]] const detail::Query& query() const { return query_; }

  void declareOutputFields(OutputDeclarer& out) override;
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void tick(Collector& out) override;
  void onTimer(const Timer& timer, Collector& out) override;
  void onWatermark(Time watermark, Collector& out) override;
  void snapshot(const Checkpoint& checkpoint) override;
  void finish(Collector& out) override;

 private:
  Estimator& add(detail::Query::Aggregate aggregate);
  Estimator& rankNext(Goal::Kind kind);

  detail::Query query_;
  std::shared_ptr<internal::EstimatorTask> task_;  // null in a prototype, so tasks never share it
};

}  // namespace bora
