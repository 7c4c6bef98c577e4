// Random queries over the tables of a `Dataset`.
#pragma once

#include "tests/sql_differential/dialects.hpp"

namespace bora::sql::test {

struct RandomQuery {
  Sql sql;
  std::vector<Type> types;
  /// The columns whose values must come in the same order.
  std::vector<std::size_t> orderedBy{};
  /// If not empty, Bora must refuse the query with these words.
  std::string refusal{};
};

[[nodiscard]] RandomQuery randomQuery(Dice& dice);

/// The constructs that it notes, beyond those of expressions.
[[nodiscard]] std::vector<std::string> queryConstructs();

}  // namespace bora::sql::test
