// What FileSpout reads, and what it does with rows that are bad or fail.
#include <bora/file_spout.hpp>
#include <bora/line_spout.hpp>
#include <bora/replays.hpp>

#include "connectors/pace.hpp"
#include "tests/connectors/descriptors.hpp"
#include "tests/connectors/file_support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

class FileSpoutTest : public testing::Test {
 protected:
  [[nodiscard]] std::string at(std::string_view name) const { return folder.path() / name; }

  TempDir folder;
  TopologyBuilder builder;
  CaptureBolt capture;
};

TEST_F(FileSpoutTest, TakesItsFieldsFromTheFirstFileThatHasAny) {
  folder.write("a.csv", "");
  folder.write("b.csv", "city,zip,people\nHoltsville,00501,3\n");
  folder.write("c.csv", "people;zip;city\n5;10001;\"New\nYork\"");
  builder.setSpout("input", FileSpout{at("*.csv")});
  builder.setBolt("capture", capture).globalGrouping("input");
  run(builder);
  ASSERT_THAT(capture.rows(), ElementsAre(Values{"Holtsville", "00501", 3}, Values{"New\nYork", "10001", 5}));
  EXPECT_THAT(capture.tuples()[0].fields(), ElementsAre("city", "zip", "people"));
  EXPECT_THAT(rowsOf(FileSpout{at("b.csv")}.columns({{"people", ColumnType::Text}, "city"})),
              ElementsAre(Values{"3", "Holtsville"}));
  EXPECT_EQ(columnsOf(at("*.csv")).at(1).type, ColumnType::Text);
}

TEST_F(FileSpoutTest, ReadsGlobsAndFoldersInOrder) {
  folder.write("in/b.csv", numbered(2, 4));
  folder.write("in/a.csv", numbered(0, 2));
  folder.write("in/.hidden.csv", numbered(8, 9));
  folder.write("in/deeper/a.csv", numbered(4, 5));
  EXPECT_EQ(numbersIn(rowsOf(FileSpout{at("in")})), range(0, 4));
  EXPECT_EQ(numbersIn(rowsOf(FileSpout{at("in/*"), at("in/*/a.cs?")})), range(0, 5));
  EXPECT_THAT(numbersIn(rowsOf(FileSpout{at("in")}, 3)), UnorderedElementsAreArray(range(0, 4)));
  EXPECT_EQ(numbersIn(rowsOf(FileSpout{folder.write("in/[ab].csv", numbered(7, 8))})), range(7, 8));
  EXPECT_THAT(rowsOf(LineSpout{at("in/d*/*")}), ElementsAre(Values{"n"}, Values{"4"}));
}

TEST_F(FileSpoutTest, ReadsWhatAFileSinkWrote) {
  builder.setSpout("input", FileSpout{folder.write("in.csv", numbered(0, 500))});
  builder.setBolt("sink", FileSink{at("out")}.rollAt(1000), 2).shuffleGrouping("input");
  run(builder);
  EXPECT_THAT(numbersIn(rowsOf(FileSpout{at("out")}, 2)), UnorderedElementsAreArray(range(0, 500)));
}

TEST_F(FileSpoutTest, NamesWhatIsWrongWithItsInputOrSettings) {
  const auto errorFrom = [](const FileSpout& spout) { return errorOf([&] { rowsOf(spout); }); };
  const std::string good = folder.write("good.csv", "a,b\n1,2\n");
  EXPECT_THAT(errorFrom(FileSpout{at("*.tsv")}), HasSubstr("*.tsv': no file matches it"));
  EXPECT_THAT(errorFrom(FileSpout{at("*.tsv")}.columns({"a"})), HasSubstr("no file matches it"));
  EXPECT_THAT(errorFrom(FileSpout{at("absent.csv")}), HasSubstr("absent.csv': No such file"));
  EXPECT_THAT(errorFrom(FileSpout{folder.write("empty.csv", "")}), HasSubstr("name them with columns()"));
  EXPECT_THAT(errorFrom(FileSpout{"/dev/null"}), HasSubstr("a pipe can be read only once"));
  EXPECT_THAT(errorFrom(FileSpout{good, folder.write("other.csv", "a,c\n1,2\n")}),
              AllOf(HasSubstr("other.csv'"), HasSubstr("'b'")));
  EXPECT_THAT(errorFrom(FileSpout{folder.write("a.zst", "\x28\xb5\x2f\xfd....")}), HasSubstr("zstdcat"));
  EXPECT_THAT(errorFrom(FileSpout{good}.delay(1s)), HasSubstr("need eventTime()"));
  EXPECT_THAT(errorFrom(FileSpout{good, "/dev/null"}.follow()), HasSubstr("a spout of its own"));
  EXPECT_THROW(FileSpout{good}.rate(0), TopologyError);
  EXPECT_THROW(FileSpout{good}.delay(-1s), TopologyError);
}

