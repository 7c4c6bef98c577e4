// `ERROR WITHIN x% AT CONFIDENCE y%` and `WITHIN n MILLISECONDS`, which PostgreSQL's parser does not know.
#pragma once

#include "sql/plan/relation.hpp"
#include "sql/syntax/tokens.hpp"

namespace bora::sql::syntax {

/// Takes a statement's goal out of its tokens. Throws `QueryError`.
[[nodiscard]] std::optional<EstimateGoal> takeGoal(Tokens& tokens);

}  // namespace bora::sql::syntax
