// Types, numbers and times.
#include "tests/formats/support.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Epoch = FileFormat::Epoch;
using Case = std::pair<std::string, std::string>;

/// A column of a file with tabs, which says nothing about decimal marks.
Rows column(const Rows& cells, ColumnType type = ColumnType::Auto, const FileFormat& format = {}) {
  std::string text = "v\tw\n";
  for (const std::string& cell : cells) text += cell + "\tx\n";
  return rowsOf(text, {{"v", type}}, format);
}

std::string timeOf(const std::string& cell, const FileFormat& format = {}) {
  const std::string row = column({cell}, ColumnType::Time, format).at(0);
  return row.starts_with('"') ? row.substr(1, row.size() - 2) : row;
}

TEST(TimesTest, ThePlainestFormsReadAsTheyDoWithAnOffset) {
  for (const std::string clock :
       {"00:00:00", "23:59:59", "23:59:60", "24:00:00", "10:15:30.5", "10:15:30.1234567891"}) {
    const std::string expected = timeOf("2024-02-29T" + clock + "+00:00");
    EXPECT_EQ(timeOf("2024-02-29 " + clock), expected);
    EXPECT_EQ(timeOf("2024-02-29T" + clock + "Z"), expected);
  }
  for (const std::string cell : {"2023-02-29", "2024-02-29 25:00:00", "2024-02-29 10:15:30.", "2024-02-2x 10:15:30"}) {
    EXPECT_THAT(timeOf(cell), HasSubstr("is not a")) << cell;
  }
}

TEST(TypesTest, AreFoundFromTheSample) {
  EXPECT_EQ(typesOf("i,n,b,t,zip,id,phone,none,mix,inv,ver\n"
                    "1,1,TRUE,2024-03-04,10001,1,+4915112345678,,1,536365,1.2.10\n"
                    "2,1.5,false,4 Mar 2024,00501,123456789012345678901,+4915112345679,NA,x,C536379,1.3.11\n"
                    "3,NaN,True,,10002,3,,,y,536366,2.1.10\n"),
            "i:Integer n:Number b:Bool t:Time zip:Text id:Text phone:Text none:Auto mix:Text inv:Text ver:Text");
  EXPECT_THAT(column({"00501", "12"}), ElementsAre(R"("00501")", R"("12")"));
  EXPECT_THAT(column({"2024-01-01", "9999-12-31"}), ElementsAre(R"("2024-01-01")", R"("9999-12-31")"));
  EXPECT_THAT(column({"(1)", "(2)"}), ElementsAre("\"(1)\"", "\"(2)\""));
  EXPECT_THAT(column({"(1)", "2"}), ElementsAre("-1", "2"));
}

TEST(TypesTest, AFewMisfitsAreBadRows) {
  EXPECT_THAT(column({"1", "about 2", "3"}), ElementsAre("1", isBad("3:1", "give it the type Text"), "3"));
  EXPECT_THAT(column({"1", "#DIV/0!", "#REF!"}), ElementsAre("1", isBad("3:1", "not a number"), isBad("4:1", "#REF!")));
}

TEST(TypesTest, InferredIntegersTakeLaterFractionsButNoCodes) {
  for (const std::string delimiter : {",", ";"}) {
    const std::string rest = delimiter + std::string(500, 'x') + '\n';
    const Rows rows =
        rowsOf("v" + delimiter + "w\n" + beyondSample("1" + rest) + "1.5" + rest + "007" + rest, wanting({"v"}));
    EXPECT_EQ(rows[rows.size() - 2], "1.5");
    EXPECT_THAT(rows.back(), HasSubstr("looks like a code"));
  }
}

TEST(TypesTest, StatedOnesAreKept) {
  EXPECT_THAT(
      column({"007", "12.0", "1e3", "1.5", "18446744073709551615", "-9223372036854775808", "18446744073709551616"},
             ColumnType::Integer),
      ElementsAre("7", "12", "1000", isBad("5:1", "not an integer"), "18446744073709551615", "-9223372036854775808",
                  isBad("8:1", "too long")));
  EXPECT_THAT(column({"1", "true"}, ColumnType::Text), ElementsAre(R"("1")", R"("true")"));
  EXPECT_THAT(column({"Yes", "0", "maybe"}, ColumnType::Bool),
              ElementsAre("true", "false", isBad("4:1", "true or false")));
  EXPECT_THAT(column({"0.5", "9007199254740993"}), ElementsAre("0.5", "9007199254740993"));
}

