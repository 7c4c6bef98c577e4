// `GROUP BY`, windows and aggregates.
#pragma once

#include "sql/syntax/scope.hpp"

namespace bora::sql::syntax {

/// Collects the keys and the aggregates of one `SELECT`. All of its functions throw `QueryError`.
///
/// What follows the grouping is bound in two steps. First it is bound on a wide row that never exists: the input's
/// columns, and after them those that the `Aggregate` adds to its keys. Then `regroup` moves it to the `Aggregate`'s
/// own row, by putting keys in place of the expressions that equal them.
class Grouping {
 public:
  Grouping(Context& context, const Scope& scope, const Schema& input, std::optional<EstimateGoal> estimate);

  /// These two come before all else.
  void addKey(Expression key);
  void setWindow(const Node& call);

  /// These give columns of the wide row. An estimate's bounds are in the two columns after it.
  [[nodiscard]] Expression aggregate(const Node& call);
  /// For `window_start` and `window_end`, if there are windows.
  [[nodiscard]] std::optional<Expression> windowBound(const Name& name) const;
  /// For a call that repeats the one in `GROUP BY`.
  [[nodiscard]] std::optional<Expression> windowStart(const Node& call);
  [[nodiscard]] static Expression reliable(Position position);

  /// The column of the wide row from which on all are aggregates.
  [[nodiscard]] std::size_t firstAggregate() const { return inputNames_.size() + (operation_.windowing ? 2 : 0); }
  [[nodiscard]] bool isEstimated() const { return operation_.estimate.has_value(); }

  /// Only once all aggregates are known.
  void regroup(Expression& expression) const;
  [[nodiscard]] Relation above(Relation input, Position position) const;

 private:
  [[nodiscard]] std::size_t columnsPerCall() const { return isEstimated() ? 3 : 1; }
  [[nodiscard]] Type typeOf(const AggregateCall& call) const;
  [[nodiscard]] Schema schema() const;

  Context& context_;
  const Scope& scope_;
  std::vector<std::string> inputNames_;
  Aggregate operation_;
};

[[nodiscard]] bool isAggregate(const Node& node);
/// Whether it calls `tumble`, `hop` or `session`.
[[nodiscard]] bool isWindow(const Node& node);
/// Those of aggregates and of windows.
[[nodiscard]] std::vector<std::string> groupingFunctionNames();
/// Throws `QueryError` if a call has `*`, `DISTINCT` or `FILTER`.
void refuseAggregateSyntax(const Node& call);

[[nodiscard]] Windowing bindWindow(const Node& call, const Scope& scope, Context& context);
[[nodiscard]] bool isSameShape(const Windows& left, const Windows& right);

}  // namespace bora::sql::syntax
