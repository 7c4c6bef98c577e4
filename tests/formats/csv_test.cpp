// Dialects, headers, encodings and bad rows of CSV files.
#include "tests/formats/support.hpp"

namespace bora::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CsvTest, ReadsTheSameTableHoweverItWasSaved) {
  for (const std::string_view text : {
           "city,arr_delay,price\nKöln,-3,1234.5\nRome,,0.25\n",
           "city,arr_delay,price\r\nKöln,-3,1234.5\r\nRome,NA,0.25",
           "city,arr_delay,price\rKöln,-3,1234.5\rRome,n/a,.25\r",
           "city,arr_delay,price\r\r\nKöln,-3,1234.5\r\r\nRome,#N/A,2.5e-1\r\r\n",
           "\xef\xbb\xbf\"city\",\"arr_delay\",\"price\"\n\"Köln\",\"-3\",\"1,234.5\"\n\"Rome\",\"\",\"0.25\"\n",
           "city;arr_delay;price\nK\xf6ln;-3;1.234,5\nRome;;0,25\n;;\n;;\n",
           "city\tarr_delay\tprice\nKöln\t−3\t1\u202f234,5\nRome\t\t0,25\n",
           "city|arr_delay|price\nKöln|(3)|1'234.5\nRome||0.25\n",
           "sep=;\ncity;arr_delay;price\nKöln;3-;1 234,5\nRome;;0,25\n",
           "city,arr_delay,price\nKöln,-3,\"1234,5\"\nRome,,\"0,25\"\n",
           "Delays, by city\n\ncity,arr_delay,price\nKöln,-3,1234.5\n\n   \nRome,,0.25\n\n",
           "Delays;;\nExported;2024-03-04;\n;;\ncity;arr_delay;price\nKöln;-3;1234,5\nRome;;0,25\n",
           "\"Best\" cities\nAuthor:,Ann\ncity,arr_delay,price\nKöln,-3,1234.5\nRome,,0.25\n",
           "city,arr_delay,price,,\nKöln,-3,1234.5,,\nRome,,0.25,,\n",
           "city,arr_delay,price\nKöln,-3,1234.5,\nRome,,0.25,\n",
           "CITY , Arr Delay ,Price\n Köln\u00a0, -3 , \"1234.5\" \nRome, ,0.25\n",
       }) {
    SCOPED_TRACE(text);
    const auto same = ElementsAre(R"("Köln"|-3|1234.5)", R"("Rome"|null|0.25)");
    EXPECT_THAT(rowsOf(text, wanting({"city", {"arr_delay", ColumnType::Integer}, "price"})), same);
    EXPECT_THAT(rowsOf(text, wanting({"price"})), ElementsAre("1234.5", "0.25"));
    if (text.find("(3)") == std::string_view::npos && text.find("3-;") == std::string_view::npos) {
      EXPECT_THAT(rowsOf(text), same);
    }
  }
}

