#include <cstdlib>

#include <gtest/gtest.h>

#include "tests/sql_expressions/written.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  if (void* const memory = std::malloc(size)) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
  std::free(memory);
}

namespace bora::sql::test {
namespace {

TEST(SqlEvaluator, AllocatesNothingAfterTheFirstRow) {
  for (const std::string_view text : {
           "CASE WHEN i IN (1, 7) AND d < i THEN round(d / 3, 2) ELSE coalesce(nothing, 0) END",
           "upper(repeat(s, 20)) || lpad(s, 50, 'xy') || replace(reverse(s), 'G', 'a long replacement')",
           "concat_ws(', ', i, d, b, ts, ts - TIMESTAMP '2020-01-01')",
           "repeat(s, 9) ILIKE '%ÖßE_r%'",
           "to_char(date_trunc('week', ts AT TIME ZONE 'America/Argentina/Buenos_Aires'), 'FMDay, DD Month YYYY')",
           "CAST(CAST(ts AS text) AS timestamp) + CAST(i || ' hours' AS interval)",
       }) {
    const Expression expression = parsed(text);
    const std::size_t atStart = allocations;
    Evaluator evaluator{expression};
    ASSERT_FALSE(evaluator.evaluate(sampleRow()).isNull) << text;
    const std::size_t afterFirst = allocations;
    ASSERT_GT(afterFirst, atStart) << "allocations are not counted";
    for (int row = 0; row < 3; ++row) static_cast<void>(evaluator.evaluate(sampleRow()));
    EXPECT_EQ(allocations, afterFirst) << text;
  }
}

}  // namespace
}  // namespace bora::sql::test
