#include "connectors/table.hpp"

#include <gmock/gmock.h>

#include <bora/testing.hpp>

namespace bora::internal {
namespace {

using namespace std::string_literals;

std::vector<Table::Row> rowsFrom(std::string_view component, Fields fields, std::vector<Values> values) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout(component, ListSpout{std::move(fields), std::move(values)});
  builder.setBolt("capture", capture).globalGrouping(component);
  LocalCluster{builder}.wait();
  const std::vector<Tuple> tuples = capture.tuples();
  return {tuples.begin(), tuples.end()};
}

TEST(Table, AlignsByColumnsOnScreenAndNotByBytes) {
  EXPECT_EQ(Table{}.format(rowsFrom("a", {"word", "n"}, {{"白鯨", 1}, {"e\u0301", 2.5}})),
            "word             n\n"
            "白鯨             1\n"
            "e\u0301              2.5\n");
}

TEST(Table, RepeatsTheHeaderOnlyWhenColumnsMove) {
  const auto rows = rowsFrom("a", {"key", "text"}, {{"a", "b"}, {"c", "a long last column"}, {"a longer key", true}});
  Table table;
  EXPECT_EQ(table.format({rows.data(), 1}), "key       text\na         b\n");
  EXPECT_EQ(table.format({&rows[1], 1}), "c         a long last column\n");
  EXPECT_EQ(table.format({&rows[2], 1}), "\nkey               text\na longer key      true\n");
}

TEST(Table, LetsAVeryLongValueOverflowItsOwnRow) {
  const std::string wide(Table::kMaxColumnWidth + 1, 'x');
  EXPECT_EQ(Table{}.format(rowsFrom("a", {"key", "text"}, {{wide, "b"}, {"c", "d"}})),
            "key       text\n" + wide + "  b\nc         d\n");
}

TEST(Table, GivesEachStreamItsOwnHeader) {
  const auto first = rowsFrom("first", {"word"}, {{"a"}});
  Table table;
  EXPECT_EQ(table.format(first), "word\na\n");
  EXPECT_EQ(table.format(rowsFrom("second", {"list"}, {{std::vector{1, 2}}})), "\n[second]\nlist\n[1,2]\n");
  EXPECT_EQ(table.format(first), "\n[first]\nword\na\n");
}

TEST(TerminalText, EscapesAllThatATerminalWouldActOn) {
  const TerminalText shown =
      forTerminal("\t\r\n\0\x7f\xc2\x9b\xe2\x80\xae\xff\xe2\x82"s);  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(shown.text, R"(\t\r\n\x00\x7f\xc2\x9b\xe2\x80\xae\xff\xe2\x82)");
  EXPECT_EQ(shown.columns, shown.text.size());
}

TEST(TerminalText, AbbreviatesBetweenCharacters) {
  EXPECT_EQ(forTerminal("ééé", 2).text, "éé...");
  EXPECT_EQ(forTerminal("éé", 2).text, "éé");
}

}  // namespace
}  // namespace bora::internal