TEST(CsvTest, ReadsQuotes) {
  EXPECT_THAT(rowsOf("a,b\n\"x,\"\"y\"\"\r\nz\",5\" nail\n\" kept \",\"\"\nsay \"hi\",\"\"\"\"\n"),
              ElementsAre(R"("x,\"y\"\u000d\nz"|"5\" nail")", R"(" kept "|"")", R"("say \"hi\""|"\"")"));
}

TEST(CsvTest, QuotesKeepNaAsTextUnlessEveryCellHasThem) {
  EXPECT_THAT(rowsOf("land,n\n\"NA\",\"NA\"\nNA,1\nDE,2\n"), ElementsAre(R"("NA"|null)", "null|1", R"("DE"|2)"));
  EXPECT_THAT(rowsOf("\"land\",\"n\"\n\"NA\",\"1\"\n\"DE\",\"2\"\n"), ElementsAre("null|1", R"("DE"|2)"));
  EXPECT_THAT(rowsOf("land,n\nNA,-999\nDE,2\n", {}, {.nulls = {"-999"}}), ElementsAre(R"("NA"|null)", R"("DE"|2)"));
}

TEST(CsvTest, StripsGuardsAgainstSpreadsheets) {
  EXPECT_THAT(rowsOf("a,b\n\"'=1+1\",=\"007\"\n\"'-3\",\"=\"\"12\"\"\"\n'=x,\"'tis\"\n"),
              ElementsAre(R"("=1+1"|"007")", R"("-3"|"12")", R"("'=x"|"'tis")"));
}

TEST(CsvTest, ReadsASingleColumn) {
  EXPECT_THAT(rowsOf("amount\n1,5\n2,25\n"), ElementsAre("1.5", "2.25"));
  EXPECT_THAT(rowsOf("text\nhello, world\nbye\n\"a\nb\"\n"), ElementsAre(R"("hello, world")", R"("bye")", R"("a\nb")"));
  EXPECT_THAT(rowsOf("name\nLee, Ann\nRoy, Bob\n", wanting({"name"})), ElementsAre(R"("Lee, Ann")", R"("Roy, Bob")"));
  EXPECT_THAT(rowsOf("n\n1\n\"\"\n\n2\n"), ElementsAre("1", "null", "2"));
  EXPECT_THAT(rowsOf("Counts\n\nn\n1\n", wanting({"n"})), ElementsAre("1"));
}

TEST(CsvTest, FindsTheHeader) {
  EXPECT_EQ(typesOf(",a,b\n0,x,1\n1,y,2\n"), "column_1:Integer a:Text b:Integer");
  EXPECT_EQ(typesOf("People\nland,2019,2020\nDE,1,2\nFR,3,4\n"), "land:Text 2019:Integer 2020:Integer");
  EXPECT_EQ(typesOf("Who,,Size,\nname,town,h,w\nA,B,1,2\nC,D,3,4\n"), "name:Text town:Text h:Integer w:Integer");
  EXPECT_EQ(typesOf("# made by a, b and c\nx,y,z\n1,2,3\n4,5,6\n"), "x:Integer y:Integer z:Integer");
  EXPECT_EQ(typesOf("price, EUR;n\n1,5;2\n"), "price, EUR:Number n:Integer");
  EXPECT_EQ(typesOf("[id],[name]\n1,x\n"), "[id]:Integer [name]:Text");
  EXPECT_THAT(rowsOf("ÜBER ALLES,Цена\n1,2\n", wanting({"цена", "über-alles"})), ElementsAre("2|1"));
}

TEST(CsvTest, TakesOptionsBeforeGuesses) {
  EXPECT_THAT(rowsOf("1;x\n2;y\n", {"b"}, {.header = {"a", "b"}}), ElementsAre(R"("x")", R"("y")"));
  EXPECT_THAT(rowsOf("a,b\nc,d\n1,2\n", {}, {.skipLines = 1}), ElementsAre("1|2"));
  EXPECT_THAT(rowsOf("a,a\n1,2\n", {"y"}, {.skipLines = 1, .header = {"x", "y"}}), ElementsAre("2"));
  EXPECT_THAT(rowsOf("a b\n1 \"x y\"\n", {}, {.delimiter = ' '}), ElementsAre(R"(1|"x y")"));
  EXPECT_THAT(rowsOf("a\1b\n1\0012\n3\0014\n5\0016\n", {"b"}, {.delimiter = '\1'}), ElementsAre("2", "4", "6"));
  EXPECT_THAT(rowsOf("2019,2020\n1,2\n", {}, {.skipLines = 0}), ElementsAre("1|2"));
}

TEST(CsvTest, RefusesAFileWithTheCause) {
  EXPECT_THAT(refusalOf("carrier,arr_delay\nAA,1\n", wanting({"arr_dely"})), HasSubstr("did you mean 'arr_delay'?"));
  EXPECT_THAT(refusalOf("word,n\nfoo,3\nbar,4\n", wanting({"foo"})), HasSubstr("no column 'foo'"));
  EXPECT_THAT(refusalOf("Arr Delay,ARR_DELAY\n1,2\n", wanting({"arr_delay"})),
              HasSubstr("column 1 ('Arr Delay') or column 2 ('ARR_DELAY')"));
  EXPECT_THAT(refusalOf("a,a\n1,2\n"), HasSubstr("column 1 ('a') or column 2 ('a')"));
  EXPECT_THAT(rowsOf("a,A\n1,2\n", wanting({"A"})), ElementsAre("2"));
  EXPECT_THAT(refusalOf("1,2\n3,4\n"), HasSubstr("FileFormat::header"));
  EXPECT_THAT(refusalOf("a,\"b\n"), HasSubstr("quote"));
  EXPECT_THAT(refusalOf("\xd0\xcf\x11\xe0\xa1"), HasSubstr(".xls"));
  EXPECT_THAT(refusalOf("\x7f"
                        "ELF\2\1\1\0\0\0\0\0\0"s),
              HasSubstr("binary"));
  EXPECT_THAT(refusalOf("a\0,\0b\0\n\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(refusalOf("<!DOCTYPE html>\n<html>"), HasSubstr("web page"));
  EXPECT_THAT(refusalOf(beyondSample("long")), HasSubstr("does not end within"));
  EXPECT_THAT(refusalOf("a\n", {{.decimalMark = ';'}, {}}), HasSubstr("decimalMark"));
  EXPECT_THAT(refusalOf("a\n", {{.delimiter = '"'}, {}}), HasSubstr("delimiter"));
  for (const std::string zone : {"Mars/Base", "localtime", "/usr/share/zoneinfo/Asia/Tokyo", "Etc/../Asia/Tokyo", ""}) {
    EXPECT_THAT(refusalOf("a\n", {{.timeZone = zone}, {}}), HasSubstr("'" + zone + "'"));
  }
}

TEST(CsvTest, AnEmptyFileHasNoRows) {
  for (const std::string_view text : {"", "\n\n", "\xef\xbb\xbf", " \r\n,,\n", "a,b", "a,b\n", "a;b\n;\n"}) {
    EXPECT_THAT(rowsOf(text, {{}, {"a"}, "b"}), IsEmpty()) << text;
  }
}

TEST(CsvTest, WaitsForTheHeader) {
  const RecordPlan plan = wanting({"a", "b"});
  for (const std::string_view head : {"", "\xef\xbb", "a,b", "a,b\r", "Title\n", "Title\n\na,", "sep=;\n"}) {
    EXPECT_EQ(internal::makeRecordParser(plan, "", head, false), nullptr) << head;
  }
  const auto parser = internal::makeRecordParser(plan, "", "a,b\n", false);
  ASSERT_NE(parser, nullptr);
  EXPECT_THAT(readAll(*parser, "a,b\n1,007\n2.5,x\n").rows, ElementsAre(R"(1|"007")", R"(2.5|"x")"));
}

TEST(CsvTest, ReportsBadRowsAndGoesOn) {
  EXPECT_THAT(rowsOf("a,b,c\n1,2\n1,2,3,4\n1,x,3\n\"p\nq\",\"2\"x,3\n1,\"2,3\n4,5,6\n7,8,\"9\"\n1,2,\"3",
                     wanting({{"b", ColumnType::Integer}})),
              ElementsAre(isBad("2:3", "column 'c' is missing"), isBad("3:4", "'4' has no column"),
                          isBad("4:2", "'x' in column 'b' is not a number"), isBad("6:2", "follows the closing quote"),
                          isBad("7:2", "not closed"), "5", "8", isBad("10:3", "not closed")));
}

TEST(CsvTest, ARowOfTotalsIsNotData) {
  EXPECT_THAT(rowsOf("shop;sales\na;1,5\nb;2\nTotal;3,5\n;\n", wanting({"sales"})),
              ElementsAre("1.5", "2.0", isBad("4:1", "totals")));
  EXPECT_THAT(rowsOf("word,n\na,1\nb,2\ntotal,4\n", wanting({"n"})), ElementsAre("1", "2", "4"));
}

TEST(CsvTest, GivesUpOnAQuoteAfterAMebibyte) {
  const std::string text = "a,b\n1,\"x\n" + beyondSample("2," + std::string(500, 'y') + '\n') + "3,z\"\n";
  const Rows rows = readAll(*parserFor(text, wanting({"a"})), text, 200'000).rows;
  EXPECT_THAT(rows.front(), isBad("2:2", "not closed"));
  EXPECT_EQ(rows.size(), std::ranges::count(text, '\n') - 1);
  EXPECT_THAT(rowsOf("a,b\n1,\"" + beyondSample("one line") + "\"\n", wanting({"a"})), ElementsAre("1"));
}

TEST(CsvTest, LimitsTheCellsOfARow) {
  EXPECT_THAT(rowsOf("a,b\n1,2\n" + repeated("1,", 70'000) + "\n3,4\n"),
              ElementsAre("1|2", isBad("3:65536", "more than 65536 cells"), "3|4"));
}

TEST(CsvTest, WritesUtf8WhateverItReads) {
  const std::string ascii = "a,b\n" + beyondSample("x," + std::string(500, 'y') + '\n');
  EXPECT_EQ(rowsOf(ascii + "\x80 \xe9t\xe9,y\n", wanting({"a"})).back(), R"("€ été")");
  EXPECT_EQ(rowsOf(ascii + "€ été,y\n", wanting({"a"})).back(), R"("€ été")");
  EXPECT_THAT(rowsOf("a,b\nété,1\n\xe9,2\nx,3\n"), ElementsAre(R"("été"|1)", isBad("3:1", "not UTF-8"), R"("x"|3)"));
  EXPECT_THAT(rowsOf("a\né\n", {}, {.encoding = FileFormat::Encoding::Windows1252}), ElementsAre(R"("Ã©")"));
  EXPECT_THAT(rowsOf("Gr\xf6\xdf"
                     "e;n\n1\xa0"
                     "234;2\n",
                     wanting({"größe"})),
              ElementsAre("1234"));
}

}  // namespace
}  // namespace bora::test
