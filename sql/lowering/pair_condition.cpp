#include "sql/lowering/pair_condition.hpp"

namespace bora::sql {

bool PairCondition::operator()(const Tuple& left, const Tuple& right) {
  if (!evaluator_) {
    evaluator_ = std::make_shared<Evaluator>(condition_);
    forEachColumn(condition_, [this](const Expression& value) { reads_.emplace(value.column, value.type); });
    row_.resize(leftWidth_ + right.size());
  }
  auto read = reads_.begin();
  const auto readFrom = [&](const Tuple& tuple, std::size_t next, std::size_t end) {
    Decoder in{detail::TupleAccess::payload(tuple)};
    for (; read != reads_.end() && read->first < end; next = (read++)->first + 1) {
      if (read->first > next) in.readEncoded(read->first - next);
      new (&row_[read->first]) Datum(decode(in, read->second));  // in place, as in `StepRunner`
    }
  };
  readFrom(left, 0, leftWidth_);
  readFrom(right, leftWidth_, row_.size());
  try {
    return evaluator_->holds(row_);
  } catch (const QueryError& error) {
    failRun(error, script_);
  }
}

}  // namespace bora::sql