TEST(NumbersTest, HaveManySpellings) {
  for (const auto& [cell, value] : std::vector<Case>{{"12", "12.0"},
                                                     {"+12.5", "12.5"},
                                                     {"−0,5", "-0.5"},
                                                     {"1,234,567", "1234567.0"},
                                                     {"1.234.567,8", "1234567.8"},
                                                     {"1 234", "1234.0"},
                                                     {"1\u00a0234,5", "1234.5"},
                                                     {"1\u2009234.5", "1234.5"},
                                                     {"1’234.5", "1234.5"},
                                                     {"12,34,567.5", "1234567.5"},
                                                     {"1,5E+03", "1500.0"},
                                                     {"0,123", "0.123"},
                                                     {"1234.567", "1234.567"},
                                                     {"(1,234.5)", "-1234.5"},
                                                     {"NaN", "null"}}) {
    EXPECT_THAT(column({cell}, ColumnType::Number), ElementsAre(value)) << cell;
  }
  for (const std::string cell :
       {"1,23,4", "1 23", "1.2.3", "1,234 567", "1e", "--1", "-", ".", "1e999", "12 kg", "0x10"}) {
    EXPECT_THAT(column({cell}, ColumnType::Number), ElementsAre(isBad("2:1", "not a number"))) << cell;
  }
}

TEST(NumbersTest, IntegersOfEveryLengthAreExact) {
  for (std::string digits = "9"; digits.size() <= 19; digits += digits.size() % 2 == 0 ? '0' : '1') {
    const std::string negative = std::to_string(-std::stoll(digits));
    EXPECT_THAT(column({digits, negative}), ElementsAre(digits, negative));
    for (std::size_t at = 0; at < digits.size(); ++at) {
      for (const char near : {'/', ':', '\xb0'}) {
        std::string spoilt = digits;
        spoilt[at] = near;
        EXPECT_THAT(column({spoilt}, ColumnType::Integer), ElementsAre(isBad("2:1", "")));
      }
    }
  }
}

TEST(NumbersTest, MayHaveOneCurrency) {
  EXPECT_THAT(column({"$1,234.50", "-$2", "($3)", "4"}), ElementsAre("1234.5", "-2.0", "-3.0", "4.0"));
  EXPECT_THAT(column({"1.234,50 €", "€ -2"}), ElementsAre("1234.5", "-2.0"));
  EXPECT_THAT(column({"$1", "£2"}), ElementsAre(R"("$1")", R"("£2")"));
  EXPECT_THAT(column({"$1", "£2"}, ColumnType::Number),
              ElementsAre(isBad("2:1", "currency"), isBad("3:1", "currency")));
}

TEST(NumbersTest, AnAmbiguousMarkIsSettledOrRefused) {
  EXPECT_THAT(column({"1,234", "5"}), ElementsAre(isBad("2:1", "FileFormat::decimalMark"), "5"));
  EXPECT_THAT(column({"1.234"}), ElementsAre(isBad("2:1", "FileFormat::decimalMark")));
  EXPECT_THAT(column({"1.234", "0,5"}), ElementsAre("1234.0", "0.5"));
  EXPECT_THAT(column({"1.234", "0.5"}), ElementsAre("1.234", "0.5"));
  EXPECT_THAT(column({"1,234"}, ColumnType::Auto, {.decimalMark = '.'}), ElementsAre("1234"));
  EXPECT_THAT(column({"1,234"}, ColumnType::Auto, {.decimalMark = ','}), ElementsAre("1.234"));
  EXPECT_THAT(rowsOf("a;b\n1.234;0,5\n", wanting({"a"})), ElementsAre("1234"));
  EXPECT_EQ(rowsOf("a;b\n" + repeated("1.234;1\n", 2000) + "1;0,5\n", wanting({"a"})).front(), "1234");
  EXPECT_THAT(rowsOf("a,b\n1.234,x\n"), ElementsAre(R"(1.234|"x")"));
  EXPECT_THAT(rowsOf("a,b\n\"1,234\",x\n"), ElementsAre(isBad("2:1", "FileFormat::decimalMark")));
  EXPECT_THAT(column({"0,5", "1,5", "2.5"}), ElementsAre("0.5", "1.5", isBad("4:1", "decimal comma")));
}

