// The part of a join's condition that is tried on each pair of rows.
#pragma once

#include "sql/lowering/steps.hpp"

namespace bora::sql {

/// For a join's `where`. The condition sees the first `leftWidth` fields of the left tuple, and then those of the
/// right. A copy that is made before the first call shares nothing that changes.
class PairCondition {
 public:
  PairCondition(Expression condition, std::size_t leftWidth, Script script)
      : condition_(std::move(condition)), leftWidth_(leftWidth), script_(std::move(script)) {}

  [[nodiscard]] bool operator()(const Tuple& left, const Tuple& right);

 private:
  Expression condition_;
  std::size_t leftWidth_;
  Script script_;
  std::shared_ptr<Evaluator> evaluator_;
  std::map<std::size_t, Type> reads_;
  std::vector<Datum> row_;
};

}  // namespace bora::sql
