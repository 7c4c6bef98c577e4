// How an `Estimator` answers one aggregate call.
#pragma once

#include <bora/estimator.hpp>

#include "sql/plan/relation.hpp"

namespace bora::sql {

class EstimatedCall {
 public:
  /// Throws `QueryError` for what no sample can tell, or not to that goal. `call` must outlast this.
  EstimatedCall(const AggregateCall& call, const EstimateGoal& goal);

  /// The number that the estimator needs of each row. Unset if it only counts them.
  [[nodiscard]] std::optional<Expression> input() const;
  /// `field` has `input()`.
  void addTo(Estimator& estimator, const std::string& field) const;
  /// The value and its two bounds, from the estimator's, which begin at the column `first`. An open bound is null.
  [[nodiscard]] std::array<Expression, 3> results(std::size_t first, const Expression& isReliable) const;

 private:
  /// Percentiles at the very ends are `Min` and `Max`.
  AggregateCall::Kind kind_;
  const AggregateCall* call_;
};

}  // namespace bora::sql