TEST(TimesTest, HaveManySpellings) {
  for (const std::string cell :
       {"2024-03-04", "2024/3/4", "2024.03.04", "04.03.2024", "4.3.24", "4 Mar 2024", "March 4, 2024", "4-Mar-24",
        "Monday, 4th March 2024", "04MAR2024", "20240304", "2024-Mar-04", "2024-03-03T24:00", "4 Mar 2024 12:00 AM"}) {
    EXPECT_EQ(timeOf(cell), "2024-03-04T00:00:00Z") << cell;
  }
  for (const std::string cell : {"2024-03-14T13:05:00Z",
                                 "2024-03-14 13:05",
                                 "2024-03-14T18:35:00+05:30",
                                 "2024-03-14 08:05:00.000 -0500",
                                 "2024-03-14 14:05:00+01",
                                 "20240314T130500Z",
                                 "202403141305",
                                 "20240314130500",
                                 "3/14/2024 1:05 PM",
                                 "3/14/24, 1:05:00\u202fpm",
                                 "14/03/2024 13:05",
                                 "14-03-2024 13:05",
                                 "Thu, 14 Mar 2024 13:05:00 GMT",
                                 "Thu, 14 Mar 2024 09:05:00 EDT",
                                 "14/Mar/2024:14:05:00 +0100",
                                 "Thu Mar 14 13:05:00 +0000 2024",
                                 "Thu Mar 14 13:05:00 2024",
                                 "Thu Mar 14 2024 14:05:00 GMT+0100 (Central European Time)",
                                 "2024-03-14T14:05+01:00[Europe/Paris]",
                                 "March 14, 2024 at 1:05 p.m.",
                                 "1710421500",
                                 "1710421500000",
                                 "1710421500000000",
                                 "1710421500000000000",
                                 "1.7104215E+09",
                                 "1,710,421,500"}) {
    EXPECT_EQ(timeOf(cell), "2024-03-14T13:05:00Z") << cell;
  }
  EXPECT_EQ(timeOf("1710421500.123456789"), "2024-03-14T13:05:00.123456789Z");
  EXPECT_EQ(timeOf("1969-12-31 23:59:59,5"), "1969-12-31T23:59:59.5Z");
}

TEST(TimesTest, BadOnesNameTheCause) {
  for (const auto& [cell, cause] : std::vector<Case>{{"2023-02-29", "not a day"},
                                                     {"2024-13-01", "not a day"},
                                                     {"2024-03-04 25:00", "not a date"},
                                                     {"24-03-04", "not a date"},
                                                     {"2024-03-04 10:00 IST", "not a date"},
                                                     {"soon", "not a date"},
                                                     {"1500-01-01", "outside the years"},
                                                     {"45355", "FileFormat::epoch"},
                                                     {"03/04/2024", "FileFormat::dateOrder"}}) {
    EXPECT_THAT(timeOf(cell), isBad("2:1", cause)) << cell;
  }
}

TEST(TimesTest, WhateverIsPrintedIsReadBackToTheEndsOfTheRange) {
  EXPECT_EQ(timeOf("2261-12-31 23:59:60"), "2262-01-01T00:00:00Z");
  for (const std::string cell :
       {"2262-01-01T00:00:00Z", "2262-04-11T23:47:16.854775807Z", "1677-09-21T00:12:43.145224192Z"}) {
    EXPECT_EQ(timeOf(cell), cell);
  }
  for (const std::string cell : {"2262-04-11T23:47:16.854775808Z", "1677-09-21T00:12:43.145224191Z"}) {
    EXPECT_THAT(timeOf(cell), isBad("2:1", "outside the years")) << cell;
  }
}

