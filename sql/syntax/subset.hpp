// The part of PostgreSQL's grammar that Bora runs.
#pragma once

#include "sql/syntax/parse_tree.hpp"

namespace bora::sql::syntax {

/// Throws a `QueryError` at the first node, field or enumerator that is not on the list of those that binding gives a
/// meaning to. Thus no part of a query can be passed over in silence.
void refuseUnsupported(const Node& node, const Tokens& tokens);

}  // namespace bora::sql::syntax
