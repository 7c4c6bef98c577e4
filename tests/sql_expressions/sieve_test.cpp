// A sieve against the evaluator.
#include "sql/expression/sieve.hpp"

#include <random>

#include <gtest/gtest.h>

#include "tests/sql_expressions/written.hpp"

namespace bora::sql::test {
namespace {

/// The sample row, with its integers and its time drawn anew for each record, and some of those null or kept secret.
struct RandomRun {
  RandomRun(std::mt19937_64& random, bool hasSecrets)
      : records(1 + (random() % internal::Run::kMaxRecords)), numbers(sampleRow().size()) {
    constexpr std::array<std::int64_t, 9> kValues{INT64_MIN + 1, -7, -1, 0, 1, 2, 7, 14, INT64_MAX};
    for (internal::Run::Numbers& column : numbers) column.fill(internal::Run::kUnknown);
    for (std::size_t index = 0; index < records.size(); ++index) {
      std::vector<Datum>& row = rows.emplace_back(sampleRow().begin(), sampleRow().end());
      for (const std::size_t column : {0U, 1U, 2U, 6U}) {
        const bool isSecret = hasSecrets && random() % 8 == 0;
        row[column] = {.isNull = isSecret && random() % 2 == 0, .integer = kValues.at(random() % kValues.size())};
        if (!isSecret) numbers[column][index] = row[column].integer;
      }
    }
  }

  std::vector<internal::Run::Record> records;
  std::vector<internal::Run::Numbers> numbers;
  std::vector<std::vector<Datum>> rows;
};

bool passesOrFails(Evaluator& condition, Row row) {
  try {
    return condition.holds(row);
  } catch (const QueryError&) {
    return true;
  }
}

/// Given all the numbers, an exact sieve keeps no row in vain.
void check(const std::string& text, bool isExact) {
  SCOPED_TRACE(text);
  const Expression condition = parsed(text);
  const internal::RunSieve sieve = sieveOf({&condition, 1});
  ASSERT_TRUE(sieve);
  Evaluator evaluator{condition};
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 60; ++trial) {
    const bool hasSecrets = trial % 2 == 0;
    const RandomRun drawn{random, hasSecrets};
    const internal::Run run{drawn.records, {}, drawn.numbers};
    std::uint64_t needed = 0;
    for (std::size_t row = 0; row < drawn.rows.size(); ++row) {
      if (passesOrFails(evaluator, drawn.rows[row])) needed |= std::uint64_t{1} << row;
    }
    ASSERT_EQ(sieve(run) & (isExact && !hasSecrets ? UINT64_MAX : needed | ~run.all()), needed);
    ASSERT_EQ(sieve({drawn.records}), run.all());
  }
}

TEST(Sieve, DropsJustTheRowsThatTheEvaluatorWould) {
  for (const std::string order : {" = ", " <> ", " < ", " <= ", " > ", " >= "}) {
    check("i" + order + "zero", true);
    check("mod(i, 7)" + order + "-1", true);
    check("1" + order + "i / 7", true);
    check("ts" + order + "TIMESTAMP '1970-01-01 00:00:00'", true);
    check("i" + order + "2 OR zero % 2 = 0 AND nothing > 0 OR i = nothing", true);
    check("i BETWEEN -1 AND 7 AND (zero" + order + "0) = (nothing < 1)", true);
  }
}

TEST(Sieve, LeavesOtherConditionsAndAllErrorsToTheEvaluator) {
  check("s <> 'x' AND i > 0 AND d > 1", false);
  check("i > 0 AND 1 / zero > 0 AND nothing = 1", false);
  for (const char* text : {"1 / zero > 0 AND i = 7", "i % 0 = 1", "i / -1 = 1", "i + 1 > 0", "i = 7 OR s = 'x'",
                           "i < 2.5", "i = NULL", "nothing IS NULL", "b"}) {
    const Expression condition = parsed(text);
    EXPECT_FALSE(sieveOf({&condition, 1})) << text;
  }
  EXPECT_FALSE(sieveOf(std::array{parsed("1 / zero > 0"), parsed("i = 7")}));
}

}  // namespace
}  // namespace bora::sql::test
