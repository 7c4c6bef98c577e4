// What a FileSink writes, and when it shows.
#include <cmath>

#include "tests/connectors/sink_support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class FileSinkTest : public SinkTest {
 protected:
  /// Returns what the sink was given.
  std::vector<Tuple> write(Fields fields, std::vector<Values> rows) {
    const CaptureBolt capture;
    TopologyBuilder builder;
    builder.setSpout("rows", ListSpout{std::move(fields), std::move(rows)});
    builder.setBolt("sink", sink).shuffleGrouping("rows");
    builder.setBolt("capture", capture).shuffleGrouping("rows");
    run(builder);
    return capture.tuples();
  }

  [[nodiscard]] TopologyBuilder withTwoKindsOfInput() const {
    TopologyBuilder builder;
    builder.setSpout("a", ListSpout{{"x"}, {{1}}});
    builder.setSpout("b", ListSpout{{"y", "z"}, {{2, 3}}});
    builder.setBolt("sink", sink).shuffleGrouping("a").shuffleGrouping("b");
    return builder;
  }
};

TEST_F(FileSinkTest, WritesWhatToJsonDoes) {
  sink.rollEvery(1h);
  const std::vector<Tuple> tuples = write({"plain", "a \"b\""}, {{"word", -3},
                                                                 {"q\"\\\n\x7f", UINT64_MAX},
                                                                 {"\xc3\xa9\xff", 0.1},
                                                                 {nullptr, std::nan("")},
                                                                 {true, 1e300},
                                                                 {Bytes{std::byte{0xfb}}, Time{1s}},
                                                                 {std::vector{1, 2}, std::map<int, int>{{1, 2}}}});
  std::string expected;
  for (const Tuple& tuple : tuples) expected += tuple.toJson() + '\n';
  EXPECT_THAT(out.contents(), ElementsAre(expected));
  EXPECT_THAT(out.committed(), ElementsAre(testing::MatchesRegex("part-[-0-9a-f]+\\.jsonl")));
  EXPECT_THAT(out.hidden(), IsEmpty());
}

TEST_F(FileSinkTest, QuotesCsvAndKeepsTextFromBeingAFormula) {
  sink.csv().rollEvery(1h);
  write({"a,b", "=c"}, {{"plain", -3},
                        {"x,\"y\"\r\nz", -0.5},
                        {"=1+1", "-3"},
                        {" @x", "a;=b"},
                        {"", nullptr},
                        {"NA", "padded "},
                        {true, std::nan("")},
                        {Bytes{std::byte{0xfb}}, Time{1s}},
                        {std::vector{1, 2}, "\t+"}});
  EXPECT_THAT(out.contents(), ElementsAre("\"a,b\",\"'=c\"\n"
                                          "plain,-3\n"
                                          "\"x,\"\"y\"\"\r\nz\",-0.5\n"
                                          "\"'=1+1\",\"'-3\"\n"
                                          "\"' @x\",\"a;=b\"\n"
                                          "\"\",\n"
                                          "\"NA\",\"padded \"\n"
                                          "true,\n"
                                          "\"'+w==\",1970-01-01T00:00:01Z\n"
                                          "\"[1,2]\",\"'\t+\"\n"));
  EXPECT_THAT(out.committed(), ElementsAre(testing::EndsWith(".csv")));
}

// Long text is searched in steps.
TEST_F(FileSinkTest, EscapesAByteAnywhereInText) {
  std::vector<Values> rows;
  for (std::size_t size = 1; size <= 50; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      for (const char byte : {'"', '\\', '\x1f', '\x7f', '\xff', '~'}) {
        rows.push_back({std::string(size, 'a').replace(at, 1, 1, byte)});
      }
    }
  }
  sink.rollEvery(1h);
  std::string expected;
  for (const Tuple& tuple : write({"text"}, rows)) expected += tuple.toJson() + '\n';
  EXPECT_THAT(out.contents(), ElementsAre(expected));
}

TEST_F(FileSinkTest, EachCsvFileHasAHeaderAndNoEmptyLine) {
  sink.csv().rollAt(1);
  write({"n"}, {{1}, {nullptr}, {3}});
  EXPECT_THAT(out.contents(), ElementsAre("n\n1\n", "n\n\"\"\n", "n\n3\n"));
}

TEST_F(FileSinkTest, OnlyJsonTakesInputsWithDifferentFields) {
  sink.rollAt(1);
  run(withTwoKindsOfInput());
  EXPECT_THAT(out.contents(), testing::UnorderedElementsAre("{\"x\":1}\n", "{\"y\":2,\"z\":3}\n"));
  sink.csv();
  EXPECT_THAT(failureOf(withTwoKindsOfInput()), testing::AllOf(HasSubstr("'sink'"), HasSubstr("fields")));
}