TEST(TimesTest, OneOrderHoldsForTheWholeColumn) {
  EXPECT_EQ(column({"03/04/2024", "13/04/2024"}).front(), R"("2024-04-03T00:00:00Z")");
  EXPECT_EQ(column({"03/04/2024", "04/13/2024"}).front(), R"("2024-03-04T00:00:00Z")");
  EXPECT_THAT(column({"13/04/2024", "14/04/2024", "04/15/2024"}).back(), isBad("4:1", "day first"));
  EXPECT_THAT(rowsOf("a,b\n03/04/2024,13/04/2024\n", wanting({"a"})), ElementsAre(R"("2024-04-03T00:00:00Z")"));
  EXPECT_EQ(timeOf("03/04/2024", {.dateOrder = FileFormat::DateOrder::MonthFirst}), "2024-03-04T00:00:00Z");
}

TEST(TimesTest, ADateWithOneReadingNeedsNoSample) {
  const auto parser = internal::makeRecordParser(wanting({{"t", ColumnType::Time}}), "", Padded{"t\n"}.text(), false);
  ASSERT_TRUE(parser);
  EXPECT_THAT(readAll(*parser, "t\n25/03/2024\n03/25/2024\n03/04/2024\n").rows,
              ElementsAre(R"("2024-03-25T00:00:00Z")", R"("2024-03-25T00:00:00Z")", isBad("4:1", "dateOrder")));
}

TEST(ExponentTest, NeverFollowsThousands) {
  EXPECT_THAT(rowsOf("a;b\n1,234E+05;x\n", wanting({"a"})), ElementsAre("123400.0"));
  EXPECT_THAT(rowsOf("a;b\n1,234E+05;x\n", {{"a", ColumnType::Number}}, {.decimalMark = '.'}),
              ElementsAre(isBad("2:1", "1,234E+05")));
}

TEST(TimesTest, OneUnitHoldsForTheWholeColumn) {
  EXPECT_THAT(column({"1710421500000", "1710421500001", "1710421500"}, ColumnType::Time).back(),
              isBad("4:1", "seems to count seconds"));
  EXPECT_EQ(timeOf("1500", {.epoch = Epoch::Milliseconds}), "1970-01-01T00:00:01.5Z");
  EXPECT_EQ(timeOf("-0.5", {.epoch = Epoch::Seconds}), "1969-12-31T23:59:59.5Z");
  EXPECT_EQ(timeOf("45365,5451388889", {.epoch = Epoch::SpreadsheetDays}), "2024-03-14T13:05:00Z");
  EXPECT_THAT(timeOf("1710421500000", {.epoch = Epoch::Seconds}), isBad("2:1", "outside the years"));
}

TEST(TimesTest, LocalOnesAreInTheStatedZone) {
  const FileFormat chicago{.timeZone = "America/Chicago"};
  EXPECT_EQ(timeOf("2024-01-15 12:00", chicago), "2024-01-15T18:00:00Z");
  EXPECT_EQ(timeOf("2024-07-15 12:00", chicago), "2024-07-15T17:00:00Z");
  EXPECT_EQ(timeOf("2024-07-15 12:00Z", chicago), "2024-07-15T12:00:00Z");
  EXPECT_EQ(timeOf("2024-03-10 02:30", chicago), "2024-03-10T08:30:00Z");
  EXPECT_EQ(timeOf("2024-11-03 01:30", chicago), "2024-11-03T06:30:00Z");
}

TEST(TimesTest, EveryRowNeedsItsEventTime) {
  EXPECT_THAT(rowsOf("n,ts\n1,1710421500\n2,\n3,x\n", {{}, {"n"}, "TS"}),
              ElementsAre(R"(1 @"2024-03-14T13:05:00Z")", isBad("3:2", "event time"), isBad("4:2", "not a date")));
  EXPECT_THAT(rowsOf("ts\n1710421500\n", {{}, {"ts"}, "ts"}), ElementsAre(R"(1710421500 @"2024-03-14T13:05:00Z")"));
}

}  // namespace
}  // namespace bora::test
