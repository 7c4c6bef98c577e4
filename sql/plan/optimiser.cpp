#include "sql/plan/optimiser.hpp"

namespace bora::sql {

Relation optimise(Relation relation) {
  return pruneColumns(pushConditionsDown(std::move(relation)));
}

}  // namespace bora::sql