TEST_F(FileSpoutTest, TakesTypesFromTheFirstFileWithRowsAndKeepsThemOverARestart) {
  append(at("a.csv"), "k\n");
  append(at("b.csv"), "k\nx\ny\n7\n");
  TopologyBuilder topology;
  topology.setSpout("input", FileSpout{at("*.csv")});
  topology.setBolt("capture", capture).globalGrouping("input");
  run(topology, exactlyOnce(at("state"), 1000));
  std::filesystem::remove(at("b.csv"));
  append(at("c.csv"), "k\n7\n");
  run(topology, exactlyOnce(at("state"), 1000));
  EXPECT_THAT(capture.rows(), ElementsAre(Values{"x"}, Values{"y"}, Values{"7"}, Values{"7"}));
}

TEST_F(FileSpoutTest, ReportsOnceAMemberThatItsJsonLacks) {
  TopologyBuilder topology;
  topology.setSpout("input", FileSpout{folder.write("in.json", "{\"a\":1}\n")}.columns({"a", "other"}), 2);
  EXPECT_EQ(run(topology).spouts.errors, 1);
}

TEST_F(FileSpoutTest, KnowsGzipByItsContentAndReadsEveryMember) {
  const std::string text = numbered(0, 30'000);
  const std::string packed = gzipped(text.substr(0, 1001)) + gzipped("") + gzipped(text.substr(1001));
  const std::string path = folder.write("numbers", packed + std::string(5, '\0'));
  EXPECT_EQ(numbersIn(rowsOf(FileSpout{path}.splitBytes(100), 3)), range(0, 30'000));
  EXPECT_THAT(rowsOf(LineSpout{folder.write("lines", gzipped(inUtf16(u"\ufeffé\nb")))}, 2),
              ElementsAre(Values{"é"}, Values{"b"}));

  std::string flipped = packed;
  flipped[flipped.size() - 6] ^= 1;
  for (const auto& [bytes, cause] : {std::pair{packed.substr(0, packed.size() - 1), "cut short"},
                                     {flipped, "corrupt"},
                                     {packed + "more", "corrupt"}}) {
    folder.write("numbers", bytes);
    EXPECT_THAT(errorOf([&] { rowsOf(FileSpout{path}); }), AllOf(HasSubstr("numbers'"), HasSubstr(cause)));
  }
}

TEST_F(FileSpoutTest, ReadsUtf16) {
  // Long enough for the ends of blocks to fall within characters.
  std::u16string text = u"a,b\r\n";
  for (int row = 0; row < 20'000; ++row) text += u"\U0001f40b\U0001f40b,é\r\n";
  const std::vector<Values> expected(20'000, Values{"\U0001f40b\U0001f40b", "é"});
  EXPECT_TRUE(rowsOf(FileSpout{folder.write("marked", inUtf16(u"\ufeff" + text))}.splitBytes(100), 2) == expected);
  EXPECT_TRUE(rowsOf(FileSpout{folder.write("bare", gzipped(inUtf16(text, true)))}) == expected);
  EXPECT_THAT(rowsOf(FileSpout{folder.write("stated", inUtf16(u"名,b\n1,2\n"))}.format(
                  {.encoding = FileFormat::Encoding::Utf16Le})),
              ElementsAre(Values{1, 2}));
}

class FileSpoutOnAPipe : public FileSpoutTest {
 protected:
  [[nodiscard]] FileSpout spout() const { return FileSpout{pipe.readerPath()}.columns({"n"}); }

  Channel pipe;
};

TEST_F(FileSpoutOnAPipe, EmitsWholeRowsAsTheyCome) {
  builder.setSpout("input", spout(), 2);
  builder.setBolt("capture", capture).globalGrouping("input");
  LocalCluster cluster{builder};
  pipe.write(gzipped("n,m\n1,1\n2"));
  ASSERT_TRUE(capture.waitFor(1, kPatience));
  pipe.write(gzipped("3,1"));
  pipe.closeWriter();
  cluster.wait();
  EXPECT_THAT(numbersIn(capture.rows()), ElementsAre(1, 23));
}

TEST_F(FileSpoutOnAPipe, DrainsTheRowsThatItHasTaken) {
  pipe.write(numbered(0, 500));
  builder.setSpout("input", spout().rate(0.001));
  builder.setBolt("capture", capture).globalGrouping("input");
  LocalCluster cluster{builder};
  ASSERT_TRUE(capture.waitFor(1, kPatience));
  cluster.drain();
  cluster.wait();
  EXPECT_EQ(numbersIn(capture.rows()), range(0, 500));
}

/// Rows of two lines, of which those that are multiples of 10,000 have no number.
std::string withBadRows(int count) {
  std::string text = "text,n\n";
  for (int row = 1; row <= count; ++row) {
    text += "\"two\nlines " + std::string(40, '.') + "\"," + (row % 10'000 == 0 ? "oops" : std::to_string(row)) + '\n';
  }
  return text;
}

TEST_F(FileSpoutTest, StopsAtABadRowAndSaysWhereItIs) {
  const FileSpout spout = FileSpout{folder.write("in.csv", withBadRows(15'000))}.columns({{"n", ColumnType::Integer}});
  for (const int tasks : {1, 3}) {
    EXPECT_THAT(errorOf([&] { rowsOf(FileSpout{spout}.splitBytes(50'000), tasks); }),
                AllOf(HasSubstr("in.csv', line 20001, column 2: "), HasSubstr("'oops'")));
  }
}

TEST_F(FileSpoutTest, SendsBadRowsToTheirStreamWithTheRightLinesAfterAResumeToo) {
  for (const bool packed : {false, true}) {
    const std::string text = withBadRows(40'000);
    const std::string first = withBadRows(25'000);
    const std::string path = folder.write(packed ? "packed" : "plain", packed ? gzipped(first) : first);
    const CaptureBolt errors;
    TopologyBuilder topology;
    topology.setSpout("input", FileSpout{path}.columns({{"n", ColumnType::Integer}}).splitBytes(300'000).emitErrors(),
                      2);
    topology.setBolt("errors", errors).globalGrouping("input", kErrorStream);
    TopologyStats stats = run(topology, exactlyOnce(path + ".state", 1000));
    EXPECT_EQ(stats.spouts.emitted, 25'000);
    EXPECT_GT(stats.spouts.errors, 0);
    append(path, packed ? gzipped(text.substr(first.size())) : text.substr(first.size()));
    EXPECT_EQ(run(topology, exactlyOnce(path + ".state", 1000)).spouts.emitted, 15'000);

    std::vector<int> lines;
    for (const Tuple& error : errors.tuples()) {
      lines.push_back(error.get<int>("line"));
      EXPECT_EQ(error.get<std::string>("file"), path);
      EXPECT_EQ(error.get<int>("column"), 2);
      EXPECT_THAT(error.get<std::string>("cause"), HasSubstr("'oops'"));
      EXPECT_EQ(error.get<std::string>("text"), "\"two\nlines " + std::string(40, '.') + "\",oops");
    }
    EXPECT_THAT(lines, UnorderedElementsAre(20'001, 40'001, 60'001, 80'001));
  }
}

TEST_F(FileSpoutTest, AnArrayThatIsCutShortIsOneBadRow) {
  for (const std::string_view text : {R"([{"n":1},{"n":2})", R"([{"n":1},{"n":2},)", R"([{"n":1},{"n":2},{"n)"}) {
    for (const int tasks : {1, 3}) {
      const CaptureBolt errors;
      TopologyBuilder topology;
      topology.setSpout("input", FileSpout{folder.write("in.json", text)}.splitBytes(4).emitErrors(), tasks);
      topology.setBolt("errors", errors).globalGrouping("input", kErrorStream);
      run(topology);
      EXPECT_EQ(errors.rows().size(), 1U) << text << " with " << tasks << " tasks";
    }
  }
}

TEST_F(FileSpoutTest, NamesARowThatIsTooLong) {
  const std::string start = "a,b\n1,2\n3,\"";
  for (const std::string& rest : {std::string(200, 'x') + "\"\n", std::string(3'000'000, '\n')}) {
    const FileSpout spout = FileSpout{folder.write("in.csv", start + rest)}.columns({"a"}).splitBytes(8);
    EXPECT_THAT(errorOf([&] { rowsOf(spout, 2, Config{}.set("topology.max.tuple.bytes", 100)); }),
                AllOf(HasSubstr("line 3 of '"), HasSubstr("topology.max.tuple.bytes")));
  }
}

TEST_F(FileSpoutTest, ReplaysARowWithItsTimeAndThenGivesItUp) {
  const std::string path = folder.write("in.csv", "n,t\n1,2024-01-01\n2,2024-01-02\n");
  std::vector<Time> times;
  builder.setSpout("input", FileSpout{path}.columns({"n"}).eventTime("t"));
  const auto failTwo = [&](const Tuple& in, BasicCollector&) {
    if (in.get<int>("n") != 2) return;
    times.push_back(in.eventTime());
    throw FailedException{};
  };
  builder.setBolt("picky", basicBolt(failTwo)).globalGrouping("input");
  builder.setBolt("capture", capture).globalGrouping("input", kDeadLetterStream);
  run(builder, Config{}.set("topology.replay.backoff.millis", 1).set("topology.max.replays", 2));
  EXPECT_EQ(times, std::vector<Time>(3, std::chrono::sys_days{2024y / 1 / 2}));
  EXPECT_THAT(capture.rows(), ElementsAre(Values{"2,2024-01-02", path, 17}));
}

TEST_F(FileSpoutTest, IsNoFasterThanItsPace) {
  const auto timeOf = [](const auto& spout) {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_GE(rowsOf(spout).size(), 2U);
    return std::chrono::steady_clock::now() - start;
  };
  const std::string path = folder.write("in.csv", "t\n2024-01-01 10:00\n2024-01-01 11:00\n");
  EXPECT_GE(timeOf(FileSpout{path}.rate(20)), 50ms);
  EXPECT_GE(timeOf(LineSpout{path}.rate(40)), 50ms);
  EXPECT_GE(timeOf(FileSpout{path}.eventTime("t").speedUp(72'000)), 50ms);
}

TEST(Pace, KeepsItsRateAndMakesUpForLittleOfAStall) {
  internal::Pace pace{1000, 0};
  const auto admittedAt = [&](std::chrono::microseconds now) {
    int count = 0;
    while (pace.admit({}, {}, internal::Pace::Clock::time_point{now}) == 0s) ++count;
    return count;
  };
  EXPECT_EQ(admittedAt(0us), 1);
  EXPECT_EQ(admittedAt(10'500us), 10);
  EXPECT_NEAR(admittedAt(60s), 51, 1);
}

TEST(Pace, FollowsEventTimeFromACommonOrigin) {
  internal::Pace pace{0, 60};
  const internal::Pace::Clock::time_point start;
  EXPECT_EQ(pace.admit(Time{3min}, Time{1min}, start), 2s);
  EXPECT_EQ(pace.admit(Time{3min}, Time{1min}, start + 2s), 0s);
  EXPECT_EQ(pace.admit(Time{2min}, Time{1min}, start + 2s), 0s);
}

}  // namespace
}  // namespace bora::test
