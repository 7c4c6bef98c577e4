#include "sql/lowering/pair_condition.hpp"

namespace bora::sql {

bool PairCondition::operator()(const Tuple& left, const Tuple& right) {
  if (!evaluator_) {
    evaluator_ = std::make_shared<Evaluator>(condition_);
    noteColumns(condition_);
    row_.resize(leftWidth_ + right.size());
  }
  for (const auto& [index, type] : reads_) {
    Decoder in{(index < leftWidth_ ? left.get<Encoded>(index) : right.get<Encoded>(index - leftWidth_)).bytes};
    row_[index] = decode(in, type);
  }
  try {
    return evaluator_->holds(row_);
  } catch (const QueryError& error) {
    failRun(error, script_);
  }
}

void PairCondition::noteColumns(const Expression& expression) {
  if (expression.kind == Expression::Kind::Column) reads_.emplace(expression.column, expression.type);
  for (const Expression& argument : expression.arguments) noteColumns(argument);
}

}  // namespace bora::sql
