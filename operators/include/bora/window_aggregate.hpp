// Incremental aggregates by window and group. See docs/windows.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread.
#pragma once

#include <bora/aggregator.hpp>
#include <bora/component.hpp>
#include <bora/windows.hpp>

namespace bora {

/// When a window gives a result, or pane, besides the one at the watermark. What is set combines: whichever comes
/// first gives a pane, if the window has tuples that no pane has reported. Periods go by the machine's clock, and end
/// at their multiples from the epoch.
///
///   bora::Trigger{.earlyPeriod = 1s, .lateCount = 100}
struct Trigger {
  /// Before the watermark reaches the window's end: at the end of each period, and after so many tuples.
  std::optional<std::chrono::nanoseconds> earlyPeriod{};
  std::optional<std::int64_t> earlyCount{};
  /// After that, within the allowed lateness. With neither, each late tuple gives a pane.
  std::optional<std::chrono::nanoseconds> latePeriod{};
  std::optional<std::int64_t> lateCount{};
};

/// How the panes of one window relate.
enum class Refinement : std::uint8_t {
  /// Each has only the tuples since the last.
  Discarding,
  /// Each has all the window's tuples so far.
  Accumulating,
  /// Like `Accumulating`, after the panes that it replaces have been emitted again with `retract` set.
  Retracting,
};

namespace detail {

/// What a `WindowAggregate` was asked for.
struct WindowQuery {
  enum class Function : std::uint8_t { Count, CountOf, Sum, Mean, Min, Max, Variance, Top, Custom };
  struct Aggregate {
    Function function = Function::Count;
    std::string field{};
    std::int64_t k = 0;
    Fields carried{};
    std::shared_ptr<const AnyAggregator> custom{};
  };

  Windows windows;
  Fields groupBy{};
  std::vector<Aggregate> aggregates{};
  bool byProcessingTime = false;
  std::optional<std::chrono::nanoseconds> lateness{};
  std::optional<Trigger> trigger{};
  std::optional<Refinement> refinement{};
};

}  // namespace detail

namespace internal {
class WindowTask;
}

/// Aggregates each group's tuples by window, in managed state.
///
///   builder.setBolt("delays", bora::WindowAggregate{bora::Sliding{24h, 1h}}.groupBy({"carrier"}).mean("delay"), 2)
///       .fieldsGrouping("flights", {"carrier"});
///
/// It emits the group's fields, `window_start`, `window_end` and the aggregates in the order asked. With
/// `allowLateness`, `trigger` or `refine`, `timing` ("early", "on-time" or "late") and `retract` follow. Tuples whose
/// windows have all closed go to `kLateStream`. All the tuples of a group must reach one task. The built-in aggregates
/// skip nulls and NaNs, are null if nothing else came, and ignore sampling weights.
class WindowAggregate : public Bolt {
 public:
  explicit WindowAggregate(Windows windows) : query_{std::move(windows)} {}

  /// Without this, the whole input is one group.
  WindowAggregate& groupBy(Fields fields);

  /// Adds `count`, the number of tuples.
  WindowAggregate& count();
  /// Adds `count_FIELD`, the number of values.
  WindowAggregate& count(std::string field);
  /// Adds `sum_FIELD`, which is an exact integer if all the values are integers.
  WindowAggregate& sum(std::string field);
  /// Adds `mean_FIELD`.
  WindowAggregate& mean(std::string field);
  /// Adds `min_FIELD`.
  WindowAggregate& min(std::string field);
  /// Adds `max_FIELD`.
  WindowAggregate& max(std::string field);
  /// Adds `variance_FIELD`, the sample variance, which is null for a single value.
  WindowAggregate& variance(std::string field);
  /// Adds `top_FIELD`: a list of the `k` tuples with the greatest `field`, greatest first. Each is a map from `field`
  /// and the `carried` fields to their values. Ties go to the least carried values.
  WindowAggregate& top(std::int64_t k, std::string field, Fields carried = {});
  /// Adds the fields of an aggregate of your own.
  template <Aggregator A>
  WindowAggregate& aggregate(A aggregator) {
    query_.aggregates.push_back({.function = detail::WindowQuery::Function::Custom,
                                 .custom = std::make_shared<detail::AggregatorOf<A>>(std::move(aggregator))});
    return *this;
  }

  /// Places each tuple by the machine's clock when it arrives, and not by its event time.
  WindowAggregate& byProcessingTime();
  /// Keeps each window open until the watermark is this far past its end.
  WindowAggregate& allowLateness(std::chrono::nanoseconds lateness);
  WindowAggregate& trigger(const Trigger& trigger);
  /// The default is `Refinement::Accumulating`.
  WindowAggregate& refine(Refinement refinement);

  void declareOutputFields(OutputDeclarer& out) override;
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void onTimer(const Timer& timer, Collector& out) override;
  void onWatermark(Time watermark, Collector& out) override;
  void finish(Collector& out) override;

 private:
  detail::WindowQuery query_;
  std::shared_ptr<internal::WindowTask> task_;  // null in a prototype, so tasks never share it
};

}  // namespace bora