TEST_F(FileSinkTest, AValueThatCannotBePrintedLeavesNoPartOfItsLine) {
  Value deep = 1;
  for (int depth = 0; depth <= kMaxValueDepth; ++depth) deep = Value{Values(1, deep)};
  TopologyBuilder builder;
  builder.setSpout("rows", ListSpout{{"n", "v"}, {{0, 0}, {1, deep}, {2, 0}}});
  builder.setBolt("sink", sink.rollEvery(1h)).shuffleGrouping("rows");
  builder.setBolt("rejects", basicBolt()).shuffleGrouping("rows", kDeadLetterStream);
  run(builder, Config{}.set("topology.max.replays", 0));
  EXPECT_THAT(out.contents(), ElementsAre("{\"n\":0,\"v\":0}\n{\"n\":2,\"v\":0}\n"));
}

TEST_F(FileSinkTest, RollsAtTheLineThatFillsAFileAndNamesSortInOrder) {
  tap.endAt(1'000);
  run(topology(tap, sink.rollAt(1'000).rollEvery(1h)), config);
  EXPECT_EQ(out.numbers(), range(0, 1'000));
  Texts contents = out.contents();
  contents.pop_back();
  EXPECT_THAT(contents, Each(SizeIs(testing::AllOf(testing::Ge(1'000), testing::Lt(1'023)))));
}

TEST_F(FileSinkTest, MakesNoEmptyFile) {
  LocalCluster cluster{topology(tap, sink.csv(), 2), config};
  ASSERT_TRUE(passesACheckpoint(cluster));
  tap.endAt(0);
  cluster.wait();
  EXPECT_TRUE(std::filesystem::is_empty(out.path()));
}

TEST_F(FileSinkTest, ResultsShowWithEachCheckpoint) {
  const LocalCluster cluster{topology(tap, sink), config};
  for (const int count : {3, 5}) {
    tap.allow(count);
    ASSERT_TRUE(executes(cluster, static_cast<std::uint64_t>(count)) && passesACheckpoint(cluster));
    EXPECT_EQ(out.numbers(), range(0, count));
  }
}

TEST_F(FileSinkTest, AFullFileStaysHiddenUntilACheckpoint) {
  tap.allow(3);
  LocalCluster cluster{topology(tap, sink.rollAt(1)), exactlyOnce(folder.path() / "state", 3'600'000)};
  ASSERT_TRUE(eventually([&] { return out.hidden().size() == 3; }));
  EXPECT_THAT(out.committed(), IsEmpty());
  tap.endAt(3);
  cluster.wait();
  EXPECT_EQ(out.numbers(), range(0, 3));
}

TEST_F(FileSinkTest, AFileSpansCheckpointsUntilItIsOldOrTheRunEnds) {
  LocalCluster cluster{topology(tap, sink.rollEvery(1h)), config};
  tap.allow(3);
  ASSERT_TRUE(executes(cluster, 3) && passesACheckpoint(cluster));
  EXPECT_THAT(out.committed(), IsEmpty());
  tap.endAt(5);
  cluster.wait();
  EXPECT_THAT(out.committed(), SizeIs(1));
  EXPECT_EQ(out.numbers(), range(0, 5));
}

TEST_F(FileSinkTest, AQuietStreamShowsByTimeWithAndWithoutCheckpoints) {
  tap.allow(3);
  for (const Config& settings : {config, Config{}}) {
    {
      const LocalCluster cluster{topology(tap, sink.rollEvery(30ms), 2), settings};
      ASSERT_TRUE(eventually([&] { return out.numbers().size() == 3; }));
    }
    EXPECT_THAT(out.takeNumbers(), testing::UnorderedElementsAre(0, 1, 2));
  }
}

TEST_F(FileSinkTest, WithoutCheckpointsAFullFileShowsAtOnceAndAKilledRunLeavesNoHiddenOne) {
  const Tap wide{200'000};
  wide.allow(3);
  {
    const LocalCluster cluster{topology(wide, sink.rollAt(300'000).rollEvery(1h))};
    ASSERT_TRUE(executes(cluster, 3) && eventually([&] { return out.hidden().size() == 1; }));
  }
  EXPECT_EQ(out.numbers(), range(0, 2));
  EXPECT_THAT(out.hidden(), IsEmpty());
}

TEST_F(FileSinkTest, RunsAndComponentsCanShareAFolder) {
  tap.endAt(1);
  TopologyBuilder builder = topology(tap, sink);
  builder.setBolt("other", sink).shuffleGrouping("tap");
  run(builder);
  run(builder);
  run(builder, config);
  EXPECT_THAT(out.numbers(), ElementsAre(0, 0, 0, 0, 0, 0));
}

TEST_F(FileSinkTest, RefusesBadArguments) {
  EXPECT_THAT(errorOf([] { return FileSink{""}; }), HasSubstr("needs a folder"));
  EXPECT_THAT(errorOf([&] { sink.rollAt(0); }), HasSubstr("one byte or more"));
  EXPECT_THAT(errorOf([&] { sink.rollEvery(0s); }), HasSubstr("above zero"));
  const std::string file = folder.write("file", "");
  EXPECT_THAT(failureOf(topology(tap, FileSink{file})), HasSubstr("cannot create the folder '" + file + "'"));
}

}  // namespace
}  // namespace bora::test
