// What is settled before the run: types, refusals, constants, and what the optimiser is told.
#include <gtest/gtest.h>

#include "tests/sql_expressions/written.hpp"

namespace bora::sql::test {
namespace {

template <class Expected>
using Examples = std::initializer_list<std::pair<std::string_view, Expected>>;

TEST(SqlChecking, MistakesAreRefusedWithTheirCause) {
  for (const auto& [text, start] : Examples<std::string_view>{
           {"s + 1", "there is no operator text + integer"},
           {"'a' + 'b'", "there is no operator text + text"},
           {"-s", "there is no operator - text"},
           {"i = '7'", "cannot compare integer with text"},
           {"ts < s", "cannot compare timestamp with text"},
           {"i || d", "|| needs text on one side, but has integer and double"},
           {"b AND i", "AND needs type boolean, not integer"},
           {"CASE WHEN b THEN 1 ELSE s END", "CASE cannot mix integer with text"},
           {"i IN (1, s)", "IN cannot mix integer with text"},
           {"upper(i)", "upper takes (text), not (integer)"},
           {"substr(s)", "substr takes (text, integer) or (text, integer, integer), not (text)"},
           {"concat_ws(s)", "concat_ws takes at least 2 arguments, not 1"},
           {"date_trunc('dya', ts)", "date_trunc has no unit 'dya'; did you mean 'day'?"},
           {"date_trunc(s, ts)", "date_trunc needs a constant unit first"},
           {"ts AT TIME ZONE 'Europe/Pariss'", "'Europe/Pariss' is not the name of a time zone"},
           {"ts AT TIME ZONE 'localtime'", "'localtime' is not the name of a time zone"},
           {"ts AT TIME ZONE 'Europe/../UTC'", "'Europe/../UTC' is not the name of a time zone"},
           {"s LIKE 'a\\'", "a pattern of LIKE cannot end with its escape character"},
           {"s LIKE 'a' ESCAPE 'xy'", "the escape of LIKE must be one character"},
           {"ts > 'noon'", "'noon' is not a timestamp"},
           {"TIMESTAMP '03/04/2024'", "'03/04/2024' is not a timestamp"},
           {"TIMESTAMP '2023-02-29'", "'2023-02-29' is not a day of the calendar"},
           {"TIMESTAMP '9999-12-31'", "'9999-12-31' is outside the years 1678 to 2261"},
           {"INTERVAL '1 month'", "'1 month' is not an interval, since months and years vary in length"},
           {"ts - '2 years'", "'2 years' is not an interval, since months and years vary in length"},
           {"INTERVAL '5'", "'5' is not an interval"},
           {"INTERVAL ''", "'' is not an interval"},
           {"INTERVAL '1 day x'", "'1 day x' is not an interval"},
           {"INTERVAL '1:75'", "'1:75' is not an interval"},
           {"INTERVAL '200000 days'", "'200000 days' is longer than the 292 years"},
           {"CAST('9223372036854775808' AS bigint)", "'9223372036854775808' is out of range for an integer"},
           {"CAST('1,5' AS float8)", "'1,5' is not a double"},
           {"CAST(i AS timestamp)", "cannot cast integer to timestamp; to_timestamp takes seconds"},
       }) {
    const std::string expected = "refused: " + std::string{start};
    EXPECT_EQ(outcomeOf(text).substr(0, expected.size()), expected) << text;
  }
}

std::string refusalOf(std::string_view name) {
  try {
    return describe(call(name, {}, 12), {});
  } catch (const QueryError& error) {
    return std::to_string(error.position()) + ": " + error.what();
  }
}

TEST(SqlChecking, UnknownFunctionsAreRefused) {
  EXPECT_EQ(refusalOf("lenght"), "12: there is no function 'lenght'; did you mean 'length'?");
  EXPECT_EQ(refusalOf("<<"), "12: there is no operator '<<'");
  EXPECT_EQ(refusalOf("random"), "12: random is not supported, since a replayed row must give the same result");
}

TEST(SqlChecking, ARequiredValueIsPassedOnUnlessNull) {
  const auto required = [](std::string_view value) {
    return Evaluator{call("is required", {parsed(value), parsed("'why'")}, 0)}.evaluate(sampleRow()).integer;
  };
  EXPECT_EQ(required("i"), 7);
  EXPECT_THROW(required("nothing"), QueryError);
}

TEST(SqlChecking, AFailurePointsAtItsOperator) {
  Evaluator evaluator{parsed("1 + i / zero")};
  try {
    static_cast<void>(evaluator.evaluate(sampleRow()));
    FAIL() << "it divided by zero";
  } catch (const QueryError& error) {
    EXPECT_EQ(error.position(), std::string_view{"SELECT 1 + i "}.size());
  }
}

TEST(SqlChecking, ResultsHaveTheirTypes) {
  for (const auto& [text, type] : Examples<Type>{{"i / 2", Type::Integer},
                                                 {"i * d", Type::Double},
                                                 {"i ^ 2", Type::Double},
                                                 {"NULL + NULL", Type::Integer},
                                                 {"coalesce(NULL, NULL)", Type::Null},
                                                 {"coalesce(i, d)", Type::Double},
                                                 {"ts + NULL", Type::Timestamp},
                                                 {"ts - ts", Type::Interval},
                                                 {"extract(day FROM ts)", Type::Integer},
                                                 {"extract(epoch FROM ts)", Type::Double}}) {
    EXPECT_EQ(nameOf(parsed(text).type), nameOf(type)) << text;
  }
}

TEST(SqlChecking, DescriptionsShowFoldedConstantsAndParseBack) {
  for (const auto& [text, described] : Examples<std::string_view>{
           {"i + 2 * 3", "i + 6"},
           {"(i + 1) * i - (i - 1)", "(i + 1) * i - (i - 1)"},
           {"-(-i)", "-(-i)"},
           {"d * 2 + i", "d * 2.0 + CAST(i AS double)"},
           {"CASE WHEN false THEN 1 / 0 ELSE 2 END", "2"},
           {"CASE WHEN b THEN 1 / 0 END", "CASE WHEN b THEN 1 / 0 ELSE NULL END"},
           {"NOT (b OR i < 1) AND (i = 1) IS NULL", "NOT (b OR i < 1) AND i = 1 IS NULL"},
           {"(i < 1) = b", "(i < 1) = b"},
           {"s LIKE 'it''s!%' ESCAPE '!'", "s LIKE 'it''s!%' ESCAPE '!'"},
           {"ts - '36 hours' IN ('2024-01-01', ts)",
            "ts - INTERVAL '1 day 12:00:00' IN (TIMESTAMP '2024-01-01T00:00:00Z', ts)"},
           {"date_part('Hours', ts)", "extract(hour FROM ts)"},
           {"repeat('x', 100000)", "repeat('x', 100000)"},
       }) {
    EXPECT_EQ(describe(parsed(text), sampleColumns()), described);
    EXPECT_TRUE(isSame(parsed(text), parsed(described))) << text;
  }
  EXPECT_FALSE(isSame(parsed("i + 1"), parsed("i + 2")));
  EXPECT_FALSE(isSame(parsed("i + 1"), parsed("zero + 1")));
  EXPECT_FALSE(isSame(parsed("i + 1"), parsed("i - 1")));
}

TEST(SqlChecking, KnowsWhatMayFail) {
  for (const char* text :
       {"i + 1", "1 / i", "i / -1", "d / 0.5", "b AND 1 / 0 = 1", "s LIKE s", "CAST(s AS int)", "substr(s, 1, i)"}) {
    EXPECT_TRUE(mayFail(parsed(text))) << text;
  }
  for (const char* text : {"i < d", "i % 2 = 0", "d / 2", "s LIKE 'a%'", "lower(s) IN ('a', 'b')", "substr(s, i, 2)"}) {
    EXPECT_FALSE(mayFail(parsed(text))) << text;
  }
}

}  // namespace
}  // namespace bora::sql::test
