// ORDER BY, LIMIT and OFFSET.
#include <random>

#include "sql/lowering/sorted_row.hpp"
#include "tests/sql_queries/support.hpp"

namespace bora::test {
namespace {

using namespace std::string_view_literals;

TEST(SortKeys, CompareAsTheirValuesDo) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::map<Type, std::vector<sql::Datum>> values;
  for (const std::int64_t n : {INT64_MIN, -256L, -1L, 0L, 255L, 256L, INT64_MAX}) {
    values[Type::Integer].push_back({.isNull = false, .integer = n});
  }
  for (const double x : {-kInfinity, -2.5, -1e-310, -0.0, 0.0, 1e-310, 3.0, kInfinity, std::nan("")}) {
    values[Type::Double].push_back({.isNull = false, .real = x});
  }
  for (const std::string_view text : {""sv, "\0"sv, "\0\0"sv, "\1"sv, "a"sv, "a\0b"sv, "ab"sv, "\xff"sv}) {
    values[Type::Text].push_back({.isNull = false, .text = text});
  }
  for (const auto& [type, all] : values) {
    for (const bool isDescending : {false, true}) {
      // What follows a key must not count unless the keys are equal.
      const auto keyOf = [&](const sql::Datum& value, char next) {
        std::string key;
        appendSortKey(key, value, type, {.isDescending = isDescending});
        return key + next;
      };
      for (const sql::Datum& left : all) {
        for (const sql::Datum& right : all) {
          const auto order = isDescending ? compare(right, left, type) : compare(left, right, type);
          EXPECT_EQ(keyOf(left, '\xff') < keyOf(right, '\0'), std::is_lt(order));
          EXPECT_EQ(keyOf(left, 'x') == keyOf(right, 'x'), std::is_eq(order));
        }
      }
    }
  }
}

class Ordering : public QueryTest {
 protected:
  static Rows numbers(std::int64_t count) {
    Rows rows;
    for (std::int64_t n = 0; n < count; ++n) rows.push_back({n});
    return rows;
  }

  const sql::Schema schema_{{"n", Type::Integer}};
};
INSTANTIATE_TEST_SUITE_P(Parallelism, Ordering, testing::Values(1, 3));

TEST_P(Ordering, PutsNullsWhereAsked) {
  catalog_.add("t", {{"k", Type::Text}, {"n", Type::Integer}}, {{"b", 1}, {kNull, 2}, {"a", kNull}, {"a", 3}});
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY k, n DESC"), (Lines{"null", "3", "1", "2"}));
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY k NULLS FIRST, n DESC NULLS LAST"), (Lines{"2", "3", "null", "1"}));
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY n OFFSET 3"), Lines{"null"});
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY n LIMIT 0"), Lines{});
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY n LIMIT 9223372036854775807 OFFSET 9223372036854775807"), Lines{});
}

TEST_P(Ordering, PicksTheTopBeforeTheShuffle) {
  catalog_.add("t", schema_, numbers(30'000));
  const QueryResult result = run("SELECT n FROM t ORDER BY n DESC LIMIT 2 OFFSET 1");
  EXPECT_EQ(linesOf(result.rows), (Lines{"29998", "29997"}));
  EXPECT_LT(result.stats.components.at("sort").executed, 15'000U);
}

TEST_P(Ordering, KeepsTheRightRowsUnderAnyLimit) {
  Rows rows = numbers(25'000);
  std::shuffle(rows.begin(), rows.end(), std::mt19937{1});
  catalog_.add("t", schema_, rows);
  for (const std::int64_t limit : {1, 100, 10'001}) {
    EXPECT_EQ(run("SELECT n FROM t ORDER BY n LIMIT " + std::to_string(limit)).rows, numbers(limit));
  }
}

TEST_P(Ordering, HoldsNoMoreThanItsLimit) {
  catalog_.add("t", schema_, numbers(1000));
  config_.set("sql.sort.max.bytes", 2000);
  EXPECT_TRUE(has(failureOf("SELECT n FROM t ORDER BY n"), "ORDER BY holds more than 2000 bytes"));
  EXPECT_EQ(inOrder("SELECT n FROM t ORDER BY n DESC LIMIT 2"), (Lines{"999", "998"}));
}

TEST_P(Ordering, ALimitEndsATableThatNeverWould) {
  catalog_.add("t", schema_, numbers(100), {.isBounded = false, .isOpen = true});
  EXPECT_EQ(run("SELECT n FROM t LIMIT 7 OFFSET 5").rows.size(), 7U);
  EXPECT_EQ(run("SELECT n FROM t LIMIT 0").rows.size(), 0U);
  EXPECT_EQ(sorted("SELECT count(*) FROM (SELECT * FROM t LIMIT 9) s"), Lines{"9"});
}

TEST_P(Ordering, ALimitKeepsTheOrderOfASubquery) {
  catalog_.add("t", schema_, numbers(100));
  EXPECT_EQ(inOrder("SELECT n + 1 FROM (SELECT n FROM t ORDER BY n DESC) s LIMIT 2 OFFSET 1"), (Lines{"99", "98"}));
  EXPECT_EQ(run("SELECT n FROM t OFFSET 90").rows.size(), 10U);
}

}  // namespace
}  // namespace bora::test
