#include <csignal>
#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include <bora/line_spout.hpp>
#include <bora/print_bolt.hpp>
#include <bora/testing.hpp>

#include "tests/connectors/descriptors.hpp"

namespace bora {
namespace {

using testing::HasSubstr;

TopologyBuilder printing(Fields fields, std::vector<Values> rows, int descriptor, int tasks = 1) {
  TopologyBuilder builder;
  builder.setSpout("rows", ListSpout{std::move(fields), std::move(rows)});
  builder.setBolt("print", PrintBolt{descriptor}, tasks).shuffleGrouping("rows");
  return builder;
}

TEST(PrintBolt, WritesJsonLinesToAPipe) {
  const test::Channel pipe;
  const auto builder = printing({"word", "count"}, {{"a\n\"b\"", 1}, {"\xff", nullptr}}, pipe.writer());
  EXPECT_EQ(LocalCluster{builder}.wait().spouts.acked, 2);
  EXPECT_EQ(pipe.readLines(2), "{\"word\":\"a\\n\\\"b\\\"\",\"count\":1}\n{\"word\":\"\ufffd\",\"count\":null}\n");
}

TEST(PrintBolt, TimesNothingOutWhileItsReaderPauses) {
  constexpr std::size_t kRows = 300;
  const test::Channel pipe;
  const std::vector<Values> rows(kRows, {std::string(1'000, 'x')});  // more than a pipe holds
  LocalCluster cluster{printing({"text"}, rows, pipe.writer(), 2), Config{}.setMessageTimeoutSecs(1)};
  EXPECT_FALSE(cluster.waitFor(std::chrono::seconds{2}));
  EXPECT_EQ(cluster.stats().spouts.failed, 0);
  EXPECT_EQ(std::ranges::count(pipe.readLines(kRows), '\n'), kRows);
  EXPECT_EQ(cluster.wait().spouts.emitted, kRows);
}

TEST(PrintBolt, WritesColumnsToATerminal) {
  const test::Channel terminal{test::Channel::Kind::Terminal};
  LocalCluster{printing({"word", "count"}, {{"whale", 1200}, {"\x1b[2J", 3}}, terminal.writer(), 1)}.wait();
  EXPECT_EQ(terminal.readLines(3),
            "word         count\n"
            "whale         1200\n"
            "\\x1b[2J          3\n");
}

TEST(PrintBolt, KeepsTheLinesOfSeveralTasksApartInANonBlockingPipe) {
  constexpr int kRows = 300;
  const test::Channel pipe;
  ASSERT_EQ(::fcntl(pipe.writer(), F_SETFL, O_NONBLOCK), 0);
  std::vector<Values> rows;
  std::multiset<std::string> expected;
  for (int row = 0; row < kRows; ++row) {
    const std::string text = std::to_string(row) + std::string(10'000, 'x');  // too long to be written atomically
    rows.push_back({text});
    expected.insert(R"({"text":")" + text + R"("})");
  }
  LocalCluster cluster{printing({"text"}, rows, pipe.writer(), 4)};
  std::istringstream output{pipe.readLines(kRows)};
  cluster.wait();
  std::multiset<std::string> found;
  for (std::string line; std::getline(output, line);) found.insert(line);
  EXPECT_TRUE(found == expected);
}

TEST(PrintBolt, WritesEachTupleOfATrickleBeforeTheNextComes) {
  const test::Channel input;
  const test::Channel output;
  TopologyBuilder builder;
  builder.setSpout("lines", LineSpout{input.readerPath()});
  builder.setBolt("print", PrintBolt{output.writer()}).shuffleGrouping("lines");
  const LocalCluster cluster{builder};
  for (const std::string word : {"one", "two"}) {
    input.write(word + '\n');
    EXPECT_EQ(output.readLines(1), R"({"line":")" + word + "\"}\n");
  }
}

TEST(PrintBolt, FailsTheRunAndAcksNothingOnAFullDisk) {
  const int full = ::open("/dev/full", O_WRONLY | O_CLOEXEC);
  ASSERT_GE(full, 0);
  {
    LocalCluster cluster{printing({"word"}, {{"a"}}, full)};
    EXPECT_THAT([&] { cluster.wait(); }, testing::ThrowsMessage<Error>(HasSubstr("No space left on device")));
    EXPECT_EQ(cluster.stats().spouts.acked, 0);
  }
  ::close(full);
}

void printToClosedPipe() {
  std::signal(SIGPIPE, SIG_DFL);
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  ::close(ends[0]);
  LocalCluster{printing({"word"}, {{"a"}}, ends[1])}.wait();
}

TEST(PrintBoltDeathTest, EndsQuietlyOnAClosedPipe) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(printToClosedPipe(), testing::KilledBySignal(SIGPIPE), testing::Eq(""));
}

}  // namespace
}  // namespace bora
