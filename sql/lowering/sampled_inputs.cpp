#include "sql/lowering/sampled_inputs.hpp"

#include <algorithm>

#include "sql/plan/optimiser.hpp"

namespace bora::sql {
namespace {

bool isCombining(const Relation& relation) {
  const auto* sort = std::get_if<Sort>(&relation.operation);
  return std::holds_alternative<Aggregate>(relation.operation) ||
         (sort != nullptr && (sort->limit || sort->offset > 0));
}

void checkJoin(const Join& join, const Relation* left, const Relation* right) {
  if (left != nullptr && right != nullptr) {
    throw QueryError{right->position,
                     "nothing can be estimated from a join of two samples, whose rows are not independent; sample only "
                     "the larger table"};
  }
  const Relation& sample = left != nullptr ? *left : *right;
  if (left != nullptr ? keepsRight(join.kind) : keepsLeft(join.kind)) {
    throw QueryError{sample.position,
                     "nothing can be estimated from this outer join, since a row would lack a match when the sample "
                     "merely dropped it; sample only a side that is never padded with nulls"};
  }
}

}  // namespace

const Relation* sampleIn(const Relation& relation) {
  if (std::holds_alternative<Sample>(relation.operation)) return &relation;
  for (const Relation& input : relation.inputs) {
    if (const Relation* sample = sampleIn(input)) return sample;
  }
  return nullptr;
}

void checkEstimable(const Relation& relation) {
  const Relation* const sample = sampleIn(relation);
  if (sample == nullptr) return;
  if (isCombining(relation)) {
    throw QueryError{sample->position,
                     "nothing can be estimated from a sample that has been through GROUP BY, DISTINCT or LIMIT, whose "
                     "rows have no weights; use ERROR WITHIN in place of TABLESAMPLE"};
  }
  if (const auto* join = std::get_if<Join>(&relation.operation)) {
    checkJoin(*join, sampleIn(relation.inputs[0]), sampleIn(relation.inputs[1]));
  }
  for (const Relation& input : relation.inputs) checkEstimable(input);
}

bool combinesRows(const Relation& relation) {
  return isCombining(relation) || std::ranges::any_of(relation.inputs, combinesRows);
}

}  // namespace bora::sql
