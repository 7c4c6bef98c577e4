// From the text of a script to its queries.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// Parses all statements, resolves their names and checks their types, in order. `CREATE TABLE` goes to `catalog`.
/// Throws `QueryError`.
[[nodiscard]] std::vector<Query> analyse(std::string_view script, Catalog& catalog);

}  // namespace bora::sql
