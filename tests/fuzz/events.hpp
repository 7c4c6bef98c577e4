// The rows that queries and operators are run on.
#pragma once

#include "tests/sql_queries/memory_tables.hpp"

namespace bora::fuzz {

inline const sql::Schema kEventSchema{{"k", sql::Type::Text},
                                      {"n", sql::Type::Integer},
                                      {"x", sql::Type::Double},
                                      {"ts", sql::Type::Timestamp},
                                      {"b", sql::Type::Boolean}};
inline constexpr std::size_t kEventTimeColumn = 3;

/// About a second apart, and a little out of order.
inline test::Rows events(int from, int to) {
  test::Rows rows;
  for (int row = from; row < to; ++row) {
    const Time time{std::chrono::seconds{1'700'000'000 + row - (row % 3 == 2 ? 2 : 0)}};
    rows.push_back({row % 3 == 0 ? "a" : "b", row % 5, 1.5 * row, time, row % 2 == 0});
  }
  return rows;
}

}  // namespace bora::fuzz
