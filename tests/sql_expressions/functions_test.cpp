// What each operator and function gives.
#include <gtest/gtest.h>

#include "tests/sql_expressions/written.hpp"

namespace bora::sql::test {
namespace {

struct Example {
  std::string_view expression;
  std::string_view outcome;
};

void expectOutcomes(std::initializer_list<Example> examples) {
  for (const Example& example : examples)
    EXPECT_EQ(outcomeOf(example.expression), example.outcome) << example.expression;
}

void expectFailures(std::string_view start, std::initializer_list<std::string_view> expressions) {
  const std::string expected = "failed: " + std::string{start};
  for (const std::string_view text : expressions)
    EXPECT_EQ(outcomeOf(text).substr(0, expected.size()), expected) << text;
}

TEST(SqlFunctions, LogicHasThreeValues) {
  expectOutcomes({
      {"b AND NULL", "NULL"},
      {"NULL AND NOT b", "false"},
      {"NULL OR b", "true"},
      {"NOT b OR NULL", "NULL"},
      {"NOT (nothing = 1)", "NULL"},
      {"nothing = nothing", "NULL"},
      {"(nothing = 1) IS NOT TRUE", "true"},
      {"(nothing = 1) IS FALSE", "false"},
      {"nothing IS DISTINCT FROM NULL", "false"},
      {"nothing IS DISTINCT FROM i", "true"},
      {"i IS DISTINCT FROM 7.0", "false"},
      {"i IN (9, 7, 1)", "true"},
      {"i IN (9, 8, 1)", "false"},
      {"i IN (1, NULL)", "NULL"},
      {"i IN (NULL, 7)", "true"},
      {"i NOT IN (1, NULL)", "NULL"},
      {"nothing IN (1, 2)", "NULL"},
      {"d IN (i, 2.5)", "true"},
      {"s IN ('z', 'Größe', 'a')", "true"},
      {"nullif(i, 7)", "NULL"},
      {"nullif(i, nothing)", "7"},
      {"coalesce(nothing, NULL, d)", "2.5"},
      {"greatest(i, nothing, d)", "7"},
      {"least(nothing, i, d)", "2.5"},
      {"least(nothing, NULL)", "NULL"},
      {"CASE WHEN nothing = 1 THEN 'a' WHEN b THEN 'b' END", "b"},
      {"CASE i WHEN 1 THEN 'a' END", "NULL"},
  });
}

TEST(SqlFunctions, WhatIsNotNeededIsNotComputed) {
  expectOutcomes({
      {"CASE WHEN false THEN 1 / 0 ELSE 2 END", "2"},
      {"CASE WHEN zero <> 0 THEN i / zero ELSE 2 END", "2"},
      {"CASE WHEN b THEN 2 ELSE 1 / 0 END", "2"},
      {"zero <> 0 AND i / zero > 1", "false"},
      {"zero = 0 OR i / zero > 1", "true"},
      {"coalesce(i, 1 / zero)", "7"},
      {"CASE WHEN b THEN 1 / 0 END", "failed: division by zero"},
      // A null spares what stands to its right, at any depth, and nothing to its left.
      {"abs(nullif(i, 7) + 1) * (2 + i / zero)", "NULL"},
      {"(2 + i / zero) * abs(nullif(i, 7) + 1)", "failed: division by zero"},
      {"1 + coalesce(2 * (nullif(i, 7) + 1), 3 * (i - 1)) * (i + 1)", "145"},
  });
}

TEST(SqlFunctions, IntegersAndDoublesCompareExactly) {
  expectOutcomes({
      {"9007199254740993 > 9007199254740992::float8", "true"},
      {"9007199254740992::float8 = 9007199254740993", "false"},
      {"9007199254740993 IN (9007199254740992::float8, d)", "false"},
      {"9223372036854775807 < 2::float8 ^ 63", "true"},
      {"-9223372036854775807 - 1 = -(2::float8 ^ 63)", "true"},
      {"-2 > -d", "true"},
      {"2 < d", "true"},
      {"'NaN'::float8 = 'NaN'::float8", "true"},
      {"'NaN'::float8 > 'Infinity'::float8", "true"},
      {"i < 'NaN'::float8", "true"},
      {"-(d - d) = 0.0", "true"},
  });
}

TEST(SqlFunctions, Numbers) {
  expectOutcomes({
      {"i / 2", "3"},
      {"-i / 2", "-3"},
      {"-i % 2", "-1"},
      {"mod(i, -4)", "3"},
      {"i / 2.0", "3.5"},
      {"d % 1", "0.5"},
      {"(-9223372036854775807 - 1) % -1", "0"},
      {"i + nothing", "NULL"},
      {"2 ^ 10", "1024"},
      {"power(-2, 3)", "-8"},
      {"abs(-i)", "7"},
      {"sign(-d)", "-1"},
      {"sign(zero)", "0"},
      {"floor(-d)", "-3"},
      {"ceiling(d)", "3"},
      {"trunc(-d)", "-2"},
      {"round(d)", "3"},
      {"round(-d)", "-3"},
      {"round(2.675, 2)", "2.68"},
      {"round(9.995, 2)", "10"},
      {"round(0.004, 2)", "0"},
      {"round(0.005, 2)", "0.01"},
      {"round(1234.5, -2)", "1200"},
      {"round(d, 1000)", "2.5"},
      {"round(d, -1000)", "0"},
      {"trunc(0.29, 2)", "0.29"},
      {"trunc(-1.999, 1)", "-1.9"},
      {"round(-1250, -2)", "-1300"},
      {"trunc(1299, -2)", "1200"},
      {"round(i, 2)", "7"},
      {"round(i, -30)", "0"},
      {"floor(9007199254740993)", "9007199254740993"},
      {"sqrt(6.25)", "2.5"},
      {"cbrt(27)", "3"},
      {"ln(exp(2))", "2"},
      {"log(1000)", "3"},
      {"log10(0.01)", "-2"},
      {"log(10, 1000)", "3"},
      {"log(2, 64)", "6"},
      {"degrees(pi())", "180"},
      {"cos(radians(180))", "-1"},
      {"round(sin(1) / cos(1) - tan(1), 9)", "0"},
      {"degrees(asin(1) + acos(1))", "90"},
      {"degrees(atan(1))", "45"},
      {"degrees(atan2(-(d - d), -1))", "180"},
      {"'Infinity'::float8 + 1", "Infinity"},
  });
}

TEST(SqlFunctions, NoWrongNumberIsGiven) {
  expectFailures("division by zero",
                 {"i / zero", "i % zero", "d / zero", "d % 0", "INTERVAL '1 day' / zero", "INTERVAL '1 day' / 0.0"});
  expectFailures(
      "integer overflow",
      {"9223372036854775807 + i", "-9223372036854775807 - i", "4611686018427387904 * 2", "-(-9223372036854775807 - 1)",
       "abs(-9223372036854775807 - 1)", "(-9223372036854775807 - 1) / -1", "round(9223372036854775807, -1)",
       "round(9223372036854775807, -19)", "CAST(2 ^ 63 AS bigint)", "CAST('NaN'::float8 AS bigint)"});
  expectFailures("double overflow", {"1e308 * d", "1e308 + 1e308", "-1e308 - 1e308", "1e308 / 0.1", "exp(1000)",
                                     "10 ^ 400", "round(1.7e308, -308)", "degrees(1e308)"});
  expectFailures("timestamp overflow",
                 {"ts + INTERVAL '100000 days'", "to_timestamp(10000000000)", "to_timestamp(1e300)",
                  "date_trunc('year', TIMESTAMP '1678-01-01' - INTERVAL '1 day')"});
  expectFailures("interval overflow",
                 {"ts - TIMESTAMP '1700-01-01'", "INTERVAL '1 day' * 1000000", "1e30 * INTERVAL '1 s'"});
  expectFailures("a negative number has no", {"sqrt(-d)", "(-8) ^ 0.5"});
  expectFailures("only a positive number", {"ln(zero)", "log(-1)", "log(-2, 4)"});
  expectFailures("zero has no negative power", {"zero ^ -1"});
  expectFailures("there is no logarithm", {"log(1, 4)"});
  expectFailures("a sine or cosine", {"asin(d)", "acos(-d)"});
}

TEST(SqlFunctions, TextCountsCharacters) {
  expectOutcomes({
      {"length(s)", "5"},
      {"octet_length(s)", "7"},
      {"upper(s)", "GRÖßE"},
      {"lower('ÀΣZ@[')", "àσz@["},
      {"substring(s FROM 3 FOR 2)", "öß"},
      {"substr(s, 4)", "ße"},
      {"substring(s FOR 3)", "Grö"},
      {"substr(s, -1, 4)", "Gr"},
      {"substr(s, -5, 2)", ""},
      {"substr(s, 9)", ""},
      {"substr(s, 2, 9223372036854775807)", "röße"},
      {"left(s, 3)", "Grö"},
      {"left(s, -1)", "Größ"},
      {"left(s, -9)", ""},
      {"right(s, 2)", "ße"},
      {"right(s, -3)", "ße"},
      {"right(s, 9)", "Größe"},
      {"right(s, -9223372036854775807 - 1)", ""},
      {"trim('  a b ')", "a b"},
      {"trim(LEADING 'rG' FROM s)", "öße"},
      {"rtrim(s, 'eßä')", "Grö"},
      {"btrim('xxx', 'x')", ""},
      {"lpad(s, 8, 'é-')", "é-éGröße"},
      {"rpad(s, 6)", "Größe "},
      {"lpad(s, 3)", "Grö"},
      {"rpad(s, 9, '')", "Größe"},
      {"lpad(s, -1)", ""},
      {"replace('aaa', 'aa', 'b')", "ba"},
      {"replace(s, '', 'x')", "Größe"},
      {"position('e' IN s)", "5"},
      {"strpos(s, 'x')", "0"},
      {"strpos(s, '')", "1"},
      {"split_part('a,,b', ',', 3)", "b"},
      {"split_part('a,,b', ',', 4)", ""},
      {"split_part('a::b::c', '::', -3)", "a"},
      {"split_part('a,b', ',', -3)", ""},
      {"split_part(s, '', 1)", "Größe"},
      {"starts_with(s, 'Grö')", "true"},
      {"ends_with(s, 'ß')", "false"},
      {"reverse(s)", "eßörG"},
      {"repeat('ab', 3)", "ababab"},
      {"repeat('ab', -1)", ""},
      {"repeat('', 9223372036854775807)", ""},
      {"ascii('€')", "8364"},
      {"chr(128512)", "😀"},
      {"s || i", "Größe7"},
      {"s || NULL", "NULL"},
      {"concat(i, nothing, '-', d)", "7-2.5"},
      {"concat_ws('-', nothing, i, '', s)", "7--Größe"},
      {"concat_ws(NULL, i)", "NULL"},
      {"'Z' < 'a' AND 'z' < 'é'", "true"},
  });
  expectFailures("the length of a substring", {"substr(s, 1, -1)"});
  expectFailures("split_part counts from 1", {"split_part(s, ',', zero)"});
  expectFailures("55296 is not the code", {"chr(55296)"});
}

TEST(SqlFunctions, TextHasALimit) {
  expectOutcomes({{"octet_length(repeat(repeat('x', 4096), 4096))", "16777216"}});
  expectFailures("the text would be longer than the limit of 16 MiB",
                 {"repeat(s, 9223372036854775807)", "lpad(s, 9223372036854775807)",
                  "repeat(repeat('x', 4096), 4096) || s", "replace(repeat('x', 5000), 'x', repeat('y', 5000))"});
}

TEST(SqlFunctions, Like) {
  expectOutcomes({
      {"s LIKE 'Gr__e'", "true"},
      {"s LIKE 'gr%'", "false"},
      {"s ILIKE 'gRÖ%'", "true"},
      {"s NOT LIKE '%ß'", "true"},
      {"'' LIKE '%'", "true"},
      {"'' LIKE '_'", "false"},
      {"'5%' LIKE '5\\%'", "true"},
      {"'55' LIKE '5\\%'", "false"},
      {"'a\\' LIKE 'a\\\\'", "true"},
      {"'a_' LIKE 'aé_' ESCAPE 'é'", "true"},
      {"'a\\' LIKE 'a\\' ESCAPE ''", "true"},
      {"'%' LIKE '%%' ESCAPE '%'", "true"},
      {"s LIKE NULL", "NULL"},
      {"repeat('a', 2000) LIKE repeat('%a', 100) || 'b'", "false"},
      {"s LIKE s || '\\'", "failed: a pattern of LIKE cannot end with its escape character"},
  });
}

TEST(SqlFunctions, Times) {
  expectOutcomes({
      {"ts + INTERVAL '1 day'", "2024-03-05T10:15:30.25Z"},
      {"ts - '90 minutes'", "2024-03-04T08:45:30.25Z"},
      {"ts - '2024-03-01'", "3 days 10:15:30.25"},
      {"ts > '2024-03-04 11:00+01:00'", "true"},
      {"coalesce('2020-01-01', ts)", "2020-01-01T00:00:00Z"},
      {"i * INTERVAL '1 hour' / 2", "03:30:00"},
      {"-INTERVAL '1 day' * d", "-2 days -12:00:00"},
      {"extract(year FROM ts)", "2024"},
      {"extract(quarter FROM ts)", "1"},
      {"extract(month FROM ts)", "3"},
      {"date_part('DAYS', ts)", "4"},
      {"extract(hour FROM ts)", "10"},
      {"extract(minute FROM ts)", "15"},
      {"extract(second FROM ts)", "30.25"},
      {"extract(milliseconds FROM ts)", "30250"},
      {"extract(dow FROM ts - INTERVAL '1 day')", "0"},
      {"extract(isodow FROM ts - INTERVAL '1 day')", "7"},
      {"extract(doy FROM ts)", "64"},
      {"extract(epoch FROM ts)", "1709547330.25"},
      {"extract(week FROM TIMESTAMP '2021-01-03')", "53"},
      {"extract(isoyear FROM TIMESTAMP '2024-12-30')", "2025"},
      {"extract(second FROM TIMESTAMP '1969-12-31 23:59:58.5')", "58.5"},
      {"extract(hour FROM INTERVAL '-3 hours')", "-3"},
      {"extract(epoch FROM INTERVAL '1 day')", "86400"},
      {"date_trunc('year', ts)", "2024-01-01T00:00:00Z"},
      {"date_trunc('quarter', TIMESTAMP '2024-06-30')", "2024-04-01T00:00:00Z"},
      {"date_trunc('month', ts)", "2024-03-01T00:00:00Z"},
      {"date_trunc('week', TIMESTAMP '2024-03-03')", "2024-02-26T00:00:00Z"},
      {"date_trunc('hour', TIMESTAMP '1969-12-31 23:30')", "1969-12-31T23:00:00Z"},
      {"date_bin('20 minutes', ts, TIMESTAMP '2030-01-01 00:05')", "2024-03-04T10:05:00Z"},
      {"to_timestamp(-1)", "1969-12-31T23:59:59Z"},
      {"to_timestamp(1709547330.1)", "2024-03-04T10:15:30.1Z"},
      {"ts AT TIME ZONE 'Asia/Kolkata'", "2024-03-04T15:45:30.25Z"},
      {"extract(hour FROM (ts + INTERVAL '30 days') AT TIME ZONE 'Europe/Paris')", "12"},
      {"to_char(ts, 'YYYY-MM-DD\"T\"HH24:MI:SS.MS')", "2024-03-04T10:15:30.250"},
      {"to_char(ts, 'Dy, FMDD FMMonth YY, HH12 am')", "Mon, 4 March 24, 10 am"},
      {"to_char(ts, 'DAY|mon|IYYY-IW-ID|DDD|D|Q|US')", "MONDAY   |mar|2024-10-1|064|2|1|250000"},
  });
}

TEST(SqlFunctions, Calendar) {
  expectOutcomes({
      {"DATE '2024-01-31' + INTERVAL '1 month'", "2024-02-29T00:00:00Z"},
      {"DATE '2024-02-29' - INTERVAL '1' YEAR", "2023-02-28T00:00:00Z"},
      {"date(ts) + INTERVAL '+1 month' - INTERVAL -1 DAY", "2024-04-05T00:00:00Z"},
      {"INTERVAL 4 QUARTERS + ts", "2025-03-04T10:15:30.25Z"},
      {"add_months(TIMESTAMP '1969-12-31 23:00', -10)", "1969-02-28T23:00:00Z"},
      {"ts + INTERVAL '10' MINUTES - INTERVAL 1.5 DAY", "2024-03-02T22:25:30.25Z"},
      {"make_date(2024, 2, 29)", "2024-02-29T00:00:00Z"},
      {"make_timestamp(2023, 12, 31, 24, 0, 0)", "2024-01-01T00:00:00Z"},
      {"make_timestamp(1960, 1, i, 8, 9, d)", "1960-01-07T08:09:02.5Z"},
      {"date_diff('year', '2023-12-31', '2024-01-01')", "1"},
      {"date_diff('months', ts, '2023-12-31')", "-3"},
      {"date_diff('week', '2024-03-03', ts)", "1"},
      {"date_diff('day', '1969-12-31 23:00', '1970-01-01 01:00')", "1"},
      {"concat_ws(' ', year(ts), month(ts), day(ts), hour(ts - date(ts)))", "2024 3 4 10"},
      {"ts AT TIME ZONE 'utc' = ts", "true"},
  });
  expectFailures("timestamp overflow", {"add_months(ts, 3000)", "add_months(ts, 9223372036854775807)",
                                        "add_months(ts, -9223372036854775807)", "make_date(67560, 1, 1)"});
  expectFailures("2023-02-29 is not a day", {"make_date(2023, 2, 29)"});
  expectFailures("24:01:00 is not a time", {"make_timestamp(2023, 2, 1, 24, 1, 0)"});
}

TEST(SqlFunctions, OfOtherDialects) {
  expectOutcomes({
      {"if(b, 1, i / zero) + ifnull(nothing, len(s)) + log2(8)", "9"},
      {"contains(s, 'öß') AND i!=-7", "true"},
      {"CAST(2.675 AS DECIMAL(10, 2))", "2.68"},
      {"d::numeric(5)", "3"},
      {"s::varchar(3)", "Grö"},
      {"ts::timestamp(1)", "2024-03-04T10:15:30.2Z"},
      {"TRY_CAST(s AS INT)", "NULL"},
      {"TRY_CAST(s AS DATE)", "NULL"},
      {"TRY_CAST(d * 1e30 AS INT)", "NULL"},
      {"TRY_CAST(nothing::text AS BOOLEAN)", "NULL"},
      {"try_cast(' 12 ' AS INT) + try_cast(d AS INT) + try_cast(i AS DOUBLE)", "22"},
  });
}

// This is what shows whether the limit on depth leaves room for the larger frames of a sanitizer's build.
TEST(SqlFunctions, TheDeepestExpressionIsComputed) {
  std::string nested = "i";
  for (int level = 0; level < 190; ++level) nested = "abs(" + nested + ")";
  EXPECT_EQ(outcomeOf(nested), "7");
  EXPECT_EQ(describe(parsed(nested), sampleColumns()), nested);
}

TEST(SqlFunctions, IntervalsAreReadAsPeopleWriteThem) {
  expectOutcomes({
      {"INTERVAL '1 day'", "1 day"},
      {"INTERVAL '90 minutes'", "01:30:00"},
      {"INTERVAL '1 hour 30 minutes'", "01:30:00"},
      {"INTERVAL '1h30m'", "01:30:00"},
      {"INTERVAL '1.5 Weeks'", "10 days 12:00:00"},
      {"INTERVAL '250 ms'", "00:00:00.25"},
      {"INTERVAL '2 days 03:04:05.6'", "2 days 03:04:05.6"},
      {"INTERVAL '1 hour -10 min'", "00:50:00"},
      {"INTERVAL '-01:30'", "-01:30:00"},
      {"INTERVAL '3 hours ago'", "-03:00:00"},
      {"INTERVAL '0 s'", "00:00:00"},
  });
}

TEST(SqlFunctions, Casts) {
  expectOutcomes({
      {"CAST(d AS bigint)", "3"},
      {"CAST(-2.4 AS bigint)", "-2"},
      {"CAST(-d AS bigint)", "-3"},
      {"CAST(0.49999999999999994 AS bigint)", "0"},
      {"CAST(4503599627370495.5 AS bigint)", "4503599627370496"},
      {"CAST(-(2 ^ 63) AS bigint)", "-9223372036854775808"},
      {"CAST(i AS float8) / 2", "3.5"},
      {"CAST(b AS int)", "1"},
      {"CAST(i AS boolean)", "true"},
      {"CAST(' +12 ' AS bigint)", "12"},
      {"CAST('-1.5e3' AS float8)", "-1500"},
      {"CAST('No' AS boolean)", "false"},
      {"CAST(0.1 + d AS text)", "2.6"},
      {"CAST(1e20::float8 AS text)", "1e+20"},
      {"CAST(b AS text)", "true"},
      {"CAST(NULL AS timestamp)", "NULL"},
      {"CAST('4 March 2024' AS timestamp)", "2024-03-04T00:00:00Z"},
      {"CAST(s AS bigint)", "failed: 'Größe' is not an integer"},
      {"CAST(d || '' AS bigint)", "failed: '2.5' is not an integer"},
      {"CAST(i || 'e999' AS float8)", "failed: '7e999' is out of range for a double"},
  });
}

}  // namespace
}  // namespace bora::sql::test
